#include "faults/judge.h"

#include "faults/corrections.h"
#include "faults/describe.h"
#include "faults/lies.h"
#include "faults/test_suite.h"
#include "faults/verdict.h"
#include "judge/blame.h"
#include "syscall/names.h"
#include "trial/data.h"
#include "trial/record.h"

/* The call that a fault hit: as the run saw it, or else as the plan expected it. */
struct faulted_call {
	const struct syscall *call; /* NULL if the rule names none */
	const char *path;
	enum sf_fd_kind fd_kind;
};

static struct faulted_call faulted_call(const struct trial *trial, size_t fault)
{
	const struct fault_hits *hits = &trial->run.details.hits.items[fault];
	const struct call_fault *planned = &trial->faults.faults[fault].call;

	if (hits->syscall)
		return (struct faulted_call){ syscall_named(hits->syscall), hits->path,
					      hits->fd_kind };
	return (struct faulted_call){
		planned->syscall
			? syscall_named(planned->syscall)
			: call_set_next(&fault_set_rule(&trial->faults, fault)->calls, NULL),
		planned->path, planned->fd_kind
	};
}

static void record_realism(struct trial *trial, size_t fault)
{
	const struct call_fault *planned = &trial->faults.faults[fault].call;
	const struct faulted_call hit = faulted_call(trial, fault);
	struct trial_result *result = &trial->result;
	const char *lie = NULL;

	if (!hit.call)
		return;
	enum realism realism =
		realism_of_rule(fault_set_rule(&trial->faults, fault), hit.call, hit.fd_kind, &lie);

	if (planned->has_realism)
		realism = planned->realism;
	if (realism == REALISM_LIE && !lie)
		lie = "the descriptor was blocking";
	if (result->hits.count)
		result->hits.items[fault].lie = copy_or_null(lie);
	/* A trial is as realistic as the least realistic of the faults that the target met. */
	if (result->fired && !trial->run.details.hits.items[fault].fired)
		return;
	if (!result->call.has_realism || realism < result->call.realism)
		result->call.realism = realism;
	result->call.has_realism = true;
	if (!result->call.lie)
		result->call.lie = copy_or_null(lie);
}

static bool come_in_order(const struct trial *trial)
{
	const struct fault *last = &trial->faults.faults[trial->faults.count - 1];

	return last->trigger.kind == TRIGGER_AFTER_FAULT && last->call.syscall;
}

size_t call_described_fault(const struct trial *trial)
{
	return (come_in_order(trial) ? run_result_last_fault : run_result_first_fault)(&trial->run);
}

static void record_each_stack(struct trial *trial)
{
	struct trial_result *result = &trial->result;

	if (!result->call.in_order || !trial_result_is_finding(result))
		return;
	for (size_t i = 0; i < result->hits.count; i++)
		result->hits.items[i].stack =
			backtrace_copy(&trial->run.details.hits.items[i].stack);
	backtrace_free(&result->stack);
	result->stack = backtrace_copy(&result->hits.items[call_described_fault(trial)].stack);
}

/* A rule's text alone does not show its -P. */
static bool lists_rules(const struct trial *trial)
{
	const struct fault *first = trial->faults.faults;

	return trial->faults.count > 1 ||
	       (first->kind == FAULT_CALL && trial->spec->has_site && first->call.rule.paths.count);
}

static void record_faults(struct trial *trial)
{
	const struct target *target = trial->env->target;
	size_t first = call_described_fault(trial);
	const struct faulted_call hit = faulted_call(trial, first);
	const char *workload = target->workloads.items[trial->scenario->workload].name;
	struct call_result *out = &trial->result.call;

	out->syscall = xstrdup(hit.call ? hit.call->name : "none");
	out->rule = xstrdup(fault_set_rule(&trial->faults, first)->text);
	out->path = hit.path ? xstrdup(display_path(target, hit.path)) : NULL;
	out->service = copy_or_null(trial->faults.faults[first].call.service);
	out->fd_kind = hit.fd_kind;
	out->in_order = come_in_order(trial);
	for (size_t i = 0; lists_rules(trial) && i < trial->faults.count; i++)
		codec_copy(&rule_spec_codec, &trial->faults.faults[i].call.rule,
			   VEC_ADD(&out->rules));
	for (size_t i = 0; i < trial->faults.count; i++)
		record_realism(trial, i);
	for (size_t i = 0; i < trial->result.hits.count; i++)
		trial->result.hits.items[i].service =
			copy_or_null(trial->faults.faults[i].call.service);
	trial->result.workload = *workload ? xstrdup(workload) : NULL;
	trial->result.engine = xstrdup(trial->use_ebpf ? "ebpf" : "ptrace");
}

