#include "trial/data.h"

#include "base/hash.h"
#include "base/path.h"
#include "judge/blame.h"
#include "judge/data.h"
#include "judge/file_match.h"
#include "sandbox/fs_diff.h"

#define VARIANT_RUNS 2

static bool has_checks(const struct target *target)
{
	return target->checks.list.count || target->data_check.list.count;
}

void trial_configure_data(struct run_spec *spec)
{
	/* The files that tests leave are no result. Only the user's own checks judge them. */
	if (spec->env->is_test_suite) {
		spec->compare_files = has_checks(spec->env->target) || spec->record & RECORD_FILES;
		return;
	}
	spec->compare_files = !target_is_server(spec->env->target);
	spec->needs_rerun = spec->compare_files && spec->faults->count ? files_need_rerun : NULL;
	/* Success with other files than the usual ones is a wrong result, which outranks a loss. */
	spec->reruns_only_failures = !spec->golden->varies && !(spec->record & RECORD_FILES);
}

static int add_variants(struct scenario *scenario, enum run_variant variant, struct error *err)
{
	const struct golden_runs *runs =
		variant == RUN_TWICE ? &scenario->baseline->twice : &scenario->baseline->idle;

	while (runs->runs.count < VARIANT_RUNS)
		if (scenario_add_variant(scenario, variant, err) < 0)
			return -1;
	return 0;
}

static bool is_stale(const struct trial *trial, const struct golden_runs *runs)
{
	return runs->runs.count && runs->last_started != time(NULL) &&
	       trial_needs_fresh_run(trial, runs);
}

/* The golden runs that only a suspect trial needs. */
static int add_golden_runs(struct trial *trial, enum verdict suspected, struct error *err)
{
	struct scenario *scenario = trial->scenario;

	if ((trial->run.stats.recovery.ran && add_variants(scenario, RUN_TWICE, err) < 0) ||
	    (has_checks(trial->env->target) && add_variants(scenario, RUN_IDLE, err) < 0))
		return -1;
	if (!verdict_is_about_data(suspected))
		return 0;
	if (is_stale(trial, &scenario->baseline->twice) &&
	    scenario_add_variant(scenario, RUN_TWICE, err) < 0)
		return -1;
	return is_stale(trial, &scenario->baseline->golden) ? scenario_add_golden(scenario, err)
							    : 0;
}

void trial_set_data_verdict(struct trial *trial, enum verdict verdict, char *effect, char *evidence)
{
	struct trial_result *result = &trial->result;

	free(result->effect);
	free(result->evidence);
	result->verdict = verdict;
	result->effect = effect;
	result->evidence = evidence;
	result->durable = verdict == VERDICT_NOT_DURABLE && trial->env->target->durable;
}

void trial_explain_data(struct trial *trial, const struct file_op *blamed, bool destroyed)
{
	const struct target *target = trial->env->target;
	struct data_report *report = &trial->result.data;

	if (!blamed)
		return;
	if (!report->file)
		report->file = xstrdup(display_path(target, file_op_target(blamed)));

	const struct explanation_input input = {
		target,
		&trial->run.details.history,
		blamed,
		destroyed,
		.moved_away =
			destroyed && blamed->kind == OP_RENAME &&
			strcmp(report->file, display_path(target, file_op_target(blamed))) != 0,
	};

	explain_loss(&input, report);
}

static char *effect_of(const struct data_verdict *found, const char *name)
{
	if (found->verdict == VERDICT_NEEDS_CLEANUP)
		return xstrdup("leaves files that keep it from running again");
	if (found->verdict == VERDICT_NOT_DURABLE)
		return xformat("loses its change to \"%s\"", name);
	return name ? xformat("loses \"%s\"", name) : xstrdup("fails the check of its data");
}

