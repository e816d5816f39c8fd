#include "ptrace/memory_condition.h"

#include "base/process.h"

struct region {
	uint64_t start, end;
	bool is_writable, is_private, is_heap;
};

/* Reads the line of /proc/TID/maps at `*line`, and moves past it. */
static bool next_region(const char **line, struct region *out)
{
	const char *end = strchr(*line, '\n');
	char *rest = NULL;

	if (!end)
		return false;
	out->start = strtoull(*line, &rest, 16);
	out->end = strtoull(rest + 1, &rest, 16);
	out->is_writable = rest[2] == 'w';
	out->is_private = rest[4] == 'p';
	out->is_heap = after_prefix(end - strlen(" [heap]"), " [heap]\n");
	*line = end + 1;
	return true;
}

/* A refused brk returns the old break, and so does one that asks for 0. */
static bool refuse_break(struct tracee *tracee, const char *maps)
{
	struct event *call = &tracee->call;
	uint64_t heap_end = 0;

	for (struct region region; next_region(&maps, &region);)
		if (region.is_heap)
			heap_end = region.end;
	if (call->args[0] <= heap_end)
		return false;
	call->action = (struct rule_action){ 0 };
	short_io_set_arg(call, 0, 0, &tracee->short_io);
	return true;
}

static bool has_private(const char *maps, uint64_t start, uint64_t length, bool is_writable)
{
	for (struct region region; next_region(&maps, &region);)
		if (region.end > start && region.start < start + length && region.is_private &&
		    region.is_writable == is_writable)
			return true;
	return false;
}

bool memory_condition_meet(struct tracee *tracee, enum sf_test test)
{
	AUTO(text_free) struct text maps = { 0 };
	const uint64_t *args = tracee->call.args;

	if (test == SF_TEST_MAPS_DATA)
		return true;
	process_read(tracee->tid, "maps", &maps);
	if (test == SF_TEST_GROWS_HEAP)
		return refuse_break(tracee, text_string(&maps));
	return has_private(text_string(&maps), args[0], args[1], test == SF_TEST_GROWS_MAPPING);
}
