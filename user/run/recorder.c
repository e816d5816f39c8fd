#include "run/recorder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/backtrace.h"
#include "observe/failed_call.h"
#include "profile/profile_codec.h"

#include <stdio.h>
#include <sys/wait.h>

#define MAX_SIGNALS 32
#define MAX_FAILURES 10000

static void keep_story(void *context, pid_t tid, UNUSED void *id, struct aftermath_summary *story)
{
	struct run_recorder *recorder = context;

	if (tid == recorder->faulted && !json_child(recorder->details, "aftermath"))
		json_put(recorder->details, "aftermath",
			 codec_encode(&aftermath_summary_codec, story));
}

static bool was_spinning(void *context, UNUSED pid_t tid)
{
	const struct run_recorder *recorder = context;

	return strcmp(json_text(recorder->details, "hang"), "spinning") == 0;
}

void recorder_start(struct run_recorder *recorder, const struct run_spec *play)
{
	*recorder = (struct run_recorder){ .play = play, .details = json_new_object() };
	json_put(recorder->details, "signals", json_new_array());
	if (play->watch == WATCH_FAILURES)
		json_put(recorder->details, "failures", json_new_array());
	if (play->watch == WATCH_STORY)
		recorder->aftermath =
			aftermath_new((struct aftermath_sink){ .report = keep_story,
							       .is_busy = was_spinning,
							       .context = recorder },
				      NEVER);
}

unsigned recorder_mask(const struct run_spec *play)
{
	static const unsigned more[] = {
		[WATCH_FAULT] = SF_RECORD_FAULTS,
		[WATCH_STORY] = SF_RECORD_FAULTS | SF_RECORD_CALLS,
		[WATCH_PROFILE] = SF_RECORD_CALLS,
	};

	if (play->watch == WATCH_FAILURES)
		return SF_RECORD_PROCESSES | SF_RECORD_CALLS;
	return SF_RECORD_PROCESSES | (play->use_ebpf ? 0 : SF_RECORD_STACKS) | more[play->watch];
}

static void put_stack(struct json_object *object, const struct event *event)
{
	if (event->stack)
		json_put(object, "stack", stack_to_json(event->stack));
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

static void first_fault(struct run_recorder *recorder, const struct event *event)
{
	struct json_object *fault = json_put(recorder->details, "fault", json_new_object());

	recorder->faulted = event->tid;
	json_put_string(fault, "syscall", event->call->name);
	json_put_string(fault, "path", event->path);
	json_put_string(fault, "fd", fd_kind_name(event->fd_kind));
	json_put_string(fault, "process", event->comm);
	json_put_u64(fault, "rule", event->rule - recorder->play->rules->rules.items);
	/* The call's number as strace would count it, without and with -P. */
	json_put_u64(fault, "in_thread", calls_so_far(recorder, event, "") + 1);
	if (event->path)
		json_put_u64(fault, "on_path", calls_so_far(recorder, event, event->path) + 1);
	put_stack(fault, event);
}

static void note_failure(struct run_recorder *recorder, const struct event *event)
{
	struct json_object *failures = json_child(recorder->details, "failures");
	AUTO_FREE char *text = failed_call_text(event);

	if (!text || json_count(failures) == MAX_FAILURES ||
	    map_get(&recorder->failures, hash_string(HASH_START, text)))
		return;
	map_put(&recorder->failures, hash_string(HASH_START, text), recorder);
	json_append(failures, json_new_string(text));
}

static void signalled(struct run_recorder *recorder, const struct event *event)
{
	struct json_object *signals = json_child(recorder->details, "signals");

	if (json_count(signals) == MAX_SIGNALS)
		json_object_array_del_idx(signals, 0, 1);
	struct json_object *signal = json_append(signals, json_new_object());

	json_put_int(signal, "pid", event->pid);
	json_put_int(signal, "signal", event->signal);
	put_stack(signal, event);
}

static void started(struct run_recorder *recorder, const struct event *event)
{
	struct run_stats *stats = recorder->play->stats;

	map_put(&recorder->parents, event->pid, (void *)(uintptr_t)event->other_pid);
	for (struct process_exit *death = stats->exits; death < stats->exits + stats->exit_count;
	     death++) {
		if (death->parent == event->other_pid && !death->replaced) {
			death->replaced = true;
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
	struct run_stats *stats = recorder->play->stats;
	pid_t parent = (pid_t)(uintptr_t)map_remove(&recorder->parents, pid);
	size_t at = stats->exit_count;

	/* When the list is full, a possible crash still takes the place of a lesser death. */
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

bool recorder_saw_main_die(const struct run_recorder *recorder)
{
	const struct run_stats *stats = recorder->play->stats;

	for (size_t i = 0; i < stats->exit_count; i++)
		if (stats->exits[i].is_main)
			return true;
	return false;
}

static void take(void *context, const struct event *event)
{
	struct run_recorder *recorder = context;

	if (recorder->stopped)
		return;
	if (recorder->play->watch == WATCH_PROFILE && !recorder->faults_ended)
		profiler_take(&recorder->profiler, event);
	if (event->type == EVENT_CALL && recorder->play->watch == WATCH_STORY &&
	    !recorder->faulted) {
		count_call(recorder, event, "");
		if (event->path)
			count_call(recorder, event, event->path);
	} else if (event->type == EVENT_CALL && recorder->play->watch == WATCH_FAILURES) {
		note_failure(recorder, event);
	} else if (event->type == EVENT_FAULT && !recorder->faulted) {
		first_fault(recorder, event);
	} else if (event->type == EVENT_SIGNAL) {
		signalled(recorder, event);
	} else if (event->type == EVENT_START && event->other_pid) {
		started(recorder, event);
	} else if (event->type == EVENT_EXIT) {
		recorder_add_exit(recorder, event->pid, event->comm, event->wait_status);
	}
	/* What a server does after that, it does for the checks. */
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
	recorder->profiler.profile.duration_ns = recorder->play->stats->duration_ns;
	if (recorder->play->watch == WATCH_PROFILE)
		json_put(recorder->details, "profile",
			 codec_encode(&profile_codec, &recorder->profiler.profile));
}
