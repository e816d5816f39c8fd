#include "run/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/hang.h"
#include "run/phases.h"
#include "sandbox/sandbox.h"

#include <sys/param.h>
#include <unistd.h>

#define LONGEST_BACK_OFF (20 * SECOND)
#define LINGER (250 * MILLISECOND) /* for the children that a command leaves behind */

static void note_ending(struct stage *stage)
{
	stage->account->ended = true;
	stage->account->wait_status = stage->main.wait_status;
}

static void note_hang(struct stage *stage, struct note *note, const char *what, uint64_t since)
{
	AUTO_FREE char *phrase =
		xformat("%s after %.1f s", what, clock_seconds(clock_now() - since));

	if (!stage->over)
		vitals_describe_hang(stage, note, phrase);
}

int play_command(struct stage *stage, struct error *err)
{
	const struct timing *timing = &stage->play->timing;
	uint64_t start = clock_now();

	if (stage_start_target(stage, true, err) < 0)
		return -1;
	if (!stage_await(stage, &stage->main, start + timing->total) && timing->outwait_sleep &&
	    vitals_is_sleeping(stage))
		stage_await(stage, &stage->main, clock_now() + LONGEST_BACK_OFF);
	if (stage->main.running) {
		note_hang(stage, &stage->account->unfinished, "it had not ended", start);
		return 0;
	}
	note_ending(stage);
	stage_await_rest(stage, clock_now() + LINGER);
	return launch_finish(&stage->main.child, stage->target->argv.items[0], err);
}

/* The workload under the faults; then the checks without them. */
static int exercise(struct script *script, struct note *unanswered, struct error *err)
{
	struct stage *stage = script->client.stage;
	const struct target *target = stage->target;

	if (script_run(script, &target->workloads.items[stage->play->workload].steps, FOR_WORKLOAD,
		       err) < 0)
		return -1;
	if (!unanswered->text[0])
		*unanswered = script->problem;
	client_end_faults(&script->client);
	if (stage_await(stage, &stage->main, clock_now() + stage->play->timing.settle))
		return 0;
	return script_run(script, target->checks.list.count ? &target->checks : &target->ready,
			  FOR_CHECKS, err);
}

static void note_unanswered(struct stage *stage, const struct note *request)
{
	AUTO_FREE char *what = xformat("%s, though new requests get one", request->text);

	/* Taking the stack ends the run, and only the run for the report can do without the rest.
	 */
	if (stage->play->watch == WATCH_STORY) {
		vitals_describe_hang(stage, &stage->account->unanswered, what);
		stage->over = true;
	} else {
		note_make(&stage->account->unanswered, "%s: it is %s", what,
			  vitals_find_spinner(stage) ? "spinning" : "blocked");
	}
}

/* A fault may cost the first request its answer, and leave the server sound for the next. */
static int await_ready(struct script *script, struct note *unanswered, struct error *err)
{
	struct stage *stage = script->client.stage;

	if (script_run(script, &stage->target->ready, FOR_READY, err) < 0)
		return -1;
	if (!script->problem.text[0] || script->problem_reply != REPLY_NONE || stage->over ||
	    !stage_fired(stage))
		return 0;
	*unanswered = script->problem;
	return script_run(script, &stage->target->ready, FOR_CHECKS, err);
}

/* From its start to the end of the checks. */
static int serve(struct script *script, struct error *err)
{
	struct stage *stage = script->client.stage;
	struct account *account = stage->account;
	struct note unanswered = { 0 };

	if (stage_start_target(stage, true, err) < 0 || await_ready(script, &unanswered, err) < 0)
		return -1;
	account->became_ready = !script->problem.text[0];
	if (account->became_ready && exercise(script, &unanswered, err) < 0)
		return -1;
	stage_disarm(stage);
	/* A request often fails just before the exit that explains it. */
	if (script->problem.text[0])
		stage_await(stage, &stage->main, clock_now() + 10 * MILLISECOND);
	if (!stage->main.running || stage->over)
		return 0;
	if (script->problem.text[0])
		note_make(&account->unrecovered, "%s, %s",
			  account->became_ready ? "after the faults and the grace time"
						: "it never became ready",
			  script->problem.text);
	else if (unanswered.text[0])
		note_unanswered(stage, &unanswered);
	vitals_count(stage);
	return 0;
}

