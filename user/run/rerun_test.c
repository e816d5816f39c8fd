#include "run/rerun_test.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/file_watch.h"
#include "run/injection.h"
#include "run/kill.h"
#include "run/processes.h"
#include "run/wait.h"
#include "sandbox/sandbox.h"

/* The output of the first run is its result, so the rerun gets a file of its own. */
static int start_rerun(struct run *run, bool traced, struct error *err)
{
	AUTO_FD int output = run_make_stream(run->scratch, RUN_RERUN_OUTPUT);
	int first_out = run->out, first_err = run->err;

	if (output < 0)
		return error_sys(err, "cannot make the file for the rerun's output");
	run->out = run->err = output;
	int result = run_start_target(run, traced, err);

	run->out = first_out;
	run->err = first_err;
	run->sees_timers = false;
	return result;
}

static int rerun(struct run *run, bool traced, struct error *err)
{
	struct recovery_stats *recovery = &run->stats->recovery;

	if (start_rerun(run, traced, err) < 0)
		return -1;
	recovery->ran = true;
	recovery->exited = run_await(run, &run->main, clock_now() + run->spec->timeouts.total_ns);
	recovery->wait_status = run->main.wait_status;
	if (recovery->exited)
		await_target_processes(run, clock_now() + LINGER);
	/* The fault may have damaged the program itself, which the rerun's status then shows. */
	spawn_finish(&run->main.child, run->target->argv.items[0], &(struct error){ 0 });
	kill_and_wait(run);
	return sandbox_ask(run->resources->channel, ASK_RERUN_DONE, err);
}

static int run_after_restart(struct phase_context *context, struct error *err)
{
	struct recovery_stats *recovery = &context->run->stats->recovery;
	struct step_runner *steps = &context->steps;

	if (steps_run(steps, &context->run->target->after_restart, STEPS_RESTART, err) < 0)
		return -1;
	if (steps_failed(steps))
		recovery->failure =
			steps_timed_out(steps) ? RECOVERY_NO_REPLY : RECOVERY_STEP_FAILED;
	recovery->what = steps->failure;
	return 0;
}

int rerun_test(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;
	const struct target *target = run->target;

	run_disarm(run);
	/* What a target that hangs has written so far is not its last word. */
	if (run->aborted || symptom_text(run->stats, SYMPTOM_NO_EXIT) || run_is_untriggered(run))
		return 0;
	kill_and_wait(run);
	if (file_watch_settle(run, err) < 0)
		return -1;
	int wanted = run_collect_files(run, err);
	bool traced = file_watch_begin_recovery(run, wanted == RERUN_REPAIR);

	if (wanted < 0 || run_user_checks(context, &target->checks, err) < 0 ||
	    run_user_checks(context, &target->data_check, err) < 0)
		return -1;
	if (!wanted && run->spec->variant != RUN_TWICE && !target->after_restart.list.count)
		return 0;
	if (rerun(run, traced, err) < 0)
		return -1;
	return run->stats->recovery.exited ? run_after_restart(context, err) : 0;
}

const struct phase phase_rerun_test = { "rerun_test", rerun_test };
