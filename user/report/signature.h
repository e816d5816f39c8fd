/*
 * What a finding is known by in another build of the program. A finding's id is made of code
 * offsets; its signature is made of names alone. See schemas/known.schema.json.
 */
#pragma once

#include "base/json_write.h"

struct json_object *signature_of(struct json_object *finding);

/* The ways in which two signatures can be of one defect, from the surest. */
enum likeness {
	LIKE_IN_ALL,
	LIKE_IN_CODE,
	LIKE_IN_FILE,
	LIKENESS_COUNT
};

/* Equal for signatures that are alike in that way. 0 if this one cannot be. */
uint64_t signature_key(struct json_object *signature, enum likeness likeness);

#define NO_PARTNER SIZE_MAX

/*
 * Pairs off two lists of objects that have a "signature", each object at most once. Returns for
 * each of `these` its index in `those`.
 */
size_t *signature_pair(struct json_object *these, struct json_object *those);
