#include "crash/judge.h"

#include "crash/describe.h"
#include "crash/phases.h"
#include "judge/blame.h"
#include "model/event.h"
#include "trial/data.h"
#include "trial/record.h"

static bool lost_power(const struct trial *trial)
{
	return trial->faults.faults[0].kind == FAULT_POWER_CUT;
}

static bool is_after_exit(const struct fault *fault)
{
	return strcmp(or_empty(fault->trigger.phase), PHASE_AFTER_EXIT) == 0;
}

static bool all_fired(const struct trial *trial)
{
	VEC_EACH(hits, &trial->run.details.hits)
		if (!hits->fired)
			return false;
	return true;
}

/* Steps that fail unless the workload has run say nothing about a run that was cut short. */
static int needs_workload(struct trial *trial, struct error *err)
{
	struct scenario *scenario = trial->scenario;

	if (!scenario->idle.runs.count && scenario_add_variant(scenario, RUN_IDLE, err) < 0)
		return -1;
	const struct run_stats *idle = &scenario->idle.runs.items[0].stats;

	return idle->recovery.failure || symptom_text(idle, SYMPTOM_CHECK_FAILED);
}

static char *restart_evidence(const struct run_stats *stats)
{
	const struct recovery_stats *recovery = &stats->recovery;
	AUTO_FREE char *ending = wait_status_text(recovery->wait_status);

	if (recovery->failure != RECOVERY_NOT_READY)
		return xformat("after a restart, %s",
			       recovery->failure ? recovery->what.text
						 : symptom_text(stats, SYMPTOM_CHECK_FAILED));
	return recovery->exited
		       ? xformat("it ends when it is started again (%s)", ending)
		       : xformat("it does not become ready again: %s", recovery->what.text);
}

/* `is_new` says that only what the server did in this run is missing. */
static void set_server_loss(struct trial *trial, bool is_new, const char *effect)
{
	const struct file_history *history = &trial->run.details.history;
	const struct file_op *destroyer = blame_unfinished(history);
	bool taken_back = is_new && lost_power(trial) && !destroyer;

	trial_set_data_verdict(trial, taken_back ? VERDICT_NOT_DURABLE : VERDICT_DATA_LOSS,
			       xstrdup(effect), restart_evidence(&trial->run.stats));
	trial_explain_data(trial,
			   destroyer
				   ? destroyer
				   : blame_lost_request(history, trial->run.stats.recovery.request),
			   destroyer);
	if (!trial->result.data.cure && is_new)
		trial->result.data.cure = xstrdup(
			"write the data to a file, and fsync it, before acknowledging the request");
}

/* What was lost may never have been acknowledged, so syncing it sooner need not help. */
static void set_unreadable(struct trial *trial, bool destroyed)
{
	struct data_report *data = &trial->result.data;

	set_server_loss(trial, true, "cannot start again on its data");
	if (destroyed || !data->file)
		return;
	free(data->cure);
	data->cure =
		xformat("at start-up, accept that the part of \"%s\" that was not synced is "
			"missing, cut short or zeros; and fsync all that later writes depend on",
			data->file);
}

static void judge_failed_start(struct trial *trial)
{
	const struct recovery_stats *recovery = &trial->run.stats.recovery;
	bool destroyed = recovery->exited && blame_unfinished(&trial->run.details.history);

	if (destroyed || (lost_power(trial) && recovery->exited && recovery->holds_data))
		set_unreadable(trial, destroyed);
	else
		trial_set_data_verdict(
			trial,
			lost_power(trial) && recovery->exited && !trial->env->target->durable
				? VERDICT_NEEDS_CLEANUP
				: VERDICT_NO_RECOVERY,
			xstrdup("cannot start again"), restart_evidence(&trial->run.stats));
}

