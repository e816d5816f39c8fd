/* How a trial ended. */
#pragma once

#include "base/codec.h"

#include <stdbool.h>

/* In the order in which they are considered: the first that applies is the verdict. */
enum verdict {
	VERDICT_NOT_TRIGGERED,
	VERDICT_SILENT_CORRUPTION,
	VERDICT_DATA_LOSS,
	VERDICT_ABORTED,
	VERDICT_CRASH,
	VERDICT_NO_RECOVERY,
	VERDICT_HANG,
	VERDICT_DEGRADED,
	VERDICT_NOT_DURABLE,
	VERDICT_NEEDS_CLEANUP,
	VERDICT_ERROR_EXIT,
	VERDICT_HANDLED,
	VERDICT_NO_CHANGE,
	/* For configuration trials. Among these, crash and hang are considered second and third. */
	VERDICT_NOT_APPLIED,
	VERDICT_DIAGNOSED,
	VERDICT_UNDIAGNOSED,
	VERDICT_SILENTLY_OVERRIDDEN,
	VERDICT_SILENTLY_ACCEPTED,
	VERDICT_COUNT
};

const char *verdict_name(enum verdict verdict);
/* Returns false for an unknown name. */
bool verdict_parse(const char *name, enum verdict *out);
/* From 1 to 9 for a verdict that can make a finding; 0 for the others. */
int verdict_severity(enum verdict verdict);
/* `durable` says whether the target promises that its results survive a power cut. */
bool verdict_is_finding(enum verdict verdict, bool durable);
bool verdict_is_about_data(enum verdict verdict);

/* How likely a real system is to give a fault. */
enum realism {
	REALISM_LIE,	 /* no kernel behaves so */
	REALISM_UNUSUAL, /* not known to happen at this call */
	REALISM_RARE,
	REALISM_COMMON,
};

extern const struct codec verdict_codec, realism_codec;

const char *realism_name(enum realism realism);
