#include "run/state.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "engine/compile.h"
#include "sandbox/deadlock.h"
#include "sandbox/sandbox.h"
#include "session/select.h"

#include <grp.h>
#include <pwd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_INTERVAL (50 * MILLISECOND)
#define MEGABYTE (1 << 20)

struct streams {
	const struct run *run;
	int in, out, err;
	uint64_t data_limit;
};

/* Files, not pipes: as after "> out", a write can meet a full disk. Any user may open them anew. */
static int make_stream(int scratch, const char *name)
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

static int open_engine(struct run *run, struct error *err)
{
	const struct run_spec *spec = run->spec;
	bool only_files = spec->record & RECORD_INPUTS;

	const struct engine_run engine_run = { .recorded_calls =
						       only_files ? &run->file_calls : NULL,
					       .rules = &spec->faults->rules,
					       .record = recorder_mask(spec),
					       .sink = recorder_sink(&run->recorder),
					       .slot = run->resources->slot };

	if (only_files)
		run->file_calls = file_access_calls();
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

/* Only root can become another, and only root needs to. */
static int find_user(struct run *run, struct error *err)
{
	if (!run->target->user || geteuid() != 0)
		return 0;

	const struct passwd *entry = getpwnam(run->target->user);

	if (!entry)
		return error_set(err, "user: there is no user \"%s\"", run->target->user);
	run->user = entry->pw_uid;
	run->group = entry->pw_gid;
	return 0;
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
		.out = make_stream(scratch, RUN_STDOUT),
		.err = make_stream(scratch, RUN_STDERR),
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
	if (find_user(run, err) < 0 || loop_open(&run->loop, (const int[]){ 0 }, err) < 0)
		return -1;
	return spec->engine == RUN_UNTRACED ? 0 : open_engine(run, err);
}

static int prepare(void *context)
{
	const struct streams *streams = context;
	const struct run *run = streams->run;

	worker_cgroups_join(run->spec->env->cgroups, run->resources->slot);
	if (streams->data_limit)
		setrlimit(RLIMIT_DATA,
			  &(struct rlimit){ streams->data_limit, streams->data_limit });
	if (run->user &&
	    (setgroups(0, NULL) < 0 || setgid(run->group) < 0 || setuid(run->user) < 0))
		return -1;
	setpgid(0, 0);
	if (dup2(streams->in, STDIN_FILENO) < 0 || dup2(streams->out, STDOUT_FILENO) < 0 ||
	    dup2(streams->err, STDERR_FILENO) < 0)
		return -1;
	/* A descriptor that sysfault inherited would lead out of the sandbox. */
	return close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
}

static int start(struct run *run, struct run_process *process, char *const *argv,
		 struct streams streams, bool with_faults, struct error *err)
{
	const struct run_spec *spec = run->spec;
	const struct spawn spawn = {
		.argv = argv,
		.engine = with_faults || spec->record & RECORD_INPUTS ? run->engine : NULL,
		.cgroup = with_faults ? worker_cgroups_at(spec->env->cgroups, run->resources->slot)
				      : NULL,
		.prepare = prepare,
		.context = &streams,
	};

	/* The engine sees a process only from its exec on. */
	AUTO_FREE char *program = spec->record & RECORD_INPUTS ? path_find_program(argv[0]) : NULL;

	if (program)
		recorder_add_input(&run->recorder, program);
	*process = (struct run_process){ .running = true };
	return spawn_start(&run->loop, &spawn, &process->child, err);
}

int run_start_target(struct run *run, bool with_faults, struct error *err)
{
	const char *input = run->target->input ? run->target->input : "/dev/null";
	AUTO_FD int in = open(input, O_RDONLY | O_CLOEXEC);
	AUTO(strings_free) struct strings argv = { 0 };

	if (in < 0)
		return error_sys(err, "cannot open %s for standard input", input);
	recorder_add_input(&run->recorder, input);
	if (with_faults && run->spec->prefix)
		strings_add_all(&argv, run->spec->prefix);
	strings_add_all(&argv, &run->target->argv);
	if (start(run, &run->main, argv.items,
		  (struct streams){ run, in, run->out, run->err, run->spec->data_limit },
		  with_faults, err) < 0)
		return -1;
	run->recorder.main = run->main.child.pid;
	run->stopping = false;
	run->sees_timers = with_faults && run->spec->faults->rules.rules.count > run->rule_count;
	return 0;
}

int run_start_helper(struct run *run, char *const *argv, int output, bool with_faults,
		     struct error *err)
{
	AUTO_FD int in = open("/dev/null", O_RDONLY | O_CLOEXEC);

	return start(run, &run->helper, argv, (struct streams){ run, in, output, output, 0 },
		     with_faults, err);
}

static uint64_t size_at(int directory, const char *name)
{
	struct stat info;

	return fstatat(directory, name, &info, 0) == 0 ? info.st_size : 0;
}

uint64_t run_output_size(const struct run *run)
{
	uint64_t size = size_at(run->scratch, RUN_STDOUT) + size_at(run->scratch, RUN_STDERR);

	VEC_EACH(log, &run->target->logs)
		size += size_at(AT_FDCWD, *log);
	return size;
}

static void check_memory_kills(struct run *run)
{
	const struct run_env *env = run->spec->env;

	if (worker_cgroups_memory_kills(env->cgroups, run->resources->slot) > run->memory_kills)
		symptom_add(run->stats, SYMPTOM_LIMIT, "it took more than %" PRIu64 " MB of memory",
			    env->limits.memory / MEGABYTE);
}

static void check_limits(struct run *run)
{
	const struct limits *limits = &run->spec->env->limits;
	struct note *exceeded = &run->stats->symptoms[SYMPTOM_LIMIT];

	proc_scan(&run->scan);
	check_memory_kills(run);
	if (run->scan.resident > limits->memory)
		note_make(exceeded, "it took more than %" PRIu64 " MB of memory",
			  limits->memory / MEGABYTE);
	if (run->scan.threads.count > limits->processes)
		note_make(exceeded, "it made more than %" PRIu64 " processes and threads",
			  limits->processes);
	if (run_output_size(run) > limits->output)
		note_make(exceeded, "it printed more than %" PRIu64 " bytes", limits->output);
	if (target_is_server(run->target) &&
	    clock_now() - run->start > run->spec->timeouts.total_ns)
		note_make(exceeded, "the trial took more than %.1f s",
			  clock_seconds(run->spec->timeouts.total_ns));
	run->aborted = exceeded->text[0];
	run->next_poll_ns = clock_now() + POLL_INTERVAL;
}

/* A parent waits for a child that is dead already until we, its tracer, have seen it die. */
static bool has_pending_child(const struct loop *loop)
{
	siginfo_t info = { 0 };

	waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
	return info.si_pid || loop->handled < loop->waiting.count;
}

static void check_deadlock(struct run *run)
{
	bool may_be = run->sees_timers && !run->helper.running &&
		      !engine_rule_counts(run->engine, run->rule_count).matched &&
		      !has_pending_child(&run->loop);
	uint64_t state = may_be ? blocked_state_hash(&run->scan) : 0;

	run->blocked_until = clock_now();
	if (!state || state != run->blocked_state)
		run->blocked_from = run->blocked_until;
	run->blocked_state = state;
}

bool run_is_deadlocked(const struct run *run, uint64_t since)
{
	return run->blocked_from < run->blocked_until && since < run->blocked_until - POLL_INTERVAL;
}

/* A server that puts itself in the background lives on as its oldest process. */
static bool follow_daemon(struct run *run)
{
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads) {
		/* The daemon, which has left our session, may answer before its parent is gone. */
		bool may_be =
			!run->stats->became_ready || (!run->stopping && getsid(thread->pid) != 1);

		if (!may_be || getpgid(thread->pid) == run->helper.child.pid)
			continue;
		run->recorder.main = run->main.child.pid = thread->pid;
		return true;
	}
	return false;
}

