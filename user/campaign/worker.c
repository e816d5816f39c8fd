#include "campaign/worker.h"

#include "base/hash.h"
#include "campaign/input_state.h"
#include "sources/registry.h"
#include "trial/confirm.h"
#include "trial/debug.h"
#include "trial/profiling.h"

#include <errno.h>

static int run_check(struct scenario *scenario, struct run_spec spec, struct run_result *run,
		     struct task_result *out, struct error *err)
{
	if (scenario_run_golden(scenario, spec, run, err) < 0)
		return -1;
	if (scenario->source->save_golden)
		out->golden = scenario->source->save_golden(run);
	return 0;
}

static int do_check(struct scenario *scenario, const char *keep_as, struct task_result *out,
		    struct error *err)
{
	/* With eBPF named, the target may be one that cannot run under ptrace. */
	bool untraced = scenario->owner->runner->env->choice >= ENGINE_EBPF;
	AUTO(run_result_free) struct run_result run = { 0 };

	return run_check(scenario,
			 (struct run_spec){ .engine = untraced ? RUN_UNTRACED : RUN_ON_PTRACE,
					    .keep_as = keep_as },
			 &run, out, err);
}

/* 0 where the output is only a log. */
static uint64_t output_digest(const struct run_result *run)
{
	uint64_t digest = run->out.hash;

	VEC_EACH(file, &run->files.list)
		digest = hash_number(hash_string(digest, file->name), file->hash);
	return run->has_files ? digest : 0;
}

static int do_inputs(struct scenario *scenario, struct task_result *out, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };

	/* This run also traces the programs of the steps, and some programs cannot bear that. */
	out->inputs_incomplete = run_check(scenario, (struct run_spec){ .record = RECORD_INPUTS },
					   &run, out, err) < 0;
	if (out->inputs_incomplete && do_check(scenario, NULL, out, err) < 0)
		return -1;
	input_state_record(scenario->owner->runner->env->target, &run.details.inputs, &out->inputs);
	out->inputs.output_digest = output_digest(&run);
	return 0;
}

static int do_profile(struct scenario *scenario, struct task_result *out, struct error *err)
{
	const struct run_spec spec = { .record = RECORD_CALLS | RECORD_STACKS | RECORD_LINES,
				       .extension = profiling_extension() };
	AUTO(run_result_free) struct run_result run = { 0 };

	if (scenario_run_golden(scenario, spec, &run, err) < 0)
		return -1;
	struct profiler *profiler = profiling_result(&run);

	strings_add_all(&out->not_covered, &run.details.not_covered);
	out->profile = profiler->profile;
	out->profile.duration_ns = run.stats.duration_ns;
	profiler->profile = (struct profile){ 0 };
	return 0;
}

static int do_trial(struct trial *trial, struct task_result *out, struct error *err)
{
	const struct trial_source_ops *source = trial->source;
	AUTO_FREE char *id = xformat("%" PRIu64, trial->spec->id);

	if (trial_run(trial, (struct run_options){ .keep_as = id }, err) < 0)
		return -1;
	if (source->expand)
		source->expand(trial, &out->uncovered);
	if (source->explore && source->explore(trial, &out->uncovered, err) < 0)
		return -1;
	if (source->needs_confirming && source->needs_confirming(trial))
		return trial_confirm(trial, trial->result.verdict, NULL, err);
	trial_add_missing_stacks(trial);
	return 0;
}

static int do_confirm(struct trial *trial, const struct task *task, struct error *err)
{
	if (trial_confirm(trial, task->verdict, task->evidence, err) < 0)
		return -1;
	if (trial_result_is_finding(&trial->result) && trial->source->gather_evidence)
		trial->source->gather_evidence(trial);
	return 0;
}

static int do_replay(struct trial *trial, const struct task *task, struct error *err)
{
	if (task->kind == TASK_DEBUG)
		return trial_debug(trial, err);
	if (trial_replay(trial, task->verdict, err) < 0)
		return -1;
	return task->extract ? trial_extract(trial, task->extract, err) : 0;
}

/* A target that cannot be surveyed still gets its other trials. */
static int do_survey(struct scenario *scenario, struct task_result *out, struct error *err)
{
	const struct trial_source_ops *source = scenario->source;

	if (source->survey(scenario, &out->uncovered, &out->not_covered, err) == 0)
		return 0;
	AUTO_FREE char *reason = xstrdup(err->message);

	out->status = TASK_LEFT_OUT;
	strings_take(&out->not_covered,
		     xformat("no %s was tried, because %.*s", source->surveyed_fault,
			     (int)strcspn(reason, "\n"), reason));
	return error_set(err, "no %s is planned, because %s", source->surveyed_fault, reason);
}

static int run_trial_task(struct scenarios *scenarios, const struct trial_source_ops *source,
			  const struct task *task, struct task_result *out, struct error *err)
{
	AUTO(trial_close) struct trial trial = { 0 };

	if (trial_open(&trial, scenarios, source, &task->spec, err) < 0) {
		out->status = err->code == EOPNOTSUPP ? TASK_LEFT_OUT : TASK_FAILED;
		return -1;
	}
	if ((task->kind == TASK_TRIAL	  ? do_trial(&trial, out, err)
	     : task->kind == TASK_CONFIRM ? do_confirm(&trial, task, err)
					  : do_replay(&trial, task, err)) < 0) {
		out->status = scenarios->golden_failed ? TASK_FATAL : TASK_FAILED;
		return -1;
	}
	out->trial = trial.result;
	trial.result = (struct trial_result){ 0 };
	return 0;
}

static int run_task(struct scenarios *scenarios, const struct task *task, struct task_result *out,
		    struct error *err)
{
	const struct trial_source_ops *source = source_require(task->spec.source, err);

	if (!source)
		return -1;
	if (task->kind >= TASK_TRIAL)
		return run_trial_task(scenarios, source, task, out, err);
	struct scenario *scenario = scenarios_find(scenarios, source, &task->spec, err);

	if (!scenario)
		return -1;
	if (task->kind == TASK_PROFILE)
		return do_profile(scenario, out, err);
	if (task->kind == TASK_SURVEY)
		return do_survey(scenario, out, err);
	return task->kind == TASK_INPUTS ? do_inputs(scenario, out, err)
					 : do_check(scenario, task->keep_as, out, err);
}

void worker_handle_task(struct scenarios *scenarios, const struct task *task,
			struct task_result *out)
{
	struct error err = { 0 };

	scenarios->golden_failed = false;
	if (run_task(scenarios, task, out, &err) == 0)
		return;
	if (out->status == TASK_DONE)
		out->status = TASK_FATAL;
	out->message = xstrdup(err.message);
	out->hint = xstrdup(err.hint);
}
