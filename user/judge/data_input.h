/* What the rerun test is given and what it gives, and the plain facts about a rerun. */
#pragma once

#include "judge/golden.h"

struct data_input {
	const struct target *target;
	const struct golden_runs *once;
	/* With the files after a second run, and after none. Either may be empty. */
	const struct golden_runs *twice, *idle;
	const struct run_result *run;
	bool after_success; /* the power failed after the command had reported success */
	bool only_checks;   /* the files are no result */
};

struct data_verdict {
	enum verdict verdict; /* data_loss, not_durable, needs_cleanup or no_change */
	/* Absolute names, which belong to the input. */
	const char *file; /* NULL if only a check has shown the loss */
	const char *copy;
	char *evidence;
};

/* The files at the end: those of the rerun, if there was one. */
const struct file_set *data_final_files(const struct data_input *in);
/* Whether the file is as one clean run leaves it, or two. */
bool data_is_new_content(const struct data_input *in, const struct file_set *files,
			 const char *name);
bool rerun_failed(const struct data_input *in);
bool rerun_fails_like_second_run(const struct data_input *in);
/* Whether it failed for another reason than that its work was done already. */
bool rerun_refused(const struct data_input *in);