static void child_ended(struct run *run, const struct loop_event *event)
{
	struct run_process *process = event->pid == run->main.child.pid	    ? &run->main
				      : event->pid == run->helper.child.pid ? &run->helper
									    : NULL;

	if (WTERMSIG(event->wait_status) == SIGKILL)
		check_memory_kills(run);
	if (!process || (process == &run->main && !event->wait_status &&
			 target_is_server(run->target) && follow_daemon(run)))
		return;
	process->running = false;
	process->wait_status = event->wait_status;
}

bool run_wait(struct run *run, struct pollfd *watch, uint64_t deadline)
{
	if (run->aborted)
		return false;
	struct loop_event event = loop_wait(&run->loop, watch, MIN(deadline, run->next_poll_ns));

	if (event.kind == LOOP_CHILD && !WIFSTOPPED(event.wait_status))
		child_ended(run, &event);
	if (clock_now() >= run->next_poll_ns) {
		check_limits(run);
		check_deadlock(run);
	}
	return event.kind == LOOP_READY;
}

void run_sleep(struct run *run, uint64_t duration)
{
	for (uint64_t deadline = clock_now() + duration; !run->aborted && clock_now() < deadline;)
		run_wait(run, NULL, deadline);
}

bool run_await(struct run *run, const struct run_process *process, uint64_t deadline)
{
	uint64_t start = clock_now();

	while (process->running && !run->aborted && clock_now() < deadline &&
	       !run_is_deadlocked(run, start))
		run_wait(run, NULL, deadline);
	return !process->running;
}

