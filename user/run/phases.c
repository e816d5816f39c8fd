#include "run/phases.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/condition_wait.h"
#include "run/file_watch.h"
#include "run/hang.h"
#include "run/injection.h"
#include "run/kill.h"
#include "run/limits.h"
#include "run/processes.h"
#include "run/server_ports.h"
#include "run/wait.h"

#include "sandbox/sandbox.h"
#include <inttypes.h>

#include <sys/param.h>

#define MAX_BACK_OFF (20 * SECOND)

static void record_exit(struct run *run)
{
	run->stats->exited = true;
	run->stats->wait_status = run->main.wait_status;
}

static void record_no_exit(struct run *run, const char *what, uint64_t since)
{
	AUTO_FREE char *phrase =
		xformat("%s after %.1f s", what, clock_seconds(clock_now() - since));

	if (!run->aborted)
		describe_hang(run, SYMPTOM_NO_EXIT, phrase);
}

static int run_command(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;
	const struct timeouts *timeouts = &run->spec->timeouts;
	uint64_t start = clock_now();

	if (run->spec->variant == RUN_IDLE)
		return 0;
	if (run_start_target(run, true, err) < 0)
		return -1;
	if (!run_await(run, &run->main, await_under_condition(run, start + timeouts->total_ns)) &&
	    timeouts->extend_if_sleeping && is_sleeping(run))
		run_await(run, &run->main, clock_now() + MAX_BACK_OFF);
	if (run->main.running) {
		record_no_exit(run, "it had not ended", start);
		return 0;
	}
	record_exit(run);
	await_target_processes(run, clock_now() + LINGER);
	return spawn_finish(&run->main.child, run->target->argv.items[0], err);
}

static int rerun_command(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;

	if (!run->stats->exited || run->aborted)
		return 0;
	run_kill_all(run);
	run->recorder.stopped = false;
	run->stats->exited = false;
	return run_command(context, err);
}

/* A fault may cost the first request its reply, and leave the server sound for the next. */
static int start_server(struct phase_context *context, struct error *err)
{
	struct step_runner *steps = &context->steps;
	struct run *run = context->run;

	if (run_start_target(run, true, err) < 0 ||
	    steps_run(steps, &run->target->ready, STEPS_READY, err) < 0)
		return -1;
	if (steps_timed_out(steps) && !run->aborted && run_fired(run)) {
		context->unanswered = steps->failure;
		if (steps_run(steps, &run->target->ready, STEPS_CHECKS, err) < 0)
			return -1;
	}
	run->stats->became_ready = !steps_failed(steps);
	return 0;
}

static int run_workload(struct phase_context *context, struct error *err)
{
	const struct run *run = context->run;

	if (!run->stats->became_ready || run->spec->variant == RUN_IDLE)
		return 0;
	if (steps_run(&context->steps, &run->target->workloads.items[run->spec->workload].steps,
		      STEPS_WORKLOAD, err) < 0)
		return -1;
	if (!context->unanswered.text[0])
		context->unanswered = context->steps.failure;
	return 0;
}

static int end_faults(struct phase_context *context, UNUSED struct error *err)
{
	note_ended_silence(context->run);
	if (context->run->stats->became_ready)
		check_spinning_and_disarm(context->run);
	else
		run_disarm(context->run);
	return 0;
}

static void record_unanswered(struct run *run, const struct note *request)
{
	AUTO_FREE char *what = xformat("%s, though new requests get one", request->text);

	/* Taking the stack ends the run. Only a run that gathers evidence can do without the rest.
	 */
	if (run->spec->record & RECORD_AFTERMATH) {
		describe_hang(run, SYMPTOM_NO_REPLY, what);
		run->aborted = true;
	} else {
		symptom_add(run->stats, SYMPTOM_NO_REPLY, "%s: it is %s", what,
			    find_spinning_thread(run) ? "spinning" : "blocked");
	}
}

/* For the error of a golden run, whose request may have gone to the wrong port. */
static char *describe_ports(struct run *run)
{
	AUTO(server_ports_free) struct server_ports ports = { 0 };
	struct text text = { 0 };

	server_ports_scan(run, &ports);
	if (!run->port || server_ports_find(&ports, run->port))
		return NULL;
	text_format(&text, " on port %" PRIu64 "; it listens on %s", run->port,
		    ports.list.count ? "port" : "no TCP port");
	VEC_EACH(port, &ports.list)
		text_format(&text, "%s %u", port == ports.list.items ? "" : ",",
			    address_port(port));
	return text_take(&text);
}

static int check_server(struct phase_context *context, struct error *err)
{
	struct step_runner *steps = &context->steps;
	struct run *run = context->run;
	const struct target *target = run->target;

	if (run->stats->became_ready &&
	    !run_await(run, &run->main, clock_now() + run->spec->timeouts.check_delay_ns) &&
	    steps_run(steps, target->checks.list.count ? &target->checks : &target->ready,
		      STEPS_CHECKS, err) < 0)
		return -1;
	if (steps_failed(steps))
		run_await(run, &run->main, clock_now() + EXIT_DELAY);
	if (!run->main.running || run->aborted)
		return 0;

	AUTO_FREE char *ports = steps_failed(steps) && steps->failure_reply == REPLY_REFUSED &&
						!run->spec->faults->count
					? describe_ports(run)
					: NULL;

	if (steps_failed(steps))
		symptom_add(run->stats, SYMPTOM_NO_RECOVERY, "%s, %s%s",
			    run->stats->became_ready ? "after the faults and the grace time"
						     : "it never became ready",
			    steps->failure.text, or_empty(ports));
	else if (context->unanswered.text[0])
		record_unanswered(run, &context->unanswered);
	count_resources(run);
	return 0;
}

