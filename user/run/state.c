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

#define LOOK_INTERVAL (50 * MILLISECOND)
#define MEGABYTE (1 << 20)

struct streams {
	const struct stage *stage;
	int in, out, err;
	uint64_t most_data;
};

/* Files, not pipes: as after "> out", a write can meet a full disk. Any user may open them anew. */
static int make_stream(int scratch, const char *name)
{
	int fd = openat(scratch, name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	fchmod(fd, 0666);
	return fd;
}

/* Adds a rule that never fires, and whose count tells whether the target has started a timer. */
static void watch_timers(struct stage *stage)
{
	static const char text[] =
		"inject=" DORMANCY_TIMER_CALLS ":error=EINTR:scope=all:when=9223372036854775807";
	struct ruleset *rules = stage->play->rules;
	const struct engine *engine = stage->engine;
	struct error ignored;
	struct rule *rule = ruleset_add(rules, text, SPELLING_EXACT, "timers", &ignored);

	if (!rule || (engine->ops->accepts && engine->ops->accepts(engine, rule, &ignored) < 0) ||
	    (stage->rule_count > 1 && program_check(rules, &ignored) < 0))
		rules->rules.count = stage->rule_count;
}

static int open_engine(struct stage *stage, struct error *err)
{
	const struct play *play = stage->play;
	const struct engine_job job = { play->rules, witness_wants(play),
					witness_sink(&stage->witness), play->lane };

	stage->engine = play->setup->ebpf;
	if (!play->use_ebpf && engine_open(ENGINE_PTRACE, NULL, &stage->engine, err) < 0)
		return -1;
	if (play->timing.trust_dormancy)
		watch_timers(stage);
	ruleset_anchor_paths(play->rules);
	if (stage->engine->ops->arm(stage->engine, &job, err) < 0)
		return -1;
	supervisor_add(&stage->supervisor, stage->engine);
	return 0;
}

/* Only root can become another, and only root needs to. */
static int find_user(struct stage *stage, struct error *err)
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

int stage_open(struct stage *stage, const struct play *play, int scratch, struct error *err)
{
	*stage = (struct stage){
		.play = play,
		.target = play->setup->target,
		.account = play->account,
		.scratch = scratch,
		.port = play->setup->target->port,
		.out = make_stream(scratch, PLAY_OUT),
		.err = make_stream(scratch, PLAY_ERR),
		.start = clock_now(),
		.next_look = clock_now() + LOOK_INTERVAL,
		.memory_kills = lanes_memory_kills(play->setup->lanes, play->lane),
		.rule_count = play->rules->rules.count,
		.armed = true,
	};
	witness_start(&stage->witness, play);
	if (stage->out < 0 || stage->err < 0)
		return error_sys(err, "cannot make the files for the target's output");
	if (find_user(stage, err) < 0 ||
	    supervisor_open(&stage->supervisor, (const int[]){ 0 }, err) < 0)
		return -1;
	return play->watch == WATCH_NOTHING ? 0 : open_engine(stage, err);
}

static int prepare(void *context)
{
	const struct streams *streams = context;
	const struct stage *stage = streams->stage;

	lanes_join(stage->play->setup->lanes, stage->play->lane);
	if (streams->most_data)
		setrlimit(RLIMIT_DATA, &(struct rlimit){ streams->most_data, streams->most_data });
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

static int start(struct stage *stage, struct actor *actor, char *const *argv,
		 struct streams streams, bool with_faults, struct error *err)
{
	const struct play *play = stage->play;
	const struct launch launch = {
		.argv = argv,
		.engine = with_faults ? stage->engine : NULL,
		.cgroup = with_faults ? lanes_cgroup(play->setup->lanes, play->lane) : NULL,
		.prepare = prepare,
		.context = &streams,
	};

	*actor = (struct actor){ .running = true };
	return launch_start(&stage->supervisor, &launch, &actor->child, err);
}

int stage_start_target(struct stage *stage, bool with_faults, struct error *err)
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
		  (struct streams){ stage, in, stage->out, stage->err, stage->play->most_data },
		  with_faults, err) < 0)
		return -1;
	stage->witness.main = stage->main.child.pid;
	stage->stopping = false;
	stage->sees_timers = with_faults && stage->play->rules->rules.count > stage->rule_count;
	return 0;
}

int stage_start_helper(struct stage *stage, char *const *argv, int output, bool with_faults,
		       struct error *err)
{
	AUTO_FD int in = open("/dev/null", O_RDONLY | O_CLOEXEC);

	return start(stage, &stage->helper, argv, (struct streams){ stage, in, output, output, 0 },
		     with_faults, err);
}

static uint64_t size_at(int folder, const char *name)
{
	struct stat info;

	return fstatat(folder, name, &info, 0) == 0 ? info.st_size : 0;
}

uint64_t stage_output_size(const struct stage *stage)
{
	uint64_t size = size_at(stage->scratch, PLAY_OUT) + size_at(stage->scratch, PLAY_ERR);

	VEC_EACH(log, &stage->target->logs)
		size += size_at(AT_FDCWD, *log);
	return size;
}

static void check_memory_kills(struct stage *stage)
{
	const struct setup *setup = stage->play->setup;

	if (lanes_memory_kills(setup->lanes, stage->play->lane) > stage->memory_kills)
		note_make(&stage->account->capped, "it took more than %" PRIu64 " MB of memory",
			  setup->caps.memory / MEGABYTE);
}

