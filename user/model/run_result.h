/* All that one run of a target showed, before it is judged. */
#pragma once

#include "base/text.h"
#include "model/cut_site.h"
#include "model/input_files.h"
#include "model/served.h"
#include "model/trial_result.h"

#include <sys/types.h>

#define LEAK_THRESHOLD 3 /* descriptors more than any golden run has */
#define NOTE_SIZE 400
#define ARTIFACT_END_SIZE 4096
#define MAX_EXITS 16

/* A sentence of limited length; empty until it is set. */
struct note {
	char text[NOTE_SIZE];
};

enum symptom {
	SYMPTOM_LIMIT,		/* the run exceeded a resource limit */
	SYMPTOM_NO_EXIT,	/* the target did not exit before its timeout */
	SYMPTOM_NO_REPLY,	/* a request timed out */
	SYMPTOM_NO_RECOVERY,	/* the server still failed after the faults had ended */
	SYMPTOM_DATA_LOSS,	/* acknowledged data was gone after a restart */
	SYMPTOM_WRONG_REPLY,	/* a reply was neither the expected one nor an error */
	SYMPTOM_REQUEST_FAILED, /* a request of the workload failed */
	SYMPTOM_SPIN,		/* a thread ran without sleeping */
	SYMPTOM_CHECK_FAILED,	/* the user's own test of the data failed */
	SYMPTOM_COUNT
};

/* A process of the target that was killed by a signal, or exited with a failure. */
struct process_exit {
	pid_t pid, parent;
	char comm[16];
	int wait_status;
	bool is_main;
	bool replaced; /* its parent started another process afterwards */
};

/* What became of a command's rerun, or of a server's restart after a kill or a power cut. */
struct recovery_stats {
	bool ran;
	bool exited;
	int wait_status;
	enum recovery_failure {
		RECOVERY_PASSED,
		RECOVERY_NOT_READY, /* the server exited, or never became ready */
		RECOVERY_NO_REPLY,
		RECOVERY_REQUEST_LOST, /* an "after_restart" step with "of" failed */
		RECOVERY_STEP_FAILED,  /* any other "after_restart" step did */
		RECOVERY_CHECK_FAILED, /* one of the server's "checks" did */
	} failure;
	struct note what;
	uint64_t request; /* that was lost, as in struct file_op */
	bool holds_data;  /* the server had acknowledged a request that "after_restart" checks */
	bool workload_done;
};

/* The sandbox's init fills this in shared memory, so it holds no pointers. */
struct run_stats {
	uint64_t duration_ns;
	bool exited; /* the main process exited before sysfault killed it */
	int wait_status;
	struct process_exit exits[MAX_EXITS];
	size_t exit_count;
	struct note symptoms[SYMPTOM_COUNT]; /* the evidence for each */
	bool checked;		  /* the target's "data_check" passed, and its output was kept */
	bool ran_32_bit_program;  /* known only for a run without faults */
	bool has_unmatched_calls; /* eBPF could not read their file names or socket addresses */
	bool saved_services;	  /* their set-up is done, for all later runs of the worker */
	bool phase_failed;	  /* only a run that logs its failed calls outlives that */
	struct recovery_stats recovery;
	pid_t debugged_pid, debugged_tid; /* in the sandbox; 0 unless a debugger got the target */

	/* Servers. */
	bool became_ready;
	bool exited_early; /* before it was asked to stop */
	int stop_signal;   /* with which it was asked */
	uint64_t longest_wait_ns;
	struct reply_counts replies;
	uint32_t attempts, failed_attempts; /* that reached the server, retries included */
	uint32_t processes, descriptors;    /* once it was idle after the checks */
	uint64_t late_log_bytes;	    /* written after the faults had ended */
};

/* What became of one fault. */
struct fault_hits {
	uint64_t fired;
	uint64_t matched,
		filtered; /* calls that met its rule's conditions, and calls that did not */
	uint64_t order;	  /* 1 for the fault that fired first; 0 if it never fired */
	char *step;	  /* of a server's workload, when it first fired */

	/* The first hit. These are known only with RECORD_FAULTS, and the stack only on ptrace. */
	char *syscall, *path, *process;
	enum sf_fd_kind fd_kind;
	struct backtrace stack;
	/* The call's number as strace counts it, without and with -P. Needs RECORD_AFTERMATH. */
	uint64_t number_in_thread, number_on_path;
};

/* A signal that was delivered to a process of the target. */
struct signal_record {
	int pid, signal;
	struct backtrace stack;
};

