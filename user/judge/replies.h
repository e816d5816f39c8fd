/* Compares the replies to a server's steps that have "golden" with those of the golden runs. */
#pragma once

#include "judge/output_diff.h"

#define AFTER_RESTART "after a restart, " /* starts the text of a loss */

struct reply_difference {
	char *text; /* NULL if there is none */
	enum difference_kind kind;
	bool is_lost;	 /* a write was acknowledged, and this reply differs after a restart */
	bool was_served; /* some reply differs that is no such one */
};

/* The first difference, or the one that shows that it outlasts a restart. */
struct reply_difference replies_compare(const struct run_result *goldens, size_t count,
					const struct run_result *run);
void reply_difference_free(struct reply_difference *difference);
bool replies_are_equal(const struct run_result *one, const struct run_result *other);
/* Adds a sentence for each reply that tells little. */
void replies_note_uncompared(const struct run_result *goldens, size_t count, struct strings *out);
