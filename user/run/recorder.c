#include "run/recorder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"
#include "profile/test_code.h"
#include "syscall/program_abi.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define MAX_SIGNALS 32
#define END_OF_ERROR_PATH 300 /* calls in a row that golden runs make too */

static void keep_aftermath(void *context, pid_t tid, UNUSED void *id,
			   struct aftermath_summary *summary)
{
	struct run_recorder *recorder = context;

	if (tid != recorder->faulted || recorder->details.aftermath.outcome)
		return;
	recorder->details.aftermath = *summary;
	*summary = (struct aftermath_summary){ 0 };
}

static bool was_spinning(void *context, UNUSED pid_t tid)
{
	return ((const struct run_recorder *)context)->details.hang == HANG_SPINNING;
}

void recorder_start(struct run_recorder *recorder, const struct run_spec *spec,
		    struct run_stats *stats)
{
	const struct aftermath_sink sink = { .report = keep_aftermath,
					     .is_busy = was_spinning,
					     .context = recorder };

	*recorder = (struct run_recorder){ .spec = spec,
					   .stats = stats,
					   .accesses.out = &recorder->details.inputs };
	while (recorder->details.hits.count < spec->faults->count)
		*VEC_ADD(&recorder->details.hits) = (struct fault_hits){ 0 };
	if (spec->extension.codec)
		recorder->extension = xcalloc(1, spec->extension.codec->size);
	if (spec->record & RECORD_AFTERMATH)
		recorder->aftermath = aftermath_new(sink, NEVER);
}

unsigned recorder_mask(const struct run_spec *spec)
{
	unsigned mask = SF_RECORD_PROCESSES;

	if (spec->record & RECORD_STACKS && spec->engine == RUN_ON_PTRACE)
		mask |= SF_RECORD_STACKS;
	if (spec->record & (RECORD_FAULTS | RECORD_AFTERMATH))
		mask |= SF_RECORD_FAULTS;
	if (spec->record & (RECORD_CALLS | RECORD_AFTERMATH | RECORD_INPUTS))
		mask |= SF_RECORD_CALLS;
	return mask;
}

static uint64_t count_key(const struct event *event, const char *path)
{
	return hash_string(hash_string(hash_number(HASH_START, event->tid), event->call->name),
			   path);
}

static uint64_t calls_so_far(const struct run_recorder *recorder, const struct event *event,
			     const char *path)
{
	return (uintptr_t)map_get(&recorder->call_counts, count_key(event, path));
}

static void count_call(struct run_recorder *recorder, const struct event *event, const char *path)
{
	map_put(&recorder->call_counts, count_key(event, path),
		(void *)(calls_so_far(recorder, event, path) + 1));
}

void recorder_add_input(struct run_recorder *recorder, const char *path)
{
	if (recorder->spec->record & RECORD_INPUTS)
		file_access_add(&recorder->accesses, path, INPUT_READ);
}

void recorder_count_fired(struct run_recorder *recorder, size_t fault, uint64_t fired)
{
	struct fault_hits *hits = &recorder->details.hits.items[fault];

	hits->fired = fired;
	if (fired && !hits->order)
		hits->order = ++recorder->faults_fired;
}

static void record_first_hit(struct run_recorder *recorder, size_t fault, const struct event *event)
{
	struct fault_hits *hits = &recorder->details.hits.items[fault];

	if (!hits->fired)
		recorder_count_fired(recorder, fault, 1);
	if (!recorder->faulted) {
		recorder->faulted = event->tid;
		hits->number_in_thread = calls_so_far(recorder, event, "") + 1;
		hits->number_on_path =
			event->path ? calls_so_far(recorder, event, event->path) + 1 : 0;
	}
	if (fault_set_ends_with(recorder->spec->faults, fault))
		recorder->hand_over.tid = event->tid;
	hits->syscall = xstrdup(event->call->name);
	hits->path = copy_or_null(event->path);
	hits->process = copy_or_null(event->comm);
	hits->fd_kind = event->fd_kind;
	hits->stack = backtrace_of_stack(event->stack);
}

static void record_fault(struct run_recorder *recorder, const struct event *event)
{
	const struct fault_set *set = recorder->spec->faults;

	for (size_t i = 0; i < set->count; i++)
		if (fault_set_rule(set, i) == event->rule &&
		    !recorder->details.hits.items[i].syscall)
			record_first_hit(recorder, i, event);
}

static void record_signal(struct run_recorder *recorder, const struct event *event)
{
	struct run_details *details = &recorder->details;

	if (details->signals.count == MAX_SIGNALS) {
		backtrace_free(&details->signals.items[0].stack);
		memmove(details->signals.items, details->signals.items + 1,
			--details->signals.count * sizeof(*details->signals.items));
	}
	*VEC_ADD(&details->signals) = (struct signal_record){ event->pid, event->signal,
							      backtrace_of_stack(event->stack) };
}

static void record_start(struct run_recorder *recorder, const struct event *event)
{
	struct run_stats *stats = recorder->stats;

	map_put(&recorder->parents, event->pid, (void *)(uintptr_t)event->other_pid);
	for (struct process_exit *child = stats->exits; child < stats->exits + stats->exit_count;
	     child++) {
		if (child->parent == event->other_pid && !child->replaced) {
			child->replaced = true;
			return;
		}
	}
}

static bool is_fatal_signal(int wait_status)
{
	int signal = WTERMSIG(wait_status);

	return WIFSIGNALED(wait_status) && signal != SIGPIPE && signal != SIGTERM;
}

