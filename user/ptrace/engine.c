/* The life cycle of tracees: forks, signals, execs and exits. */
#include "ptrace/engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "engine/compile.h"
#include "model/path_glob.h"
#include "ptrace/attach.h"
#include "ptrace/conditions.h"
#include "ptrace/hand_over.h"
#include "ptrace/loader.h"
#include "ptrace/seccomp.h"
#include "ptrace/syscall_stop.h"
#include "ptrace/watcher.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL_STOP (SIGTRAP | 0x80)
#define CHILD_OPTIONS (TRACER_OPTIONS | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL)

static bool records_processes(const struct tracer *tracer)
{
	return tracer->run.record & SF_RECORD_PROCESSES;
}

/* This fails for a tracee that was killed meanwhile, whose exit is then reported as usual. */
static void resume(const struct tracer *tracer, const struct tracee *tracee, int signal)
{
	bool at_calls =
		tracee->in_call ||
		((tracer->target || tracee->loader || tracer->run.hand_over) && !tracer->detaching);

	/* A tracee is detached only between calls, and each stop cancels the previous interrupt. */
	if (tracer->detaching)
		ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
	ptrace(at_calls ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, NULL, (long)signal);
}

static void resume_after(struct tracer *tracer, struct tracee *tracee, uint64_t delay)
{
	if (!delay) {
		resume(tracer, tracee, 0);
		return;
	}
	if (delay == NEVER)
		return;
	tracee->delayed_until = clock_now() + delay;
	tracer->delayed_count++;
}

static void remove_tracee(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = map_remove(&tracer->tracees, tid);

	tracer->delayed_count -= tracee && tracee->delayed_until;
	tracer->interrupted -= tracee && tracee->interrupted;
	tracee_free(tracee);
}

/* A child's first stop may come before its parent's report of the fork, so that is not needed. */
static struct tracee *add_tracee(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = tracee_new(tid);

	map_put(&tracer->tracees, tid, tracee);
	if (tracer->run.record || tracer->target)
		tracee_read_comm(tracee);
	if (tracee->pid == tid)
		source_stacks_fork(tracer->sources, tid, tracee->parent);
	if (tracee->pid == tid && records_processes(tracer)) {
		struct event event = tracee_event(tracee, EVENT_START);

		event.other_pid = tracee->parent;
		tracer_emit(tracer, &event);
	}
	return tracee;
}

/* A thread that execs takes over the first thread's id, and keeps its own counts. */
static struct tracee *replace_leader(struct tracer *tracer, struct tracee *leader, pid_t former)
{
	struct tracee *thread = map_remove(&tracer->tracees, former);

	if (!thread)
		return leader;
	thread->counts[SF_SCOPE_PROCESS] = leader->counts[SF_SCOPE_PROCESS];
	leader->counts[SF_SCOPE_PROCESS].items = NULL;
	tracer->interrupted -= thread->interrupted;
	thread->interrupted = false;
	thread->tid = leader->tid;
	thread->inner_tid = leader->inner_tid;
	tracer_call_abandoned(tracer, leader);
	remove_tracee(tracer, leader->tid);
	map_put(&tracer->tracees, thread->tid, thread);
	return thread;
}

static void on_exec(struct tracer *tracer, struct tracee *tracee, int wait_status)
{
	unsigned long former = 0;

	if (ptrace(PTRACE_GETEVENTMSG, tracee->tid, NULL, &former) == 0 &&
	    (pid_t)former != tracee->tid)
		tracee = replace_leader(tracer, tracee, (pid_t)former);
	unwinder_forget(tracer->unwinder, tracee->pid);
	source_stacks_exec(tracer->sources, tracee->pid);
	tracee->started = true;
	watcher_notice(tracer, tracee, wait_status);
	if (tracer->run.rules->start.after_loader)
		tracee_begin_loader(tracee);
	if (tracer->run.record || tracer->target)
		tracee_read_comm(tracee);
	if (records_processes(tracer)) {
		AUTO_FREE char *program = process_link(tracee->tid, "exe");
		struct event event = tracee_event(tracee, EVENT_EXEC);

		event.path = program;
		tracer_emit(tracer, &event);
	}
	resume(tracer, tracee, 0);
}

