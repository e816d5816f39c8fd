#include "misconf/scripts.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/tail.h"

#include <glob.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_INTERVAL (5 * MILLISECOND)
#define STRETCH_FLOOR (250 * MILLISECOND) /* so that a time of 0 can be made longer too */

struct turn {
	struct run *stage;
	struct file_tail *tail;
	const struct ceit_script *script;
	struct json_object *golden; /* this step in a golden run; or NULL */
	char *console_name;
	struct text console;
};

static char *console_name(size_t index)
{
	return xformat("console%zu", index);
}

/* nginx's tests log into a new folder each, within the one that is named. */
static void read_logs(const struct run *stage, struct file_tail *tail, struct text *out)
{
	const char *log = stage->target->config.log;
	struct stat info;
	glob_t found = { 0 };

	if (!log || stat(log, &info) < 0)
		return;
	tail_read(tail, AT_FDCWD, log, out);
	if (!S_ISDIR(info.st_mode))
		return;

	AUTO_FREE char *pattern = xformat("%s/*/{,logs/}error.log", log);

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		tail_read(tail, AT_FDCWD, found.gl_pathv[i], out);
	globfree(&found);
}

static bool has_oracle(struct turn *turn)
{
	const struct ceit_script *script = turn->script;

	tail_read(turn->tail, turn->stage->scratch, turn->console_name, &turn->console);
	return *script->oracle && !script->absent &&
	       memmem(text_string(&turn->console), turn->console.length, script->oracle,
		      strlen(script->oracle));
}

static uint32_t count_processes(struct run *stage)
{
	proc_scan(&stage->census);
	return stage->census.processes;
}

/* A script that outlasts its time in the golden run is a server, and its oracle says it is up. */
static bool is_up(struct turn *turn)
{
	return json_flag(turn->golden, "alive") && has_oracle(turn);
}

/* Nothing that a further wait would show: all have ended, or the script did all that it had to. */
static bool is_done(struct turn *turn, uint32_t before)
{
	if (turn->stage->helper.running)
		return is_up(turn);

	uint32_t now = count_processes(turn->stage);

	return !now || (now <= before && has_oracle(turn));
}

static uint64_t stretched(const struct run *stage, uint64_t ns)
{
	uint64_t scale = stage->play->timeouts.scale;

	return scale > 1 ? scale * MAX(ns, STRETCH_FLOOR) : ns;
}

static void await_step(struct turn *turn, uint32_t before)
{
	struct run *stage = turn->stage;
	const struct ceit_script *script = turn->script;
	uint64_t deadline = clock_now() + (script->waits ? stage->play->timeouts.answer
							 : stretched(stage, script->timeout_ns));

	while (stage->helper.running && !is_up(turn) && !stage->over && clock_now() < deadline)
		run_wait(stage, NULL, MIN(deadline, clock_now() + POLL_INTERVAL));
	deadline = clock_now() + (script->waits ? script->timeout_ns : 0) +
		   stretched(stage, stage->target->config.interval_ns);
	while (!is_done(turn, before) && !stage->over && clock_now() < deadline)
		run_wait(stage, NULL, MIN(deadline, clock_now() + POLL_INTERVAL));
}

static int run_step(struct turn *turn, struct json_object *out, struct error *err)
{
	struct run *stage = turn->stage;
	AUTO_FD int console = openat(stage->scratch, turn->console_name,
				     O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	char *argv[] = { "sh", "-c", (char *)turn->script->script, NULL };
	uint32_t before = count_processes(stage);
	AUTO(text_free) struct text log = { 0 };

	if (run_start_helper(stage, argv, console, true, err) < 0)
		return -1;
	await_step(turn, before);
	json_put_bool(out, "alive", stage->helper.running);
	json_put_bool(out, "late", stage->helper.running && !is_up(turn));
	json_put_bool(out, "others", count_processes(stage));
	has_oracle(turn);
	json_put(out, "console", tail_json(&turn->console, turn->script->oracle));
	read_logs(stage, turn->tail, &log);
	json_put(out, "log", tail_json(&log, ""));
	return spawn_finish(&stage->helper.child, argv[0], err);
}

/* What a server prints after its own step comes too late for the oracle, but may name a culprit. */
static void add_late_output(struct run *stage, struct file_tail *tail, struct json_object *steps)
{
	for (size_t i = 0; i < json_count(steps); i++) {
		struct json_object *step = json_at(steps, i);
		AUTO_FREE char *name = console_name(i);
		AUTO(text_free) struct text log = { 0 };

		text_add(&log, json_text(step, "log"));
		tail_read(tail, stage->scratch, name, &log);
		json_put(step, "log", tail_json(&log, ""));
		dprintf(stage->out, "[step %zu]\n%s%s", i + 1, json_text(step, "console"),
			json_text(step, "log"));
	}
}

int play_oracles(struct run *stage, struct error *err)
{
	struct json_object *steps = json_put(stage->recorder.details, "steps", json_new_array());
	struct file_tail tail = { 0 };

	read_logs(stage, &tail, NULL);
	for (size_t i = 0; i < stage->target->config.scripts.count && !stage->over; i++) {
		struct turn turn = { .stage = stage,
				     .tail = &tail,
				     .script = &stage->target->config.scripts.items[i],
				     .golden = json_at(stage->play->golden_steps, i),
				     .console_name = console_name(i) };

		if (run_step(&turn, json_append(steps, json_new_object()), err) < 0)
			return -1;
	}
	add_late_output(stage, &tail, steps);
	return 0;
}
