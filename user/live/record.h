/*
 * The records of a trace. schemas/trace.schema.json describes their JSON form. A record owns
 * nothing: its pointers need to stay valid only while the record is being written.
 */
#pragma once

#include "live/rates.h"
#include "live/recovery.h"
#include "model/aftermath_summary.h"
#include "model/backtrace.h"
#include "model/event.h"

struct json_object;

enum trace_record_type {
	TRACE_FAULT,
	TRACE_ERROR,   /* a sampled call that failed without injection */
	TRACE_PROCESS, /* a start, an exec or an exit */
	TRACE_AFTERMATH,
	TRACE_RATES,
	TRACE_HIDDEN, /* the number of faults that the text view left out in the last second */
	TRACE_FAULTS_ENDED,
	TRACE_RECOVERY,
	TRACE_SUMMARY,
};

struct trace_fault {
	uint64_t id; /* from 1 */
	const struct event *event;
	const struct backtrace *backtrace; /* NULL without a stack, and with `same_stack_as` */
	uint64_t same_stack_as; /* text only: the id of the fault that showed this stack; or 0 */
};

/* The part of a fault that its aftermath record repeats. Unlike the event, it can be kept. */
struct fault_ref {
	uint64_t id;
	const struct syscall *call;
	int error;  /* the injected errno, or 0 */
	char *path; /* may be NULL */
	pid_t pid, tid;
};

struct trace_aftermath {
	const struct fault_ref *fault;
	const struct aftermath_summary *summary;
};

struct trace_rates {
	uint64_t interval_ns;
	const struct call_rates *calls;
};

/* The part of the summary that the trace command supplies. */
struct trace_totals {
	uint64_t fired;	      /* faults */
	uint64_t lost;	      /* events that the recording engine lost */
	const char *recorder; /* the name of that engine */
	const char *ended;    /* why the faults on an attached target ended; NULL for a command */
	int status;	      /* the exit status of a command */
	/* The summary line of --events. The JSON summary includes its members without reading them.
	 */
	struct json_object *event_log_summary;
};

struct outcome_count {
	char *outcome; /* as in struct aftermath_summary */
	uint64_t count;
};

struct outcome_counts {
	VEC(struct outcome_count) counts;
};

struct trace_summary {
	const struct trace_totals *totals;
	uint64_t dropped; /* records that were left out because the reader was too slow */
	const struct outcome_counts *outcomes;
	const struct call_rates *calls;
};

struct trace_record {
	enum trace_record_type type;
	uint64_t time_ns;     /* since the start of the trace */
	const char *instance; /* text only: its name, if the trace has several; or NULL */
	union {
		struct trace_fault fault;
		const struct event *event; /* TRACE_ERROR and TRACE_PROCESS */
		struct trace_aftermath aftermath;
		struct trace_rates rates;
		uint64_t hidden_faults;
		const char *end_reason; /* TRACE_FAULTS_ENDED */
		const struct recovery_result *recovery;
		struct trace_summary summary;
	};
};

/* Gets the call's descriptor argument. Returns false if there is none, or its kind is unknown. */
static inline bool trace_event_descriptor(const struct event *event, int *fd)
{
	int arg = event->fd_kind ? syscall_find_arg(event->call, "fd") : -1;

	if (arg >= 0)
		*fd = (int)event->args[arg];
	return arg >= 0;
}