bool call_fails_syncs(const struct trial *trial)
{
	for (size_t i = 0; i < trial->faults.count; i++) {
		const struct rule *rule = fault_set_rule(&trial->faults, i);
		int error = errno_of_result(rule->result);

		if ((error == EIO || error == ENOSPC || error == EDQUOT) && !rule->after &&
		    (call_set_includes(&rule->calls, syscall_named("fsync")) ||
		     call_set_includes(&rule->calls, syscall_named("fdatasync"))))
			return true;
	}
	return false;
}

static void record_dropped_pages(struct trial *trial)
{
	struct trial_result *result = &trial->result;
	const struct file_op *dropped = blame_lost_request(&trial->run.details.history, 0);

	if (trial->use_ebpf && result->fired && call_fails_syncs(trial))
		strings_add(&result->not_covered,
			    "a failed sync loses its pages only under ptrace; leave out --engine");
	if (!dropped || (result->verdict != VERDICT_SILENT_CORRUPTION &&
			 !verdict_is_about_data(result->verdict)))
		return;
	if (!result->data.timeline.count)
		trial_explain_data(trial, dropped, false);
	if (!data_report_blamed(&result->data)->fate || dropped->acknowledged)
		return;
	free(result->data.cure);
	result->data.cure =
		xformat("after a failed fsync, write the data to \"%s\" again or report "
			"the failure: another fsync succeeds without writing it",
			display_path(trial->env->target, or_empty(dropped->path)));
}

/* Such a verdict may be due to noise that the golden runs have not shown yet. */
static bool rests_on_comparison(const struct trial *trial)
{
	const struct trial_result *result = &trial->result;
	AUTO(reply_difference_free)
	struct reply_difference reply =
		golden_reply_difference(&trial->scenario->baseline->golden, &trial->run);

	if (result->verdict != VERDICT_SILENT_CORRUPTION && result->verdict != VERDICT_NOT_DURABLE)
		return false;
	return !result->is_server ||
	       (reply.text && !symptom_text(&trial->run.stats, SYMPTOM_WRONG_REPLY) &&
		!symptom_text(&trial->run.stats, SYMPTOM_DATA_LOSS));
}

int call_judge_outcome(struct trial *trial, const struct process_exit **crashed, struct error *err)
{
	const struct judge_input input = trial_judge_input(trial);
	struct trial_result *result = &trial->result;

	*crashed = call_verdict(&input, result);
	if (!rests_on_comparison(trial))
		return 0;
	if (trial_needs_fresh_run(trial, input.golden) &&
	    scenario_add_golden(trial->scenario, err) < 0)
		return -1;
	scenario_pair_names(trial->scenario, &trial->run);
	*crashed = call_verdict(&input, result);
	if (result->verdict == VERDICT_SILENT_CORRUPTION && trial->is_confirming)
		excuse_timings(trial, crashed);
	trial->may_be_timing =
		result->verdict == VERDICT_SILENT_CORRUPTION &&
		golden_difference_kind(input.golden, &trial->run) != DIFFERS_IN_CONTENT;
	result->warned =
		result->verdict == VERDICT_SILENT_CORRUPTION && result->said && !result->is_server;
	return 0;
}

int call_judge(struct trial *trial, struct error *err)
{
	struct trial_result *result = &trial->result;
	const struct golden_runs *golden = &trial->scenario->baseline->golden;
	const struct process_exit *crashed;

	if (call_judge_outcome(trial, &crashed, err) < 0)
		return -1;
	judge_unnoticed_refusal(trial);
	replies_note_uncompared(golden->runs.items, golden->runs.count, &result->not_covered);
	if (trial_judge_data(trial, false, err) < 0)
		return -1;
	record_faults(trial);
	mark_lost_message(trial);
	record_dropped_pages(trial);
	if (result->data.timeline.count)
		VEC_ADD(&result->data.timeline)->text = call_fault_phrase(result);
	record_stacks(&trial->run, crashed, result);
	record_each_stack(trial);
	judge_in_test_suite(trial);
	return 0;
}
