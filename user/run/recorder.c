#include "run/recorder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/backtrace.h"
#include "observe/failed_call.h"

#include <stdio.h>
#include <sys/wait.h>

#define MOST_SIGNALS 32
#define MOST_FAILURES 10000

static void keep_story(void *context, struct json_object *fault, struct json_object *story)
{
	struct witness *witness = context;

	if ((pid_t)json_number(fault, "tid") == witness->faulted &&
	    !json_child(witness->details, "aftermath"))
		json_put(witness->details, "aftermath", json_object_get(story));
}

static bool was_spinning(void *context, UNUSED pid_t tid)
{
	const struct witness *witness = context;

	return strcmp(json_text(witness->details, "hang"), "spinning") == 0;
}

void witness_start(struct witness *witness, const struct play *play)
{
	*witness = (struct witness){ .play = play, .details = json_new_object() };
	json_put(witness->details, "signals", json_new_array());
	if (play->watch == WATCH_FAILURES)
		json_put(witness->details, "failures", json_new_array());
	if (play->watch == WATCH_STORY)
		witness->aftermath = aftermath_new(
			(struct aftermath_sink){ keep_story, NULL, was_spinning, witness }, NEVER);
}

unsigned witness_wants(const struct play *play)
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
		json_put(object, "stack",
			 frames_to_json(event->stack->frames, event->stack->depth));
}

static uint64_t count_key(const struct event *event, const char *path)
{
	return hash_string(hash_string(hash_number(HASH_START, event->tid), event->call->name),
			   path);
}

static uint64_t calls_so_far(const struct witness *witness, const struct event *event,
			     const char *path)
{
	return (uintptr_t)map_get(&witness->call_counts, count_key(event, path));
}

static void count_call(struct witness *witness, const struct event *event, const char *path)
{
	map_put(&witness->call_counts, count_key(event, path),
		(void *)(calls_so_far(witness, event, path) + 1));
}

static void first_fault(struct witness *witness, const struct event *event)
{
	struct json_object *fault = json_put(witness->details, "fault", json_new_object());

	witness->faulted = event->tid;
	json_put_string(fault, "syscall", event->call->name);
	json_put_string(fault, "path", event->path);
	json_put_string(fault, "fd", fd_kind_name(event->fd_kind));
	json_put_string(fault, "process", event->comm);
	json_put_u64(fault, "rule", event->rule - witness->play->rules->rules.items);
	/* The call's number as strace would count it, without and with -P. */
	json_put_u64(fault, "in_thread", calls_so_far(witness, event, "") + 1);
	if (event->path)
		json_put_u64(fault, "on_path", calls_so_far(witness, event, event->path) + 1);
	put_stack(fault, event);
}

static void note_failure(struct witness *witness, const struct event *event)
{
	struct json_object *failures = json_child(witness->details, "failures");
	AUTO_FREE char *text = failed_call_text(event);

	if (!text || json_count(failures) == MOST_FAILURES ||
	    map_get(&witness->failures, hash_string(HASH_START, text)))
		return;
	map_put(&witness->failures, hash_string(HASH_START, text), witness);
	json_append(failures, json_new_string(text));
}

static void signalled(struct witness *witness, const struct event *event)
{
	struct json_object *signals = json_child(witness->details, "signals");

	if (json_count(signals) == MOST_SIGNALS)
		json_object_array_del_idx(signals, 0, 1);
	struct json_object *signal = json_append(signals, json_new_object());

	json_put_int(signal, "pid", event->pid);
	json_put_int(signal, "signal", event->signal);
	put_stack(signal, event);
}

static void started(struct witness *witness, const struct event *event)
{
	struct account *account = witness->play->account;

	map_put(&witness->parents, event->pid, (void *)(uintptr_t)event->other_pid);
	for (struct death *death = account->deaths; death < account->deaths + account->death_count;
	     death++) {
		if (death->parent == event->other_pid && !death->replaced) {
			death->replaced = true;
			return;
		}
	}
}

static bool is_violent(int wait_status)
{
	int signal = WTERMSIG(wait_status);

	return WIFSIGNALED(wait_status) && signal != SIGPIPE && signal != SIGTERM;
}

void witness_death(struct witness *witness, pid_t pid, const char *comm, int wait_status)
{
	struct account *account = witness->play->account;
	pid_t parent = (pid_t)(uintptr_t)map_remove(&witness->parents, pid);
	size_t at = account->death_count;

	/* When the list is full, a possible crash still takes the place of a lesser death. */
	if (at == MOST_DEATHS && is_violent(wait_status))
		for (at = 0; at < MOST_DEATHS && is_violent(account->deaths[at].wait_status);)
			at++;
	if (!wait_status || at == MOST_DEATHS)
		return;
	account->deaths[at] = (struct death){ .pid = pid,
					      .parent = parent,
					      .wait_status = wait_status,
					      .is_main = pid == witness->main };
	snprintf(account->deaths[at].comm, sizeof(account->deaths[at].comm), "%s", comm);
	account->death_count += at == account->death_count;
}

bool witness_saw_main_die(const struct witness *witness)
{
	const struct account *account = witness->play->account;

	for (size_t i = 0; i < account->death_count; i++)
		if (account->deaths[i].is_main)
			return true;
	return false;
}

static void take(void *context, const struct event *event)
{
	struct witness *witness = context;

	if (witness->deaf)
		return;
	if (witness->play->watch == WATCH_PROFILE && !witness->faults_ended)
		profiler_take(&witness->profiler, event);
	if (event->type == EVENT_CALL && witness->play->watch == WATCH_STORY && !witness->faulted) {
		count_call(witness, event, "");
		if (event->path)
			count_call(witness, event, event->path);
	} else if (event->type == EVENT_CALL && witness->play->watch == WATCH_FAILURES) {
		note_failure(witness, event);
	} else if (event->type == EVENT_FAULT && !witness->faulted) {
		first_fault(witness, event);
	} else if (event->type == EVENT_SIGNAL) {
		signalled(witness, event);
	} else if (event->type == EVENT_START && event->other_pid) {
		started(witness, event);
	} else if (event->type == EVENT_EXIT) {
		witness_death(witness, event->pid, event->comm, event->wait_status);
	}
	/* What a server does after that, it does for the checks. */
	if (witness->aftermath && !witness->faults_ended)
		aftermath_take(witness->aftermath, event);
}

struct event_sink witness_sink(struct witness *witness)
{
	return (struct event_sink){ .take = take, .context = witness };
}

void witness_finish(struct witness *witness)
{
	if (witness->aftermath)
		aftermath_settle(witness->aftermath, NEVER);
	witness->profiler.profile.duration_ns = witness->play->account->duration_ns;
	if (witness->play->watch == WATCH_PROFILE)
		json_put(witness->details, "profile", profile_to_json(&witness->profiler.profile));
}