void run_await_rest(struct run *run, uint64_t deadline)
{
	struct loop *loop = &run->loop;

	loop->report_no_children = true;
	do
		run_wait(run, NULL, deadline);
	while (!run->aborted && clock_now() < deadline &&
	       (!loop->no_children || loop->handled < loop->waiting.count));
	loop->report_no_children = false;
}

uint64_t run_fired(const struct run *run)
{
	/* What strace does cannot be counted from here. */
	return run->engine ? engine_fired_total(run->engine, &run->spec->faults->rules) : 1;
}

void run_count_hits(struct run *run, const char *step)
{
	const struct fault_set *set = run->spec->faults;

	/* The events tell in which order the faults fired. */
	if (run->engine && set->count > 1)
		engine_flush(run->engine);
	for (size_t i = 0; i < set->count; i++) {
		struct fault_hits *hits = &run->recorder.details.hits.items[i];

		if (set->rule_of[i] == NO_RULE)
			continue;
		struct rule_counts counts =
			run->engine ? engine_rule_counts(run->engine, set->rule_of[i])
				    : (struct rule_counts){ .fired = run_fired(run) };

		recorder_count_fired(&run->recorder, i, counts.fired);
		hits->matched = counts.matched;
		hits->filtered = counts.filtered;
		if (hits->fired && !hits->step)
			hits->step = copy_or_null(step);
	}
}

bool run_is_untriggered(struct run *run)
{
	const struct fault_set *set = run->spec->faults;

	run_count_hits(run, NULL);
	for (size_t i = 0; i < set->count; i++)
		if (run->waiting[i] && set->faults[i].trigger.kind == TRIGGER_PHASE)
			return false;
	return set->count && !run->armed && !run->recorder.faults_fired;
}

void run_begin_fault(struct run *run, size_t fault)
{
	size_t rule = run->spec->faults->rule_of[fault];

	run->waiting[fault] = false;
	if (rule == NO_RULE || !run->engine)
		return;
	engine_pause_rule(run->engine, rule, false);
	/* The rules that wait for this one were paused if the faults ended before it began. */
	for (size_t later = fault + 1; later < run->spec->faults->count; later++) {
		const struct rule *waiter = fault_set_rule(run->spec->faults, later);

		if (waiter && waiter->after_rule == rule + 1)
			run_begin_fault(run, later);
	}
	if (!run->armed)
		engine_arm(run->engine);
	run->armed = true;
	run->recorder.faults_ended = false;
}

void run_disarm(struct run *run)
{
	if (run->engine && run->armed) {
		engine_disarm(run->engine);
		/* They must stay ended when a later fault arms the engine again. */
		for (size_t rule = 0; rule < run->rule_count; rule++)
			engine_pause_rule(run->engine, rule, true);
	}
	run->armed = false;
	run->recorder.faults_ended = true;
}

void run_kill_all(struct run *run)
{
	if (run->engine)
		engine_flush(run->engine);
	/* In a flood, eBPF may have lost the event. */
	if (!run->recorder.stopped && !run->main.running && !recorder_saw_main_exit(&run->recorder))
		recorder_add_exit(&run->recorder, run->main.child.pid, run->target->name,
				  run->main.wait_status);
	run->recorder.stopped = true;
	sandbox_kill_others();
	run->main.running = run->helper.running = false;
}
