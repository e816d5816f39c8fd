/* The rerun test: whether the files that a command left have lost data. See docs/durability.md. */
#pragma once

#include "judge/golden.h"

struct data_input {
	const struct target *target;
	const struct golden_runs *once;
	/* With the files after a second run, and after none. Either may be empty. */
	const struct golden_runs *twice, *idle;
	const struct run_result *run;
	bool after_success; /* the power failed after the command had reported success */
};

struct data_verdict {
	enum verdict verdict; /* data_loss, not_durable, needs_cleanup or no_change */
	/* Absolute names, which belong to the input. */
	const char *file; /* NULL if only a check has shown the loss */
	const char *copy;
	char *evidence;
};

struct data_verdict data_judge(const struct data_input *input);
void data_verdict_free(struct data_verdict *verdict);
