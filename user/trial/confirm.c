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

int trial_confirm(struct trial *trial, enum verdict first, struct error *err)
{
	bool seen[VERDICT_COUNT] = { 0 };
	bool durable = trial->env->target->durable;
	enum verdict latest = first;
	int left = 0;

	do {
		bool is_new = verdict_is_finding(latest, durable) || !left;

		if (is_new) {
			seen[latest] = true;
			left = MAX(left, attempts_for(latest));
		}
		if (rerun(trial, latest, is_new, err) < 0)
			return -1;
		latest = trial->result.verdict;
		left--;
	} while (verdict_is_finding(latest, durable) ? !seen[latest] : left > 0);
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
