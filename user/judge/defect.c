#include "judge/defect.h"

#include "base/hash.h"
#include "base/path.h"
#include "model/frames.h"
#include "model/verdict.h"
#include "syscall/syscall.h"

#define OWN_FRAMES 2 /* that name a place: programs wrap their calls once */
#define CRASH_FRAMES 3
#define STDIO_DEPTH 2 /* a read or write this deep in the C library is stdio's */

static size_t libc_depth(struct json_object *stack)
{
	size_t depth = 0;

	while (depth < json_count(stack) &&
	       module_is_libc(json_text(json_at(stack, depth), "module")))
		depth++;
	return depth;
}

static uint64_t hash_own_frames(uint64_t hash, struct json_object *stack, size_t count)
{
	size_t first = libc_depth(stack);

	for (size_t i = first; i < first + count && i < json_count(stack); i++) {
		struct json_object *frame = json_at(stack, i);

		hash = hash_number(hash_string(hash, path_last(json_text(frame, "module"))),
				   json_number(frame, "offset"));
	}
	return hash;
}

/*
 * Which printf or getc happens to reach the kernel is chance. The error sticks to the stream, and
 * the one defect is that nobody asks the stream.
 */
static bool is_buffered(const struct syscall *call, struct json_object *stack)
{
	return call && syscall_is_among(call, "read write") && libc_depth(stack) >= STDIO_DEPTH;
}

char *defect_key(struct json_object *record, struct json_object *stack)
{
	struct json_object *crash = json_child(record, "crash_stack");
	const char *name = json_text(record, "syscall");
	uint64_t hash = hash_string(HASH_START, json_text(record, "verdict"));

	if (libc_depth(crash) < json_count(crash)) {
		hash = hash_own_frames(hash, crash, CRASH_FRAMES);
	} else {
		hash = hash_string(hash, name);
		hash = hash_number(hash, strcmp(json_text(record, "step"), "start") == 0);
		if (!json_count(stack) || is_buffered(syscall_named(name), stack))
			hash = hash_string(hash, json_text(record, "path"));
		else
			hash = hash_own_frames(hash, stack, OWN_FRAMES);
	}
	return xformat("f%07" PRIx64, (uint64_t)sf_mix(hash, 0) >> 36);
}

int defect_rank(struct json_object *record)
{
	enum realism realism = realism_named(json_text(record, "realism"));
	int harm = verdict_harm(verdict_named(json_text(record, "verdict")));
	uint64_t fired = json_number(record, "fired");

	/* With a warning, whoever reads it knows; a script still does not. */
	if (harm == verdict_harm(VERDICT_SILENT_CORRUPTION) && json_flag(record, "warned"))
		harm = verdict_harm(VERDICT_HANG) - 1;
	return (realism != REALISM_LIE) * 1000 + harm * 100 + (int)realism * 10 + (fired == 1) +
	       (fired <= 3);
}
