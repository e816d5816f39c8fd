/* The calls of a run that failed by themselves, and how much the run still did after each. */
#pragma once

#include "base/codec.h"
#include "model/event.h"

struct call_failure {
	char *call, *process;
	char *object; /* its path or address; or NULL */
	int code;
	bool is_network; /* `object` is an address */
	bool wants_terminal;
	uint64_t work; /* the log's count at that time */
};

/* Starts zeroed. */
struct failure_log {
	VEC(struct call_failure) list; /* the latest last; old ones may be dropped */
	uint64_t
		work; /* the calls that succeeded, other than those that report an error and exit */
	bool read_empty_input;
};

extern const struct codec failure_log_codec;

/* Takes any event. A call that is no failure of the run, such as a probe, is left out. */
void failure_log_take(struct failure_log *log, const struct event *event);
void failure_log_free(struct failure_log *log);