void recorder_add_exit(struct run_recorder *recorder, pid_t pid, const char *comm, int wait_status)
{
	struct run_stats *stats = recorder->stats;
	pid_t parent = (pid_t)(uintptr_t)map_remove(&recorder->parents, pid);
	size_t at = stats->exit_count;

	/* When the list is full, a possible crash still takes the place of a lesser exit. */
	if (at == MAX_EXITS && is_fatal_signal(wait_status))
		for (at = 0; at < MAX_EXITS && is_fatal_signal(stats->exits[at].wait_status);)
			at++;
	if (!wait_status || at == MAX_EXITS)
		return;
	stats->exits[at] = (struct process_exit){ .pid = pid,
						  .parent = parent,
						  .wait_status = wait_status,
						  .is_main = pid == recorder->main };
	snprintf(stats->exits[at].comm, sizeof(stats->exits[at].comm), "%s", comm);
	stats->exit_count += at == stats->exit_count;
}

bool recorder_saw_main_exit(const struct run_recorder *recorder)
{
	const struct run_stats *stats = recorder->stats;

	for (size_t i = 0; i < stats->exit_count; i++)
		if (stats->exits[i].is_main)
			return true;
	return false;
}

bool recorder_has_seen_enough(const struct run_recorder *recorder)
{
	return recorder->usual_calls >= END_OF_ERROR_PATH;
}

/* A runner's report of a failed test is long, and no error path of the code under test. */
static bool is_usual(const struct run_env *env, const struct stack *stack)
{
	const struct backtrace frames = { .frames = { stack->frames, stack->depth, 0 } };

	return map_get(&env->golden_sites, stack->id) ||
	       (env->is_test_suite && !reaches_code_under_test(&frames));
}

/* Returns whether the event is still on the error path. */
static bool follow_error_path(struct run_recorder *recorder, const struct event *event)
{
	const struct run_spec *spec = recorder->spec;

	if (recorder_has_seen_enough(recorder))
		return false;
	if (spec->record & RECORD_ERROR_PATH && event->type == EVENT_CALL && event->stack &&
	    recorder->faults_fired == spec->faults->count)
		recorder->usual_calls =
			is_usual(spec->env, event->stack) ? recorder->usual_calls + 1 : 0;
	return true;
}

static void add_once(struct strings *list, const char *text)
{
	if (strings_find(list, text) < 0)
		strings_add(list, text);
}

static void record_runtime(struct run_details *details, const struct stack *stack)
{
	for (size_t i = 0; stack->launchers && i < stack->launchers->count; i++)
		add_once(&details->launchers, stack->launchers->items[i]);
	if (stack->depth == 1 && after_prefix(path_last(stack->frames[0].module), "ld-musl"))
		add_once(&details->not_covered, "native stacks end in musl, which has no unwind "
						"tables, so all callers of a "
						"function of the C library count as one site; "
						"--plan calls faults each call");
	if (!stack->unsupported)
		return;
	AUTO_FREE char *note = xformat("stacks have only native frames, so the callers in the "
				       "source count as one site: %s",
				       stack->unsupported);

	add_once(&details->not_covered, note);
}

/* The profile has no sites in such a program. */
static void record_foreign_program(struct run_details *details, const struct event *exec)
{
	enum abi abi = program_abi(exec->pid);

	if (abi == ABI_64 || abi == ABI_32)
		return;
	AUTO_FREE char *note =
		xformat("%s was not tested, because it is %s program", path_last(exec->path),
			abi == ABI_X32 ? "an x32" : "a 32-bit Arm");

	add_once(&details->not_covered, note);
}

/* eBPF tells of an exec later, when the process may be gone. */
static bool is_32_bit(const struct run_spec *spec, const struct event *exec)
{
	return program_abi(exec->pid) != ABI_64 ||
	       (spec->engine == RUN_ON_EBPF && program_file_abi(exec->path) != ABI_64);
}

static void take(void *context, const struct event *event)
{
	struct run_recorder *recorder = context;
	const struct run_extension *extension = &recorder->spec->extension;

	if (recorder->spec->record & RECORD_INPUTS)
		file_access_take(&recorder->accesses, event);
	if (event->type == EVENT_EXEC && event->path && !recorder->spec->faults->count)
		recorder->stats->ran_32_bit_program |= is_32_bit(recorder->spec, event);
	if (recorder->stopped)
		return;
	if (event->type == EVENT_EXEC && event->path && recorder->spec->record & RECORD_CALLS)
		record_foreign_program(&recorder->details, event);
	if (event->type == EVENT_CALL && event->stack)
		record_runtime(&recorder->details, event->stack);
	if (event->type == EVENT_CALL && recorder->aftermath && !recorder->faulted) {
		count_call(recorder, event, "");
		if (event->path)
			count_call(recorder, event, event->path);
	} else if (event->type == EVENT_FAULT) {
		record_fault(recorder, event);
	} else if (event->type == EVENT_SIGNAL) {
		record_signal(recorder, event);
	} else if (event->type == EVENT_START && event->other_pid) {
		record_start(recorder, event);
	} else if (event->type == EVENT_EXIT) {
		recorder_add_exit(recorder, event->pid, event->comm, event->wait_status);
	}
	if (!follow_error_path(recorder, event))
		return;
	/* What a server does after the faults have ended, it does for the checks. */
	if (extension->observe && recorder->spec->record & RECORD_CALLS &&
	    (!recorder->faults_ended || extension->observes_to_end))
		extension->observe(recorder->extension, event);
	if (recorder->aftermath && !recorder->faults_ended)
		aftermath_take(recorder->aftermath, event);
}

struct event_sink recorder_sink(struct run_recorder *recorder)
{
	return (struct event_sink){ .take = take, .context = recorder };
}

void recorder_finish(struct run_recorder *recorder)
{
	if (recorder->aftermath)
		aftermath_flush(recorder->aftermath, NEVER);
}