static void take_verdict(struct trial *trial, struct data_verdict *found)
{
	const struct target *target = trial->env->target;
	const struct file_history *history = &trial->run.details.history;
	struct data_report *report = &trial->result.data;

	report->file = found->file ? xstrdup(display_path(target, found->file)) : NULL;
	report->copy = found->copy ? xstrdup(display_path(target, found->copy)) : NULL;
	trial_set_data_verdict(trial, found->verdict, effect_of(found, report->file),
			       TAKE(found->evidence));
	trial->needs_history = verdict_is_about_data(found->verdict) && !history->stacks.count;
	if (found->verdict == VERDICT_NOT_DURABLE) {
		trial_explain_data(trial, blame_lost_file(history, found->file), false);
	} else if (found->verdict == VERDICT_DATA_LOSS) {
		const struct file_op *destroyer =
			found->file ? blame_destroyer(history, found->file)
				    : blame_unfinished(history, (struct blame_filter){ 0 });

		trial_explain_data(trial, destroyer ? destroyer : blame_lost_request(history, 0),
				   destroyer);
	}
}

static void note_gaps(const struct trial *trial, struct strings *out)
{
	if (trial->env->is_test_suite)
		return;
	if (trial->run.files.incomplete)
		strings_take(out, xformat("only the first %d changed files were compared",
					  FS_DIFF_MAX_FILES));
	golden_note_uncompared(&trial->scenario->baseline->golden, trial->env->target, out);
	if (trial->run.stats.recovery.failure == RECOVERY_NO_REPLY)
		strings_take(out, xformat("after the rerun, %s in time",
					  trial->run.stats.recovery.what.text));
}

int trial_judge_data(struct trial *trial, bool after_success, struct error *err)
{
	struct scenario *scenario = trial->scenario;
	const struct data_input input = { trial->env->target,
					  &scenario->baseline->golden,
					  &scenario->baseline->twice,
					  &scenario->baseline->idle,
					  &trial->run,
					  after_success,
					  trial->env->is_test_suite };

	if (!trial->run.data_tested || trial->result.verdict < VERDICT_DATA_LOSS)
		return 0;
	/* The result has been excused after all, so its files are still to be judged. */
	if (trial->run.rerun_skipped) {
		trial->needs_history = true;
		return 0;
	}
	AUTO(data_verdict_free) struct data_verdict found = data_judge(&input);

	/* Only the files of a second run can show that a rerun has rolled the first one back. */
	if (found.verdict != VERDICT_NO_CHANGE ||
	    (after_success && trial->run.stats.recovery.ran)) {
		if (add_golden_runs(trial, found.verdict, err) < 0)
			return -1;
		data_verdict_free(&found);
		scenario_pair_names(scenario, &trial->run);
		found = data_judge(&input);
	}
	note_gaps(trial, &trial->result.not_covered);
	if (found.verdict < trial->result.verdict && found.verdict != VERDICT_NO_CHANGE)
		take_verdict(trial, &found);
	return 0;
}

/* A failed call shows a loss more simply than a kill, and a kill more simply than a power cut. */
static int rank_of(const struct trial_result *result)
{
	const struct data_report *data = &result->data;
	enum realism realism = result->call.has_realism ? result->call.realism : REALISM_COMMON;
	int severity =
		data->copy ? verdict_severity(VERDICT_HANG) - 1 : verdict_severity(result->verdict);
	int simplicity = result->faults.count > 1 ? 0
			 : result->fault_kind == FAULT_POWER_CUT
				 ? 1 + 2 * (int)data->file_systems.count + result->exited
			 : result->fault_kind == FAULT_KILL ? 8
							    : 8 + (result->fired == 1);

	return (realism != REALISM_LIE) * 1000 + severity * 100 + (int)realism * 10 + simplicity;
}

struct finding_keys data_finding_keys(const struct trial_result *result)
{
	const struct timeline_entry *blamed = data_report_blamed(&result->data);
	/* A server that cannot read back a write lacks another guarantee than one that loses it. */
	uint64_t verdict = hash_string(hash_string(HASH_START, verdict_name(result->verdict)),
				       result->is_server ? or_empty(result->effect) : "");
	uint64_t code = verdict;
	uint64_t file = hash_string(verdict, or_empty(result->data.file));
	struct finding_keys keys = { .rank = rank_of(result) };

	for (size_t i = 0; blamed && i < blamed->stack.frames.count; i++) {
		const struct frame *frame = &blamed->stack.frames.items[i];

		code = hash_number(hash_string(code, path_last(frame->module)), frame->offset);
	}
	finding_key_spell(keys.code, code == verdict ? file : code);
	finding_key_spell(keys.file, file);
	return keys;
}