static bool is_stop_signal(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static void on_signal(struct tracer *tracer, struct tracee *tracee, int wait_status)
{
	int signal = WSTOPSIG(wait_status);
	bool harmless = is_stop_signal(signal) || signal == SIGCHLD || signal == SIGCONT ||
			signal == SIGURG || signal == SIGWINCH;
	siginfo_t info = { 0 };

	watcher_notice(tracer, tracee, wait_status);
	if (!harmless && records_processes(tracer) &&
	    ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info) == 0) {
		struct event event = tracee_event(tracee, EVENT_SIGNAL);

		event.signal = signal;
		event.other_pid =
			info.si_code == SI_USER || info.si_code == SI_TKILL ? info.si_pid : 0;
		if (tracer->run.record & SF_RECORD_STACKS)
			event.stack = tracer_stack(tracer, tracee);
		tracer_emit(tracer, &event);
	}
	resume(tracer, tracee, signal);
}

static void on_process_exit(struct tracer *tracer, struct tracee *tracee, int wait_status)
{
	tracer_call_abandoned(tracer, tracee);
	watcher_notice(tracer, tracee, wait_status);
	if (tracee->tid == tracee->pid) {
		struct event event = tracee_event(tracee, EVENT_EXIT);

		event.wait_status = wait_status;
		if (tracee->started && records_processes(tracer))
			tracer_emit(tracer, &event);
		unwinder_forget(tracer->unwinder, tracee->pid);
		source_stacks_exit(tracer->sources, tracee->pid);
	}
	remove_tracee(tracer, tracee->tid);
}

/* Returns whether the tracee has been detached. */
static bool stopped_while_attached(struct tracer *tracer, struct tracee *tracee, int wait_status)
{
	bool between_calls = wait_status >> 16 == PTRACE_EVENT_STOP;

	if (between_calls && WSTOPSIG(wait_status) == SIGTRAP &&
	    (tracee->interrupted || tracer->detaching))
		tracer_hide_interruption(tracee);
	tracer->interrupted -= tracee->interrupted;
	tracee->interrupted = false;
	if (!between_calls || !tracer->detaching)
		return false;
	ptrace(PTRACE_DETACH, tracee->tid, NULL, NULL);
	remove_tracee(tracer, tracee->tid);
	return true;
}

static void on_call_stop(struct tracer *tracer, struct tracee *tracee)
{
	uint64_t delay = tracer_call_stopped(tracer, tracee);

	if (tracer->at_entry || !tracer_hand_over(tracer, tracee))
		resume_after(tracer, tracee, delay);
}

static bool handle_status(struct tracer *tracer, pid_t tid, int wait_status)
{
	struct tracee *tracee = map_get(&tracer->tracees, tid);
	int signal = WSTOPSIG(wait_status), event = wait_status >> 16;

	if (!WIFSTOPPED(wait_status)) {
		if (tracee)
			on_process_exit(tracer, tracee, wait_status);
		return true;
	}
	if (!tracee && ((event != PTRACE_EVENT_STOP && !tracer->target) ||
			(tracer->run.hand_over && tracer->run.hand_over->pid)))
		return true; /* a child of ours that is not traced */
	if (!tracee)
		tracee = add_tracee(tracer, tid);
	if (tracer->target && stopped_while_attached(tracer, tracee, wait_status))
		return false;
	tracer->view_is_current = tracer->at_entry = false;
	if (event == PTRACE_EVENT_STOP && is_stop_signal(signal)) {
		watcher_notice(tracer, tracee, wait_status);
		/* Job control: the tracee stays stopped, and SIGCONT will cause another stop. */
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		return true;
	}
	if (signal == CALL_STOP && tracee->loader)
		tracee_follow_loader(tracee);
	if (event == PTRACE_EVENT_SECCOMP)
		resume_after(tracer, tracee, tracer_call_entered(tracer, tracee));
	else if (event == PTRACE_EVENT_EXEC)
		on_exec(tracer, tracee, wait_status);
	else if (event)
		resume(tracer, tracee, 0);
	else if (signal == CALL_STOP)
		on_call_stop(tracer, tracee);
	else
		on_signal(tracer, tracee, wait_status);
	return false;
}

