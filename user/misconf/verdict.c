#include "misconf/verdict.h"

#include "base/quote.h"
#include "judge/key_lines.h"
#include "judge/new_lines.h"
#include "misconf/mention.h"
#include "misconf/oracles.h"
#include "misconf/value_equal.h"

#include <sys/param.h>

#define SHOWN_LINES 20
#define SHOWN_LENGTH 400

struct verdict_ctx {
	const struct target *target;
	const struct config_fault *edit;
	const struct misconf_observation *observation;
	struct line_diff diff;
	char *failure; /* NULL if the target passed */
	enum config_stage stage;
	enum mention mention;
	const struct new_line *mention_line;
};

static void verdict_ctx_free(struct verdict_ctx *ctx)
{
	line_diff_free(&ctx->diff);
	free(ctx->failure);
}

static void add_output(struct verdict_ctx *ctx, const struct step_outputs *steps, bool is_golden)
{
	const struct target_config *config = &ctx->target->config;
	void (*add)(struct line_diff *, const struct line_filters *, const char *) =
		is_golden ? line_diff_add_golden : line_diff_add_trial;

	for (size_t i = 0; i < steps->list.count; i++) {
		const struct ceit_script *script =
			i < config->scripts.count ? &config->scripts.items[i] : NULL;
		const struct line_filters *filters = script ? &script->filters : &config->filters;

		if (script && script->ignored && !is_golden)
			continue;
		add(&ctx->diff, filters, or_empty(steps->list.items[i].console));
		add(&ctx->diff, filters, or_empty(steps->list.items[i].log));
	}
}

