#include "crash/server_verdict.h"

#include "judge/blame.h"
#include "judge/key_lines.h"
#include "model/event.h"
#include "trial/data.h"

static bool lost_power(const struct trial *trial)
{
	return trial->faults.faults[0].kind == FAULT_POWER_CUT;
}

static void set_verdict(struct trial *trial, enum verdict verdict, const char *effect)
{
	const struct run_stats *stats = &trial->run.stats;
	const struct recovery_stats *recovery = &stats->recovery;
	AUTO_FREE char *ending = wait_status_text(recovery->wait_status);
	char *evidence = NULL;

	if (recovery->failure != RECOVERY_NOT_READY)
		evidence = xformat(AFTER_RESTART "%s",
				   recovery->failure ? recovery->what.text
						     : symptom_text(stats, SYMPTOM_CHECK_FAILED));
	else if (recovery->exited)
		evidence = xformat("it ends when it is started again (%s)", ending);
	else
		evidence = xformat("it does not become ready again: %s", recovery->what.text);
	trial_set_data_verdict(trial, verdict, xstrdup(effect), evidence);
}

/* `is_new` says that what is missing may all be what the server did in this run. */
static void judge_missing_data(struct trial *trial, bool is_new, const char *effect)
{
	const struct file_history *history = &trial->run.details.history;
	/* Any server has some file of its own half written, which need not be the one that matters.
	 */
	const struct file_op *destroyer = blame_unfinished(
		history, (struct blame_filter){ .in_request = is_new && trial->faults.count == 1 });
	bool taken_back = is_new && lost_power(trial) && !destroyer;

	set_verdict(trial, taken_back ? VERDICT_NOT_DURABLE : VERDICT_DATA_LOSS, effect);
	trial_explain_data(trial,
			   destroyer
				   ? destroyer
				   : blame_lost_request(history, trial->run.stats.recovery.request),
			   destroyer);
	if (!trial->result.data.cure && is_new)
		trial->result.data.cure = xstrdup(
			"write the data to a file, and fsync it, before acknowledging the request");
}

/* Keeps the line that names a file which lost something, or else the server's last words. */
static const struct file_op *find_named_loss(struct trial *trial)
{
	AUTO(strings_free) struct strings lines = { 0 };
	struct trial_result *result = &trial->result;
	const struct file_op *named = NULL;
	size_t at = 0;

	golden_new_lines(&trial->scenario->baseline->golden, &trial->run, true, &lines);
	for (at = lines.count; at && !named; at--)
		named = blame_named(&trial->run.details.history, lines.items[at - 1]);
	const char *certain = named ? lines.items[at] : NULL;

	/* A crash report ends in dumps and advice. */
	if (!named && lines.count && lines.count <= MAX_KEY_LINES &&
	    !is_decoration(lines.items[lines.count - 1]))
		certain = lines.items[lines.count - 1];
	free(result->said);
	strings_free(&result->key_lines);
	result->said = copy_or_null(key_lines_choose(&lines, certain, &result->key_lines));
	return named;
}

/* Unless it promises to survive a power cut, a server may ask for repairs after one. */
static enum verdict refusal_verdict(const struct trial *trial)
{
	const struct recovery_stats *recovery = &trial->run.stats.recovery;

	if (!lost_power(trial) || trial->env->target->durable)
		return VERDICT_NO_RECOVERY;
	return recovery->holds_data ? VERDICT_NOT_DURABLE : VERDICT_NEEDS_CLEANUP;
}

static void judge_failed_start(struct trial *trial)
{
	const struct file_op *named = find_named_loss(trial);
	const struct file_op *destroyer =
		blame_unfinished(&trial->run.details.history,
				 (struct blame_filter){ .file = named ? named->file : 0 });
	struct data_report *data = &trial->result.data;

	/* A server that is only slow may have all its data. */
	if (destroyer && trial->run.stats.recovery.exited) {
		set_verdict(trial, VERDICT_DATA_LOSS, "cannot start again on its data");
		trial_explain_data(trial, destroyer, true);
		return;
	}
	set_verdict(trial, refusal_verdict(trial), "cannot start again");
	trial_explain_data(trial, named, false);
	/* What was lost may never have been acknowledged, so syncing it sooner need not help. */
	if (!named || (named->kind != OP_WRITE && named->fate != FATE_KEPT))
		return;
	free(data->cure);
	data->cure = xformat(
		named->kind == OP_WRITE && named->old_size
			? "at start-up, accept that the unsynced end of \"%s\" is missing or zeros"
			: "write and fsync \"%s\" under another name first, or accept at start-up "
			  "that it is empty",
		data->file);
}

/* Steps that fail unless the workload has run say nothing about a run that was cut short. */
static int judge_failed_step(struct trial *trial, struct error *err)
{
	struct scenario *scenario = trial->scenario;
	const struct recovery_stats *recovery = &trial->run.stats.recovery;

	if (!scenario->baseline->idle.runs.count &&
	    scenario_add_variant(scenario, RUN_IDLE, err) < 0)
		return -1;
	const struct run_stats *idle = &scenario->baseline->idle.runs.items[0].stats;
	bool needs_workload = idle->recovery.failure || symptom_text(idle, SYMPTOM_CHECK_FAILED);

	if (needs_workload && !recovery->workload_done)
		strings_add(
			&trial->result.not_covered,
			"some checks fail until the workload has run, so they could not judge a "
			"crash during it; \"of\" ties a step to what was acknowledged");
	else if (recovery->failure == RECOVERY_CHECK_FAILED &&
		 !(needs_workload && lost_power(trial)))
		set_verdict(trial, VERDICT_NO_RECOVERY, "does not recover");
	else
		judge_missing_data(trial, needs_workload, "fails the check of its data");
	return 0;
}

/* A reply after the restart counts as a loss if one more golden run does not excuse it. */
static int find_other_reply(struct trial *trial, struct error *err)
{
	const struct golden_runs *golden = &trial->scenario->baseline->golden;
	struct recovery_stats *recovery = &trial->run.stats.recovery;
	AUTO(reply_difference_free)
	struct reply_difference reply = golden_reply_difference(golden, &trial->run);

	if (!reply.is_lost)
		return 0;
	if (scenario_add_golden(trial->scenario, err) < 0)
		return -1;
	reply_difference_free(&reply);
	reply = golden_reply_difference(golden, &trial->run);
	if (reply.is_lost) {
		recovery->failure = RECOVERY_REQUEST_LOST;
		note_make(&recovery->what, "%s", after_prefix(reply.text, AFTER_RESTART));
	}
	return 0;
}

int crash_judge_server(struct trial *trial, struct error *err)
{
	const struct run_stats *stats = &trial->run.stats;

	if (!stats->recovery.failure && find_other_reply(trial, err) < 0)
		return -1;
	if (stats->recovery.failure == RECOVERY_NOT_READY)
		judge_failed_start(trial);
	else if (stats->recovery.failure == RECOVERY_NO_REPLY)
		set_verdict(trial, VERDICT_HANG, "never answers a request");
	else if (stats->recovery.failure == RECOVERY_REQUEST_LOST)
		judge_missing_data(trial, true, "loses acknowledged data");
	else if (stats->recovery.failure || symptom_text(stats, SYMPTOM_CHECK_FAILED))
		return judge_failed_step(trial, err);
	return 0;
}
