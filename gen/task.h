/* One request to the model, and its outcome. */
#pragma once

#include "errorload/value_list.h"

struct task {
	const struct syscall *call;
	enum rule_result kind;
	uint64_t run; /* from 1 */
};

/* The first three are saved. */
enum status {
	STATUS_CLEAN,
	STATUS_OUT_OF_RANGE, /* some values were dropped */
	STATUS_EMPTY,
	STATUS_INVALID, /* refused, cut off, or not the list that was asked for */
	STATUS_NO_REPLY,
	STATUS_COUNT
};

struct outcome {
	enum status status;
	struct value_list list; /* without repeats */
	char *problem;		/* why it is not saved */
	uint64_t input_tokens, output_tokens;
	bool is_from_ollama;
};

static inline const char *mode_name(enum rule_result kind)
{
	return kind == RESULT_ERROR ? "error_code" : "success";
}

static inline const char *status_name(enum status status)
{
	static const char *const names[] = { "clean", "out_of_range", "empty", "invalid",
					     "no_reply" };

	return names[status];
}

static inline void outcome_free(struct outcome *outcome)
{
	value_list_free(&outcome->list);
	free(outcome->problem);
}
