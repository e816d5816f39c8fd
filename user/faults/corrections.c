#include "faults/corrections.h"

#include "faults/verdict.h"
#include "profile/profiler.h"
#include "trial/control.h"

#include <sys/param.h>

#define MAX_MESSAGE 4096
#define ORDER_CONTROLS 4 /* any one of them may keep the usual order by chance */

bool call_refuses_unused_connection(const struct trial *trial)
{
	return trial->faults.count == 1 && trial->faults.faults[0].call.unused_connection &&
	       fault_set_rule(&trial->faults, 0)->reset && !target_is_server(trial->env->target);
}

/* The kernel tells of a refusal only when it is asked, so the result is the same as on success. */
void judge_unnoticed_refusal(struct trial *trial)
{
	const struct profiler *seen = trial->run.extension;
	struct trial_result *result = &trial->result;
	size_t connects = 0, unused = 0;

	if (!seen || !call_refuses_unused_connection(trial) ||
	    result->verdict != VERDICT_NO_CHANGE || result->said)
		return;
	VEC_EACH(site, &seen->profile.sites) {
		connects += syscall_is_among(site->call, "connect") ? site->calls : 0;
		unused += site->key.id == fault_set_rule(&trial->faults, 0)->site.id &&
			  site->first.traits & TRAIT_UNUSED;
	}
	/* Another connection may be a retry, or may have won a race with this one. */
	if (connects != 1 || !unused)
		return;
	trial_result_clear_verdict(result);
	result->verdict = VERDICT_SILENT_CORRUPTION;
	result->effect = xformat("takes a refused connection for a good one and exits %" PRIu64,
				 trial->env->target->status);
	result->evidence =
		xstrdup("after EINPROGRESS it never read SO_ERROR or used the socket, and "
			"its result is the one that it gives when the peer is there");
}

/*
 * A control that differs from the golden runs in some other way, as after a timeout of the
 * program's own, would excuse too much.
 */
static bool shows_same_noise(const struct trial *trial, const struct run_result *control)
{
	const struct golden_runs *golden = &trial->scenario->baseline->golden;
	AUTO_FREE char *difference = golden_difference(golden, trial->env->target, control);

	return difference && (golden_difference_kind(golden, control) != DIFFERS_IN_CONTENT ||
			      is_same_difference(difference, trial->result.evidence));
}

static void judge_with_control(struct trial *trial, const struct process_exit **crashed)
{
	AUTO(run_result_free) struct run_result control = { 0 };
	struct run_result runs[GOLDEN_MAX_RUNS];
	struct judge_input input = trial_judge_input(trial);
	struct error err = { 0 };
	int succeeded = control_run(trial, &control, &err);

	/* It needs ptrace, which a campaign on eBPF may have to do without. */
	if (succeeded < 0)
		strings_take(&trial->result.not_covered,
			     xformat("a wrong result was confirmed without a control run: %s",
				     err.message));
	if (succeeded <= 0)
		return;
	scenario_pair_names(trial->scenario, &control);
	if (!shows_same_noise(trial, &control))
		return;

	/* It serves this trial alone: a quicker one must not be excused by it. */
	struct golden_runs with_control = *input.golden;
	size_t kept = MIN(with_control.runs.count, GOLDEN_MAX_RUNS - 1);

	memcpy(runs, with_control.runs.items, kept * sizeof(*runs));
	runs[kept] = control;
	with_control.runs.items = runs;
	with_control.runs.count = kept + 1;
	input.golden = &with_control;
	*crashed = call_verdict(&input, &trial->result);
	if (trial->result.verdict != VERDICT_SILENT_CORRUPTION)
		strings_add(&trial->result.not_covered,
			    "output that also changes in a slow run without faults was taken to "
			    "depend on time, and was not compared");
}

void excuse_timings(struct trial *trial, const struct process_exit **crashed)
{
	const struct golden_runs *golden = &trial->scenario->baseline->golden;
	int controls = golden_difference_kind(golden, &trial->run) == DIFFERS_IN_ORDER
			       ? ORDER_CONTROLS
			       : 1;

	while (controls-- && trial->result.verdict == VERDICT_SILENT_CORRUPTION)
		judge_with_control(trial, crashed);
}

void mark_lost_message(struct trial *trial)
{
	const struct golden_runs *golden = &trial->scenario->baseline->golden;
	const struct run_result *usual = golden->runs.items;
	struct run_result with_message = trial->run;

	if (trial->result.verdict != VERDICT_SILENT_CORRUPTION || trial->result.is_server ||
	    !usual->files.list.count || usual->out.size > MAX_MESSAGE ||
	    strcmp(or_empty(trial->result.call.path), "standard output") != 0)
		return;
	with_message.out = usual->out;

	AUTO_FREE char *difference = golden_difference(golden, trial->env->target, &with_message);

	trial->result.only_message = !difference;
}
