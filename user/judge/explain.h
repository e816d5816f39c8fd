/* Turns the operation that is blamed for a loss into a timeline and a cure. */
#pragma once

#include "model/data_report.h"
#include "target/target.h"

struct explanation_input {
	const struct target *target;
	const struct file_history *history;
	const struct file_op *blamed;
	bool destroyed;	 /* the operation destroyed old data; otherwise it was lost itself */
	bool moved_away; /* it did so by renaming that data, and not by replacing it */
};

/* Adds all but the timeline's row for the fault. */
void explain_loss(const struct explanation_input *input, struct data_report *out);
