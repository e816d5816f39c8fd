#include "run/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/hang.h"
#include "run/phases.h"
#include "sandbox/sandbox.h"

#include <sys/param.h>
#include <unistd.h>

#define MAX_BACK_OFF (20 * SECOND)
#define LINGER (250 * MILLISECOND) /* for the children that a command leaves behind */

static void note_ending(struct run *stage)
{
	stage->stats->ended = true;
	stage->stats->wait_status = stage->main.wait_status;
}

static void note_hang(struct run *stage, struct note *note, const char *what, uint64_t since)
{
	AUTO_FREE char *phrase =
		xformat("%s after %.1f s", what, clock_seconds(clock_now() - since));

	if (!stage->over)
		describe_hang(stage, note, phrase);
}

int play_command(struct run *stage, struct error *err)
{
	const struct timeouts *timeouts = &stage->play->timeouts;
	uint64_t start = clock_now();

	if (run_start_target(stage, true, err) < 0)
		return -1;
	if (!run_await(stage, &stage->main, start + timeouts->total) &&
	    timeouts->extend_if_sleeping && is_sleeping(stage))
		run_await(stage, &stage->main, clock_now() + MAX_BACK_OFF);
	if (stage->main.running) {
		note_hang(stage, &stage->stats->unfinished, "it had not ended", start);
		return 0;
	}
	note_ending(stage);
	run_await_rest(stage, clock_now() + LINGER);
	return spawn_finish(&stage->main.child, stage->target->argv.items[0], err);
}

/* The workload under the faults; then the checks without them. */
static int exercise(struct step_runner *script, struct note *unanswered, struct error *err)
{
	struct run *stage = script->client.stage;
	const struct target *target = stage->target;

	if (steps_run(script, &target->workloads.items[stage->play->workload].steps, STEPS_WORKLOAD,
		      err) < 0)
		return -1;
	if (!unanswered->text[0])
		*unanswered = script->problem;
	client_end_faults(&script->client);
	if (run_await(stage, &stage->main, clock_now() + stage->play->timeouts.settle))
		return 0;
	return steps_run(script, target->checks.list.count ? &target->checks : &target->ready,
			 STEPS_CHECKS, err);
}

static void note_unanswered(struct run *stage, const struct note *request)
{
	AUTO_FREE char *what = xformat("%s, though new requests get one", request->text);

	/* Taking the stack ends the run, and only the run for the report can do without the rest.
	 */
	if (stage->play->watch == WATCH_STORY) {
		describe_hang(stage, &stage->stats->unanswered, what);
		stage->over = true;
	} else {
		note_make(&stage->stats->unanswered, "%s: it is %s", what,
			  find_spinning_thread(stage) ? "spinning" : "blocked");
	}
}

/* A fault may cost the first request its answer, and leave the server sound for the next. */
static int await_ready(struct step_runner *script, struct note *unanswered, struct error *err)
{
	struct run *stage = script->client.stage;

	if (steps_run(script, &stage->target->ready, STEPS_READY, err) < 0)
		return -1;
	if (!script->problem.text[0] || script->problem_reply != REPLY_NONE || stage->over ||
	    !run_fired(stage))
		return 0;
	*unanswered = script->problem;
	return steps_run(script, &stage->target->ready, STEPS_CHECKS, err);
}

/* From its start to the end of the checks. */
static int serve(struct step_runner *script, struct error *err)
{
	struct run *stage = script->client.stage;
	struct run_stats *stats = stage->stats;
	struct note unanswered = { 0 };

	if (run_start_target(stage, true, err) < 0 || await_ready(script, &unanswered, err) < 0)
		return -1;
	stats->became_ready = !script->problem.text[0];
	if (stats->became_ready && exercise(script, &unanswered, err) < 0)
		return -1;
	run_disarm(stage);
	/* A request often fails just before the exit that explains it. */
	if (script->problem.text[0])
		run_await(stage, &stage->main, clock_now() + 10 * MILLISECOND);
	if (!stage->main.running || stage->over)
		return 0;
	if (script->problem.text[0])
		note_make(&stats->unrecovered, "%s, %s",
			  stats->became_ready ? "after the faults and the grace time"
					      : "it never became ready",
			  script->problem.text);
	else if (unanswered.text[0])
		note_unanswered(stage, &unanswered);
	count_resources(stage);
	return 0;
}

