#include "faults/grouping.h"

#include "base/hash.h"
#include "base/path.h"
#include "model/condition.h"
#include "trial/data.h"

#include <stdio.h>

#define CALL_FRAMES 2 /* that identify a place in the code: programs wrap their calls once */
#define CRASH_FRAMES 3

uint64_t hash_own_frames(uint64_t hash, const struct backtrace *stack, size_t count)
{
	size_t first = backtrace_libc_depth(stack);

	for (size_t i = first; i < first + count && i < stack->frames.count; i++) {
		const struct frame *frame = &stack->frames.items[i];

		hash = hash_number(hash_string(hash, path_last(frame->module)), frame->offset);
	}
	return hash;
}

/* By severity, then by realism, then by how few faults it took. Lies come last. */
static int rank_of(const struct trial_result *result)
{
	enum realism realism = result->call.has_realism ? result->call.realism : REALISM_COMMON;
	/* After a warning, a person who reads it knows; a script still does not. */
	int severity = result->warned ? verdict_severity(VERDICT_HANG) - 1
				      : verdict_severity(result->verdict);
	/* A server that fails as it starts is noticed at once. */
	bool in_service = strcmp(or_empty(result->step), "start") != 0;
	int detours = (result->call.in_order ? 8 * ((int)result->faults.count - 1) : 0) +
		      (result->fault_kind == FAULT_CONDITION) + 20 * (result->simpler_code != NULL);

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
	} else if (backtrace_libc_depth(crash) < crash->frames.count) {
		finding_key_spell(keys.code, hash_own_frames(verdict, crash, CRASH_FRAMES));
	} else if (result->fault_kind == FAULT_CONDITION && result->hang == HANG_BLOCKED &&
		   result->hang_stack.frames.count) {
		finding_key_spell(keys.code,
				  hash_own_frames(verdict, &result->hang_stack, CRASH_FRAMES));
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
