/* What the parent asks of a worker, and what the worker answers. */
#pragma once

#include "model/input_files.h"
#include "model/trial_result.h"
#include "model/trial_spec.h"
#include "profile/profile.h"

enum task_kind {
	TASK_CHECK,   /* one golden run, which shows whether the target works */
	TASK_INPUTS,  /* the same, recording the files that it uses */
	TASK_PROFILE, /* one golden run, recording every call's site */
	TASK_SURVEY,  /* the source's `survey` */
	TASK_TRIAL,
	TASK_CONFIRM,
	TASK_REPLAY,
	TASK_DEBUG,
};

struct task {
	enum task_kind kind;
	struct trial_spec spec; /* of a golden run, it has only a source and a workload */
	enum verdict verdict;	/* the stored one, for confirming and replaying */
	char *evidence;		/* for confirming: that of the stored verdict; may be NULL */
	char *extract;		/* for replaying: as in struct run_spec */
	char *keep_as;		/* for a check: the same */
	uint64_t index;		/* for the parent's own use */
};

enum task_status {
	TASK_DONE,
	TASK_LEFT_OUT, /* the named engine cannot inject the trial */
	TASK_FAILED,   /* sysfault failed at this task; others may still work */
	TASK_FATAL,    /* no task can work: there is no sandbox, or a golden run failed */
};

struct task_result {
	enum task_status status;
	char *message, *hint; /* unless it is done */

	struct trial_result trial;
	struct trial_specs uncovered; /* or surveyed */
	struct strings not_covered;   /* by a survey */
	struct profile profile;
	struct input_files inputs;
	bool inputs_incomplete; /* the target does not work while all its programs are traced */
	char *golden;		/* from the source's save_golden; or NULL */
};

struct tasks {
	VEC(struct task) list;
};

extern const struct codec task_codec, task_result_codec;

/* Returns 0 for a task that is done. Otherwise fills in its error, and returns -1. */
int task_result_check(const struct task_result *result, struct error *err);
void task_free(struct task *task);
void tasks_free(struct tasks *tasks);
void task_result_free(struct task_result *result);
