#include "misconf/grouping.h"

#include "base/hash.h"

static bool is(const char *text, const char *wanted)
{
	return strcmp(or_empty(text), wanted) == 0;
}

/*
 * Each verdict's usual outcome is no part of the key, so that its finding has the id that earlier
 * versions gave it, and a resumed campaign adds to that finding.
 */
static bool has_usual_outcome(const struct trial_result *result)
{
	const char *outcome = result->config.outcome;

	if (!outcome)
		return true;
	switch (result->verdict) {
	case VERDICT_CRASH:
		return has_suffix(outcome, "SIGSEGV");
	case VERDICT_HANG:
		return is(outcome, result->is_server ? "never answers" : "hangs");
	case VERDICT_UNDIAGNOSED:
		return is(outcome, result->is_server ? "refuses to start" : "fails");
	default:
		return true;
	}
}

/* A line that has lost its key, and is rejected in the same words, is no flaw of its option. */
static uint64_t hash_option(const struct trial_result *result)
{
	const struct config_result *config = &result->config;
	uint64_t hash = hash_string(HASH_START, verdict_name(result->verdict));

	if (is(config->mutant, "omission") && config->new_output.count &&
	    result->verdict == VERDICT_UNDIAGNOSED)
		return hash_without_digits(hash, config->new_output.items[0]);
	hash = hash_string(hash_string(hash, or_empty(config->option)), or_empty(config->section));
	return has_usual_outcome(result) ? hash : hash_string(hash, config->outcome);
}

struct finding_keys config_finding_keys(const struct trial_result *result)
{
	const struct config_result *config = &result->config;
	/* A mistake that people make ranks above a string of nonsense. */
	struct finding_keys keys = { .rank = verdict_severity(result->verdict) * 100 +
					     !config->named * 20 +
					     (config->stage != STAGE_CHECK) * 10 +
					     is(config->generator, "Boundary") * 2 +
					     is(config->generator, "NearMiss") };

	finding_key_spell(keys.code, hash_option(result));
	return keys;
}
