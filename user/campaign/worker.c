#include "campaign/worker.h"

#include "campaign/mutant_trial.h"
#include "campaign/reproducer.h"

static int do_profile(struct runner *runner, struct json_object *task, struct json_object *result,
		      struct error *err)
{
	size_t workload = json_number(task, "workload");
	AUTO(run_result_free) struct run_result plain = { 0 };
	AUTO(run_result_free) struct run_result run = { 0 };

	/* Unwatched first: that has the time limit, and shows sooner that the target does not work.
	 */
	if ((json_flag(task, "first") && runner_golden(runner, workload, false, &plain, err) < 0) ||
	    runner_golden(runner, workload, true, &run, err) < 0)
		return -1;
	json_put(result, "profile", json_object_get(json_child(run.details, "profile")));
	json_put_u64(result, "ns", run.stats.duration_ns);
	return 0;
}

static int do_job(struct runner *runner, struct json_object *task, struct json_object *result,
		  struct error *err)
{
	struct json_object *specs = json_child(task, "trials");
	struct json_object *results = json_put(result, "results", json_new_array());

	for (size_t i = 0; i < json_count(specs); i++) {
		AUTO(trial_free)
		struct trial trial = { .runner = runner, .spec = json_at(specs, i) };

		if (trial_prepare(&trial, err) < 0) {
			json_put_string(result, "left_out", err->message);
			return err->code == EOPNOTSUPP ? 0 : -1;
		}
		if (trial_run(&trial, false, err) < 0)
			return -1;
		json_append(results, trial_result(&trial));
		if (trial.run.stats.matched <= json_number(trial.spec, "last"))
			break;
	}
	return 0;
}

/* A crash or a wrong result may hinge on a race. The others may only have needed more time. */
static int attempts_for(struct json_object *record)
{
	enum verdict verdict = verdict_named(json_text(record, "verdict"));

	return verdict == VERDICT_CRASH || verdict == VERDICT_SILENT_CORRUPTION ? 3 : 1;
}

static int run_again(struct runner *runner, struct json_object *task, bool confirming,
		     struct json_object *result, struct error *err)
{
	AUTO(trial_free)
	struct trial trial = { .runner = runner, .spec = json_child(task, "spec") };

	if (trial_prepare(&trial, err) < 0)
		return -1;
	for (int left = confirming ? attempts_for(json_child(task, "record")) : 1;
	     left > 0 && !verdict_severity(trial.judgement.verdict); left--)
		if (trial_run(&trial, true, err) < 0)
			return -1;
	struct json_object *one =
		json_append(json_put(result, "results", json_new_array()), trial_result(&trial));

	if (confirming && verdict_severity(trial.judgement.verdict))
		evidence_gather(&trial, json_child(one, "record"));
	return 0;
}

int worker_do(struct runner *runner, struct json_object *task, struct json_object *result,
	      struct error *err)
{
	const char *kind = json_text(task, "task");

	if (runner->setup->of_config)
		return mutant_task(runner, task, result, err);
	if (strcmp(kind, "profile") == 0)
		return do_profile(runner, task, result, err);
	if (strcmp(kind, "job") == 0)
		return do_job(runner, task, result, err);
	return run_again(runner, task, strcmp(kind, "confirm") == 0, result, err);
}
