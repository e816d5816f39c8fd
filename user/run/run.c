#include "run/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "language/node_preload.h"
#include "run/file_watch.h"
#include "run/injection.h"
#include "run/processes.h"
#include "run/tail.h"
#include "run/triggers.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <unistd.h>

static void append_logs(const struct run *run)
{
	lseek(run->err, 0, SEEK_END);
	VEC_EACH(name, &run->target->logs) {
		AUTO_FD int log = open(*name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		AUTO(text_free) struct text text = { 0 };

		fd_read_all(log, run->spec->env->limits.output, &text);
		read_end(log, ARTIFACT_END_SIZE, &text);
		fd_write_all(run->err, text.bytes, text.length);
	}
}

static int write_details(const struct run *run, struct error *err)
{
	const struct codec *codec = run->spec->extension.codec;
	AUTO_FREE char *details = codec_print(&run_details_codec, &run->recorder.details);
	AUTO_FREE char *extension = codec ? codec_print(codec, run->recorder.extension) : NULL;
	AUTO_FREE char *failures = codec_print(&failure_log_codec, &run->failures.log);
	AUTO_FREE char *lines = xformat("%s\n%s\n%s", details, failures, or_empty(extension));

	if (fd_write_all(run->resources->details_fd, lines, strlen(lines)) < 0)
		return error_sys(err, "cannot pass on what the run showed");
	return 0;
}

static int finish(struct run *run, struct error *err)
{
	run->stats->duration_ns = clock_now() - run->start;
	run_disarm(run);
	run_kill_all(run);
	run_count_hits(run, NULL);
	if (run->spec->extract && !run->files_collected && run_collect_files(run, err) < 0)
		return -1;
	file_watch_finish(run);
	append_logs(run);
	recorder_finish(&run->recorder);
	return write_details(run, err);
}

/* The init waits for the worker's answer meanwhile, so no timeout runs. */
static int debug_if_stopped(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;

	if (!run->recorder.hand_over.pid)
		return 0;
	run->stats->debugged_pid = run->recorder.hand_over.pid;
	run->stats->debugged_tid = run->recorder.hand_over.tid;
	context->skip_rest = true;
	return sandbox_ask(run->resources->channel, ASK_DEBUG, err);
}

int run_main(const struct run_spec *spec, const struct run_resources *resources, int scratch,
	     struct error *err)
{
	struct run run;
	struct phase_context context = { .run = &run,
					 .steps.client = { .run = &run, .conn_fd = -1 } };
	struct call_watcher watcher = { 0 };

	if (triggers_check(spec, err) < 0 || run_open(&run, spec, resources, scratch, err) < 0 ||
	    node_preload_install(err) < 0 ||
	    (spec->extension.open && spec->extension.open(&run, err) < 0) ||
	    file_watch_open(&run, &watcher, err) < 0 ||
	    (spec->engine != RUN_UNTRACED && run_open_engine(&run, watcher, err) < 0))
		return -1;
	for (const struct phase *const *phase = spec->phases; *phase && !context.skip_rest;
	     phase++) {
		if (triggers_begin_phase(&context, *phase, err) < 0 ||
		    (*phase)->run(&context, err) < 0 || debug_if_stopped(&context, err) < 0) {
			run.stats->phase_failed = true;
			return spec->failures ? finish(&run, err) : -1;
		}
	}
	return finish(&run, err);
}
