#include "misconf/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "misconf/apply.h"
#include "misconf/read_back.h"
#include "misconf/scripts.h"
#include "run/hang.h"
#include "run/phases.h"
#include "run/tail.h"

#include <sys/param.h>
#include <unistd.h>

#define EXIT_DELAY (10 * MILLISECOND) /* a request often fails just before the exit behind it */

struct misconf_run {
	struct step_runner *script;
	struct run *stage;
	struct json_object *details;
	struct file_tail tail;
	struct text printed;
	size_t listeners; /* before the target started */
};

static void fail(const struct misconf_run *scene, const char *stage, const char *what)
{
	if (json_child(scene->details, "stage"))
		return;
	json_put_string(scene->details, "stage", stage);
	json_put_string(scene->details, "failure", what);
}

static bool has_failed(const struct misconf_run *scene)
{
	return json_child(scene->details, "stage") || scene->stage->over;
}

/* Taking the stack ends the run. */
static void hang(const struct misconf_run *scene, const char *stage, const char *what)
{
	fail(scene, stage, what);
	json_put_bool(scene->details, "dormant",
		      run_is_deadlocked(scene->stage, scene->stage->start));
	describe_hang(scene->stage, &scene->stage->stats->unanswered, what);
	scene->stage->over = true;
}

static void read_new_output(struct misconf_run *scene, struct text *out)
{
	const struct run *stage = scene->stage;

	tail_read(&scene->tail, stage->scratch, RUN_STDOUT, out);
	tail_read(&scene->tail, stage->scratch, RUN_STDERR, out);
	VEC_EACH(log, &stage->target->logs)
		tail_read(&scene->tail, AT_FDCWD, *log, out);
}

static size_t count_in(const char *path, const char *mark)
{
	AUTO(text_free) struct text table = { 0 };
	size_t count = 0;

	file_read_at(AT_FDCWD, path, &table);
	for (const char *at = text_string(&table); (at = strstr(at, mark)); at++)
		count++;
	return count;
}

/* In the sandbox's network. */
static size_t count_listeners(void)
{
	return count_in("/proc/net/tcp", ":0000 0A ") + count_in("/proc/net/tcp6", ":0000 0A ") +
	       count_in("/proc/net/unix", " 00010000 ");
}

static int run_check(struct misconf_run *scene, struct error *err)
{
	struct step_runner *script = scene->script;

	if (steps_run(script, &scene->stage->target->config.check, STEPS_CONFIG_CHECK, err) < 0)
		return -1;
	if (script->problem.text[0] && script->problem_reply == REPLY_NONE)
		hang(scene, "check", script->problem.text);
	else if (script->problem.text[0])
		fail(scene, "check", script->problem.text);
	return 0;
}

/* Says what came of the list of steps that has just been run. */
static void classify_phase(struct misconf_run *scene, const char *stage_name)
{
	const struct step_runner *script = scene->script;
	struct run *stage = scene->stage;
	const char *problem =
		script->problem.text[0] ? script->problem.text : stage->stats->failed.text;

	if (*problem)
		run_await(stage, &stage->main, clock_now() + EXIT_DELAY);
	if (stage->over) {
		fail(scene, stage_name, stage->stats->capped.text);
	} else if (!stage->main.running) {
		AUTO_FREE char *ending = wait_status_text(stage->main.wait_status);
		AUTO_FREE char *what = xformat("it ended by itself (%s)", ending);

		fail(scene, stage_name, what);
	} else if (script->problem.text[0] && script->problem_reply == REPLY_NONE) {
		hang(scene, stage_name, problem);
	} else if (*problem && !stage->stats->became_ready &&
		   script->problem_reply != REPLY_RESET && count_listeners() <= scene->listeners) {
		/* One that listens at another address is not stuck; it is in the wrong place. */
		hang(scene, stage_name, "it never began to listen");
	} else if (*problem) {
		fail(scene, stage_name, problem);
	}
}

