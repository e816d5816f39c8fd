#include "report/experiment_words.h"

char *experiment_origin_text(const struct experiment_result *result)
{
	return xformat("Started at %s on %s, under Linux %s, and ran for %s.",
		       or_empty(result->started), or_empty(result->host), or_empty(result->kernel),
		       duration_label(result->duration_ns).text);
}

char *phase_time_text(const struct phase_report *phase)
{
	const struct phase_result *result = phase->result;
	struct text text = { 0 };

	if (result->state == PHASE_NOT_RUN)
		text_format(&text, "planned for %s", duration_label(result->planned_ns).text);
	else if (!phase->has_results)
		text_format(&text, "from %s", duration_label(result->start_ns).text);
	else
		text_format(&text, "from %s to %s", duration_label(result->start_ns).text,
			    duration_label(result->end_ns).text);
	if (result->recover_within_ns)
		text_format(&text, ", with %s to recover",
			    duration_label(result->recover_within_ns).text);
	return text_take(&text);
}

char *fault_firing_text(const struct fault_history *fault, const struct phase_report *phase)
{
	if (!phase->has_results)
		return xstrdup(phase->result->state == PHASE_NOT_RUN ? "not tried" : "not counted");
	if (fault->fired == 1)
		return xstrdup("fired once");
	if (fault->fired)
		return xformat("fired %" PRIu64 " times", fault->fired);
	return xformat("never fired%s%s", fault->unfired_reason ? ": " : "",
		       or_empty(fault->unfired_reason));
}

char *tally_result_text(const struct probe_tally *tally)
{
	if (!tally->passed)
		return xstrdup(tally->reason ? tally->reason : "did not hold");
	if (tally->recovered)
		return xformat("recovered after %s", duration_label(tally->recovery_ns).text);
	if (!tally->failed)
		return xstrdup(tally->ok ? "held" : "made no attempt");
	if (tally->must_fail)
		return xstrdup("failed, as it had to");
	return xstrdup(tally->failed > tally->allowed ? "held, within its limits"
						      : "failed, as allowed");
}

char *error_counts_text(const struct error_counts *counts)
{
	struct text text = { 0 };

	VEC_EACH(item, &counts->list) {
		text_format(&text, "%s%s", text.length ? ", " : "", item->error);
		if (item->count > 1)
			text_format(&text, " (%" PRIu64 " times)", item->count);
	}
	return text_take(&text);
}

char *suspect_text(const struct suspect *suspect, const struct phase_report *phase)
{
	const struct fault_group *group = suspect->group;
	AUTO_FREE char *call = fault_group_call_text(group);
	struct text text = { 0 };

	text_format(&text, "in %s met the fault", group->target);
	if (suspect->phase != phase)
		text_format(&text, " of \"%s\"", suspect->phase->result->name);
	text_format(&text, " at %s", call);
	if (group->reactions.count)
		text_format(&text, "; then: %s", group->reactions.items[0].summary);
	return text_take(&text);
}

struct duration_label latency_label(const struct probe_tally *tally, uint64_t latency_ns)
{
	return tally->ok ? duration_label(latency_ns) : (struct duration_label){ "-" };
}
