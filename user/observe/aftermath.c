#include "observe/aftermath.h"

#include "base/clock.h"
#include "base/map.h"
#include "observe/aftermath_entry.h"

#define MAX_OPEN 1024 /* stories; beyond that all are told early, so that memory stays flat */

struct aftermath {
	struct aftermath_sink sink;
	uint64_t window_ns;
	struct map stories; /* by tid */
};

struct story_list {
	VEC(struct story *) stories;
};

struct aftermath *aftermath_new(struct aftermath_sink sink, uint64_t window_ns)
{
	struct aftermath *aftermath = NEW(struct aftermath);

	aftermath->sink = sink;
	aftermath->window_ns = window_ns;
	return aftermath;
}

static void discard(const struct aftermath *aftermath, struct story *story)
{
	if (aftermath->sink.free_id)
		aftermath->sink.free_id(story->id);
	story_free(story);
}

static void conclude(struct aftermath *aftermath, struct story *story)
{
	AUTO(aftermath_summary_free) struct aftermath_summary told = story_summarize(story);

	aftermath->sink.report(aftermath->sink.context, story->tid, story->id, &told);
	discard(aftermath, map_remove(&aftermath->stories, story->tid));
}

static int compare_starts(const void *left, const void *right)
{
	const struct story *a = *(struct story *const *)left, *b = *(struct story *const *)right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void conclude_all(struct aftermath *aftermath, struct story_list *list)
{
	VEC_SORT(&list->stories, compare_starts);
	VEC_EACH(story, &list->stories)
		conclude(aftermath, *story);
	VEC_FREE(&list->stories);
}

void aftermath_flush(struct aftermath *aftermath, uint64_t now)
{
	const struct aftermath_sink *sink = &aftermath->sink;
	struct story_list due = { 0 };

	MAP_EACH(entry, &aftermath->stories) {
		struct story *story = entry->value;

		if (now != NEVER &&
		    (now < story->start_ns || now - story->start_ns < aftermath->window_ns))
			continue;
		story->computing = now != NEVER && !story->calls && !story->retries &&
				   sink->is_busy && sink->is_busy(sink->context, story->tid);
		*VEC_ADD(&due.stories) = story;
	}
	conclude_all(aftermath, &due);
}

static void take_exit(struct aftermath *aftermath, const struct event *event)
{
	struct story_list ended = { 0 };

	MAP_EACH(entry, &aftermath->stories) {
		struct story *story = entry->value;

		if (story->pid == event->pid) {
			story_add_exit(story, event->wait_status);
			*VEC_ADD(&ended.stories) = story;
		}
	}
	conclude_all(aftermath, &ended);
}

static void take_fault(struct aftermath *aftermath, struct story *story, const struct event *fault)
{
	const struct aftermath_sink *sink = &aftermath->sink;

	if (story)
		conclude(aftermath, story);
	if (aftermath->stories.count >= MAX_OPEN)
		aftermath_flush(aftermath, NEVER);
	map_put(&aftermath->stories, fault->tid,
		story_new(fault, sink->identify ? sink->identify(sink->context, fault) : NULL));
}

void aftermath_take(struct aftermath *aftermath, const struct event *event)
{
	struct story *story = map_get(&aftermath->stories, event->tid);

	if (event->type == EVENT_EXIT)
		take_exit(aftermath, event);
	/* A faulted call is also reported as a call, with the time of its fault. */
	if (!event->call ||
	    (story && event->type == EVENT_CALL && event->time_ns <= story->latest_fault_ns))
		return;
	if (story && story_is_retry(story, event))
		story_add_retry(story, event);
	else if (event->type == EVENT_FAULT)
		take_fault(aftermath, story, event);
	else if (story)
		story_add_call(story, event);
}

void aftermath_free(struct aftermath *aftermath)
{
	MAP_EACH(entry, &aftermath->stories)
		discard(aftermath, entry->value);
	map_free(&aftermath->stories, NULL);
	free(aftermath);
}