static bool handle_wait(struct engine *engine, pid_t tid, int wait_status)
{
	struct tracer *tracer = (struct tracer *)engine;
	bool for_caller = handle_status(tracer, tid, wait_status);

	for (struct tracee *next = NULL; (next = watcher_dequeue(tracer));) {
		tracer->view_is_current = false;
		resume_after(tracer, next, tracer_call_entered(tracer, next));
	}
	return for_caller;
}

static uint64_t resume_delayed(struct tracer *tracer)
{
	bool disarmed = tracer->engine.program->header.state == SF_DISARMED;
	uint64_t now = clock_now(), next = NEVER;

	MAP_EACH(entry, &tracer->tracees) {
		struct tracee *tracee = entry->value;

		if (tracee->delayed_until && send_queue_has(&tracer->sends, tracee->awaited_socket))
			continue;
		if (tracee->delayed_until && (disarmed || tracee->delayed_until <= now)) {
			tracee->delayed_until = 0;
			tracer->delayed_count--;
			resume(tracer, tracee, 0);
		} else if (tracee->delayed_until && tracee->delayed_until < next) {
			next = tracee->delayed_until;
		}
	}
	return next;
}

static uint64_t poll_engine(struct engine *engine)
{
	struct tracer *tracer = (struct tracer *)engine;

	if (tracer->unflushed && tracer->run.sink.flush)
		tracer->run.sink.flush(tracer->run.sink.context);
	tracer->unflushed = false;

	uint64_t change = conditions_poll(tracer);
	uint64_t release = tracer->delayed_count ? resume_delayed(tracer) : NEVER;
	uint64_t scan =
		tracer->target && !tracer->detaching ? tracer_seize_new_threads(tracer) : NEVER;

	return MIN(change, MIN(release, scan));
}

static const struct stack *stop_and_unwind(struct engine *engine, pid_t tid)
{
	struct tracer *tracer = (struct tracer *)engine;
	struct tracee *tracee = map_get(&tracer->tracees, tid);
	struct registers registers;

	if (!tracee || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0)
		return NULL;
	/* Not waitpid: a thread in uninterruptible sleep would block the tracer forever. */
	for (uint64_t deadline = clock_now() + SECOND / 4;
	     arch_read_registers(tid, &registers) < 0;) {
		if (clock_now() > deadline)
			return NULL;
		usleep(100);
	}
	tracer->view_is_current = tracer->at_entry = false;
	return tracer_stack(tracer, tracee);
}

static const struct stack *unwind_watched(struct engine *engine, pid_t tid)
{
	struct tracer *tracer = (struct tracer *)engine;

	return tracer_stack(tracer, map_get(&tracer->tracees, tid));
}

static int accepts(UNUSED const struct engine *engine, UNUSED const struct rule *rule,
		   UNUSED struct error *err)
{
	return 0;
}

/* Stacks at calls, and sites that only unwinding can find, depend on some earlier calls. */
static bool needs_source_calls(const struct engine_run *run)
{
	VEC_EACH(rule, &run->rules->rules)
		if (rule->has_site && !rule->site.layouts.count)
			return true;
	return run->watcher.calls || (run->record & SF_RECORD_STACKS &&
				      run->record & (SF_RECORD_CALLS | SF_RECORD_FAULTS));
}

