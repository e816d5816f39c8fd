#include "run/state.h"

#include "base/clock.h"
#include "engine/compile.h"
#include "sandbox/deadlock.h"
#include "session/select.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files, not pipes: as after "> out", a write can meet a full disk. Any user may open them anew. */
int run_make_stream(int scratch, const char *name)
{
	int fd = openat(scratch, name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	fchmod(fd, 0666);
	return fd;
}

/* Adds a rule that never fires, and whose count tells whether the target has started a timer. */
static void watch_timers(struct run *run)
{
	static const char text[] =
		"inject=" DEADLOCK_TIMER_CALLS ":error=EINTR:scope=all:when=9223372036854775807";
	struct ruleset *rules = &run->spec->faults->rules;
	const struct engine *engine = run->engine;
	struct error ignored;
	struct rule *rule = ruleset_add(rules, text, SPELLING_EXACT, "timers", &ignored);

	if (!rule || engine_accepts(engine, rule, &ignored) < 0 ||
	    (run->rule_count > 1 && compile_check(rules, &ignored) < 0))
		rules->rules.count = run->rule_count;
}

static enum stack_detail stack_detail(const struct run_spec *spec)
{
	/* Sites come from runs like these, and a named eBPF engine can find only native ones. */
	if (spec->env->choice >= ENGINE_EBPF && spec->record & (RECORD_CALLS | RECORD_CUTS))
		return STACKS_NATIVE;
	return spec->record & RECORD_LINES ? STACKS_WITH_LINES : STACKS_WITH_SOURCE;
}

int run_open_engine(struct run *run, struct call_watcher watcher, struct error *err)
{
	const struct run_spec *spec = run->spec;
	bool only_files = spec->record & RECORD_INPUTS;
	bool finds_sites = spec->record & (RECORD_CALLS | RECORD_CUTS | RECORD_RECOVERY_CUTS);
	const char *only_calls = spec->extension.only_calls;

	struct engine_run engine_run = { .recorded_calls = only_files || only_calls
								   ? &run->recorded_calls
								   : NULL,
					 .rules = &spec->faults->rules,
					 .record = recorder_mask(spec),
					 .sink = recorder_sink(&run->recorder),
					 .slot = run->resources->slot,
					 .hand_over = spec->debug ? &run->recorder.hand_over : NULL,
					 .watcher = watcher,
					 .paths = finds_sites ? spec->env->paths : NULL,
					 .except = finds_sites ? spec->env->except : NULL,
					 .entry_scripts = &run->target->image.launchers,
					 .stack_detail = stack_detail(spec),
					 .stacks_after_fault = spec->record & RECORD_ERROR_PATH };

	if (only_files)
		run->recorded_calls = file_access_calls();
	else if (only_calls && call_set_parse(only_calls, &run->recorded_calls, err) < 0)
		return -1;
	if (failure_watch_open(&run->failures, spec, run->resources, &engine_run, err) < 0)
		return -1;
	run->engine = spec->env->ebpf;
	if (spec->engine == RUN_ON_PTRACE &&
	    engine_open(ENGINE_PTRACE, NULL, &run->engine, err) < 0)
		return -1;
	if (spec->timeouts.detect_deadlock)
		watch_timers(run);
	ruleset_resolve_paths(&spec->faults->rules);
	if (engine_load(run->engine, &engine_run, err) < 0)
		return -1;
	loop_add(&run->loop, run->engine);
	return 0;
}

/* Only root can become another, and only root needs to. An image's user also tells its HOME. */
static int find_user(struct run *run, struct error *err)
{
	const struct target *target = run->target;

	run->changes_user = geteuid() == 0 && (target->user || target->image.name);
	if (target->image.name || (target->root && run->changes_user))
		return account_of_image(or_empty(target->user), &run->account, err);
	return run->changes_user ? account_of_machine(target->user, &run->account, err) : 0;
}

int run_open(struct run *run, const struct run_spec *spec, const struct run_resources *resources,
	     int scratch, struct error *err)
{
	*run = (struct run){
		.spec = spec,
		.target = spec->env->target,
		.resources = resources,
		.stats = resources->stats,
		.scratch = scratch,
		.port = spec->env->target->port,
		.out = run_make_stream(scratch, RUN_STDOUT),
		.err = run_make_stream(scratch, RUN_STDERR),
		.start = clock_now(),
		.next_poll_ns = clock_now() + POLL_INTERVAL,
		.memory_kills = worker_cgroups_memory_kills(spec->env->cgroups, resources->slot),
		.waiting = xcalloc(spec->faults->count, sizeof(bool)),
		.rule_count = spec->faults->rules.rules.count,
		.armed = true,
	};
	for (size_t i = 0; i < spec->faults->count; i++) {
		const struct rule *rule = fault_set_rule(spec->faults, i);

		run->waiting[i] = !rule || rule->paused;
	}
	recorder_start(&run->recorder, spec, run->stats);
	if (run->out < 0 || run->err < 0)
		return error_sys(err, "cannot make the files for the target's output");
	return find_user(run, err) < 0 ? -1 : loop_open(&run->loop, (const int[]){ 0 }, err);
}