int stop_server(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;
	struct run_stats *stats = run->stats;
	const struct timeouts *timeouts = &run->spec->timeouts;
	uint64_t start = clock_now(), logged = run_output_size(run);

	stats->exited_early = !run->main.running;
	run->stopping = true;
	if (!stats->exited_early && !run->target->stop.list.count)
		kill(run->main.child.pid,
		     stats->stop_signal = run->target->image.stop_signal
						  ? run->target->image.stop_signal
						  : SIGTERM);
	else if (!stats->exited_early &&
		 steps_run(&context->steps, &run->target->stop, STEPS_STOP, err) < 0)
		return -1;
	if (!run_await(run, &run->main, start + timeouts->request_ns + timeouts->grace_ns)) {
		record_no_exit(run, "it had not stopped", start);
		return 0;
	}
	record_exit(run);
	/* The main process may have been only a shell around the server. */
	sandbox_signal_others(SIGTERM);
	run_await_rest(run, clock_now() + timeouts->request_ns);
	stats->longest_wait_ns = MAX(stats->longest_wait_ns, clock_now() - start);
	stats->late_log_bytes = run_output_size(run) - logged;
	return spawn_finish(&run->main.child, run->target->argv.items[0], err);
}

static int stop_if_triggered(struct phase_context *context, struct error *err)
{
	context->skip_rest = run_is_untriggered(context->run);
	return context->skip_rest ? 0 : stop_server(context, err);
}

int run_user_checks(struct phase_context *context, const struct steps *checks, struct error *err)
{
	struct step_runner *steps = &context->steps;
	struct run *run = context->run;
	bool keeps_output = checks == &run->target->data_check;

	if (!checks->list.count)
		return 0;
	text_consume(&steps->output, steps->output.length);
	if (steps_run(steps, checks, keeps_output ? STEPS_DATA_CHECK : STEPS_RESTART, err) < 0)
		return -1;
	if (steps_timed_out(steps))
		strings_take(&run->recorder.details.not_covered,
			     xformat("the check %s in time", steps->failure.text));
	else if (steps_failed(steps))
		symptom_add(run->stats, SYMPTOM_CHECK_FAILED, "the check %s", steps->failure.text);
	if (!keeps_output || steps_failed(steps))
		return 0;

	AUTO_FD int output = run_make_stream(run->scratch, RUN_CHECK_OUTPUT);

	run->stats->checked = true;
	if (fd_write_all(output, steps->output.bytes, steps->output.length) < 0)
		return error_sys(err, "cannot keep the output of the check");
	return 0;
}

int run_collect_files(struct run *run, struct error *err)
{
	if (!run->spec->compare_files && !run->spec->extract)
		return 0;
	run->files_collected = true;
	return sandbox_ask(run->resources->channel, ASK_RERUN, err);
}

static int restart_server(struct phase_context *context, struct error *err)
{
	struct step_runner *steps = &context->steps;
	struct run *run = context->run;
	struct run_stats *stats = run->stats;

	/* Data that sysfault's own SIGKILL cost the server would be no defect of the server. */
	if ((!run->target->after_restart.list.count && !run->target->data_check.list.count) ||
	    !stats->became_ready || !stats->exited || run->aborted)
		return 0;
	run_kill_all(run);
	if (file_watch_settle(run, err) < 0 || run_collect_files(run, err) < 0)
		return -1;
	run->recorder.stopped = !run->armed;
	if (run_start_target(run, run->armed, err) < 0 ||
	    steps_run(steps, &run->target->ready, STEPS_READY, err) < 0)
		return -1;
	/* A server that is only slow may have all its data, so no timeout counts as a loss. */
	if (steps_failed(steps) && !run->aborted)
		symptom_add(stats,
			    steps->holds_data && !run->main.running ? SYMPTOM_DATA_LOSS
								    : SYMPTOM_NO_RECOVERY,
			    "it cannot be started again: %s", steps->failure.text);
	if (steps_failed(steps))
		return 0;
	if (steps_run(steps, &run->target->after_restart, STEPS_RESTART, err) < 0)
		return -1;
	if (steps_failed(steps))
		symptom_add(stats,
			    steps_timed_out(steps) || run->aborted ? SYMPTOM_NO_REPLY
								   : SYMPTOM_DATA_LOSS,
			    "after a restart, %s", steps->failure.text);
	return steps_failed(steps) ? 0 : run_user_checks(context, &run->target->data_check, err);
}

const struct phase phase_command = { "command", run_command };
const struct phase phase_rerun = { "rerun", rerun_command };
const struct phase phase_start = { "start", start_server };
const struct phase phase_workload = { "workload", run_workload };
const struct phase phase_end_faults = { "end_faults", end_faults };
const struct phase phase_check = { "check", check_server };
const struct phase phase_stop = { "stop", stop_if_triggered };
const struct phase phase_restart = { "restart", restart_server };
