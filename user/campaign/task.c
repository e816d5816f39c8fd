#include "campaign/task.h"

#include "profile/profile_codec.h"

#include <errno.h>

static const char *const kind_names[] = { "check", "inputs",  "profile", "survey",
					  "trial", "confirm", "replay",	 "debug" };
static const char *const status_names[] = { "done", "left_out", "failed", "fatal" };
static const struct codec kind_codec = ENUM_CODEC(kind_names),
			  status_codec = ENUM_CODEC(status_names);

static const struct codec_field task_fields[] = {
	ALWAYS_AS(struct task, kind, "kind", &kind_codec),
	ALWAYS_AS(struct task, spec, "spec", &trial_spec_codec),
	OPTIONAL_AS(struct task, verdict, "verdict", &verdict_codec),
	OPTIONAL(struct task, evidence, "evidence"),
	OPTIONAL_AS(struct task, extract, "extract", &bytes_codec),
	OPTIONAL(struct task, keep_as, "keep_as"),
	{ 0 },
};
const struct codec task_codec = STRUCT_CODEC(struct task, task_fields);

static const struct codec_field result_fields[] = {
	OPTIONAL_AS(struct task_result, status, "status", &status_codec),
	OPTIONAL(struct task_result, message, "message"),
	OPTIONAL(struct task_result, hint, "hint"),
	OPTIONAL_AS(struct task_result, trial, "trial", &trial_result_codec),
	OPTIONAL_AS(struct task_result, uncovered, "uncovered", &trial_specs_codec),
	OPTIONAL(struct task_result, not_covered, "not_covered"),
	OPTIONAL_AS(struct task_result, profile, "profile", &profile_codec),
	OPTIONAL_AS(struct task_result, inputs, "inputs", &input_files_codec),
	OPTIONAL(struct task_result, inputs_incomplete, "inputs_incomplete"),
	OPTIONAL(struct task_result, golden, "golden"),
	{ 0 },
};
const struct codec task_result_codec = STRUCT_CODEC(struct task_result, result_fields);

int task_result_check(const struct task_result *result, struct error *err)
{
	if (result->status == TASK_DONE)
		return 0;
	error_fill(err, EIO, "%s", or_empty(result->message));
	return error_hint(err, "%s", or_empty(result->hint));
}

void task_free(struct task *task)
{
	codec_free(&task_codec, task);
}

void tasks_free(struct tasks *tasks)
{
	VEC_EACH(task, &tasks->list)
		task_free(task);
	VEC_FREE(&tasks->list);
}

void task_result_free(struct task_result *result)
{
	profile_free(&result->profile);
	codec_free(&task_result_codec, result);
}
