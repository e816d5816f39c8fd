/* Compares the replies to a server's steps that have "golden" with those of the golden runs. */
#pragma once

#include "judge/output_diff.h"

struct reply_difference {
	char *text; /* NULL if there is none */
	enum difference_kind kind;
	bool is_loss; /* it shows only once the faults have ended, after an acknowledged write */
	bool after_restart;
};

/* The first difference. */
struct reply_difference replies_compare(const struct run_result *goldens, size_t count,
					const struct run_result *run);
void reply_difference_free(struct reply_difference *difference);
bool replies_are_equal(const struct run_result *one, const struct run_result *other);
/* Adds a sentence for each reply that tells little. */
void replies_note_uncompared(const struct run_result *goldens, size_t count, struct strings *out);
