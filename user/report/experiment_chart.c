#include "report/experiment_chart.h"

#include "base/clock.h"
#include "base/duration.h"
#include "report/chart.h"

#include <math.h>
#include <sys/param.h>

#define LEAST_LATENCY (100 * MICROSECOND)
#define LEGEND                                                                                     \
	"<span><i class=\"key ok\"></i>probe held</span>"                                          \
	"<span><i class=\"key allowed\"></i>failed, as allowed</span>"                             \
	"<span><i class=\"key failed\"></i>failed</span>"                                          \
	"<span><i class=\"key dot\"></i>latency, logarithmic</span>"                               \
	"<span><i class=\"key limit\"></i>time limit</span>"                                       \
	"<span><i class=\"key fault\"></i>fault</span>"                                            \
	"<span><i class=\"marker kill\"></i>kill</span>"                                           \
	"<span><i class=\"marker exit\"></i>exit</span>"                                           \
	"<span><i class=\"marker start\"></i>start</span>"

/* The levels of a probe's strip. Where attempts share a column, the worst is shown. */
enum {
	LEVEL_OK = 1,
	LEVEL_ALLOWED,
	LEVEL_FAILED
};

static const struct strip_style attempt_styles[] = {
	{ "ok", "held", 35 },
	{ "allowed", "failed, as allowed", 70 },
	{ "failed", "failed", 100 },
};
static const struct strip_style fault_styles[] = {
	{ "unfired", "never fired", 100 },
	{ "fault", "the fault held", 100 },
};

static struct time_span span_of(const struct phase_result *phase)
{
	return (struct time_span){ phase->start_ns, phase->end_ns };
}

static void write_phases(const struct chart *chart, const struct experiment_report *report)
{
	VEC_EACH(phase, &report->phases)
		if (phase->result->state != PHASE_NOT_RUN)
			chart_band(chart, span_of(phase->result),
				   phase_went_wrong(phase)	 ? "wrong"
				   : phase->result->faults.count ? "faulted"
								 : "");
	chart_lane_start(chart, "phases", "Phases", NULL, NULL);
	VEC_EACH(phase, &report->phases) {
		AUTO_FREE char *anchor = xformat("phase-%zu", phase->number);

		if (phase->result->state != PHASE_NOT_RUN)
			chart_label(chart, span_of(phase->result),
				    phase_state_name(phase->result->state), phase->result->name,
				    anchor);
	}
	chart_lane_end(chart, NULL, NULL);
}

/* A target's faults of one phase are in rows one below the other. NULL if it has too few. */
static const struct fault_history *fault_in_row(const struct phase_result *phase,
						const char *target, size_t row)
{
	VEC_EACH(fault, &phase->faults)
		if (phase->state != PHASE_NOT_RUN && strcmp(fault->target, target) == 0 && !row--)
			return fault;
	return NULL;
}

static uint64_t start_of(const struct fault_history *fault, const struct phase_result *phase)
{
	return fault->spans.count ? fault->spans.items[0].start_ns : phase->start_ns;
}

/* The label may be longer than its fault, and goes on until the next fault of the row. */
static void write_fault_label(const struct chart *chart, const struct experiment_result *result,
			      const struct phase_result *phase, const struct fault_history *fault,
			      size_t row)
{
	struct time_span room = { start_of(fault, phase), chart->duration_ns };
	AUTO_FREE char *text = xformat(
		"%s%s", fault->fired || phase->end_ns == phase->start_ns ? "" : "never fired: ",
		fault->text);

	for (const struct phase_result *later = phase + 1;
	     later < result->phases.items + result->phases.count; later++) {
		const struct fault_history *next = fault_in_row(later, fault->target, row);

		if (next) {
			room.end_ns = start_of(next, later);
			break;
		}
	}
	chart_label(chart, room, "", text, NULL);
}

/* Writes nothing, and returns false, if no phase has so many faults on the target. */
static bool write_fault_row(const struct chart *chart, const struct experiment_result *result,
			    const char *target, size_t row)
{
	struct markers kills = { .class = "kill" };
	struct strip strip = { 0 };
	bool started = false;

	VEC_EACH(phase, &result->phases) {
		const struct fault_history *fault = fault_in_row(phase, target, row);

		if (!fault)
			continue;
		if (!started)
			chart_lane_start(chart, row ? "injected further" : "injected",
					 row ? "" : target, NULL, NULL);
		started = true;
		write_fault_label(chart, result, phase, fault, row);
		VEC_EACH(span, &fault->spans) {
			if (fault->kind == EXPERIMENT_KILL)
				chart_marker(chart, &kills, span->start_ns, fault->text);
			else
				strip_mark(&strip, chart,
					   (struct time_span){ span->start_ns, span->end_ns },
					   1 + (fault->fired > 0));
		}
	}
	if (!started)
		return false;
	chart_strip(chart, &strip, fault_styles);
	chart_lane_end(chart, NULL, NULL);
	return true;
}

/* Only for a target that has a process which began or ended during the experiment. */
static void write_instances(const struct chart *chart, const struct experiment_result *result,
			    const char *target, bool is_first_row)
{
	struct markers exits = { .class = "exit" }, starts = { .class = "start" };
	struct strip running = { 0 };
	bool changed = false;

	VEC_EACH(instance, &result->instances)
		changed |= strcmp(instance->target, target) == 0 &&
			   (instance->start_ns || instance->ended);
	if (!changed)
		return;
	chart_lane_start(chart, is_first_row ? "instances" : "instances further",
			 is_first_row ? target : "", "running", NULL);
	VEC_EACH(instance, &result->instances) {
		AUTO_FREE char *started = xformat("%s started", instance->name);
		AUTO_FREE char *ended = xformat("%s ended", instance->name);

		if (strcmp(instance->target, target) != 0)
			continue;
		strip_mark(&running, chart,
			   (struct time_span){ instance->start_ns, instance->ended
									   ? instance->end_ns
									   : chart->duration_ns },
			   1);
		if (instance->start_ns)
			chart_marker(chart, &starts, instance->start_ns, started);
		if (instance->ended)
			chart_marker(chart, &exits, instance->end_ns, ended);
	}
	chart_strip(chart, &running, &(struct strip_style){ "neutral", "running", 15 });
	chart_lane_end(chart, NULL, NULL);
}

