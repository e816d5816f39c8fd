#include "judge/finding.h"

#include "base/hash.h"
#include "base/path.h"
#include "model/backtrace.h"
#include "model/verdict.h"

#include <stdio.h>

#define CALL_FRAMES 2 /* that name a place: programs wrap their calls once */
#define CRASH_FRAMES 3

static size_t frames_in_libc(struct json_object *stack)
{
	AUTO(backtrace_free) struct backtrace backtrace = { 0 };

	codec_decode(&backtrace_codec, stack, &backtrace);
	return backtrace_libc_depth(&backtrace);
}

static uint64_t hash_own_frames(uint64_t hash, struct json_object *stack, size_t count)
{
	size_t first = frames_in_libc(stack);

	for (size_t i = first; i < first + count && i < json_count(stack); i++) {
		struct json_object *frame = json_at(stack, i);

		hash = hash_number(hash_string(hash, path_last(json_text(frame, "module"))),
				   json_number(frame, "offset"));
	}
	return hash;
}

static void spell(char key[12], uint64_t hash)
{
	snprintf(key, 12, "f%09" PRIx64, (uint64_t)sf_mix(hash, 0) >> 28);
}

/* A line that has lost its key, and is refused in the same words, is no flaw of its option. */
static uint64_t hash_mutant(uint64_t hash, struct json_object *record)
{
	struct json_object *said = json_child(record, "new_output");

	if (strcmp(json_text(record, "mutant"), "omission") == 0 && json_count(said) &&
	    verdict_named(json_text(record, "verdict")) == VERDICT_UNDIAGNOSED)
		return hash_without_digits(hash, json_string_at(said, 0));
	return hash_string(hash_string(hash, json_text(record, "option")),
			   json_text(record, "section"));
}

/*
 * Errors on one file are one defect, whichever printf happened to reach the kernel; and so are
 * errors at one site, whichever file it was at. Without a file, the nearest frames must do.
 */
struct defect_keys defect_keys(struct json_object *record)
{
	struct json_object *crash = json_child(record, "crash_stack"),
			   *stack = json_child(record, "stack");
	uint64_t verdict = hash_string(HASH_START, json_text(record, "verdict"));
	uint64_t call = hash_string(verdict, json_text(record, "syscall"));
	const char *path = json_text(record, "path");
	struct defect_keys keys = { 0 };

	if (json_child(record, "option")) {
		spell(keys.place, hash_mutant(verdict, record));
	} else if (frames_in_libc(crash) < json_count(crash)) {
		spell(keys.place, hash_own_frames(verdict, crash, CRASH_FRAMES));
	} else if (!*path) {
		spell(keys.place, hash_own_frames(call, stack, CALL_FRAMES));
	} else {
		spell(keys.object, hash_string(call, path));
		spell(keys.place, json_count(stack) ? hash_own_frames(call, stack, SF_MAX_FRAMES)
						    : hash_string(call, path));
	}
	return keys;
}

/* A mistake that people make comes before a string of nonsense. */
static int mutant_rank(struct json_object *record)
{
	const char *generator = json_text(record, "generator");
	int harm = verdict_severity(verdict_named(json_text(record, "verdict")));

	return harm * 100 + !json_flag(record, "named") * 20 +
	       (strcmp(json_text(record, "stage"), "check") != 0) * 10 +
	       (strcmp(generator, "Boundary") == 0) * 2 + (strcmp(generator, "NearMiss") == 0);
}

int defect_rank(struct json_object *record)
{
	if (json_child(record, "option"))
		return mutant_rank(record);

	enum realism realism = realism_named(json_text(record, "realism"));
	int harm = verdict_severity(verdict_named(json_text(record, "verdict")));
	uint64_t fired = json_number(record, "fired");
	/* A server that fails as it starts is noticed at once. */
	bool in_service = strcmp(json_text(record, "step"), "start") != 0;

	/* With a warning, whoever reads it knows; a script still does not. */
	if (json_flag(record, "warned"))
		harm = verdict_severity(VERDICT_HANG) - 1;
	return (realism != REALISM_LIE) * 1000 + harm * 100 + (int)realism * 10 + (fired == 1) * 2 +
	       (fired <= 3) * 2 + in_service;
}
