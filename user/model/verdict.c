#include "model/verdict.h"

#include <string.h>

static const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_NOT_TRIGGERED] = "not_triggered",
	[VERDICT_SILENT_CORRUPTION] = "silent_corruption",
	[VERDICT_DATA_LOSS] = "data_loss",
	[VERDICT_ABORTED] = "aborted",
	[VERDICT_CRASH] = "crash",
	[VERDICT_NO_RECOVERY] = "no_recovery",
	[VERDICT_HANG] = "hang",
	[VERDICT_DEGRADED] = "degraded",
	[VERDICT_NOT_DURABLE] = "not_durable",
	[VERDICT_NEEDS_CLEANUP] = "needs_cleanup",
	[VERDICT_ERROR_EXIT] = "error_exit",
	[VERDICT_HANDLED] = "handled",
	[VERDICT_NO_CHANGE] = "no_change",
	[VERDICT_NOT_APPLIED] = "not_applied",
	[VERDICT_DIAGNOSED] = "diagnosed",
	[VERDICT_UNDIAGNOSED] = "undiagnosed",
	[VERDICT_SILENTLY_OVERRIDDEN] = "silently_overridden",
	[VERDICT_SILENTLY_ACCEPTED] = "silently_accepted",
};
static const char *const realism_names[] = { "lie", "unusual", "rare", "common" };

const struct codec verdict_codec = ENUM_CODEC(verdict_names);
const struct codec realism_codec = ENUM_CODEC(realism_names);

const char *verdict_name(enum verdict verdict)
{
	return verdict_names[verdict];
}

bool verdict_parse(const char *name, enum verdict *out)
{
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (strcmp(name, verdict_names[verdict]) == 0) {
			*out = verdict;
			return true;
		}
	}
	return false;
}

int verdict_severity(enum verdict verdict)
{
	static const int severities[VERDICT_COUNT] = {
		[VERDICT_SILENT_CORRUPTION] = 9,   [VERDICT_CRASH] = 7,
		[VERDICT_NO_RECOVERY] = 7,	   [VERDICT_HANG] = 5,
		[VERDICT_UNDIAGNOSED] = 4,	   [VERDICT_DEGRADED] = 3,
		[VERDICT_SILENTLY_OVERRIDDEN] = 2, [VERDICT_DATA_LOSS] = 8,
		[VERDICT_NOT_DURABLE] = 6,
	};

	return severities[verdict];
}

bool verdict_is_finding(enum verdict verdict, bool durable)
{
	return verdict == VERDICT_NOT_DURABLE ? durable : verdict_severity(verdict) > 0;
}

const char *realism_name(enum realism realism)
{
	return realism_names[realism];
}

bool verdict_is_about_data(enum verdict verdict)
{
	return verdict == VERDICT_DATA_LOSS || verdict == VERDICT_NOT_DURABLE;
}
