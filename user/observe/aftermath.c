#include "observe/aftermath.h"

#include "base/clock.h"
#include "base/map.h"
#include "observe/aftermath_entry.h"
#include "syscall/names.h"

/* At this many pending faults, all of them are reported early, which bounds the memory. */
#define MAX_PENDING 1024

struct aftermath {
	struct aftermath_sink sink;
	uint64_t window_ns;
	struct map entries; /* by tid */
};

struct entry_list {
	VEC(struct aftermath_entry *) entries;
};

struct aftermath *aftermath_new(struct aftermath_sink sink, uint64_t window_ns)
{
	struct aftermath *aftermath = NEW(struct aftermath);

	aftermath->sink = sink;
	aftermath->window_ns = window_ns;
	return aftermath;
}

static void discard(const struct aftermath *aftermath, struct aftermath_entry *entry)
{
	if (aftermath->sink.free_id)
		aftermath->sink.free_id(entry->id);
	aftermath_entry_free(entry);
}

static void report(struct aftermath *aftermath, struct aftermath_entry *entry)
{
	AUTO(aftermath_summary_free)
	struct aftermath_summary summary = aftermath_entry_summarize(entry);

	aftermath->sink.report(aftermath->sink.context, entry->tid, entry->id, &summary);
	discard(aftermath, map_remove(&aftermath->entries, entry->tid));
}

static int compare_starts(const void *left, const void *right)
{
	const struct aftermath_entry *a = *(struct aftermath_entry *const *)left,
				     *b = *(struct aftermath_entry *const *)right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void report_all(struct aftermath *aftermath, struct entry_list *list)
{
	VEC_SORT(&list->entries, compare_starts);
	VEC_EACH(entry, &list->entries)
		report(aftermath, *entry);
	VEC_FREE(&list->entries);
}

void aftermath_flush(struct aftermath *aftermath, uint64_t now)
{
	const struct aftermath_sink *sink = &aftermath->sink;
	struct entry_list due = { 0 };

	MAP_EACH(slot, &aftermath->entries) {
		struct aftermath_entry *entry = slot->value;

		if (now != NEVER &&
		    (now < entry->start_ns || now - entry->start_ns < aftermath->window_ns))
			continue;
		entry->busy = now != NEVER && !entry->calls && !entry->retries && sink->is_busy &&
			      sink->is_busy(sink->context, entry->tid);
		*VEC_ADD(&due.entries) = entry;
	}
	report_all(aftermath, &due);
}

static void take_exit(struct aftermath *aftermath, const struct event *event)
{
	struct entry_list ended = { 0 };

	MAP_EACH(slot, &aftermath->entries) {
		struct aftermath_entry *entry = slot->value;

		if (entry->pid == event->pid) {
			aftermath_entry_add_exit(entry, event->wait_status);
			*VEC_ADD(&ended.entries) = entry;
		}
	}
	report_all(aftermath, &ended);
}

static void take_fault(struct aftermath *aftermath, struct aftermath_entry *entry,
		       const struct event *fault)
{
	const struct aftermath_sink *sink = &aftermath->sink;

	if (entry)
		report(aftermath, entry);
	if (aftermath->entries.count >= MAX_PENDING)
		aftermath_flush(aftermath, NEVER);
	map_put(&aftermath->entries, fault->tid,
		aftermath_entry_new(fault,
				    sink->identify ? sink->identify(sink->context, fault) : NULL));
}

void aftermath_take(struct aftermath *aftermath, const struct event *event)
{
	struct aftermath_entry *entry = map_get(&aftermath->entries, event->tid);

	if (event->type == EVENT_EXIT)
		take_exit(aftermath, event);
	/* Skip the call event that an engine also sends for a faulted call, at the same time. */
	if (!event->call ||
	    (entry && event->type == EVENT_CALL && event->time_ns <= entry->latest_fault_ns))
		return;
	if (aftermath->entries.count && event->type == EVENT_CALL &&
	    syscall_is_among(event->call, "close"))
		MAP_EACH(slot, &aftermath->entries)
			aftermath_entry_add_close(slot->value, event);
	if (entry && aftermath_entry_is_retry(entry, event))
		aftermath_entry_add_retry(entry, event);
	else if (event->type == EVENT_FAULT)
		take_fault(aftermath, entry, event);
	else if (entry)
		aftermath_entry_add_call(entry, event);
}

void aftermath_free(struct aftermath *aftermath)
{
	MAP_EACH(slot, &aftermath->entries)
		discard(aftermath, slot->value);
	map_free(&aftermath->entries, NULL);
	free(aftermath);
}
