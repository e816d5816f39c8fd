/* What a trial's result says about data that was lost. */
#pragma once

#include "model/file_history.h"

/* One row of a timeline: an operation on a file, or the fault itself. */
struct timeline_entry {
	char *text;    /* as in `rename "f.tmp" over "f"` */
	char *syscall; /* NULL for the fault */
	enum op_fate fate;
	bool blamed; /* the operation that needs the cure */
	struct backtrace stack;
};

/* Any string may be NULL. Files are named as in messages. */
struct data_report {
	char *file;
	char *copy; /* where a whole copy of the file lies */
	VEC(struct timeline_entry) timeline;
	struct strings file_systems; /* on which a power cut is known to leave this state */
	char *cure;
};

extern const struct codec data_report_codec;

/* NULL if no operation is blamed. */
const struct timeline_entry *data_report_blamed(const struct data_report *report);
