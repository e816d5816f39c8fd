/*
 * A trial after it was judged: its verdict and the evidence. schemas/trial.schema.json describes
 * the members by their JSON keys. Any string may be NULL.
 */
#pragma once

#include "model/aftermath_summary.h"
#include "model/data_report.h"
#include "model/fault.h"

/* How a server answered a request. */
enum reply {
	REPLY_OK,
	REPLY_ERROR,
	REPLY_RESET,
	REPLY_REFUSED,
	REPLY_NONE,
	REPLY_WRONG, /* neither what was expected nor an error */
	REPLY_COUNT
};

struct reply_counts {
	uint64_t of[REPLY_COUNT];
};

enum hang_kind {
	HANG_UNKNOWN,
	HANG_BLOCKED,
	HANG_SPINNING,
};

/* A process of the target that was killed by a signal, or exited with a failure. */
struct abnormal_exit {
	char *process;
	enum process_role {
		ROLE_CHILD,
		ROLE_MAIN
	} role;
	int status; /* as a shell gives it */
	char *signal;
	bool replaced; /* its parent started another process afterwards */
};

/* How often one of a trial's several faults fired, and where it fired first. */
struct fault_outcome {
	uint64_t fired;
	char *syscall, *path, *service, *step;
	char *lie;
	enum sf_fd_kind fd_kind;
	struct backtrace stack; /* in a finding whose faults come `in_order` */
};

/*
 * Of a trial with rules. All but `rules`, `realism` and `lie` describe one fault that fired: the
 * last if they come `in_order`, and otherwise the first.
 */
struct call_result {
	char *syscall, *rule;
	VEC(struct rule_spec) rules; /* all of them, if the trial has several */
	char *path;		     /* as messages name it */
	char *service;		     /* of the target, at the other end of the call's socket */
	enum sf_fd_kind fd_kind;
	bool has_realism;
	enum realism realism; /* of the least realistic rule that fired */
	char *lie;	      /* why no kernel behaves like that rule */
	char *process;
	bool in_order;	      /* each fault waits for the one before */
	char *strace, *shell; /* commands that gave the same result, with strace and without */
};

/* Where a target failed under a wrong configuration. */
enum config_stage {
	STAGE_NONE,
	STAGE_CHECK,
	STAGE_START,
	STAGE_WORKLOAD,
};

/* Of a trial with a configuration edit. */
struct config_result {
	char *option, *section, *mutant, *generator, *text, *original;
	char *file;
	uint64_t line;
	bool passed, named, ended_early;
	char *named_by;
	enum config_stage stage;
	char *outcome; /* of a finding: what happened, in words that no value is part of */
	char *read_back, *failed_call;
	struct strings new_output;
};

/* Lines of a source file, as they were during the campaign. */
struct excerpt {
	char *path; /* where the file was found */
	uint64_t first_line;
	struct strings lines;
};

struct trial_result {
	uint64_t id, parent;
	char *name;
	char *source; /* the name of its trial_source_ops */
	enum verdict verdict;
	bool has_first_verdict;
	enum verdict first_verdict; /* of the first run, if a rerun gave another */

	enum fault_kind fault_kind; /* of the last fault */
	struct strings faults;	    /* the text of each */
	bool was_run;		    /* false for a result that was imported from another tool */
	uint64_t fired;
	VEC(struct fault_outcome) hits; /* one for each fault, if the trial has several */
	struct call_result call;
	struct config_result config;
	char *workload, *step, *engine;
	char *test; /* of a test suite: the test that crashed or hung */

	char *effect;	/* what the target did, as in "gives a wrong result and exits 0" */
	char *evidence; /* how sysfault knows */
	char *said;	/* the most telling line of output that the golden runs lack */
	struct strings key_lines; /* that line, and a few more that matter, in their order */
	bool warned;
	bool only_message; /* all that is wrong is a short message; the files are right */
	bool durable;	   /* the verdict is not_durable, and the target promises otherwise */
	bool exited;
	int status;
	uint64_t duration_ns;
	bool is_server;
	struct reply_counts requests;
	VEC(struct abnormal_exit) exits;
	enum hang_kind hang;
	struct backtrace stack, crash_stack, hang_stack;
	struct excerpt excerpt;	 /* of a confirmed finding: the source around its place */
	struct strings versions; /* of a confirmed finding: its packages, as "coreutils 9.1-1" */
	struct aftermath_summary aftermath;
	struct data_report data;
	struct strings not_covered; /* what the trial could not judge, a sentence each */
	struct strings error_sites; /* the sites that it reaches and golden runs do not */

	/* These are no part of trial_record_codec. */
	char *out, *err; /* the start and the end of each output stream */
	char *finding;	 /* the id of the finding that the trial belongs to */
	bool confirmed;	 /* a rerun has settled the verdict */
	/* If a simpler trial showed the same defect: its finding's keys. `file` may be NULL. */
	char *simpler_code, *simpler_file;
	char *observation; /* what its source needs to judge it again, in the source's encoding */
};

/* The documented keys, as the store and the reports have them. */
extern const struct codec trial_record_codec;
/* All members. */
extern const struct codec trial_result_codec;
extern const struct codec hang_kind_codec, config_stage_codec, config_result_codec;

const char *reply_name(enum reply reply);
const char *config_stage_name(enum config_stage stage); /* NULL for STAGE_NONE */

bool trial_result_is_finding(const struct trial_result *result);
/* The code that a reader should look at first: what lost the data, or else the faulted call. */
const struct backtrace *trial_result_culprit(const struct trial_result *result);

/* Fills in `source`, `fault_kind` and `faults` where they are absent, as in format version 1. */
void trial_result_fill_defaults(struct trial_result *result);
/* Clears `verdict`, `effect`, `evidence` and the messages, before the trial is judged again. */
void trial_result_clear_verdict(struct trial_result *result);
void trial_result_free(struct trial_result *result);
