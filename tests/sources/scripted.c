/*
 * A trial source for testing the pipeline itself. It plans a trial for each word of SCRIPTED in the
 * environment. A word lists, with commas, what the trial's runs give in turn: a verdict, "error"
 * for an internal error, or "die" to kill the worker. The last item repeats. It needs -j1.
 */
#include "base/hash.h"
#include "faults/source.h"
#include "trial/trial.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#define NAME "scripted"
#define MAX_TRIALS 16

extern const struct trial_source_ops scripted_source;

static struct strings scripts(void)
{
	struct strings words = { 0 };

	strings_split(&words, or_empty(getenv("SCRIPTED")), " ");
	return words;
}

static int plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	AUTO(strings_free) struct strings words = scripts();

	if (request->round != ROUND_LAST)
		return 0;
	for (size_t i = 0; i < MIN(words.count, MAX_TRIALS); i++) {
		AUTO(trial_spec_free)
		struct trial_spec spec = { .source = xstrdup(NAME), .seed = i };

		VEC_ADD(&spec.faults)->call.rule.text = xstrdup("inject=sync:error=EIO");
		if (sink->add_trial(sink->context, &spec, err) < 0)
			return -1;
	}
	return 0;
}

static int judge(struct trial *trial, struct error *err)
{
	static size_t runs[MAX_TRIALS];
	size_t index = trial->spec->seed, run = runs[index]++;
	AUTO(strings_free) struct strings words = scripts();
	AUTO(strings_free) struct strings items = { 0 };

	strings_split(&items, words.items[index], ",");
	const char *item = items.items[MIN(run, items.count - 1)];

	if (strcmp(item, "die") == 0)
		raise(SIGKILL);
	if (!verdict_parse(item, &trial->result.verdict))
		return error_set(err, "a scripted error");
	trial->result.call.syscall = xstrdup("sync");
	trial->result.call.rule = xstrdup(fault_text(trial->faults.faults));
	trial->result.effect = xformat("run %zu", run + 1);
	return 0;
}

static struct finding_keys finding_keys(const struct trial_result *result)
{
	struct finding_keys keys = { 0 };

	finding_key_spell(keys.code,
			  hash_number(hash_number(HASH_START, result->id), result->verdict));
	return keys;
}

const struct trial_source_ops scripted_source = {
	.name = NAME,
	.campaign_kind = CAMPAIGN_SYSCALLS,
	.policy = &call_policy,
	.plan = plan,
	.default_phases = call_default_phases,
	.check_golden = golden_check,
	.judge = judge,
	.finding_keys = finding_keys,
};
