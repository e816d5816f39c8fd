/*
 * A signature identifies a finding in another build of the program. A finding's id is made of code
 * offsets; its signature is made of names alone. See schemas/known.schema.json.
 */
#pragma once

#include "trial/description.h"

struct signature {
	enum verdict verdict;
	enum subject_kind subject_kind;
	char *subject;
	char *path, *fd, *step; /* may be NULL */
	struct strings called_from, crash_in;
	/* Of those functions. Earlier versions named native frames, whatever the language. */
	enum language language;
	/* What a campaign must try to look for it. Neither is compared. */
	enum fault_kind kind; /* FAULT_CONDITION or FAULT_ALLOC; otherwise FAULT_CALL */
	uint64_t depth;	      /* of a finding that takes second faults; otherwise 0 */
};

/* The names of the innermost functions, as `called_from` has them. `stack` may be NULL. */
struct strings stack_functions(const struct backtrace *stack);

/* `subject_kind` is the campaign's. It applies if the trial's source has no terms of its own. */
struct signature signature_of(const struct trial_result *result, enum subject_kind subject_kind);
struct signature signature_copy(const struct signature *signature);
void signature_free(struct signature *signature);

/* The ways in which two signatures can match, from the strictest. */
enum match_level {
	MATCH_EXACT,
	MATCH_CODE,
	MATCH_FILE,
	MATCH_LEVEL_COUNT
};

/*
 * Equal for signatures that match at that level; 0 if the signature cannot match there. SARIF
 * fingerprints are made with it, so it cannot change.
 */
uint64_t signature_key(const struct signature *signature, enum match_level level);
/* The key at MATCH_CODE, if the signature had no functions. */
uint64_t signature_key_without_code(const struct signature *signature);

/* What MATCH_CODE compares, in words: "hang: read on db.* in load from main". A new string. */
char *signature_name(const struct signature *signature);

/* Borrows its signatures. */
struct signature_list {
	VEC(const struct signature *) signatures;
};

void signature_list_free(struct signature_list *list);

#define NO_MATCH SIZE_MAX

/*
 * Matches two lists, using each signature at most once. Returns a new array that holds, for each
 * signature in `left`, its index in `right` or NO_MATCH.
 */
size_t *signatures_match(const struct signature_list *left, const struct signature_list *right);
