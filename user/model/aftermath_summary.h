/* What a thread did after a fault. schemas/trace.schema.json describes the members. */
#pragma once

#include "base/codec.h"

struct aftermath_summary {
	char *outcome; /* the last of `steps`, which is the most serious; NULL in an empty one */
	struct strings steps;
	char *text; /* all of it in one line */
	uint64_t faults;
	char *log; /* may be NULL */
	bool retried, retry_worked;
	uint64_t retries;
	bool ended;
	int status;
	char *signal; /* may be NULL */
	/* How long a wait for a peer lasted, by how it ended. At most one is not 0. */
	uint64_t gave_up_after_ms, still_waiting_ms, answered_after_ms;
};

extern const struct codec aftermath_summary_codec;

void aftermath_summary_free(struct aftermath_summary *summary);
