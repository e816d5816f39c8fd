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
	const struct run *stage;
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
static void watch_timers(struct run *stage)
{
	static const char text[] =
		"inject=" DEADLOCK_TIMER_CALLS ":error=EINTR:scope=all:when=9223372036854775807";
	struct ruleset *rules = stage->play->rules;
	const struct engine *engine = stage->engine;
	struct error ignored;
	struct rule *rule = ruleset_add(rules, text, SPELLING_EXACT, "timers", &ignored);

	if (!rule || engine_accepts(engine, rule, &ignored) < 0 ||
	    (stage->rule_count > 1 && compile_check(rules, &ignored) < 0))
		rules->rules.count = stage->rule_count;
}

static int open_engine(struct run *stage, struct error *err)
{
	const struct run_spec *play = stage->play;
	const struct engine_run job = { .rules = play->rules,
					.record = recorder_mask(play),
					.sink = recorder_sink(&stage->recorder),
					.slot = play->slot };

	stage->engine = play->setup->ebpf;
	if (!play->use_ebpf && engine_open(ENGINE_PTRACE, NULL, &stage->engine, err) < 0)
		return -1;
	if (play->timeouts.detect_deadlock)
		watch_timers(stage);
	ruleset_resolve_paths(play->rules);
	if (engine_load(stage->engine, &job, err) < 0)
		return -1;
	loop_add(&stage->loop, stage->engine);
	return 0;
}

/* Only root can become another, and only root needs to. */
static int find_user(struct run *stage, struct error *err)
{
	if (!stage->target->user || geteuid() != 0)
		return 0;

	const struct passwd *entry = getpwnam(stage->target->user);

	if (!entry)
		return error_set(err, "user: there is no user \"%s\"", stage->target->user);
	stage->user = entry->pw_uid;
	stage->group = entry->pw_gid;
	return 0;
}

int run_open(struct run *stage, const struct run_spec *play, int scratch, struct error *err)
{
	*stage = (struct run){
		.play = play,
		.target = play->setup->target,
		.stats = play->stats,
		.scratch = scratch,
		.port = play->setup->target->port,
		.out = make_stream(scratch, RUN_STDOUT),
		.err = make_stream(scratch, RUN_STDERR),
		.start = clock_now(),
		.next_poll_ns = clock_now() + POLL_INTERVAL,
		.memory_kills = worker_cgroups_memory_kills(play->setup->cgroups, play->slot),
		.rule_count = play->rules->rules.count,
		.armed = true,
	};
	recorder_start(&stage->recorder, play);
	if (stage->out < 0 || stage->err < 0)
		return error_sys(err, "cannot make the files for the target's output");
	if (find_user(stage, err) < 0 || loop_open(&stage->loop, (const int[]){ 0 }, err) < 0)
		return -1;
	return play->watch == WATCH_NOTHING ? 0 : open_engine(stage, err);
}

static int prepare(void *context)
{
	const struct streams *streams = context;
	const struct run *stage = streams->stage;

	worker_cgroups_join(stage->play->setup->cgroups, stage->play->slot);
	if (streams->data_limit)
		setrlimit(RLIMIT_DATA,
			  &(struct rlimit){ streams->data_limit, streams->data_limit });
	if (stage->user &&
	    (setgroups(0, NULL) < 0 || setgid(stage->group) < 0 || setuid(stage->user) < 0))
		return -1;
	setpgid(0, 0);
	if (dup2(streams->in, STDIN_FILENO) < 0 || dup2(streams->out, STDOUT_FILENO) < 0 ||
	    dup2(streams->err, STDERR_FILENO) < 0)
		return -1;
	/* A descriptor that sysfault inherited would lead out of the sandbox. */
	return close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
}