static void find_mention(struct verdict_ctx *ctx)
{
	const struct config_fault *edit = ctx->edit;
	const char *value = or_empty(edit->value);
	/* Without its delimiter, the whole line is one unknown key. */
	bool is_joined = edit->delimiter && !*edit->delimiter;
	AUTO_FREE char *joined = xformat("%s%.*s", edit->option, (int)strcspn(value, " \t"), value);
	const struct mention_keys keys = {
		.key = edit->option,
		.wrong_key = is_joined ? joined : or_empty(edit->key),
		.value = edit->part ? edit->part : value,
		.file = or_empty(ctx->observation->file),
		.line = ctx->observation->line,
	};

	VEC_EACH(line, &ctx->diff.fresh) {
		enum mention mention = ctx->mention < MENTION_KEY ? mention_of(&keys, line->cleaned)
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
	const struct misconf_observation *observation = ctx->observation;
	size_t failed = oracles_first_failure(target, &observation->steps);

	ctx->stage = observation->stage ? observation->stage : STAGE_WORKLOAD;
	if (observation->failure) {
		ctx->failure = xstrdup(observation->failure);
	} else if (failed < target->config.scripts.count) {
		ctx->failure = oracles_describe_failure(target, failed);
		/* Scripts do not say what they are for. The first with an oracle starts the server.
		 */
		ctx->stage = STAGE_START;
		for (size_t i = 0; i < failed; i++)
			if (*target->config.scripts.items[i].oracle)
				ctx->stage = STAGE_WORKLOAD;
	} else if (observation->crashed_or_hung && !target->config.scripts.count) {
		ctx->failure = xstrdup(or_empty(observation->evidence));
	}
}

static bool is_overridden(const struct verdict_ctx *ctx)
{
	VEC_EACH(spelling, &ctx->observation->read_back)
		if (value_equal(or_empty(ctx->edit->value), *spelling, ctx->target->directory))
			return false;
	return ctx->observation->read_back.count > 0;
}

static enum verdict decide(const struct verdict_ctx *ctx)
{
	if (!ctx->observation->fired)
		return VERDICT_NOT_APPLIED;
	if (ctx->observation->crashed_or_hung)
		return ctx->observation->verdict;
	if (ctx->mention)
		return VERDICT_DIAGNOSED;
	if (ctx->failure)
		return VERDICT_UNDIAGNOSED;
	return is_overridden(ctx) ? VERDICT_SILENTLY_OVERRIDDEN : VERDICT_SILENTLY_ACCEPTED;
}

static const char *describe_failure(const struct verdict_ctx *ctx)
{
	if (!ctx->failure)
		return "goes on";
	if (ctx->stage == STAGE_CHECK)
		return "fails its configuration check";
	if (ctx->stage != STAGE_START)
		return "fails its workload";
	return ctx->observation->ended_early ? "fails to start" : "fails to serve";
}

static char *effect_of(const struct verdict_ctx *ctx, enum verdict verdict)
{
	switch (verdict) {
	case VERDICT_NOT_APPLIED:
		return xstrdup("never reads the file");
	case VERDICT_DIAGNOSED:
		return xformat("%s, and names the %s", describe_failure(ctx),
			       ctx->mention == MENTION_WORDS ? "option"
							     : mention_name(ctx->mention));
	case VERDICT_UNDIAGNOSED:
		return xformat("%s without naming the culprit", describe_failure(ctx));
	case VERDICT_SILENTLY_OVERRIDDEN:
		return xformat("uses \"%s\" in its place, and does not say so",
			       ctx->observation->read_back.items[0]);
	case VERDICT_SILENTLY_ACCEPTED:
		return xstrdup("accepts it in silence");
	default:
		return xstrdup(or_empty(ctx->observation->effect));
	}
}

static char *shown(const struct new_line *line)
{
	return quote_printable(line->shown, MIN(strlen(line->shown), SHOWN_LENGTH));
}

static void keep_messages(const struct verdict_ctx *ctx, struct trial_result *result)
{
	AUTO(strings_free) struct strings lines = { 0 };
	const char *mention = NULL;

	VEC_EACH(line, &ctx->diff.fresh) {
		strings_take(&lines, shown(line));
		if (line == ctx->mention_line)
			mention = lines.items[lines.count - 1];
	}
	result->said = copy_or_null(key_lines_choose(&lines, mention, &result->key_lines));
}

static char *outcome_of(const struct verdict_ctx *ctx, const struct trial_result *result)
{
	if (!trial_result_is_finding(result))
		return NULL;
	if (result->verdict == VERDICT_SILENTLY_OVERRIDDEN)
		return xstrdup("uses another value");
	if (result->verdict != VERDICT_UNDIAGNOSED)
		return xstrdup(result->effect);
	/* A command has one stage, and the stage of a script is a guess. */
	if (!result->is_server && ctx->stage != STAGE_CHECK)
		return xstrdup("fails");
	if (ctx->stage == STAGE_CHECK ||
	    (ctx->stage == STAGE_START && ctx->observation->ended_early))
		return xstrdup("refuses to start");
	return xstrdup(describe_failure(ctx));
}

static struct config_result describe_edit(const struct verdict_ctx *ctx)
{
	const struct misconf_observation *observation = ctx->observation;
	const struct config_fault *edit = ctx->edit;
	struct config_result out = {
		.option = xstrdup(edit->option),
		.section = *or_empty(edit->section) ? xstrdup(edit->section) : NULL,
		.mutant = copy_or_null(edit->mutant),
		.generator = copy_or_null(edit->generator),
		.text = copy_or_null(edit->text),
		.original = copy_or_null(edit->original),
		.file = xstrdup(display_path(ctx->target, or_empty(observation->file))),
		.line = observation->line,
		.passed = !ctx->failure,
		.named = ctx->mention,
		.named_by = copy_or_null(mention_name(ctx->mention)),
		.stage = ctx->failure ? ctx->stage : STAGE_NONE,
		.ended_early = observation->ended_early,
		.read_back = observation->read_back.count ? xstrdup(observation->read_back.items[0])
							  : NULL,
	};

	VEC_EACH(line, &ctx->diff.fresh)
		if (out.new_output.count < SHOWN_LINES || line == ctx->mention_line)
			strings_take(&out.new_output, shown(line));
	return out;
}

void config_verdict(const struct target *target, const struct golden_outputs *golden,
		    const struct config_fault *edit, const struct misconf_observation *observation,
		    struct trial_result *result)
{
	AUTO(verdict_ctx_free)
	struct verdict_ctx ctx = { target, edit, .observation = observation };
	char *failed_call = TAKE(result->config.failed_call);

	/* Where nothing new was printed, as in most trials, there is nothing to compare. */
	if (target->config.scripts.count || *or_empty(step_output_at(&observation->steps, 0)->log))
		VEC_EACH(steps, &golden->runs)
			add_output(&ctx, steps, true);
	add_output(&ctx, &observation->steps, false);
	find_mention(&ctx);
	find_failure(&ctx);
	trial_result_clear_verdict(result);
	codec_free(&config_result_codec, &result->config);
	result->verdict = decide(&ctx);
	result->effect = effect_of(&ctx, result->verdict);
	result->evidence =
		copy_or_null(observation->crashed_or_hung ? observation->evidence : ctx.failure);
	keep_messages(&ctx, result);
	result->config = describe_edit(&ctx);
	result->config.failed_call = failed_call;
	result->config.outcome = outcome_of(&ctx, result);
}