static void add_once(struct strings *names, const char *name)
{
	if (strings_find(names, name) < 0)
		strings_add(names, name);
}

static void write_targets(const struct chart *chart, const struct experiment_result *result)
{
	AUTO(strings_free) struct strings targets = { 0 };

	VEC_EACH(phase, &result->phases)
		VEC_EACH(fault, &phase->faults)
			add_once(&targets, fault->target);
	VEC_EACH(instance, &result->instances)
		add_once(&targets, instance->target);
	VEC_EACH(target, &targets) {
		size_t rows = 0;

		while (write_fault_row(chart, result, *target, rows))
			rows++;
		write_instances(chart, result, *target, !rows);
	}
}

static unsigned level_of(const struct probe_attempt *attempt)
{
	return attempt->outcome == ATTEMPT_OK	     ? LEVEL_OK
	       : attempt->outcome == ATTEMPT_ALLOWED ? LEVEL_ALLOWED
						     : LEVEL_FAILED;
}

/* A gap takes the better of its neighbours, so that no failure is drawn where there was none. */
static void fill_gaps(struct strip *strip, const struct strip *wanted)
{
	for (size_t start = 1, end = 1; start < CHART_COLUMNS; start = ++end) {
		unsigned level = strip->levels[start - 1];

		while (end < CHART_COLUMNS && !strip->levels[end])
			end++;
		if (end < CHART_COLUMNS)
			level = MIN(level, strip->levels[end]);
		for (size_t i = start; i < end && wanted->levels[i]; i++)
			strip->levels[i] = level;
	}
}

/* An attempt stands for the time until the next is due, within its phase. */
static struct strip results_of(const struct chart *chart, const struct experiment_result *result,
			       const struct probe_history *probe)
{
	struct strip results = { 0 }, probing = { 0 };

	VEC_EACH(attempt, &probe->attempts) {
		uint64_t start = attempt->start_ns, due = start + probe->every_ns;
		uint64_t end = attempt->phase < 0 ? result->phases.items[0].start_ns
						  : result->phases.items[attempt->phase].end_ns;

		strip_mark(&results, chart, (struct time_span){ start, MIN(due, end) },
			   level_of(attempt));
		strip_mark(&probing, chart,
			   (struct time_span){ start,
					       due + attempt->latency_ns + probe->every_ns / 2 },
			   1);
	}
	fill_gaps(&results, &probing);
	return results;
}

/*
 * All probes share a scale, from a power of ten to the longest time limit. An attempt is ended at
 * its limit, so it can be only a little above that.
 */
static struct time_span scale_of(const struct experiment_result *result)
{
	struct time_span scale = { LEAST_LATENCY, LEAST_LATENCY * 10 };
	uint64_t least = NEVER;

	VEC_EACH(probe, &result->probes) {
		scale.end_ns = MAX(scale.end_ns, probe->within_ns);
		VEC_EACH(attempt, &probe->attempts)
			least = MIN(least, attempt->latency_ns);
	}
	while (scale.start_ns <= least / 10 && scale.start_ns <= scale.end_ns / 100)
		scale.start_ns *= 10;
	return scale;
}

/* Above 0, which in a series means that there is no value. */
static double height_of(struct time_span scale, uint64_t latency_ns)
{
	double bottom = (double)scale.start_ns;

	return MAX(log((double)MAX(latency_ns, scale.start_ns) / bottom) /
			   log((double)scale.end_ns / bottom),
		   1e-6);
}

static void write_probe(const struct chart *chart, const struct experiment_result *result,
			const struct probe_history *probe)
{
	struct strip results = results_of(chart, result, probe);
	struct time_span scale = scale_of(result);

	chart_lane_start(chart, "probe", probe->name, probe->description, NULL);
	chart_plot_start(chart);
	if (probe->within_ns)
		chart_level(chart, height_of(scale, probe->within_ns), "limit");
	for (unsigned level = LEVEL_OK; level <= LEVEL_FAILED; level++) {
		struct series latencies = { 0 };

		VEC_EACH(attempt, &probe->attempts)
			if (level_of(attempt) == level)
				series_mark(
					&latencies, chart,
					(struct time_span){ attempt->start_ns, attempt->start_ns },
					height_of(scale, attempt->latency_ns));
		chart_dots(chart, &latencies, attempt_styles[level - 1].class);
	}
	chart_plot_end(chart);
	chart_strip(chart, &results, attempt_styles);
	chart_lane_end(chart, duration_label(scale.end_ns).text,
		       duration_label(scale.start_ns).text);
}

void experiment_chart(FILE *out, const struct experiment_report *report)
{
	const struct experiment_result *result = report->result;
	struct chart chart = chart_start(out, result->duration_ns,
					 "Phases, faults and probes over time. The tables of the "
					 "phases have the same results.");

	write_phases(&chart, report);
	write_targets(&chart, result);
	VEC_EACH(probe, &result->probes)
		write_probe(&chart, result, probe);
	chart_end(&chart, LEGEND);
}
