#include "misconf/scripts.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/processes.h"
#include "run/tail.h"
#include "run/wait.h"

#include <glob.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRIPT_POLL_INTERVAL (5 * MILLISECOND)
#define MIN_SCALED (250 * MILLISECOND) /* so that a time of 0 can be made longer too */

struct script_run {
	struct run *run;
	struct file_tail *tail;
	const struct ceit_script *script;
	const struct step_output *golden; /* of this script; or NULL */
	char *console_name;
	struct text console;
};

static char *console_name(size_t index)
{
	return xformat("console%zu", index);
}

/* nginx's tests log into a new directory each, within the one that is named. */
static void read_logs(const struct run *run, struct file_tail *tail, struct text *out)
{
	const char *log = run->target->config.log;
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

static bool has_oracle(struct script_run *current)
{
	const struct ceit_script *script = current->script;

	tail_read(current->tail, current->run->scratch, current->console_name, &current->console);
	return *script->oracle && !script->absent &&
	       memmem(text_string(&current->console), current->console.length, script->oracle,
		      strlen(script->oracle));
}

static uint32_t count_processes(struct run *run)
{
	proc_scan(&run->scan);
	return run->scan.processes;
}

/* A script that outlasts its time in the golden run is a server, and its oracle says it is up. */
static bool is_up(struct script_run *current)
{
	return current->golden && current->golden->alive && has_oracle(current);
}

/* Waiting longer would show nothing: every process has ended, or the script has met its oracle. */
static bool is_done(struct script_run *current, uint32_t before)
{
	if (current->run->helper.running)
		return is_up(current);

	uint32_t now = count_processes(current->run);

	return !now || (now <= before && has_oracle(current));
}

static uint64_t scaled(const struct run *run, uint64_t ns)
{
	uint64_t scale = run->spec->timeouts.scale;

	return scale > 1 ? scale * MAX(ns, MIN_SCALED) : ns;
}

static void await_step(struct script_run *current, uint32_t before)
{
	struct run *run = current->run;
	const struct ceit_script *script = current->script;
	uint64_t deadline = clock_now() + (script->waits ? run->spec->timeouts.request_ns
							 : scaled(run, script->timeout_ns));

	while (run->helper.running && !is_up(current) && !run->aborted && clock_now() < deadline)
		run_wait(run, NULL, MIN(deadline, clock_now() + SCRIPT_POLL_INTERVAL));
	deadline = clock_now() + (script->waits ? script->timeout_ns : 0) +
		   scaled(run, run->target->config.interval_ns);
	while (!is_done(current, before) && !run->aborted && clock_now() < deadline)
		run_wait(run, NULL, MIN(deadline, clock_now() + SCRIPT_POLL_INTERVAL));
}

static int run_step(struct script_run *current, struct step_output *out, struct error *err)
{
	struct run *run = current->run;
	AUTO_FD int console = openat(run->scratch, current->console_name,
				     O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	char *argv[] = { "sh", "-c", (char *)current->script->script, NULL };
	uint32_t before = count_processes(run);
	AUTO(text_free) struct text log = { 0 };

	if (run_start_helper(run, argv, console, true, err) < 0)
		return -1;
	await_step(current, before);
	out->alive = run->helper.running;
	out->late = run->helper.running && !is_up(current);
	out->others = count_processes(run);
	has_oracle(current);
	out->console = tail_abridge(&current->console, current->script->oracle);
	read_logs(run, current->tail, &log);
	out->log = tail_abridge(&log, "");
	return spawn_finish(&run->helper.child, argv[0], err);
}

/* What a server prints after its own step comes too late for the oracle, but may name a culprit. */
static void add_late_output(struct run *run, struct file_tail *tail, struct step_outputs *steps)
{
	for (size_t i = 0; i < steps->list.count; i++) {
		struct step_output *step = &steps->list.items[i];
		AUTO_FREE char *name = console_name(i);
		AUTO(text_free) struct text log = { 0 };

		text_add(&log, step->log);
		tail_read(tail, run->scratch, name, &log);
		free(step->log);
		step->log = tail_abridge(&log, "");
		dprintf(run->out, "[step %zu]\n%s%s", i + 1, step->console, step->log);
	}
}

int scripts_run(struct run *run, const struct step_outputs *golden, struct step_outputs *out,
		struct error *err)
{
	struct file_tail tail = { 0 };

	read_logs(run, &tail, NULL);
	for (size_t i = 0; i < run->target->config.scripts.count && !run->aborted; i++) {
		struct script_run current = { .run = run,
					      .tail = &tail,
					      .script = &run->target->config.scripts.items[i],
					      .golden = golden ? step_output_at(golden, i) : NULL,
					      .console_name = console_name(i) };

		if (run_step(&current, VEC_ADD(&out->list), err) < 0)
			return -1;
	}
	add_late_output(run, &tail, out);
	return 0;
}
