/* Decides whether a run with no fault has succeeded. */
#include "judge/golden.h"

#include "base/pattern.h"
#include "base/quote.h"
#include "model/event.h"

#include <sys/wait.h>

#define SHOWN_TAIL 700

static char *golden_failure(const struct target *target, const struct run_stats *stats)
{
	static const enum symptom failures[] = { SYMPTOM_LIMIT,		 SYMPTOM_NO_EXIT,
						 SYMPTOM_REQUEST_FAILED, SYMPTOM_WRONG_REPLY,
						 SYMPTOM_NO_RECOVERY,	 SYMPTOM_DATA_LOSS,
						 SYMPTOM_NO_REPLY,	 SYMPTOM_CHECK_FAILED };
	AUTO_FREE char *ending = wait_status_text(stats->wait_status);
	bool is_server = target_is_server(target);

	if (is_server && stats->exited_early)
		return xformat("the server ended by itself (%s)", ending);
	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (symptom_text(stats, failures[i]))
			return xstrdup(symptom_text(stats, failures[i]));
	if (!is_server && !target_succeeded(target, stats->wait_status))
		return TAKE(ending);
	return stats->recovery.failure
		       ? xformat("after %s, %s", is_server ? "a restart" : "a second run",
				 stats->recovery.what.text)
		       : NULL;
}

static void add_tail(struct text *out, const char *label, const struct artifact *output)
{
	size_t length = SHOWN_TAIL;
	const char *end = artifact_end(output, &length);

	if (!length)
		return;
	text_format(out, "\nits %s%s:\n", label, length < output->size ? " ends" : "");
	quote_utf8(out, end, length);
}

static bool has_golden_step(const struct target *target)
{
	VEC_EACH(workload, &target->workloads)
		VEC_EACH(step, &workload->steps.list)
			if (step->golden)
				return true;
	return false;
}

int golden_check(const struct target *target, const struct run_result *run, struct error *err)
{
	AUTO_FREE char *failure = golden_failure(target, &run->stats);
	AUTO(text_free) struct text shown = { 0 };

	if (!failure)
		return 0;
	add_tail(&shown, "standard error", &run->err);
	add_tail(&shown, "standard output", &run->out);
	error_fill(err, EINVAL, "the golden run of %s failed, with no fault injected: %s%s",
		   target->name, failure, text_string(&shown));
	if (symptom_text(&run->stats, SYMPTOM_LIMIT) ||
	    symptom_text(&run->stats, SYMPTOM_NO_EXIT)) {
		err->code = ETIMEDOUT;
		return error_hint(err, "raise --timeout or the --max- option; a server needs "
				       "--http or a --target file");
	}
	if (symptom_text(&run->stats, SYMPTOM_CHECK_FAILED) || run->stats.recovery.failure)
		return error_hint(err, "a check of the data must pass after a run with no fault");
	if (strstr(failure, "\" was refused on port "))
		return error_hint(err,
				  "correct the port; or raise --timeout, if the server is only "
				  "slow to start");
	if (has_golden_step(target) && string_matches(failure, "\" failed with [45]\\d\\d"))
		return error_hint(err,
				  "an error cannot serve as the expected reply; correct the "
				  "request, or give a target whose http step has this \"status\"");
	if (target_is_server(target) || !WIFEXITED(run->stats.wait_status))
		return -1;
	return error_hint(err, "if this exit status means success, give it with --status");
}
