#include "model/verdict.h"

#include <string.h>

static const struct {
	const char *name;
	int harm;
} verdicts[VERDICT_COUNT] = {
	[VERDICT_NOT_TRIGGERED] = { "not_triggered", 0 },
	[VERDICT_SILENT_CORRUPTION] = { "silent_corruption", 9 },
	[VERDICT_ABORTED] = { "aborted", 0 },
	[VERDICT_CRASH] = { "crash", 7 },
	[VERDICT_NO_RECOVERY] = { "no_recovery", 7 },
	[VERDICT_HANG] = { "hang", 5 },
	[VERDICT_DEGRADED] = { "degraded", 3 },
	[VERDICT_ERROR_EXIT] = { "error_exit", 0 },
	[VERDICT_HANDLED] = { "handled", 0 },
	[VERDICT_NO_CHANGE] = { "no_change", 0 },
	[VERDICT_NOT_APPLIED] = { "not_applied", 0 },
	[VERDICT_DIAGNOSED] = { "diagnosed", 0 },
	[VERDICT_UNDIAGNOSED] = { "undiagnosed", 4 },
	[VERDICT_SILENTLY_OVERRIDDEN] = { "silently_overridden", 2 },
	[VERDICT_SILENTLY_ACCEPTED] = { "silently_accepted", 0 },
};

const char *verdict_name(enum verdict verdict)
{
	return verdicts[verdict].name;
}

enum verdict verdict_named(const char *name)
{
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (strcmp(name, verdict_name(verdict)) == 0)
			return verdict;
	return VERDICT_NO_CHANGE;
}

int verdict_severity(enum verdict verdict)
{
	return verdicts[verdict].harm;
}

const char *realism_name(enum realism realism)
{
	static const char *const names[] = { "lie", "unusual", "rare", "common" };

	return names[realism];
}

enum realism realism_named(const char *name)
{
	enum realism realism = 0;

	while (realism < REALISM_COMMON && strcmp(name, realism_name(realism)) != 0)
		realism++;
	return realism;
}