static void check_caps(struct stage *stage)
{
	const struct caps *caps = &stage->play->setup->caps;
	struct note *capped = &stage->account->capped;

	census_take(&stage->census);
	check_memory_kills(stage);
	if (stage->census.resident > caps->memory)
		note_make(capped, "it took more than %" PRIu64 " MB of memory",
			  caps->memory / MEGABYTE);
	if (stage->census.threads.count > caps->processes)
		note_make(capped, "it made more than %" PRIu64 " processes and threads",
			  caps->processes);
	if (stage_output_size(stage) > caps->output)
		note_make(capped, "it printed more than %" PRIu64 " bytes", caps->output);
	if (target_is_server(stage->target) &&
	    clock_now() - stage->start > stage->play->timing.total)
		note_make(capped, "the trial took more than %.1f s",
			  clock_seconds(stage->play->timing.total));
	stage->over = capped->text[0];
	stage->next_look = clock_now() + LOOK_INTERVAL;
}

/* A parent waits for a child that is dead already until we, its tracer, have seen it die. */
static bool has_news(const struct supervisor *supervisor)
{
	siginfo_t info = { 0 };

	waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
	return info.si_pid || supervisor->handled < supervisor->waiting.count;
}

static void check_dormancy(struct stage *stage)
{
	bool may_be = stage->sees_timers && !stage->helper.running &&
		      !stage->engine->program->tallies[stage->rule_count].matched &&
		      !has_news(&stage->supervisor);
	uint64_t mark = may_be ? dormancy_mark(&stage->census) : 0;

	stage->dormant_until = clock_now();
	if (!mark || mark != stage->dormancy)
		stage->dormant_from = stage->dormant_until;
	stage->dormancy = mark;
}

bool stage_is_stuck(const struct stage *stage, uint64_t since)
{
	return stage->dormant_from < stage->dormant_until &&
	       since < stage->dormant_until - LOOK_INTERVAL;
}

/* A server that puts itself in the background lives on as its oldest process. */
static bool follow_daemon(struct stage *stage)
{
	census_take(&stage->census);
	VEC_EACH(thread, &stage->census.threads) {
		/* The daemon, which has left our session, may answer before its parent is gone. */
		bool may_be = !stage->account->became_ready ||
			      (!stage->stopping && getsid(thread->pid) != 1);

		if (!may_be || getpgid(thread->pid) == stage->helper.child.pid)
			continue;
		stage->witness.main = stage->main.child.pid = thread->pid;
		return true;
	}
	return false;
}

static void child_ended(struct stage *stage, const struct wake *wake)
{
	struct actor *actor = wake->pid == stage->main.child.pid     ? &stage->main
			      : wake->pid == stage->helper.child.pid ? &stage->helper
								     : NULL;

	if (WTERMSIG(wake->wait_status) == SIGKILL)
		check_memory_kills(stage);
	if (!actor || (actor == &stage->main && !wake->wait_status &&
		       target_is_server(stage->target) && follow_daemon(stage)))
		return;
	actor->running = false;
	actor->wait_status = wake->wait_status;
}

bool stage_wait(struct stage *stage, struct pollfd *watch, uint64_t deadline)
{
	if (stage->over)
		return false;
	struct wake wake =
		supervisor_wait(&stage->supervisor, watch, MIN(deadline, stage->next_look));

	if (wake.kind == WAKE_CHILD && !WIFSTOPPED(wake.wait_status))
		child_ended(stage, &wake);
	if (clock_now() >= stage->next_look) {
		check_caps(stage);
		check_dormancy(stage);
	}
	return wake.kind == WAKE_READY;
}

void stage_sleep(struct stage *stage, uint64_t duration)
{
	for (uint64_t deadline = clock_now() + duration; !stage->over && clock_now() < deadline;)
		stage_wait(stage, NULL, deadline);
}

bool stage_await(struct stage *stage, const struct actor *actor, uint64_t deadline)
{
	uint64_t start = clock_now();

	while (actor->running && !stage->over && clock_now() < deadline &&
	       !stage_is_stuck(stage, start))
		stage_wait(stage, NULL, deadline);
	return !actor->running;
}

void stage_await_rest(struct stage *stage, uint64_t deadline)
{
	struct supervisor *supervisor = &stage->supervisor;

	supervisor->wants_alone = true;
	do
		stage_wait(stage, NULL, deadline);
	while (!stage->over && clock_now() < deadline &&
	       (!supervisor->alone || supervisor->handled < supervisor->waiting.count));
	supervisor->wants_alone = false;
}

uint64_t stage_fired(const struct stage *stage)
{
	/* What strace does cannot be counted from here. */
	return stage->engine ? engine_fired_total(stage->engine, stage->play->rules) : 1;
}

void stage_disarm(struct stage *stage)
{
	if (stage->engine)
		engine_hold_fire(stage->engine);
	stage->armed = false;
	stage->witness.faults_ended = true;
}

void stage_clear(struct stage *stage)
{
	stage_disarm(stage);
	if (stage->engine)
		engine_flush(stage->engine);
	/* In a flood, eBPF may have lost the event. */
	if (!stage->witness.deaf && !stage->main.running && !witness_saw_main_die(&stage->witness))
		witness_death(&stage->witness, stage->main.child.pid, stage->target->name,
			      stage->main.wait_status);
	stage->witness.deaf = true;
	sandbox_kill_others();
	stage->main.running = stage->helper.running = false;
}
