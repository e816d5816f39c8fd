/* From a reaction to the record of a configuration trial. */
#include "base/quote.h"
#include "judge/new_lines.h"
#include "misconf/mention.h"
#include "misconf/observation.h"
#include "misconf/value_equal.h"

#include <sys/param.h>

#define SHOWN_LINES 20
#define SHOWN_LENGTH 400

struct verdict_ctx {
	const struct target *target;
	struct json_object *spec, *reaction, *record;
	struct line_diff diff;
	char *failure; /* NULL if it passed */
	const char *stage;
	enum mention mention;
	const struct new_line *mention_line;
};

static void verdict_ctx_free(struct verdict_ctx *ctx)
{
	line_diff_free(&ctx->diff);
	free(ctx->failure);
}

static void go_through(struct verdict_ctx *ctx, struct json_object *steps,
		       void (*take)(struct line_diff *, const struct line_filters *, const char *))
{
	const struct target_config *config = &ctx->target->config;

	for (size_t i = 0; i < json_count(steps); i++) {
		const struct ceit_script *script =
			i < config->scripts.count ? &config->scripts.items[i] : NULL;
		const struct line_filters *filters = script ? &script->filters : &config->filters;

		if (script && script->ignored && take != line_diff_add_golden)
			continue;
		take(&ctx->diff, filters, json_text(json_at(steps, i), "console"));
		take(&ctx->diff, filters, json_text(json_at(steps, i), "log"));
	}
}

static void find_mention(struct verdict_ctx *ctx)
{
	struct json_object *spec = ctx->spec;
	/* Without its delimiter, the whole line is one unknown key. */
	bool is_glued = json_child(spec, "delimiter") && !*json_text(spec, "delimiter");
	AUTO_FREE char *glued =
		xformat("%s%.*s", json_text(spec, "option"),
			(int)strcspn(json_text(spec, "value"), " \t"), json_text(spec, "value"));
	const struct mention_keys culprit = {
		.key = json_text(spec, "option"),
		.wrong_key = is_glued ? glued : json_text(spec, "key"),
		.value = json_text(spec, json_child(spec, "part") ? "part" : "value"),
		.file = json_text(ctx->reaction, "file"),
		.line = json_number(ctx->reaction, "line"),
	};

	VEC_EACH(line, &ctx->diff.fresh) {
		enum mention mention = ctx->mention < MENTION_KEY
					       ? mention_of(&culprit, line->cleaned)
					       : MENTION_NONE;

		if (mention > ctx->mention) {
			ctx->mention = mention;
			ctx->mention_line = line;
		}
	}
}

static void find_failure(struct verdict_ctx *ctx)
{
	const struct target *target = ctx->target;
	struct json_object *reaction = ctx->reaction;
	size_t failed = reaction_failed_script(target, json_child(reaction, "steps"));

	ctx->stage = json_child(reaction, "stage") ? json_text(reaction, "stage") : "workload";
	if (json_child(reaction, "failure")) {
		ctx->failure = xstrdup(json_text(reaction, "failure"));
	} else if (failed < target->config.scripts.count) {
		ctx->failure = reaction_script_failure(target, failed);
		/* Scripts do not say what they are for. The first with an oracle starts the server.
		 */
		ctx->stage = "start";
		for (size_t i = 0; i < failed; i++)
			if (*target->config.scripts.items[i].oracle)
				ctx->stage = "workload";
	} else if (json_child(reaction, "trouble") && !target->config.scripts.count) {
		ctx->failure = xstrdup(json_text(reaction, "evidence"));
	}
}

static bool is_overridden(const struct verdict_ctx *ctx)
{
	struct json_object *spellings = json_child(ctx->reaction, "read_back");

	for (size_t i = 0; i < json_count(spellings); i++)
		if (value_equal(json_text(ctx->spec, "value"), json_string_at(spellings, i),
				ctx->target->directory))
			return false;
	return json_count(spellings) > 0;
}

static enum verdict decide(const struct verdict_ctx *ctx)
{
	if (!json_flag(ctx->reaction, "fired"))
		return VERDICT_NOT_APPLIED;
	if (json_child(ctx->reaction, "trouble"))
		return verdict_named(json_text(ctx->reaction, "trouble"));
	if (ctx->mention)
		return VERDICT_DIAGNOSED;
	if (ctx->failure)
		return VERDICT_UNDIAGNOSED;
	return is_overridden(ctx) ? VERDICT_SILENTLY_OVERRIDDEN : VERDICT_SILENTLY_ACCEPTED;
}