static int load(struct engine *engine, const struct engine_run *run, struct error *err)
{
	struct tracer *tracer = (struct tracer *)engine;

	if (compile_rules(run->rules, engine->program, &tracer->paths, err) < 0)
		return -1;
	tracer->run = *run;
	strings_free(&tracer->run_paths);
	strings_free(&tracer->run_except);
	paths_to_globs(run->paths, &tracer->run_paths);
	for (size_t i = 0; run->exact_paths && i < tracer->run_paths.count; i++)
		glob_make_exact(&tracer->run_paths.items[i]);
	paths_to_globs(run->except, &tracer->run_except);
	conditions_load(tracer);
	tracer->stop_calls = (struct call_set){ 0 };
	for (size_t i = 0; i < run->rules->rules.count; i++)
		if (!engine_rule_on_packets(engine, i))
			call_set_join(&tracer->stop_calls, &run->rules->rules.items[i].calls);
	call_set_add(&tracer->stop_calls, syscall_named("io_uring_setup"));
	tracer->source_calls =
		needs_source_calls(run) ? source_stacks_calls() : (struct call_set){ 0 };
	call_set_join(&tracer->stop_calls, &tracer->source_calls);
	source_stacks_set_entry_scripts(tracer->sources, run->entry_scripts);
	source_stacks_want_lines(tracer->sources, run->stack_detail == STACKS_WITH_LINES);
	if (run->watcher.calls)
		call_set_join(&tracer->stop_calls, run->watcher.calls);
	for (size_t i = 0; run->record & SF_RECORD_CALLS && i < syscall_count(); i++)
		if (!run->recorded_calls || call_set_includes(run->recorded_calls, syscall_at(i)))
			call_set_add(&tracer->stop_calls, syscall_at(i));
	if (run->record & SF_RECORD_STATS && !engine->stats)
		engine->stats = NEW(struct sf_stats);
	engine->program->header.state = SF_ARMED;
	return 0;
}

static int add_child(struct engine *engine, pid_t pid, struct error *err)
{
	struct tracer *tracer = (struct tracer *)engine;

	if (ptrace(PTRACE_SEIZE, pid, NULL, (long)CHILD_OPTIONS) < 0) {
		error_fill_errno(err, "cannot trace the command");
		return error_hint(
			err, "ptrace does not nest, so leave out strace or gdb; in a container, "
			     "allow ptrace; kernel.yama.ptrace_scope must be below 2");
	}
	struct tracee *tracee = tracee_new(pid);

	tracee->started = false;
	map_put(&tracer->tracees, pid, tracee);
	return 0;
}

static int pre_exec(struct engine *engine)
{
	const struct tracer *tracer = (struct tracer *)engine;

	return tracer->run.hand_over ? 0 : seccomp_filter_install(&tracer->stop_calls);
}

/* With the tracer gone, the filter would fail every watched call, so no child may survive. */
static void close_tracer(struct engine *engine)
{
	struct tracer *tracer = (struct tracer *)engine;

	conditions_close(tracer);
	MAP_EACH(entry, &tracer->tracees)
		if (!tracer->target)
			kill((pid_t)entry->key, SIGKILL);
	map_free(&tracer->unseizable, NULL);
	VEC_FREE(&tracer->queued);
	fd_close(&engine->fd);
	if (!tracer->recorder)
		free(engine->stats);
	map_free(&tracer->tracees, tracee_free);
	unwinder_free(tracer->unwinder);
	source_stacks_free(tracer->sources);
	thread_view_free(&tracer->view);
	strings_free(&tracer->paths);
	strings_free(&tracer->run_paths);
	strings_free(&tracer->run_except);
	munmap(engine->program, sizeof(*engine->program));
	free(tracer);
}

static void set_recorder(struct engine *engine, struct engine *recorder)
{
	((struct tracer *)engine)->recorder = recorder;
	engine->stats = recorder->stats;
}

struct engine *tracer_open(void)
{
	static const struct engine_ops ops = {
		.accepts = accepts,
		.load = load,
		.attach = tracer_attach,
		.detach = tracer_detach,
		.is_idle = tracer_is_idle,
		.set_recorder = set_recorder,
		.add_child = add_child,
		.pre_exec = pre_exec,
		.handle_wait = handle_wait,
		.poll = poll_engine,
		.stop_and_unwind = stop_and_unwind,
		.unwind_watched = unwind_watched,
		.close = close_tracer,
	};
	struct tracer *tracer = NEW(struct tracer);
	/* Few of the program's pages are used, and calloc would touch them all, in each trial. */
	void *program = mmap(NULL, sizeof(struct sf_program), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	tracer->engine = (struct engine){ .ops = &ops,
					  .name = "ptrace",
					  .program = xcheck(program == MAP_FAILED ? NULL : program),
					  .fd = -1 };
	tracer->unwinder = unwinder_new();
	tracer->sources = source_stacks_new();
	return &tracer->engine;
}