int play_stop_server(struct script *script, struct error *err)
{
	struct stage *stage = script->client.stage;
	struct account *account = stage->account;
	const struct timing *timing = &stage->play->timing;
	uint64_t start = clock_now(), logged = stage_output_size(stage);

	account->quit = !stage->main.running;
	stage->stopping = true;
	if (!account->quit && !stage->target->stop.list.count)
		kill(stage->main.child.pid, account->stop_signal = SIGTERM);
	else if (!account->quit && script_run(script, &stage->target->stop, FOR_STOP, err) < 0)
		return -1;
	if (!stage_await(stage, &stage->main, start + timing->answer + timing->grace)) {
		note_hang(stage, &account->unfinished, "it had not stopped", start);
		return 0;
	}
	note_ending(stage);
	/* The main process may have been only a shell around the server. */
	sandbox_signal_others(SIGTERM);
	stage_await_rest(stage, clock_now() + timing->answer);
	account->longest_wait_ns = MAX(account->longest_wait_ns, clock_now() - start);
	account->late_log_bytes = stage_output_size(stage) - logged;
	return launch_finish(&stage->main.child, stage->target->argv.items[0], err);
}

static int restart(struct script *script, struct error *err)
{
	struct stage *stage = script->client.stage;
	struct account *account = stage->account;

	stage_clear(stage);
	if (stage_start_target(stage, false, err) < 0 ||
	    script_run(script, &stage->target->ready, FOR_READY, err) < 0)
		return -1;
	if (script->problem.text[0]) {
		note_make(script->acknowledged.count ? &account->lost : &account->unrecovered,
			  "it cannot be started again: %s", script->problem.text);
		return 0;
	}
	if (script_run(script, &stage->target->after_restart, FOR_RESTART, err) < 0)
		return -1;
	if (script->problem.text[0])
		note_make(&account->lost, "after a restart, %s", script->problem.text);
	return 0;
}

static int play_server(struct script *script, struct error *err)
{
	struct stage *stage = script->client.stage;
	const struct account *account = stage->account;
	bool is_trial = stage->rule_count;

	if (serve(script, err) < 0)
		return -1;
	if (is_trial && !stage_fired(stage))
		return 0;
	if (play_stop_server(script, err) < 0)
		return -1;
	/* Data that our own kill cost the server would be no defect of its. */
	if (!stage->target->after_restart.list.count || !account->became_ready || !account->ended ||
	    stage->over)
		return 0;
	return restart(script, err);
}

static void append_logs(const struct stage *stage)
{
	lseek(stage->err, 0, SEEK_END);
	VEC_EACH(name, &stage->target->logs) {
		AUTO_FD int log = open(*name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		AUTO(text_free) struct text text = { 0 };

		fd_read_all(log, stage->play->setup->caps.output, &text);
		fd_write_all(stage->err, text.bytes, text.length);
	}
}

static int conclude(struct stage *stage, struct error *err)
{
	struct account *account = stage->account;

	account->duration_ns = clock_now() - stage->start;
	stage_clear(stage);
	account->fired = stage_fired(stage);
	for (size_t i = 0; stage->engine && i < stage->rule_count; i++) {
		account->matched += stage->engine->program->tallies[i].matched;
		account->passed_over += stage->engine->program->tallies[i].passed_over;
	}
	append_logs(stage);
	witness_finish(&stage->witness);

	const char *details = json_line(stage->witness.details);

	if (fd_write_all(stage->play->details, details, strlen(details)) < 0)
		return error_sys(err, "cannot pass on what the run showed");
	return 0;
}

int play_run(void *play, int scratch, struct error *err)
{
	struct stage stage;
	struct script script = { .client = { .stage = &stage, .held = -1 } };

	if (stage_open(&stage, play, scratch, err) < 0 || play_set_up(&script, err) < 0)
		return -1;
	if ((stage.play->setup->of_config     ? stage.play->run_config(&script, err)
	     : target_is_server(stage.target) ? play_server(&script, err)
					      : play_command(&stage, err)) < 0)
		return -1;
	return conclude(&stage, err);
}
