#include "model/aftermath_summary.h"

static const struct codec_field fields[] = {
	OPTIONAL(struct aftermath_summary, log, "log"),
	FLAGGED(struct aftermath_summary, retries, "retries", retried),
	FLAGGED(struct aftermath_summary, retry_worked, "retry_worked", retried),
	FLAGGED(struct aftermath_summary, status, "status", ended),
	OPTIONAL(struct aftermath_summary, signal, "signal"),
	OPTIONAL(struct aftermath_summary, gave_up_after_ms, "gave_up_after_ms"),
	OPTIONAL(struct aftermath_summary, still_waiting_ms, "still_waiting_ms"),
	OPTIONAL(struct aftermath_summary, answered_after_ms, "answered_after_ms"),
	ALWAYS(struct aftermath_summary, outcome, "outcome"),
	ALWAYS(struct aftermath_summary, steps, "steps"),
	ALWAYS(struct aftermath_summary, faults, "faults"),
	ALWAYS(struct aftermath_summary, text, "summary"),
	{ 0 },
};
const struct codec aftermath_summary_codec = STRUCT_CODEC(struct aftermath_summary, fields);

void aftermath_summary_free(struct aftermath_summary *summary)
{
	codec_free(&aftermath_summary_codec, summary);
}
