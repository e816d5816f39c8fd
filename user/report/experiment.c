#include "report/experiment.h"

#include "base/duration.h"
#include "report/trace_file.h"

#define MAX_ERRORS 5
#define MAX_SUSPECTS 3

static void read_trace(struct phase_report *phase, const struct saved_trace *saved,
		       const char *folder)
{
	AUTO_FREE char *path = xformat("%s/%s", folder, saved->file);
	AUTO(trace_file_free) struct trace_file trace = { 0 };
	AUTO(strings_free) struct strings gaps = { 0 };
	const struct trace_destination destination = { &phase->groups, saved->target,
						       saved->start_ns };
	struct error err = { 0 };

	if (trace_file_read(path, destination, &trace, &err) < 0)
		strings_take(&gaps, xformat("Its trace cannot be read: %s.", err.message));
	else
		trace_file_gaps(&trace, &gaps);
	VEC_EACH(gap, &gaps) {
		AUTO_FREE char *sentence = xformat("%s: %s", saved->target, *gap);

		if (strings_find(&phase->not_seen, sentence) < 0)
			strings_add(&phase->not_seen, sentence);
	}
}

static bool has_trace(const struct phase_result *phase, const char *target)
{
	VEC_EACH(trace, &phase->traces)
		if (strcmp(trace->target, target) == 0)
			return true;
	return false;
}

static void add_gaps(struct phase_report *report, const struct experiment_result *result)
{
	const struct phase_result *phase = report->result;
	struct strings *out = &report->not_seen;

	if (phase->state == PHASE_NOT_RUN) {
		strings_add(out, "The phase was not run, because the experiment had been aborted.");
		return;
	}
	if (!report->has_results) {
		strings_add(out, "sysfault was killed in this phase, or is still in it, so its "
				 "counts are missing.");
		return;
	}
	if (phase->state == PHASE_ABORTED)
		strings_take(out, xformat("The phase ran for only %s of %s.",
					  duration_label(phase->end_ns - phase->start_ns).text,
					  duration_label(phase->planned_ns).text));
	VEC_EACH(fault, &phase->faults) {
		bool is_traced =
			fault->kind == EXPERIMENT_RULE || fault->kind == EXPERIMENT_CONDITION;

		if (!fault->fired)
			strings_take(out, xformat("%s: %s never fired, so it was not tested.",
						  fault->target, fault->text));
		else if (is_traced && !has_trace(phase, fault->target))
			strings_take(out, xformat("%s: No trace shows which code met %s.",
						  fault->target, fault->text));
	}
	for (size_t i = 0; i < phase->probes.count; i++)
		if (!phase->probes.items[i].ok && !phase->probes.items[i].failed)
			strings_take(out, xformat("The probe %s made no attempt.",
						  result->probes.items[i].name));
}

static void count_error(struct error_counts *counts, const char *error)
{
	VEC_EACH(known, &counts->list) {
		if (strcmp(known->error, error) != 0)
			continue;
		known->count++;
		return;
	}
	if (counts->list.count < MAX_ERRORS)
		*VEC_ADD(&counts->list) = (struct error_count){ error, 1 };
}

static int compare_errors(const void *one, const void *other)
{
	const struct error_count *a = one, *b = other;

	return (a->count < b->count) - (a->count > b->count) ?: strcmp(a->error, b->error);
}

static struct error_counts errors_of(const struct probe_history *probe, int phase)
{
	struct error_counts counts = { 0 };

	VEC_EACH(attempt, &probe->attempts)
		if (attempt->phase == phase && attempt->outcome != ATTEMPT_OK && attempt->error)
			count_error(&counts, attempt->error);
	VEC_SORT(&counts.list, compare_errors);
	return counts;
}

/* A phase can also fail because a fault never fired, and no code is to blame for that. */
static bool probe_failed_in(const struct phase_result *phase)
{
	VEC_EACH(tally, &phase->probes)
		if (tally->failed > tally->allowed ||
		    (!tally->passed && phase->state == PHASE_FAILED))
			return true;
	return false;
}

static bool is_suspected(const struct phase_report *phase, const struct frame *place)
{
	AUTO_FREE char *text = frame_text(place);

	VEC_EACH(suspect, &phase->suspects) {
		AUTO_FREE char *other = frame_text(fault_group_place(suspect->group));

		if (strcmp(text, other) == 0)
			return true;
	}
	return false;
}

/* If any code reacted badly, the code that did not is left out. */
static void find_suspects(struct phase_report *phase)
{
	const struct phase_report *source = phase;
	bool only_serious = false;

	while (source->number > 1 && !source->result->faults.count)
		source--;
	VEC_EACH(group, &source->groups.list) {
		const struct frame *place = fault_group_place(group);
		bool is_serious =
			group->reactions.count && reaction_is_serious(group->reactions.items);

		if (phase->suspects.count == MAX_SUSPECTS || (only_serious && !is_serious))
			return;
		if (!place || is_suspected(phase, place))
			continue;
		*VEC_ADD(&phase->suspects) = (struct suspect){ group, source };
		only_serious |= is_serious;
	}
}

static char *verdict_of(const struct experiment_result *result)
{
	size_t count = result->phases.count, failed = 0, begun = 0;

	VEC_EACH(phase, &result->phases) {
		failed += phase->state == PHASE_FAILED;
		begun += phase->state != PHASE_NOT_RUN;
	}
	if (result->aborted && !begun)
		return xstrdup("aborted before the first phase");
	if (result->aborted)
		return xformat("aborted in phase %zu of %zu", begun, count);
	if (failed)
		return xformat("failed in %zu of %zu phase%s", failed, count, plural(count));
	return xstrdup(result->passed ? "passed" : "failed");
}

struct experiment_report experiment_report_make(const struct experiment_result *result,
						const char *folder)
{
	struct experiment_report report = { .result = result, .verdict = verdict_of(result) };

	VEC_EACH(phase_result, &result->phases) {
		struct phase_report *phase = VEC_ADD(&report.phases);

		*phase = (struct phase_report){ .result = phase_result,
						.number = report.phases.count };
		phase->has_results = phase_result->state != PHASE_NOT_RUN &&
				     (phase_result->state != PHASE_ABORTED ||
				      phase_result->end_ns > phase_result->start_ns);
		add_gaps(phase, result);
		VEC_EACH(trace, &phase_result->traces)
			read_trace(phase, trace, folder);
		fault_groups_sort(&phase->groups);
		VEC_EACH(probe, &result->probes)
			*VEC_ADD(&phase->errors) = errors_of(probe, (int)phase->number - 1);
	}
	VEC_EACH(phase, &report.phases)
		if (phase_went_wrong(phase) && probe_failed_in(phase->result))
			find_suspects(phase);
	return report;
}

void experiment_report_free(struct experiment_report *report)
{
	VEC_EACH(phase, &report->phases) {
		fault_groups_free(&phase->groups);
		VEC_EACH(counts, &phase->errors)
			VEC_FREE(&counts->list);
		VEC_FREE(&phase->errors);
		VEC_FREE(&phase->suspects);
		strings_free(&phase->not_seen);
	}
	VEC_FREE(&report->phases);
	free(report->verdict);
}

bool phase_went_wrong(const struct phase_report *phase)
{
	return phase->result->state == PHASE_FAILED || phase->result->state == PHASE_ABORTED;
}

const char *phase_state_text(const struct phase_report *phase)
{
	return phase->result->state == PHASE_NOT_RUN ? "not run"
						     : phase_state_name(phase->result->state);
}