static int start(struct run *stage, struct run_process *process, char *const *argv,
		 struct streams streams, bool with_faults, struct error *err)
{
	const struct run_spec *play = stage->play;
	const struct spawn spawn = {
		.argv = argv,
		.engine = with_faults ? stage->engine : NULL,
		.cgroup = with_faults ? worker_cgroups_at(play->setup->cgroups, play->slot) : NULL,
		.prepare = prepare,
		.context = &streams,
	};

	*process = (struct run_process){ .running = true };
	return spawn_start(&stage->loop, &spawn, &process->child, err);
}

int run_start_target(struct run *stage, bool with_faults, struct error *err)
{
	const char *input = stage->target->input ? stage->target->input : "/dev/null";
	AUTO_FD int in = open(input, O_RDONLY | O_CLOEXEC);
	AUTO(strings_free) struct strings argv = { 0 };

	if (in < 0)
		return error_sys(err, "cannot open %s for standard input", input);
	if (with_faults && stage->play->prefix)
		strings_add_all(&argv, stage->play->prefix);
	strings_add_all(&argv, &stage->target->argv);
	if (start(stage, &stage->main, argv.items,
		  (struct streams){ stage, in, stage->out, stage->err, stage->play->data_limit },
		  with_faults, err) < 0)
		return -1;
	stage->recorder.main = stage->main.child.pid;
	stage->stopping = false;
	stage->sees_timers = with_faults && stage->play->rules->rules.count > stage->rule_count;
	return 0;
}

int run_start_helper(struct run *stage, char *const *argv, int output, bool with_faults,
		     struct error *err)
{
	AUTO_FD int in = open("/dev/null", O_RDONLY | O_CLOEXEC);

	return start(stage, &stage->helper, argv, (struct streams){ stage, in, output, output, 0 },
		     with_faults, err);
}

static uint64_t size_at(int directory, const char *name)
{
	struct stat info;

	return fstatat(directory, name, &info, 0) == 0 ? info.st_size : 0;
}

uint64_t run_output_size(const struct run *stage)
{
	uint64_t size = size_at(stage->scratch, RUN_STDOUT) + size_at(stage->scratch, RUN_STDERR);

	VEC_EACH(log, &stage->target->logs)
		size += size_at(AT_FDCWD, *log);
	return size;
}

static void check_memory_kills(struct run *stage)
{
	const struct run_env *setup = stage->play->setup;

	if (worker_cgroups_memory_kills(setup->cgroups, stage->play->slot) > stage->memory_kills)
		note_make(&stage->stats->capped, "it took more than %" PRIu64 " MB of memory",
			  setup->limits.memory / MEGABYTE);
}

static void check_limits(struct run *stage)
{
	const struct limits *limits = &stage->play->setup->limits;
	struct note *capped = &stage->stats->capped;

	proc_scan(&stage->census);
	check_memory_kills(stage);
	if (stage->census.resident > limits->memory)
		note_make(capped, "it took more than %" PRIu64 " MB of memory",
			  limits->memory / MEGABYTE);
	if (stage->census.threads.count > limits->processes)
		note_make(capped, "it made more than %" PRIu64 " processes and threads",
			  limits->processes);
	if (run_output_size(stage) > limits->output)
		note_make(capped, "it printed more than %" PRIu64 " bytes", limits->output);
	if (target_is_server(stage->target) &&
	    clock_now() - stage->start > stage->play->timeouts.total)
		note_make(capped, "the trial took more than %.1f s",
			  clock_seconds(stage->play->timeouts.total));
	stage->over = capped->text[0];
	stage->next_poll_ns = clock_now() + POLL_INTERVAL;
}

/* A parent waits for a child that is dead already until we, its tracer, have seen it die. */
static bool has_news(const struct loop *loop)
{
	siginfo_t info = { 0 };

	waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
	return info.si_pid || loop->handled < loop->waiting.count;
}

static void check_deadlock(struct run *stage)
{
	bool may_be = stage->sees_timers && !stage->helper.running &&
		      !engine_rule_counts(stage->engine, stage->rule_count).matched &&
		      !has_news(&stage->loop);
	uint64_t mark = may_be ? blocked_state_hash(&stage->census) : 0;

	stage->blocked_until = clock_now();
	if (!mark || mark != stage->blocked_state)
		stage->blocked_from = stage->blocked_until;
	stage->blocked_state = mark;
}

