/* The values that a run's steps have captured so far. */
#pragma once

#include "base/map.h"
#include "run/http_reply.h"
#include "target/step.h"

struct captured {
	struct map
		values; /* by the hash of a name and a repetition, which is 0 for a single step */
	uint64_t changes;
};

/* Where the values of one reply come from. */
struct capture_source {
	const char *expect; /* expanded */
	const char *bytes;
	size_t length;
	const struct http_reply *http; /* NULL for other steps */
	uint64_t request;	       /* as in struct file_op */
};

/* Takes all values of the step, or none. Returns the capture that the reply lacks, or NULL. */
const struct capture *captured_take(struct captured *captured, const struct step *step,
				    uint64_t number, const struct capture_source *source);
/* For a repetition that failed or was left out, lest older values of those names stand in. */
void captured_forget(struct captured *captured, const struct step *step, uint64_t number);
/* Whether each value that the step uses is known. */
bool captured_has_all(const struct captured *captured, const struct step *step, uint64_t number);
/* Adds those values. They last until the next change. */
void captured_bind(const struct captured *captured, const struct step *step, struct bindings *out);
/* The latest request that gave the step a value, as in struct file_op; or 0. */
uint64_t captured_request(const struct captured *captured, const struct step *step,
			  uint64_t number);
