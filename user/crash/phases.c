#include "crash/phases.h"

#include "base/clock.h"
#include "run/file_watch.h"
#include "run/injection.h"
#include "run/kill.h"
#include "run/processes.h"
#include "run/rerun_test.h"
#include "run/setup.h"
#include "run/wait.h"

static int after_workload(struct phase_context *context, UNUSED struct error *err)
{
	struct run *run = context->run;

	run->stats->recovery.workload_done =
		run->stats->became_ready && (!run->crash || !run->crash->crash.rule);
	file_watch_mark_phase(run, PHASE_AFTER_WORKLOAD);
	return 0;
}

static int stop_unless_killed(struct phase_context *context, struct error *err)
{
	return context->run->crash ? 0 : stop_server(context, err);
}

static int after_exit(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;
	/* What a prefix such as strace does cannot be seen from here. */
	bool missed = run->spec->faults->count && !run->crash && !run->spec->prefix;

	file_watch_mark_phase(run, PHASE_AFTER_EXIT);
	context->skip_rest = run->aborted || missed || symptom_text(run->stats, SYMPTOM_NO_EXIT);
	if (context->skip_rest)
		return 0;
	if (target_is_server(run->target))
		run_count_hits(run, "stop");
	kill_and_wait(run);
	return file_watch_settle(run, err);
}

/* The trial's second fault, if it has one, has just begun. */
static int killed_recovery(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;

	if (run->spec->faults->count < 2)
		return 0;
	run->recorder.stopped = false;
	if (run_start_target(run, true, err) < 0 ||
	    steps_run(&context->steps, &run->target->ready, STEPS_READY, err) < 0)
		return -1;
	if (!target_is_server(run->target))
		run_await(run, &run->main, clock_now() + run->spec->timeouts.total_ns);
	context->skip_rest = !run->crash;
	kill_and_wait(run);
	return file_watch_settle(run, err);
}

static int run_recovery_steps(struct phase_context *context, const struct steps *list,
			      enum steps_purpose purpose, enum recovery_failure failure,
			      struct error *err)
{
	struct recovery_stats *recovery = &context->run->stats->recovery;
	struct step_runner *steps = &context->steps;

	if (recovery->failure)
		return 0;
	if (steps_run(steps, list, purpose, err) < 0)
		return -1;
	if (!steps_failed(steps) && !context->run->aborted)
		return 0;
	run_await(context->run, &context->run->main, clock_now() + EXIT_DELAY);
	recovery->what = steps->failure;
	recovery->request = steps->failure_request;
	recovery->failure = failure;
	if (purpose == STEPS_RESTART && (steps_timed_out(steps) || context->run->aborted))
		recovery->failure = RECOVERY_NO_REPLY;
	else if (recovery->request &&
		 (purpose == STEPS_RESTART || symptom_text(context->run->stats, SYMPTOM_DATA_LOSS)))
		recovery->failure = RECOVERY_REQUEST_LOST;
	return 0;
}

static int restart(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;
	const struct target *target = run->target;
	struct recovery_stats *recovery = &run->stats->recovery;

	run_disarm(run);
	recovery->ran = true;
	recovery->holds_data = context->steps.holds_data;
	/* Until it is ready, it may put itself in the background again. */
	run->stats->became_ready = false;
	if (run_collect_files(run, err) < 0 ||
	    run_start_target(run, file_watch_begin_recovery(run, false), err) < 0)
		return -1;
	run->sees_timers = false;
	if (run_recovery_steps(context, &target->ready, STEPS_READY, RECOVERY_NOT_READY, err) < 0)
		return -1;
	run->stats->became_ready = true;
	file_watch_finish(run);
	if (run_recovery_steps(context, &target->after_restart, STEPS_RESTART, RECOVERY_STEP_FAILED,
			       err) < 0 ||
	    (!recovery->failure && run_user_checks(context, &target->data_check, err) < 0) ||
	    run_recovery_steps(context, &target->checks, STEPS_CHECKS, RECOVERY_CHECK_FAILED, err) <
		    0)
		return -1;
	recovery->exited = !run->main.running;
	recovery->wait_status = run->main.wait_status;
	return 0;
}

static const struct phase phase_after_workload = { PHASE_AFTER_WORKLOAD, after_workload };
static const struct phase phase_stop_unless_killed = { "stop", stop_unless_killed };
static const struct phase phase_after_exit = { PHASE_AFTER_EXIT, after_exit };
static const struct phase phase_killed_recovery = { PHASE_KILLED_RECOVERY, killed_recovery };
static const struct phase phase_recovery = { "restart", restart };

const struct phase *const *crash_phases(const struct target *target)
{
	static const struct phase *const of_command[] = {
		&phase_set_up,		&phase_command,	   &phase_after_exit,
		&phase_killed_recovery, &phase_rerun_test, NULL,
	};
	static const struct phase *const of_server[] = {
		&phase_set_up,
		&phase_start,
		&phase_workload,
		&phase_after_workload,
		&phase_stop_unless_killed,
		&phase_after_exit,
		&phase_killed_recovery,
		&phase_recovery,
		NULL,
	};

	return target_is_server(target) ? of_server : of_command;
}
