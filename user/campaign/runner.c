#include "campaign/runner.h"

#include "base/clock.h"
#include "base/file.h"
#include "misconf/run.h"
#include "sandbox/fs_diff.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define GOLDEN_TIME (60 * SECOND)
#define GOLDEN_ANSWER (30 * SECOND)
#define SLOWDOWN 10 /* what a busy machine may cost a trial, against its golden runs */
#define THOROUGH 3
#define INIT_SLACK (120 * SECOND) /* beyond all that an init may wait for */
#define KEPT_OUTPUT ((size_t)16 << 20)

int runner_open(struct runner *runner, const struct run_env *setup, size_t slot, struct error *err)
{
	const struct target *target = setup->target;
	const struct sandbox_settings settings = { target->root, target->directory,
						   &target->writable, setup->hidden,
						   setup->limits.disk };

	*runner = (struct runner){
		.setup = setup,
		.slot = slot,
		.stats = mmap(NULL, sizeof(struct run_stats), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		.prepared = memfd_create("prepared", MFD_CLOEXEC),
		.baselines = xcalloc(target->workloads.count, sizeof(struct golden_runs)),
	};
	if (runner->stats == MAP_FAILED)
		return error_sys(err, "cannot map memory");
	return sandbox_open(&runner->sandbox, &settings, err);
}

void runner_close(struct runner *runner)
{
	sandbox_close(&runner->sandbox);
	for (size_t i = 0; i < runner->setup->target->workloads.count; i++)
		golden_free(&runner->baselines[i]);
	free(runner->baselines);
	fd_close(&runner->prepared);
	json_object_put(runner->usual_failures);
}

int runner_play(struct runner *runner, struct run_spec *play, struct run_result *out,
		struct error *err)
{
	const struct target *target = runner->setup->target;
	const struct sandbox_run run = { run_main, play,
					 clock_now() + play->timeouts.total + INIT_SLACK };
	AUTO_FD int details = memfd_create("details", MFD_CLOEXEC);
	AUTO(text_free) struct text json = { 0 };
	AUTO_FD int scratch = -1;

	*runner->stats = (struct run_stats){ 0 };
	play->setup = runner->setup;
	play->run_config = play_config;
	play->slot = runner->slot;
	play->stats = runner->stats;
	play->details = details;
	play->prepared = runner->prepared;
	if (sandbox_run(&runner->sandbox, &run, &scratch, err) < 0)
		return -1;
	if (lseek(details, 0, SEEK_SET) < 0 || fd_read_all(details, SIZE_MAX - 1, &json) < 0)
		return error_sys(err, "cannot read what the run showed");
	out->stats = *runner->stats;
	out->details = json_tokener_parse(text_string(&json));
	fs_diff_read_file(scratch, RUN_STDOUT, KEPT_OUTPUT, &out->out);
	fs_diff_read_file(scratch, RUN_STDERR, KEPT_OUTPUT, &out->err);
	if (!target_is_server(target) && !runner->setup->of_config)
		fs_diff_collect(&runner->sandbox, scratch, &target->ignore, out);
	return 0;
}

int runner_golden(struct runner *runner, size_t workload, bool for_profile, struct run_result *out,
		  struct error *err)
{
	const struct run_env *setup = runner->setup;
	uint64_t total = setup->limits.time_ns ? setup->limits.time_ns : GOLDEN_TIME;
	/* With every call watched it is far slower, which is no fault of the target's. */
	uint64_t limit = for_profile ? SLOWDOWN * total : total;
	uint64_t answer = MAX(GOLDEN_ANSWER, limit / 2);
	struct ruleset none = { 0 };
	struct run_spec play = {
		.workload = workload,
		.watch = for_profile ? WATCH_PROFILE : WATCH_DEATHS,
		.use_ebpf = !for_profile && setup->ebpf,
		.rules = &none,
		.timeouts = { limit, answer, answer, setup->target->grace_ns, 0,
			      !target_is_server(setup->target), false, 0, 1 },
		.pid_offset = for_profile ? 0 : runner->goldens++ % GOLDEN_FIRST_RUNS * 5,
	};

	if (runner_play(runner, &play, out, err) < 0)
		return -1;
	return golden_check(setup->target, out, err);
}

int runner_control(struct runner *runner, size_t workload, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };

	if (runner_golden(runner, workload, false, &run, err) < 0)
		return -1;
	golden_add(&runner->baselines[workload], &run);
	return 0;
}

const struct golden_runs *runner_baseline(struct runner *runner, size_t workload, struct error *err)
{
	while (runner->baselines[workload].runs.count < GOLDEN_FIRST_RUNS)
		if (runner_control(runner, workload, err) < 0)
			return NULL;
	return &runner->baselines[workload];
}

struct timeouts runner_timing(const struct runner *runner, size_t workload, bool thorough)
{
	const struct run_env *setup = runner->setup;
	struct golden_stats usual = golden_stats(&runner->baselines[workload]);
	uint64_t factor = thorough ? THOROUGH : 1;
	/* Golden runs have no watched calls, and a trial may have nearly all of them watched. */
	uint64_t total = factor * (SECOND + SLOWDOWN * usual.duration_ns + 2 * setup->profile_ns);
	struct timeouts timeouts = {
		.total = target_is_server(setup->target) ? total + GOLDEN_TIME : total,
		.patience = SECOND / 4 + 3 * usual.longest_wait_ns,
		.answer = factor * (SECOND + SLOWDOWN * usual.longest_wait_ns),
		.grace = setup->target->grace_ns,
		/* A server that passes its checks sooner need not be waited for, unless it is
		   suspect. */
		.settle = thorough ? setup->target->grace_ns : 0,
		/* The timers that a server starts after the faults have ended go unseen. */
		.detect_deadlock = !thorough || !target_is_server(setup->target),
		.extend_if_sleeping = thorough && !setup->limits.time_ns,
	};

	if (setup->limits.time_ns && setup->limits.time_ns < timeouts.total)
		timeouts.total = setup->limits.time_ns;
	return timeouts;
}
