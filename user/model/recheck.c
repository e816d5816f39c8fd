#include "model/recheck.h"

size_t recheck_count(const struct recheck *recheck, enum recheck_status status)
{
	size_t count = 0;

	VEC_EACH(finding, &recheck->findings)
		count += finding->wanted && finding->status == status;
	return count;
}

bool recheck_passed(const struct recheck *recheck)
{
	return !recheck_count(recheck, RECHECK_NOT_FOUND) &&
	       !recheck_count(recheck, RECHECK_STILL_THERE);
}

void recheck_free(struct recheck *recheck)
{
	VEC_EACH(finding, &recheck->findings) {
		free(finding->id);
		free(finding->reason);
		trial_result_free(&finding->before);
		trial_result_free(&finding->now);
	}
	VEC_FREE(&recheck->findings);
	free(recheck->target_name);
}
