/* The output directory: MODE/MODEL/runR/CALL.json, and the record of all requests. */
#pragma once

#include "errorload/gen_job.h"
#include "errorload/man_errnos.h"
#include "task.h"

struct tree {
	const struct gen_job *job;
	char *record_path;
	int record;
	VEC(int) locks;
};

/* Fails if another sysfault-gen is writing the same mode and model. */
int tree_open(struct tree *tree, const struct gen_job *job, struct error *err);
void tree_close(struct tree *tree);

/* Whether the task has a file that holds its list. */
bool tree_has(const struct gen_job *job, const struct task *task);
/* Saves the values, unless the reply failed, and adds `entry` to the record. */
int tree_save(struct tree *tree, const struct task *task, const struct outcome *outcome,
	      struct json_object *entry, struct error *err);
/* Calls `take` on each line of the record that is about the job's model. */
void tree_read_record(const struct tree *tree,
		      void (*take)(void *context, struct json_object *entry), void *context);

/* A line for the record. */
struct json_object *record_entry(const struct gen_job *job, const struct task *task,
				 const struct outcome *outcome,
				 const struct documented_results *documented);
