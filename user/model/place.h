/* The frame that a reader should look at first. */
#pragma once

#include "base/json_write.h"
#include "model/trial_result.h"

/* The frame's origin, except that code inlined from the system's headers is not the user's. */
enum code_origin frame_origin(const struct frame *frame);
/* Whether frame `index` is one of those that call main, which are the same in every program. */
bool backtrace_calls_main(const struct backtrace *stack, size_t index);

/* The user's nearest frame, or else the nearest of a library; NULL if there is neither. */
const struct frame *backtrace_place(const struct backtrace *stack);
/* Adds "location", unless the frame is NULL or has neither a name nor a file. */
void json_put_location(struct json_object *object, const struct frame *frame);

struct place {
	const struct backtrace *stack; /* NULL if the result has no frames at all */
	const struct frame *frame;     /* as backtrace_place chooses it; may be NULL */
	enum code_origin origin;       /* ORIGIN_UNKNOWN without a stack */
};

/*
 * Where a result belongs: in the stack of its crash, of the operation that lost the data, or of
 * the faulted call. The first of those that has a frame of the user's decides.
 */
struct place trial_result_place(const struct trial_result *result);