int play_stop_server(struct step_runner *script, struct error *err)
{
	struct run *stage = script->client.stage;
	struct run_stats *stats = stage->stats;
	const struct timeouts *timeouts = &stage->play->timeouts;
	uint64_t start = clock_now(), logged = run_output_size(stage);

	stats->exited_early = !stage->main.running;
	stage->stopping = true;
	if (!stats->exited_early && !stage->target->stop.list.count)
		kill(stage->main.child.pid, stats->stop_signal = SIGTERM);
	else if (!stats->exited_early &&
		 steps_run(script, &stage->target->stop, STEPS_STOP, err) < 0)
		return -1;
	if (!run_await(stage, &stage->main, start + timeouts->answer + timeouts->grace)) {
		note_hang(stage, &stats->unfinished, "it had not stopped", start);
		return 0;
	}
	note_ending(stage);
	/* The main process may have been only a shell around the server. */
	sandbox_signal_others(SIGTERM);
	run_await_rest(stage, clock_now() + timeouts->answer);
	stats->longest_wait_ns = MAX(stats->longest_wait_ns, clock_now() - start);
	stats->late_log_bytes = run_output_size(stage) - logged;
	return spawn_finish(&stage->main.child, stage->target->argv.items[0], err);
}

static int restart(struct step_runner *script, struct error *err)
{
	struct run *stage = script->client.stage;
	struct run_stats *stats = stage->stats;

	run_kill_all(stage);
	if (run_start_target(stage, false, err) < 0 ||
	    steps_run(script, &stage->target->ready, STEPS_READY, err) < 0)
		return -1;
	if (script->problem.text[0]) {
		note_make(script->acknowledged.count ? &stats->lost : &stats->unrecovered,
			  "it cannot be started again: %s", script->problem.text);
		return 0;
	}
	if (steps_run(script, &stage->target->after_restart, STEPS_RESTART, err) < 0)
		return -1;
	if (script->problem.text[0])
		note_make(&stats->lost, "after a restart, %s", script->problem.text);
	return 0;
}

static int play_server(struct step_runner *script, struct error *err)
{
	struct run *stage = script->client.stage;
	const struct run_stats *stats = stage->stats;
	bool is_trial = stage->rule_count;

	if (serve(script, err) < 0)
		return -1;
	if (is_trial && !run_fired(stage))
		return 0;
	if (play_stop_server(script, err) < 0)
		return -1;
	/* Data that our own kill cost the server would be no defect of its. */
	if (!stage->target->after_restart.list.count || !stats->became_ready || !stats->ended ||
	    stage->over)
		return 0;
	return restart(script, err);
}

static void append_logs(const struct run *stage)
{
	lseek(stage->err, 0, SEEK_END);
	VEC_EACH(name, &stage->target->logs) {
		AUTO_FD int log = open(*name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		AUTO(text_free) struct text text = { 0 };

		fd_read_all(log, stage->play->setup->limits.output, &text);
		fd_write_all(stage->err, text.bytes, text.length);
	}
}

static int conclude(struct run *stage, struct error *err)
{
	struct run_stats *stats = stage->stats;

	stats->duration_ns = clock_now() - stage->start;
	run_kill_all(stage);
	stats->fired = run_fired(stage);
	for (size_t i = 0; stage->engine && i < stage->rule_count; i++) {
		stats->matched += engine_rule_counts(stage->engine, i).matched;
		stats->filtered += engine_rule_counts(stage->engine, i).filtered;
	}
	append_logs(stage);
	recorder_finish(&stage->recorder);

	const char *details = json_line(stage->recorder.details);

	if (fd_write_all(stage->play->details, details, strlen(details)) < 0)
		return error_sys(err, "cannot pass on what the run showed");
	return 0;
}

int run_main(void *play, int scratch, struct error *err)
{
	struct run stage;
	struct step_runner script = { .client = { .stage = &stage, .held = -1 } };

	if (run_open(&stage, play, scratch, err) < 0 || play_set_up(&script, err) < 0)
		return -1;
	if ((stage.play->setup->of_config     ? stage.play->run_config(&script, err)
	     : target_is_server(stage.target) ? play_server(&script, err)
					      : play_command(&stage, err)) < 0)
		return -1;
	return conclude(&stage, err);
}
