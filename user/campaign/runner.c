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

int runner_open(struct runner *runner, const struct setup *setup, size_t lane, struct error *err)
{
	const struct target *target = setup->target;
	const struct sandbox_settings settings = { target->root, target->folder, &target->writable,
						   setup->hidden, setup->caps.disk };

	*runner = (struct runner){
		.setup = setup,
		.lane = lane,
		.account = mmap(NULL, sizeof(struct account), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		.prepared = memfd_create("prepared", MFD_CLOEXEC),
		.baselines = xcalloc(target->workloads.count, sizeof(struct baseline)),
	};
	if (runner->account == MAP_FAILED)
		return error_sys(err, "cannot map memory");
	return sandbox_open(&runner->sandbox, &settings, err);
}

void runner_close(struct runner *runner)
{
	sandbox_close(&runner->sandbox);
	for (size_t i = 0; i < runner->setup->target->workloads.count; i++)
		baseline_free(&runner->baselines[i]);
	free(runner->baselines);
	fd_close(&runner->prepared);
	json_object_put(runner->usual_failures);
}

int runner_play(struct runner *runner, struct play *play, struct observation *out,
		struct error *err)
{
	const struct target *target = runner->setup->target;
	const struct sandbox_run run = { play_run, play,
					 clock_now() + play->timing.total + INIT_SLACK };
	AUTO_FD int details = memfd_create("details", MFD_CLOEXEC);
	AUTO(text_free) struct text json = { 0 };
	AUTO_FD int scratch = -1;

	*runner->account = (struct account){ 0 };
	play->setup = runner->setup;
	play->run_config = play_config;
	play->lane = runner->lane;
	play->account = runner->account;
	play->details = details;
	play->prepared = runner->prepared;
	if (sandbox_run(&runner->sandbox, &run, &scratch, err) < 0)
		return -1;
	if (lseek(details, 0, SEEK_SET) < 0 || fd_read_all(details, SIZE_MAX - 1, &json) < 0)
		return error_sys(err, "cannot read what the run showed");
	out->account = *runner->account;
	out->details = json_tokener_parse(text_string(&json));
	changes_read_file(scratch, PLAY_OUT, KEPT_OUTPUT, &out->out);
	changes_read_file(scratch, PLAY_ERR, KEPT_OUTPUT, &out->err);
	if (!target_is_server(target) && !runner->setup->of_config)
		changes_collect(&runner->sandbox, scratch, &target->ignore, out);
	return 0;
}

int runner_golden(struct runner *runner, size_t workload, bool for_profile, struct observation *out,
		  struct error *err)
{
	const struct setup *setup = runner->setup;
	uint64_t total = setup->caps.time_ns ? setup->caps.time_ns : GOLDEN_TIME;
	/* With every call watched it is far slower, which is no fault of the target's. */
	uint64_t limit = for_profile ? SLOWDOWN * total : total;
	uint64_t answer = MAX(GOLDEN_ANSWER, limit / 2);
	struct ruleset none = { 0 };
	struct play play = {
		.workload = workload,
		.watch = for_profile ? WATCH_PROFILE : WATCH_DEATHS,
		.use_ebpf = !for_profile && setup->ebpf,
		.rules = &none,
		.timing = { limit, answer, answer, setup->target->grace_ns, 0,
			    !target_is_server(setup->target), false, 0, 1 },
		.spare_pids = for_profile ? 0 : runner->goldens++ % BASELINE_FIRST_RUNS * 5,
	};

	if (runner_play(runner, &play, out, err) < 0)
		return -1;
	return baseline_check(setup->target, out, err);
}

int runner_control(struct runner *runner, size_t workload, struct error *err)
{
	AUTO(observation_free) struct observation run = { 0 };

	if (runner_golden(runner, workload, false, &run, err) < 0)
		return -1;
	baseline_add(&runner->baselines[workload], &run);
	return 0;
}

const struct baseline *runner_baseline(struct runner *runner, size_t workload, struct error *err)
{
	while (runner->baselines[workload].runs.count < BASELINE_FIRST_RUNS)
		if (runner_control(runner, workload, err) < 0)
			return NULL;
	return &runner->baselines[workload];
}

struct timing runner_timing(const struct runner *runner, size_t workload, bool thorough)
{
	const struct setup *setup = runner->setup;
	struct usual usual = baseline_usual(&runner->baselines[workload]);
	uint64_t factor = thorough ? THOROUGH : 1;
	/* Golden runs have no watched calls, and a trial may have nearly all of them watched. */
	uint64_t total = factor * (SECOND + SLOWDOWN * usual.duration_ns + 2 * setup->profile_ns);
	struct timing timing = {
		.total = target_is_server(setup->target) ? total + GOLDEN_TIME : total,
		.patience = SECOND / 4 + 3 * usual.longest_wait_ns,
		.answer = factor * (SECOND + SLOWDOWN * usual.longest_wait_ns),
		.grace = setup->target->grace_ns,
		/* A server that passes its checks sooner need not be waited for, unless it is
		   suspect. */
		.settle = thorough ? setup->target->grace_ns : 0,
		/* The timers that a server starts after the faults have ended go unseen. */
		.trust_dormancy = !thorough || !target_is_server(setup->target),
		.outwait_sleep = thorough && !setup->caps.time_ns,
	};

	if (setup->caps.time_ns && setup->caps.time_ns < timing.total)
		timing.total = setup->caps.time_ns;
	return timing;
}
