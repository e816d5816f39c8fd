/* Reads the output of `trace --json`, one line at a time. */
#pragma once

#include "report/fault_groups.h"

/* The calls of one system call, or of all. */
struct call_counts {
	char *syscall;
	uint64_t calls, errors, faults;
};

/* The calls of about one second, which ends at `time_ns`. */
struct rate_sample {
	uint64_t time_ns, length_ns;
	struct call_counts counts;
};

struct traced_rule {
	char *text;
	uint64_t fired;
	char *mechanism; /* may be NULL */
	char *reason;	 /* why it never fired; may be NULL */
};

/* A process that ended with a failure. */
struct failed_exit {
	uint64_t time_ns;
	char *comm, *signal;
	int pid, status;
};

/* The last line. */
struct trace_ending {
	uint64_t version, fired, lost, dropped;
	char *engine;
	bool has_status; /* of a command */
	int status;
	VEC(struct traced_rule) rules;
};

/* All of a trace but its groups of faults. */
struct trace_file {
	uint64_t duration_ns;
	uint64_t records, without_stack; /* "fault" lines */
	struct strings recorded_rules;	 /* those that have such a line */
	VEC(struct rate_sample) rates;
	VEC(struct call_counts) calls; /* the most frequent first */
	VEC(struct failed_exit) exits;
	char *ended; /* why the faults ended; NULL if the trace does not say that they did */
	uint64_t ended_ns;
	char *recovery, *recovery_reason; /* NULL if the trace does not say */
	bool complete;			  /* it has its `ending` */
	struct trace_ending ending;
};

/* Where the faults go. In an experiment, several traces add to the same groups. */
struct trace_destination {
	struct fault_groups *groups;
	const char *target;
	uint64_t start_ns; /* is added to the times of the faults */
};

extern const struct codec call_counts_codec, rate_sample_codec, traced_rule_codec,
	failed_exit_codec;

/* Whether the file starts as the output of `trace` does, in either form, or is named as one. */
bool is_trace_file(const char *path);
/* `out` starts zeroed, and needs trace_file_free even after a failure. */
int trace_file_read(const char *path, struct trace_destination destination, struct trace_file *out,
		    struct error *err);
void trace_file_free(struct trace_file *trace);

/* How many faults fired: at least this many, if the trace is not complete. */
uint64_t trace_file_fired(const struct trace_file *trace);
/* Adds a sentence for each way in which the trace misses something that happened. */
void trace_file_gaps(const struct trace_file *trace, struct strings *out);

void call_counts_add(struct call_counts *sum, const struct call_counts *counts);
/* One of the sample's counts, for each second. */
double rate_of(const struct rate_sample *sample, uint64_t count);
