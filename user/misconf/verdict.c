/* From a reaction to the record of a configuration trial. */
#include "base/quote.h"
#include "judge/new_lines.h"
#include "misconf/mention.h"
#include "misconf/observation.h"
#include "misconf/value_equal.h"

#include <sys/param.h>

#define SHOWN_LINES 20
#define SHOWN_LENGTH 400

struct hearing {
	const struct target *target;
	struct json_object *spec, *reaction, *record;
	struct sieve sieve;
	char *failure; /* NULL if it passed */
	const char *stage;
	enum naming naming;
	const struct fresh_line *naming_line;
};

static void hearing_free(struct hearing *hearing)
{
	sieve_free(&hearing->sieve);
	free(hearing->failure);
}

static void go_through(struct hearing *hearing, struct json_object *steps,
		       void (*take)(struct sieve *, const struct line_filters *, const char *))
{
	const struct target_config *config = &hearing->target->config;

	for (size_t i = 0; i < json_count(steps); i++) {
		const struct oracle_step *script =
			i < config->scripts.count ? &config->scripts.items[i] : NULL;
		const struct line_filters *filters = script ? &script->filters : &config->filters;

		if (script && script->ignored && take != sieve_learn)
			continue;
		take(&hearing->sieve, filters, json_text(json_at(steps, i), "console"));
		take(&hearing->sieve, filters, json_text(json_at(steps, i), "log"));
	}
}

static void find_naming(struct hearing *hearing)
{
	struct json_object *spec = hearing->spec;
	/* Without its delimiter, the whole line is one unknown key. */
	bool is_glued = json_child(spec, "delimiter") && !*json_text(spec, "delimiter");
	AUTO_FREE char *glued =
		xformat("%s%.*s", json_text(spec, "option"),
			(int)strcspn(json_text(spec, "value"), " \t"), json_text(spec, "value"));
	const struct culprit culprit = {
		.key = json_text(spec, "option"),
		.wrong_key = is_glued ? glued : json_text(spec, "key"),
		.value = json_text(spec, json_child(spec, "part") ? "part" : "value"),
		.file = json_text(hearing->reaction, "file"),
		.line = json_number(hearing->reaction, "line"),
	};

	VEC_EACH(line, &hearing->sieve.fresh) {
		enum naming naming = hearing->naming < NAMES_KEY
					     ? naming_of(&culprit, line->cleaned)
					     : NAMES_NOTHING;

		if (naming > hearing->naming) {
			hearing->naming = naming;
			hearing->naming_line = line;
		}
	}
}

static void find_failure(struct hearing *hearing)
{
	const struct target *target = hearing->target;
	struct json_object *reaction = hearing->reaction;
	size_t failed = reaction_failed_script(target, json_child(reaction, "steps"));

	hearing->stage = json_child(reaction, "stage") ? json_text(reaction, "stage") : "workload";
	if (json_child(reaction, "failure")) {
		hearing->failure = xstrdup(json_text(reaction, "failure"));
	} else if (failed < target->config.scripts.count) {
		hearing->failure = reaction_script_failure(target, failed);
		/* Scripts do not say what they are for. The first with an oracle starts the server.
		 */
		hearing->stage = "start";
		for (size_t i = 0; i < failed; i++)
			if (*target->config.scripts.items[i].oracle)
				hearing->stage = "workload";
	} else if (json_child(reaction, "trouble") && !target->config.scripts.count) {
		hearing->failure = xstrdup(json_text(reaction, "evidence"));
	}
}

static bool is_overridden(const struct hearing *hearing)
{
	struct json_object *spellings = json_child(hearing->reaction, "read_back");

	for (size_t i = 0; i < json_count(spellings); i++)
		if (same_value(json_text(hearing->spec, "value"), json_string_at(spellings, i),
			       hearing->target->folder))
			return false;
	return json_count(spellings) > 0;
}

static enum verdict decide(const struct hearing *hearing)
{
	if (!json_flag(hearing->reaction, "fired"))
		return VERDICT_NOT_APPLIED;
	if (json_child(hearing->reaction, "trouble"))
		return verdict_named(json_text(hearing->reaction, "trouble"));
	if (hearing->naming)
		return VERDICT_DIAGNOSED;
	if (hearing->failure)
		return VERDICT_UNDIAGNOSED;
	return is_overridden(hearing) ? VERDICT_SILENTLY_OVERRIDDEN : VERDICT_SILENTLY_ACCEPTED;
}

