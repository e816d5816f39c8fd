#include "faults/grouping.h"

#include "base/hash.h"
#include "base/path.h"
#include "faults/source_place.h"
#include "model/condition.h"
#include "trial/data.h"

#include <stdio.h>

#define CALL_FRAMES 2 /* that identify a place in the code: programs wrap their calls once */
#define CRASH_FRAMES 3
#define SOURCE_FRAMES 3

uint64_t hash_own_frames(uint64_t hash, const struct backtrace *stack, size_t count)
{
	size_t first = backtrace_libc_depth(stack);

	for (size_t i = first; i < first + count && i < stack->frames.count; i++) {
		const struct frame *frame = &stack->frames.items[i];

		hash = hash_number(hash_string(hash, path_last(frame->module)), frame->offset);
	}
	return hash;
}

/* A server that fails as it starts is noticed at once. */
static bool fails_to_start(const struct trial_result *result)
{
	return result->is_server && strcmp(or_empty(result->step), "start") == 0 &&
	       !result->requests.of[REPLY_OK] && result->verdict != VERDICT_SILENT_CORRUPTION;
}

static int severity_of(const struct trial_result *result)
{
	if (fails_to_start(result))
		return 1;
	if (result->only_message)
		return 2;
	/* After a warning, a person who reads it knows; a script still does not. */
	return result->warned ? verdict_severity(VERDICT_HANG) - 1
			      : verdict_severity(result->verdict);
}

/* By severity, then by realism, then by how few faults it took. Lies come last. */
static int rank_of(const struct trial_result *result)
{
	enum realism realism = result->call.has_realism ? result->call.realism : REALISM_COMMON;
	int severity = severity_of(result);
	bool in_service = strcmp(or_empty(result->step), "start") != 0;
	int detours = (result->call.in_order ? 8 * ((int)result->faults.count - 1) : 0) +
		      (result->fault_kind == FAULT_CONDITION) + 20 * (result->simpler_code != NULL);

	/* That a service went down says more than the error that a call got from it. */
	if (result->fault_kind == FAULT_CONDITION && result->call.service)
		detours -= 6;
	return (realism != REALISM_LIE) * 1000 + severity * 100 + (int)realism * 10 +
	       (result->fired == 1) * 2 + (result->fired <= 3) * 2 + in_service - detours;
}

uint64_t hash_effect(const struct trial_result *result)
{
	uint64_t hash =
		hash_string(hash_number(HASH_START, result->verdict), or_empty(result->effect));

	/* Only of a wrong result does the evidence tell one defect from another: by its file. */
	if (result->verdict != VERDICT_SILENT_CORRUPTION)
		return hash;
	const char *evidence = or_empty(result->evidence);
	const char *quote = *evidence == '"' ? strchr(evidence + 1, '"') : NULL;
	AUTO_FREE char *subject =
		xstrndup(evidence, quote ? (size_t)(quote - evidence) : strcspn(evidence, " "));

	return hash_without_digits(hash, subject);
}

uint64_t hash_memory_evidence(const struct trial_result *result)
{
	return hash_without_digits(hash_string(HASH_START, or_empty(result->effect)),
				   or_empty(result->evidence));
}

static bool ran_out_of_memory(const struct trial_result *result)
{
	return result->fault_kind == FAULT_CONDITION &&
	       strstr(or_empty(result->call.rule), condition_info(CONDITION_NO_MEMORY)->name);
}

/* The cure is one line for the whole program, whichever write raised it. */
static bool dies_of_sigpipe(const struct trial_result *result)
{
	return result->verdict == VERDICT_CRASH && has_suffix(or_empty(result->effect), "SIGPIPE");
}

/*
 * One line of the source makes several calls, and one handler serves them all. The calls on one
 * file in one function are taken to share a handler too, and so are all the writes to one file.
 */
static void spell_source_keys(const struct trial_result *result, uint64_t verdict,
			      struct finding_keys *keys)
{
	const char *path = or_empty(result->call.path), *call = or_empty(result->call.syscall);
	const struct frame *place = source_place(&result->stack);
	uint64_t function = hash_string(hash_string(verdict, path_last(or_empty(place->file))),
					or_empty(place->function));

	finding_key_spell(keys->code, hash_source_lines(verdict, &result->stack, SOURCE_FRAMES));
	if (*path && strstr(call, "write"))
		finding_key_spell(keys->file, hash_string(hash_string(verdict, "write"), path));
	else if (*path && place->language != LANGUAGE_SHELL)
		finding_key_spell(keys->file, hash_string(function, path));
}

/*
 * Errors on one file are one defect, whichever printf happened to reach the kernel. So are errors
 * at one site, whichever file it worked on. Without a file, the nearest frames must do.
 */
struct finding_keys call_finding_keys(const struct trial_result *result)
{
	const struct backtrace *crash = &result->crash_stack, *stack = &result->stack;
	uint64_t verdict = hash_string(HASH_START, verdict_name(result->verdict));
	uint64_t call = hash_string(verdict, or_empty(result->call.syscall));
	const char *path = or_empty(result->call.path);
	struct finding_keys keys = { .rank = rank_of(result) };

	if (verdict_is_about_data(result->verdict))
		return data_finding_keys(result);
	if (result->simpler_code) {
		snprintf(keys.code, sizeof(keys.code), "%s", result->simpler_code);
		snprintf(keys.file, sizeof(keys.file), "%s", or_empty(result->simpler_file));
	} else if (dies_of_sigpipe(result)) {
		finding_key_spell(keys.code, hash_string(verdict, "SIGPIPE"));
	} else if (source_place(crash)) {
		finding_key_spell(keys.code, hash_source_lines(verdict, crash, 1));
	} else if (backtrace_libc_depth(crash) < crash->frames.count) {
		finding_key_spell(keys.code, hash_own_frames(verdict, crash, CRASH_FRAMES));
	} else if (result->fault_kind == FAULT_CONDITION && result->hang == HANG_BLOCKED &&
		   result->hang_stack.frames.count) {
		finding_key_spell(keys.code, (source_place(&result->hang_stack) ? hash_source_lines
										: hash_own_frames)(
						     verdict, &result->hang_stack, CRASH_FRAMES));
	} else if (source_place(stack)) {
		spell_source_keys(result, verdict, &keys);
	} else if (!*path) {
		finding_key_spell(keys.code, hash_own_frames(call, stack, CALL_FRAMES));
		if (ran_out_of_memory(result))
			finding_key_spell(keys.file, hash_memory_evidence(result));
	} else {
		finding_key_spell(keys.file, hash_string(call, path));
		finding_key_spell(keys.code, stack->frames.count
						     ? hash_own_frames(call, stack, SF_MAX_FRAMES)
						     : hash_string(call, path));
	}
	return keys;
}
