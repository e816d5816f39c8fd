/* All that one run of a target showed, before it is judged. */
#pragma once

#include "base/json_write.h"
#include "base/text.h"
#include "model/trial_result.h"

#include <sys/types.h>

#define LEAK_THRESHOLD 3 /* descriptors more than any golden run has */
#define NOTE_SIZE 400
#define MAX_EXITS 16

/* A process of the target that was killed by a signal, or exited with a failure. */
struct process_exit {
	pid_t pid, parent;
	char comm[16];
	int wait_status;
	bool is_main;
	bool replaced; /* its parent started another afterwards */
};

/* A sentence that says what went wrong; empty if nothing did. */
struct note {
	char text[NOTE_SIZE];
};

/* Filled inside the sandbox, in memory shared with the outside; so it holds no pointers. */
struct run_stats {
	uint64_t fired, matched, filtered;
	uint64_t duration_ns;
	bool ended; /* the main process did, without our killing it */
	int wait_status;
	struct note capped;	/* which cap it ran into */
	struct note unfinished; /* it never ended; says whether it was blocked or spinning */
	struct process_exit exits[MAX_EXITS];
	size_t exit_count;

	/* Servers. */
	bool became_ready;
	bool exited_early;   /* it ended before it was asked to */
	int stop_signal;     /* that it was asked with */
	char fault_step[48]; /* during which the first fault fired */
	uint64_t longest_wait_ns;
	uint32_t replies[REPLY_COUNT];
	uint32_t attempts, failed_attempts; /* that reached the server, retries included */
	struct note failed, wrong, lost, unanswered, unrecovered, spinning;
	uint32_t processes, descriptors; /* once it was idle after the checks */
	uint64_t late_log_bytes;	 /* written after the faults had ended */
};

/* An output stream, or a file that the run made, changed or removed. */
struct artifact {
	char *name;
	mode_t mode; /* with the file's type; 0 for one that was removed */
	bool existed;
	uint64_t size, hash;
	struct text content; /* or its start, if it is large */
};

struct run_result {
	struct run_stats stats;
	struct artifact out, err;    /* a server's log files are appended to `err` */
	VEC(struct artifact) files;  /* sorted by name */
	struct json_object *details; /* stacks, and what else was asked for */
};

/* Keeps the first note that is made. */
void note_make(struct note *note, const char *format, ...) PRINTF(2);
const char *reply_name(enum reply reply);
void artifact_free(struct artifact *artifact);
const struct artifact *run_result_file(const struct run_result *observation, const char *name);
void run_result_free(struct run_result *observation);