static int judge_failed_step(struct trial *trial, struct error *err)
{
	const struct run_stats *stats = &trial->run.stats;
	int is_new = needs_workload(trial, err);

	if (is_new < 0)
		return -1;
	if (is_new && !stats->recovery.workload_done)
		strings_add(
			&trial->result.not_covered,
			"some checks fail until the workload has run, so they could not judge a "
			"crash during it; \"of\" ties a step to what was acknowledged");
	else if (stats->recovery.failure == RECOVERY_CHECK_FAILED && !(is_new && lost_power(trial)))
		trial_set_data_verdict(trial, VERDICT_NO_RECOVERY, xstrdup("does not recover"),
				       restart_evidence(stats));
	else
		set_server_loss(trial, is_new, "fails the check of its data");
	return 0;
}

static int judge_server(struct trial *trial, struct error *err)
{
	const struct run_stats *stats = &trial->run.stats;
	AUTO(strings_free) struct strings said = { 0 };

	if (stats->recovery.failure == RECOVERY_NOT_READY)
		judge_failed_start(trial);
	else if (stats->recovery.failure == RECOVERY_NO_REPLY)
		trial_set_data_verdict(trial, VERDICT_HANG, xstrdup("never answers a request"),
				       restart_evidence(stats));
	else if (stats->recovery.failure == RECOVERY_REQUEST_LOST)
		set_server_loss(trial, true, "loses acknowledged data");
	else if ((stats->recovery.failure || symptom_text(stats, SYMPTOM_CHECK_FAILED)) &&
		 judge_failed_step(trial, err) < 0)
		return -1;
	/* A server's last words are the ones that say why it gave up. */
	golden_new_lines(&trial->scenario->golden, &trial->run, true, &said);
	if (said.count && stats->recovery.exited)
		trial->result.said = xstrdup(said.items[said.count - 1]);
	return 0;
}

static void record_crash(struct trial *trial)
{
	const struct target *target = trial->env->target;
	const struct fault *fault = trial->faults.faults;
	const struct fault_hits *hits = trial->run.details.hits.items;
	const char *workload = target->workloads.items[trial->scenario->workload].name;
	const char *path = hits->path ? hits->path : fault->crash.path;
	struct trial_result *result = &trial->result;

	result->call.syscall = xstrdup(fault->crash.syscall   ? fault->crash.syscall
				       : is_after_exit(fault) ? "exit_group"
							      : CRASH_NO_CALL);
	result->call.rule = copy_or_null(fault->crash.rule);
	result->call.path = path ? xstrdup(display_path(target, path)) : NULL;
	result->call.has_realism = true;
	result->call.realism = power_loss_is_likely(fault->crash.loss) && trial->faults.count == 1
				       ? REALISM_COMMON
				       : REALISM_RARE;
	result->exited &= is_after_exit(fault);
	result->workload = *workload ? xstrdup(workload) : NULL;
	result->engine = xstrdup("ptrace");
}

int crash_judge(struct trial *trial, struct error *err)
{
	struct trial_result *result = &trial->result;
	const struct run_stats *stats = &trial->run.stats;
	bool succeeded = stats->exited && (uint64_t)wait_status_code(stats->wait_status) ==
						  trial->env->target->status;

	record_crash(trial);
	if (!all_fired(trial) ||
	    !(result->is_server ? stats->recovery.ran : trial->run.data_tested)) {
		result->effect = xstrdup("never met the fault");
		return 0;
	}
	result->verdict = VERDICT_NO_CHANGE;
	result->effect = xstrdup("loses nothing");
	if ((result->is_server ? judge_server(trial, err)
			       : trial_judge_data(trial,
						  succeeded && trial->faults.count == 1 &&
							  is_after_exit(trial->faults.faults),
						  err)) < 0)
		return -1;
	if (result->data.timeline.count)
		VEC_ADD(&result->data.timeline)->text = crash_phrase(result);
	record_stacks(&trial->run, NULL, result);
	if (!result->stack.frames.count && trial_result_is_finding(result))
		result->stack = backtrace_copy(trial_result_culprit(result));
	return 0;
}