bool run_is_deadlocked(const struct run *stage, uint64_t since)
{
	return stage->blocked_from < stage->blocked_until &&
	       since < stage->blocked_until - POLL_INTERVAL;
}

/* A server that puts itself in the background lives on as its oldest process. */
static bool follow_daemon(struct run *stage)
{
	proc_scan(&stage->census);
	VEC_EACH(thread, &stage->census.threads) {
		/* The daemon, which has left our session, may answer before its parent is gone. */
		bool may_be = !stage->stats->became_ready ||
			      (!stage->stopping && getsid(thread->pid) != 1);

		if (!may_be || getpgid(thread->pid) == stage->helper.child.pid)
			continue;
		stage->recorder.main = stage->main.child.pid = thread->pid;
		return true;
	}
	return false;
}

static void child_ended(struct run *stage, const struct loop_event *wake)
{
	struct run_process *process = wake->pid == stage->main.child.pid     ? &stage->main
				      : wake->pid == stage->helper.child.pid ? &stage->helper
									     : NULL;

	if (WTERMSIG(wake->wait_status) == SIGKILL)
		check_memory_kills(stage);
	if (!process || (process == &stage->main && !wake->wait_status &&
			 target_is_server(stage->target) && follow_daemon(stage)))
		return;
	process->running = false;
	process->wait_status = wake->wait_status;
}

bool run_wait(struct run *stage, struct pollfd *watch, uint64_t deadline)
{
	if (stage->over)
		return false;
	struct loop_event wake = loop_wait(&stage->loop, watch, MIN(deadline, stage->next_poll_ns));

	if (wake.kind == LOOP_CHILD && !WIFSTOPPED(wake.wait_status))
		child_ended(stage, &wake);
	if (clock_now() >= stage->next_poll_ns) {
		check_limits(stage);
		check_deadlock(stage);
	}
	return wake.kind == LOOP_READY;
}

void run_sleep(struct run *stage, uint64_t duration)
{
	for (uint64_t deadline = clock_now() + duration; !stage->over && clock_now() < deadline;)
		run_wait(stage, NULL, deadline);
}

bool run_await(struct run *stage, const struct run_process *process, uint64_t deadline)
{
	uint64_t start = clock_now();

	while (process->running && !stage->over && clock_now() < deadline &&
	       !run_is_deadlocked(stage, start))
		run_wait(stage, NULL, deadline);
	return !process->running;
}

void run_await_rest(struct run *stage, uint64_t deadline)
{
	struct loop *loop = &stage->loop;

	loop->report_no_children = true;
	do
		run_wait(stage, NULL, deadline);
	while (!stage->over && clock_now() < deadline &&
	       (!loop->no_children || loop->handled < loop->waiting.count));
	loop->report_no_children = false;
}

uint64_t run_fired(const struct run *stage)
{
	/* What strace does cannot be counted from here. */
	return stage->engine ? engine_fired_total(stage->engine, stage->play->rules) : 1;
}

void run_disarm(struct run *stage)
{
	if (stage->engine)
		engine_disarm(stage->engine);
	stage->armed = false;
	stage->recorder.faults_ended = true;
}

void run_kill_all(struct run *stage)
{
	run_disarm(stage);
	if (stage->engine)
		engine_flush(stage->engine);
	/* In a flood, eBPF may have lost the event. */
	if (!stage->recorder.stopped && !stage->main.running &&
	    !recorder_saw_main_die(&stage->recorder))
		recorder_add_exit(&stage->recorder, stage->main.child.pid, stage->target->name,
				  stage->main.wait_status);
	stage->recorder.stopped = true;
	sandbox_kill_others();
	stage->main.running = stage->helper.running = false;
}
