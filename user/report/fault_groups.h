/* The faults of saved traces, grouped by the stack that met them, with what the threads did next.
 */
#pragma once

#include "base/map.h"
#include "model/backtrace.h"

/* A "fault" line of a trace. Only `syscall` and `rule` are always there. */
struct saved_fault {
	uint64_t id, time_ns;
	char *syscall, *rule, *error, *comm, *path, *address;
	bool sampled;
	struct backtrace stack;
};

/* An "aftermath" line. */
struct saved_aftermath {
	uint64_t fault;
	char *outcome, *summary;
	struct strings steps;
	int status;
	uint64_t gave_up_ms, still_waiting_ms, answered_ms;
};

/* Aftermaths that differ only in their numbers. */
struct reaction {
	uint64_t key, count;
	char *outcome;
	char *summary;	  /* of the one that waited longest, or else of the first */
	bool varies;	  /* others have another summary */
	uint64_t wait_ms; /* the longest wait for a peer; or 0 */
	unsigned severity;
};

struct fault_group {
	const char *target; /* borrowed; NULL outside an experiment */
	char *syscall, *rule, *error, *comm;
	struct strings operands; /* the first few paths and addresses */
	bool more_operands;
	bool sampled; /* the records are samples, so their number is not that of the faults */
	struct backtrace stack;
	VEC(uint64_t) times_ns; /* one for each record */
	uint64_t first_ns, last_ns;
	VEC(struct reaction) reactions;
};

/* Starts zeroed. */
struct fault_groups {
	VEC(struct fault_group) list;
	struct map indexes; /* from a group's key to 1 + its index, until the list is sorted */
};

/* Returns the index of the fault's group. */
size_t fault_groups_add(struct fault_groups *groups, const char *target,
			const struct saved_fault *fault);
void fault_group_add_aftermath(struct fault_group *group, const struct saved_aftermath *aftermath);
/* Puts the most serious groups and reactions first. Nothing may be added afterwards. */
void fault_groups_sort(struct fault_groups *groups);
void fault_groups_free(struct fault_groups *groups);

/* Whether a thread crashed, exited with a failure, spun or never stopped waiting. */
bool reaction_is_serious(const struct reaction *reaction);
/* The user's nearest frame, or else a library's; NULL if there is neither. */
const struct frame *fault_group_place(const struct fault_group *group);

/* These return new strings. "write(/data/log) = ENOSPC" */
char *fault_group_call_text(const struct fault_group *group);
/* "12 faults", or "3 samples" */
char *fault_group_count_text(const struct fault_group *group);
/* "closed descriptor 3 (12 times)" */
char *reaction_text(const struct reaction *reaction);