static const char *failure_of(const struct hearing *hearing)
{
	if (!hearing->failure)
		return "goes on";
	if (strcmp(hearing->stage, "check") == 0)
		return "fails its configuration check";
	if (strcmp(hearing->stage, "start") != 0)
		return "fails its workload";
	return json_flag(hearing->reaction, "ended_early") ? "fails to start" : "fails to serve";
}

static char *effect_of(const struct hearing *hearing, enum verdict verdict)
{
	const char *fails = failure_of(hearing);

	switch (verdict) {
	case VERDICT_NOT_APPLIED:
		return xstrdup("never reads the file");
	case VERDICT_DIAGNOSED:
		return xformat("%s, and names the %s", fails,
			       hearing->naming == NAMES_WORDS ? "option"
							      : naming_name(hearing->naming));
	case VERDICT_UNDIAGNOSED:
		return xformat("%s without naming the culprit", fails);
	case VERDICT_SILENTLY_OVERRIDDEN:
		return xformat("uses \"%s\" in its place, and does not say so",
			       json_text(hearing->record, "read_back"));
	case VERDICT_SILENTLY_ACCEPTED:
		return xstrdup("accepts it in silence");
	default:
		return xstrdup(json_text(hearing->reaction, "effect"));
	}
}

static struct json_object *shown(const struct fresh_line *line)
{
	AUTO_FREE char *text = quote_printable(line->shown, MIN(strlen(line->shown), SHOWN_LENGTH));

	return json_new_string(text);
}

static void put_output(const struct hearing *hearing)
{
	struct json_object *lines = json_put(hearing->record, "new_output", json_new_array());
	const struct fresh_line *said = hearing->naming_line;

	VEC_EACH(line, &hearing->sieve.fresh) {
		if (json_count(lines) < SHOWN_LINES || line == hearing->naming_line)
			json_append(lines, shown(line));
		said = said ? said : line;
	}
	if (said)
		json_put(hearing->record, "said", shown(said));
}

static void put_mutant(const struct hearing *hearing)
{
	struct json_object *record = hearing->record, *spec = hearing->spec;

	json_put_string(record, "option", json_text(spec, "option"));
	if (*json_text(spec, "section"))
		json_put_string(record, "section", json_text(spec, "section"));
	json_put_string(record, "mutant", json_text(spec, "mutant"));
	json_put_string(record, "generator", json_text(spec, "generator"));
	json_put_string(record, "text", json_text(spec, "text"));
	json_object_object_add(record, "original", json_object_get(json_child(spec, "original")));
	json_put_string(record, "file",
			display_path(hearing->target, json_text(hearing->reaction, "file")));
	json_put_u64(record, "line", json_number(hearing->reaction, "line"));
}

struct json_object *reaction_judge(const struct target *target, struct json_object *golden,
				   struct json_object *spec, struct json_object *reaction)
{
	struct json_object *record = json_new_object();
	AUTO(hearing_free)
	struct hearing hearing = {
		.target = target, .spec = spec, .reaction = reaction, .record = record
	};

	/* Where nothing new was printed, as in most trials, there is nothing to compare. */
	if (target->config.scripts.count ||
	    *json_text(json_at(json_child(reaction, "steps"), 0), "log"))
		for (size_t i = 0; i < json_count(golden); i++)
			go_through(&hearing, json_at(golden, i), sieve_learn);
	go_through(&hearing, json_child(reaction, "steps"), sieve_sift);
	find_naming(&hearing);
	find_failure(&hearing);

	enum verdict verdict = decide(&hearing);

	json_put_u64(record, "id",
		     0); /* first among the keys; whoever stores it knows the number */
	json_put_string(record, "verdict", verdict_name(verdict));
	json_put_u64(record, "fired", json_flag(reaction, "fired"));
	put_mutant(&hearing);
	json_put_bool(record, "passed", !hearing.failure);
	json_put_bool(record, "named", hearing.naming);
	json_put_string(record, "named_by", naming_name(hearing.naming));
	json_put_string(record, "stage", hearing.failure ? hearing.stage : NULL);
	json_put_bool(record, "ended_early", json_flag(reaction, "ended_early"));
	json_put_string(record, "read_back",
			json_object_get_string(json_at(json_child(reaction, "read_back"), 0)));

	AUTO_FREE char *effect = effect_of(&hearing, verdict);

	json_put_string(record, "effect", effect);
	json_put_string(record, "evidence",
			json_child(reaction, "trouble") ? json_text(reaction, "evidence")
							: hearing.failure);
	put_output(&hearing);
	return record;
}