/* A server may log the question, which names the option; that is no diagnosis. */
static int ask(struct misconf_run *scene, struct error *err)
{
	struct json_object *mutant = scene->stage->play->mutant;

	if (!mutant || json_flag(mutant, "no_read_back") ||
	    !scene->stage->target->config.read_back.list.count)
		return 0;
	read_new_output(scene, &scene->printed);
	if (read_back(&scene->script->client, json_text(mutant, "option"), scene->details, err) < 0)
		return -1;
	if (scene->stage->main.running)
		read_new_output(scene, NULL);
	return 0;
}

static void measure_data(const struct misconf_run *scene)
{
	long max = 0;

	proc_scan(&scene->stage->census);
	VEC_EACH(thread, &scene->stage->census.threads) {
		AUTO(text_free) struct text status = { 0 };
		const char *row = NULL;

		if (thread->tid == thread->pid &&
		    process_read(thread->pid, "status", &status) == 0 &&
		    (row = strstr(text_string(&status), "VmData:")))
			max = MAX(max, strtol(row + strlen("VmData:"), NULL, 10));
	}
	json_put_u64(scene->details, "data", (uint64_t)max << 10);
}

static int run_server(struct misconf_run *scene, struct error *err)
{
	struct step_runner *script = scene->script;
	struct run *stage = scene->stage;
	const struct target *target = stage->target;
	const struct {
		const struct steps *steps;
		enum steps_purpose purpose;
	} phases[] = {
		{ &target->ready, STEPS_READY },
		{ &target->workloads.items[stage->play->workload].steps, STEPS_WORKLOAD },
		{ &target->checks, STEPS_CHECKS },
	};

	proc_scan(&stage->census);
	scene->listeners = stage->census.processes ? count_listeners() : 0;
	if (run_start_target(stage, true, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(phases) && !has_failed(scene); i++) {
		if (steps_run(script, phases[i].steps, phases[i].purpose, err) < 0)
			return -1;
		stage->stats->became_ready |= !script->problem.text[0];
		classify_phase(scene, phases[i].purpose == STEPS_READY ? "start" : "workload");
	}
	if (!has_failed(scene) && ask(scene, err) < 0)
		return -1;
	if (!stage->play->mutant)
		measure_data(scene);
	return stage->over ? 0 : play_stop_server(script, err);
}

static int run_command(struct misconf_run *scene, struct error *err)
{
	const struct run_stats *stats = scene->stage->stats;

	if (play_command(scene->stage, err) < 0)
		return -1;
	if (stats->ended &&
	    (uint64_t)wait_status_code(stats->wait_status) != scene->stage->target->status) {
		AUTO_FREE char *ending = wait_status_text(stats->wait_status);

		fail(scene, "workload", ending);
	}
	return 0;
}

static int run_target(struct misconf_run *scene, struct error *err)
{
	const struct text *said = &scene->script->said;
	struct run *stage = scene->stage;

	read_new_output(scene, NULL);
	if (run_check(scene, err) < 0 ||
	    (!has_failed(scene) && (target_is_server(stage->target) ? run_server(scene, err)
								    : run_command(scene, err)) < 0))
		return -1;
	text_append(&scene->printed, said->bytes, said->length);
	read_new_output(scene, &scene->printed);
	json_put(
		json_append(json_put(scene->details, "steps", json_new_array()), json_new_object()),
		"log", tail_json(&scene->printed, ""));
	lseek(stage->err, 0, SEEK_END);
	fd_write_all(stage->err, said->bytes, said->length);
	return 0;
}

int play_config(struct step_runner *script, struct error *err)
{
	struct run *stage = script->client.stage;
	struct misconf_run scene = { .script = script,
				     .stage = stage,
				     .details = stage->recorder.details };
	struct json_object *mutant = stage->play->mutant;
	struct applied_mutant applied = { 0 };

	if (mutant && mutant_apply(stage->target, mutant, &applied, err) < 0)
		return -1;
	if (json_child(mutant, "port"))
		stage->port = json_number(mutant, "port");
	if ((stage->target->config.scripts.count ? play_oracles(stage, err)
						 : run_target(&scene, err)) < 0)
		return -1;
	json_put_bool(scene.details, "fired", mutant_was_read(&applied));
	json_put_string(scene.details, "file", applied.path);
	json_put_u64(scene.details, "line", applied.line);
	return 0;
}