static const char *failure_of(const struct verdict_ctx *ctx)
{
	if (!ctx->failure)
		return "goes on";
	if (strcmp(ctx->stage, "check") == 0)
		return "fails its configuration check";
	if (strcmp(ctx->stage, "start") != 0)
		return "fails its workload";
	return json_flag(ctx->reaction, "ended_early") ? "fails to start" : "fails to serve";
}

static char *effect_of(const struct verdict_ctx *ctx, enum verdict verdict)
{
	const char *fails = failure_of(ctx);

	switch (verdict) {
	case VERDICT_NOT_APPLIED:
		return xstrdup("never reads the file");
	case VERDICT_DIAGNOSED:
		return xformat("%s, and names the %s", fails,
			       ctx->mention == MENTION_WORDS ? "option"
							     : mention_name(ctx->mention));
	case VERDICT_UNDIAGNOSED:
		return xformat("%s without naming the culprit", fails);
	case VERDICT_SILENTLY_OVERRIDDEN:
		return xformat("uses \"%s\" in its place, and does not say so",
			       json_text(ctx->record, "read_back"));
	case VERDICT_SILENTLY_ACCEPTED:
		return xstrdup("accepts it in silence");
	default:
		return xstrdup(json_text(ctx->reaction, "effect"));
	}
}

static struct json_object *shown(const struct new_line *line)
{
	AUTO_FREE char *text = quote_printable(line->shown, MIN(strlen(line->shown), SHOWN_LENGTH));

	return json_new_string(text);
}

static void put_output(const struct verdict_ctx *ctx)
{
	struct json_object *lines = json_put(ctx->record, "new_output", json_new_array());
	const struct new_line *said = ctx->mention_line;

	VEC_EACH(line, &ctx->diff.fresh) {
		if (json_count(lines) < SHOWN_LINES || line == ctx->mention_line)
			json_append(lines, shown(line));
		said = said ? said : line;
	}
	if (said)
		json_put(ctx->record, "said", shown(said));
}

static void put_mutant(const struct verdict_ctx *ctx)
{
	struct json_object *record = ctx->record, *spec = ctx->spec;

	json_put_string(record, "option", json_text(spec, "option"));
	if (*json_text(spec, "section"))
		json_put_string(record, "section", json_text(spec, "section"));
	json_put_string(record, "mutant", json_text(spec, "mutant"));
	json_put_string(record, "generator", json_text(spec, "generator"));
	json_put_string(record, "text", json_text(spec, "text"));
	json_object_object_add(record, "original", json_object_get(json_child(spec, "original")));
	json_put_string(record, "file",
			display_path(ctx->target, json_text(ctx->reaction, "file")));
	json_put_u64(record, "line", json_number(ctx->reaction, "line"));
}

struct json_object *reaction_judge(const struct target *target, struct json_object *golden,
				   struct json_object *spec, struct json_object *reaction)
{
	struct json_object *record = json_new_object();
	AUTO(verdict_ctx_free)
	struct verdict_ctx ctx = {
		.target = target, .spec = spec, .reaction = reaction, .record = record
	};

	/* Where nothing new was printed, as in most trials, there is nothing to compare. */
	if (target->config.scripts.count ||
	    *json_text(json_at(json_child(reaction, "steps"), 0), "log"))
		for (size_t i = 0; i < json_count(golden); i++)
			go_through(&ctx, json_at(golden, i), line_diff_add_golden);
	go_through(&ctx, json_child(reaction, "steps"), line_diff_add_trial);
	find_mention(&ctx);
	find_failure(&ctx);

	enum verdict verdict = decide(&ctx);

	json_put_u64(record, "id",
		     0); /* first among the keys; whoever stores it knows the number */
	json_put_string(record, "verdict", verdict_name(verdict));
	json_put_u64(record, "fired", json_flag(reaction, "fired"));
	put_mutant(&ctx);
	json_put_bool(record, "passed", !ctx.failure);
	json_put_bool(record, "named", ctx.mention);
	json_put_string(record, "named_by", mention_name(ctx.mention));
	json_put_string(record, "stage", ctx.failure ? ctx.stage : NULL);
	json_put_bool(record, "ended_early", json_flag(reaction, "ended_early"));
	json_put_string(record, "read_back",
			json_object_get_string(json_at(json_child(reaction, "read_back"), 0)));

	AUTO_FREE char *effect = effect_of(&ctx, verdict);

	json_put_string(record, "effect", effect);
	json_put_string(record, "evidence",
			json_child(reaction, "trouble") ? json_text(reaction, "evidence")
							: ctx.failure);
	put_output(&ctx);
	return record;
}
