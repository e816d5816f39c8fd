#include "trial/confirm.h"

#include <sys/param.h>

#define RACE_ATTEMPTS 3

/* These may depend on a race. Any other finding may only have lacked time. */
static int attempts_for(enum verdict verdict)
{
	return verdict == VERDICT_CRASH || verdict == VERDICT_SILENT_CORRUPTION ||
			       verdict == VERDICT_NO_RECOVERY || verdict_is_about_data(verdict)
		       ? RACE_ATTEMPTS
		       : 1;
}

static unsigned rerun_record(const struct trial *trial, enum verdict verdict)
{
	return trial->source->rerun_record ? trial->source->rerun_record(verdict) : 0;
}

/* Recording can change the outcome, so a rerun that records more is an extra attempt. */
static int rerun(struct trial *trial, enum verdict expected, bool is_first, struct error *err)
{
	struct run_options options = { .extended = true,
				       .record = is_first ? rerun_record(trial, expected) : 0 };

	if (trial_run(trial, options, err) < 0)
		return -1;
	if (!options.record || trial->result.verdict == expected)
		return 0;
	options.record = 0;
	return trial_run(trial, options, err);
}

/* What the runs of a trial have shown so far. */
struct recurrence {
	bool seen[VERDICT_COUNT];
	struct strings differences; /* the evidence of each wrong result */
	int wrong_reruns, wrong_in_a_row;
};

static void recurrence_free(struct recurrence *so_far)
{
	strings_free(&so_far->differences);
}

/*
 * Noise makes a result differ here in one run and there in the next, so the same difference must
 * come twice, unless the result keeps being wrong. Timing can even repeat a number by chance.
 */
static bool wrong_result_has_recurred(struct recurrence *so_far, const struct trial *trial)
{
	const char *evidence = or_empty(trial->result.evidence);

	so_far->wrong_reruns++;
	so_far->wrong_in_a_row++;
	if (trial->may_be_timing)
		return so_far->wrong_in_a_row == RACE_ATTEMPTS;
	VEC_EACH(known, &so_far->differences)
		if (is_same_difference(*known, evidence))
			return true;
	strings_add(&so_far->differences, evidence);
	return so_far->wrong_reruns >= RACE_ATTEMPTS;
}

static bool has_recurred(struct recurrence *so_far, const struct trial *trial)
{
	if (trial->result.verdict == VERDICT_SILENT_CORRUPTION &&
	    (!trial->result.is_server || trial->run.details.replies.list.count))
		return wrong_result_has_recurred(so_far, trial);
	so_far->wrong_in_a_row = 0;
	return so_far->seen[trial->result.verdict];
}

int trial_confirm(struct trial *trial, enum verdict first, const char *evidence, struct error *err)
{
	AUTO(recurrence_free) struct recurrence so_far = { 0 };
	bool durable = trial->env->target->durable, recurred;
	enum verdict latest = first;
	int left = 0;

	if (first == VERDICT_SILENT_CORRUPTION && evidence)
		strings_add(&so_far.differences, evidence);
	do {
		bool is_new =
			!so_far.seen[latest] && (verdict_is_finding(latest, durable) || !left);

		if (is_new) {
			so_far.seen[latest] = true;
			left = MAX(left, attempts_for(latest));
		}
		if (rerun(trial, latest, is_new, err) < 0)
			return -1;
		latest = trial->result.verdict;
		recurred = has_recurred(&so_far, trial);
		left--;
	} while (verdict_is_finding(latest, durable) ? !recurred : left > 0);
	if (!verdict_is_finding(latest, durable) && attempts_for(first) == RACE_ATTEMPTS)
		strings_take(
			&trial->result.not_covered,
			xformat("a first verdict of %s was not confirmed by its reruns; it may "
				"depend on a race, and --format jsonl has it as first_verdict",
				verdict_name(first)));
	trial->result.confirmed = true;
	trial->result.has_first_verdict = latest != first;
	trial->result.first_verdict = first;
	return 0;
}

int trial_extract(struct trial *trial, const char *directory, struct error *err)
{
	return trial_run_once(
		trial,
		(struct run_options){ .extended = true,
				      .with_history = !trial->use_ebpf &&
						      !trial->source->policy->permanent_faults,
				      .extract = directory },
		err);
}

int trial_replay(struct trial *trial, enum verdict stored, struct error *err)
{
	for (int i = 0; i < attempts_for(stored) && !trial_result_is_finding(&trial->result); i++)
		if (rerun(trial, stored, i == 0, err) < 0)
			return -1;
	return 0;
}
