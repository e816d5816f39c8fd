#include "faults/reproducer.h"

#include "base/path.h"
#include "faults/judge.h"
#include "faults/shell_command.h"
#include "syscall/names.h"
#include "target/command_line.h"
#include "trial/record.h"
#include "trial/strace_line.h"

/* strace knows no sites, so it is told the call's number in its thread. */
static char *strace_expression(const struct rule *rule, const char *call, uint64_t number,
			       uint64_t fired)
{
	struct text text = { 0 };

	text_format(&text, "inject=%s:", call);
	if (rule->result_kind == RESULT_ERROR)
		text_format(&text, "error=%s", errno_label((int)-rule->result).text);
	else
		text_format(&text, "retval=%" PRIu64, (uint64_t)rule->result);
	text_format(&text, ":when=%" PRIu64, number);
	if (fired > 1)
		text_format(&text, rule->last == UINT64_MAX ? "+" : "..%" PRIu64,
			    number + fired - 1);
	return text_take(&text);
}

/* `path` is for -P, or NULL. Returns whether strace gave the same result. */
static bool try_strace(struct trial *trial, const struct rule *rule, const char *call,
		       uint64_t number, const char *path)
{
	AUTO_FREE char *expression = strace_expression(rule, call, number, trial->result.fired);
	/* Under a condition, brk returns the old break. The errno that strace gives would be a lie.
	 */
	bool is_alike = !rule->condition || strcmp(call, "brk") != 0;

	return rule->result_kind != RESULT_REAL && !rule->reset && is_alike &&
	       number <= STRACE_MAX_CALLS && trial_try_strace(trial, call, path, expression);
}

void call_gather_evidence(struct trial *trial)
{
	const struct run_options recorded = {
		.on_ptrace = true, .record = RECORD_STACKS | RECORD_AFTERMATH | RECORD_LINES
	};
	AUTO_FREE char *strace = path_find_program("strace");
	AUTO(trial_result_free) struct trial_result again = { 0 };

	if (!trial_repeat(trial, recorded, &again))
		return;
	size_t first = call_described_fault(trial);
	const struct rule *rule = fault_set_rule(&trial->faults, first);
	/* A copy, since the next run replaces them. Only the numbers are used after that. */
	const struct fault_hits hits = trial->run.details.hits.items[first];
	const char *path = again.call.path;

	record_take_stacks(&trial->result, &again);
	/* It tells what followed the first fault, and ends at a fault of another call. */
	if (again.fired == 1 || (!rule->condition && !again.call.in_order)) {
		trial->result.aftermath = again.aftermath;
		again.aftermath = (struct aftermath_summary){ 0 };
	}
	trial->result.call.process = xstrdup(or_empty(hits.process));
	if (!target_runs_outside(trial->env->target))
		return;
	find_shell_command(trial, rule);
	if (!strace || !hits.number_in_thread || trial->result.call.in_order)
		return;
	/* A count on one file holds on other machines too. The output streams have no name to give.
	 */
	if (!path || after_prefix(path, "standard ") ||
	    !try_strace(trial, rule, again.call.syscall, hits.number_on_path, path))
		try_strace(trial, rule, again.call.syscall, hits.number_in_thread, NULL);
}