/* The part of a result that has no fixed size. */
struct run_details {
	VEC(struct fault_hits) hits; /* one for each fault */
	VEC(struct signal_record) signals;
	enum hang_kind hang;
	struct backtrace hang_stack;
	struct aftermath_summary aftermath; /* of the first fault */
	struct input_files inputs;	    /* with RECORD_INPUTS; only their paths and uses */
	struct file_history history;	    /* with RECORD_FILES; up to the rerun or the restart */
	struct cut_sites cut_sites;	    /* with RECORD_CUTS or RECORD_RECOVERY_CUTS */
	struct strings launchers; /* the scripts that only started a runtime, if calls had stacks */
	struct port_map ports;	  /* if the run has searched for them */
	struct kept_replies replies;
	struct strings not_covered; /* what the run could not record or test */
};

/* An output stream, or a file that the run created, changed or removed. */
struct artifact {
	char *name;
	uint64_t size, hash;
	struct text content; /* or its start, if it is large */
	struct text end;     /* of an output stream that `content` holds only the start of */
	uint64_t run_ns;     /* how long the run took that made it */

	struct unpacked *unpacked; /* NULL unless it is an archive or compressed */
	uint64_t attributes; /* of an archive's member: a hash of its owner, xattrs and ACLs */
	mode_t mode;	     /* with the file's type; 0 for a file that was removed */

	/* The file as it was once the run was set up. */
	bool existed;
	bool extends_old;  /* it still begins with all of its old content */
	uint64_t old_size; /* 0 for a directory or a special file */
	char *old_copy;	   /* another changed file that now has that content; or NULL */
};

/* A name that varies from run to run, and the name that stands for it in all runs. */
struct alias {
	char *real, *paired;
};

struct file_set {
	VEC(struct artifact) list; /* sorted by name */
	bool incomplete;	   /* there were too many */
	VEC(struct alias) aliases; /* see judge/varying_names.h */
};

/* An archive or a compressed file. Files with equal bytes may share one. */
struct unpacked {
	unsigned users;
	struct file_set members; /* a compressed file has one, whose name is empty */
	char *damage;		 /* why it cannot be read to its end; or NULL */
	bool checksum_holds;	 /* it is a gzip file that ends with the checksum of all its data */
};

/* What the files that a command has left call for. */
enum rerun_need {
	RERUN_NONE,
	RERUN_PLAIN,
	RERUN_REPAIR, /* an old file has neither its old nor its new content */
};

struct run_result {
	struct run_stats stats;
	struct run_details details;
	struct artifact out, err; /* a server's log files are appended to `err` */
	struct file_set files;
	struct file_set reply_bodies; /* one for each of details.replies, in that order */
	bool has_files; /* the changed files were collected, since they are its result */
	/* The rerun test. */
	bool data_tested;	     /* `files` were collected before the check and the rerun */
	bool rerun_skipped;	     /* by `reruns_only_failures` */
	struct artifact check_out;   /* what --check printed */
	struct artifact rerun_out;   /* both streams */
	struct file_set rerun_files; /* if stats.recovery.ran */
	/* What the caller's own phases or observer recorded; see struct run_extension. */
	void *extension;
	const struct codec *extension_codec;
};

extern const struct codec run_details_codec;

/* Both keep the first text that they are given. */
void note_make(struct note *note, const char *format, ...) PRINTF(2);
#define symptom_add(stats, symptom, ...) note_make(&(stats)->symptoms[symptom], __VA_ARGS__)
/* NULL if the run did not show the symptom. */
const char *symptom_text(const struct run_stats *stats, enum symptom symptom);

/* How often all faults fired together. */
uint64_t run_result_fired(const struct run_result *result);
/* The index of the fault that fired first; 0 if none did. */
size_t run_result_first_fault(const struct run_result *result);
/* The same for the fault that began to fire last. */
size_t run_result_last_fault(const struct run_result *result);
/* Gives each of its artifacts its `run_ns`. */
void run_result_stamp(struct run_result *result);
/* Leaves the result zeroed. */
void run_result_free(struct run_result *result);

/* The last `*length` bytes of an output stream, up to ARTIFACT_END_SIZE. Lowers `*length` to fit.
 */
const char *artifact_end(const struct artifact *artifact, size_t *length);
void artifact_free(struct artifact *artifact);
const struct artifact *file_set_find(const struct file_set *set, const char *name);
void file_set_sort(struct file_set *set);
void file_set_drop_aliases(struct file_set *set);
void file_set_free(struct file_set *set);
