#include "report/trace_report.h"

#include "base/clock.h"
#include "base/duration.h"
#include "model/rule.h"
#include "report/group_formats.h"
#include "report/json.h"
#include "report/text_rows.h"

#include <sys/param.h>

#define TIMELINE_ROWS 20
#define SHOWN_EXITS 5

static char *headline_of(const struct trace_report *report)
{
	uint64_t fired = trace_file_fired(&report->trace);
	size_t stacks = 0;
	struct text text = { 0 };

	VEC_EACH(group, &report->groups.list)
		stacks += group->stack.frames.count > 0;
	if (!fired && !stacks)
		return xstrdup(report->trace.complete ? "no faults" : "no faults so far");
	text_format(&text, "%s%" PRIu64 " fault%s", report->trace.complete ? "" : "at least ",
		    fired, plural(fired));
	if (stacks)
		text_format(&text, " from %zu stack%s", stacks, plural(stacks));
	return text_take(&text);
}

static char *exit_text(const struct failed_exit *exit)
{
	AUTO_FREE char *how = exit->signal ? xformat("was killed by %s", exit->signal)
					   : xformat("exited with status %d", exit->status);

	return xformat("Process %d (%s) %s at %s.", exit->pid, or_empty(exit->comm), how,
		       duration_label(exit->time_ns).text);
}

static void add_facts(const struct trace_file *trace, struct strings *out)
{
	if (trace->ending.engine)
		strings_take(out, xformat("The trace covers %s, with the engine %s.",
					  duration_label(trace->duration_ns).text,
					  trace->ending.engine));
	if (trace->ended)
		strings_take(out, xformat("The faults ended at %s (%s).",
					  duration_label(trace->ended_ns).text, trace->ended));
	for (size_t i = 0; i < trace->exits.count && i < SHOWN_EXITS; i++)
		strings_take(out, exit_text(&trace->exits.items[i]));
	if (trace->exits.count > SHOWN_EXITS)
		strings_take(out, xformat("In all, %zu processes ended with a failure.",
					  trace->exits.count));
	if (trace->recovery)
		strings_take(out, xformat("%s: %s.",
					  strcmp(trace->recovery, "recovered") == 0
						  ? "The target recovered"
					  : strcmp(trace->recovery, "not_recovered") == 0
						  ? "The target did not recover"
						  : "It is not known whether the target recovered",
					  trace->recovery_reason));
}

int trace_report_read(const char *path, struct trace_report *out, struct error *err)
{
	out->path = path;
	if (trace_file_read(path, (struct trace_destination){ .groups = &out->groups }, &out->trace,
			    err) < 0)
		return -1;
	fault_groups_sort(&out->groups);
	out->headline = headline_of(out);
	add_facts(&out->trace, &out->facts);
	trace_file_gaps(&out->trace, &out->not_seen);
	VEC_EACH(rule, &out->trace.ending.rules) {
		AUTO_FREE char *text = rule_display_text(rule->text);

		if (!rule->fired)
			strings_take(&out->not_seen,
				     xformat("%s never fired%s%s.", text, rule->reason ? ": " : "",
					     or_empty(rule->reason)));
	}
	return 0;
}

void trace_report_free(struct trace_report *report)
{
	trace_file_free(&report->trace);
	fault_groups_free(&report->groups);
	free(report->headline);
	strings_free(&report->facts);
	strings_free(&report->not_seen);
}

/* The numbers of the listed stacks that met a fault in the interval. */
static void print_stacks_between(FILE *out, const struct fault_groups *groups, uint64_t start_ns,
				 uint64_t end_ns)
{
	const char *separator = "  ";

	for (size_t i = 0; i < groups->list.count && i < GROUPS_IN_TEXT; i++) {
		VEC_EACH(time, &groups->list.items[i].times_ns) {
			if (*time < start_ns || *time >= end_ns)
				continue;
			fprintf(out, "%s%zu", separator, i + 1);
			separator = " ";
			break;
		}
	}
	fputc('\n', out);
}

static void print_timeline(FILE *out, const struct trace_report *report)
{
	const struct rate_sample *samples = report->trace.rates.items;
	size_t count = report->trace.rates.count, step = howmany(count, TIMELINE_ROWS);
	uint64_t start_ns = 0;

	if (count)
		fprintf(out, "\n%12s%12s%10s%10s  stacks\n", "until", "calls/s", "errors",
			"faults");
	for (size_t first = 0; first < count; first += step) {
		struct rate_sample sum = { 0 };

		for (size_t i = first; i < MIN(first + step, count); i++) {
			sum.time_ns = samples[i].time_ns;
			sum.length_ns += samples[i].length_ns;
			call_counts_add(&sum.counts, &samples[i].counts);
		}
		fprintf(out, "%12s%12.0f%10" PRIu64 "%10" PRIu64, duration_label(sum.time_ns).text,
			rate_of(&sum, sum.counts.calls), sum.counts.errors, sum.counts.faults);
		print_stacks_between(out, &report->groups, start_ns, sum.time_ns);
		start_ns = sum.time_ns;
	}
}

void trace_report_text(const struct trace_report *report, FILE *out)
{
	AUTO(text_free) struct text groups = { 0 };

	print_line(out, "%s: %s", report->path, report->headline);
	VEC_EACH(fact, &report->facts)
		print_line(out, "%s", *fact);
	VEC_EACH(gap, &report->not_seen)
		print_line(out, "%s", *gap);
	groups_text(&groups, &report->groups, GROUPS_IN_TEXT);
	fputs(text_string(&groups), out);
	print_timeline(out, report);
}

void trace_report_json(const struct trace_report *report, FILE *out)
{
	const struct trace_file *trace = &report->trace;
	AUTO_JSON struct json_object *json = json_new_document("sysfault-trace-report", 1);

	json_put_bool(json, "complete", trace->complete);
	json_put(json, "duration", codec_encode(&seconds_codec, &trace->duration_ns));
	json_put_string(json, "engine", trace->ending.engine);
	json_put_u64(json, "fired", trace_file_fired(trace));
	if (trace->ending.has_status)
		json_put_int(json, "status", trace->ending.status);
	json_put_string(json, "ended", trace->ended);
	if (trace->ended)
		json_put(json, "ended_at", codec_encode(&seconds_codec, &trace->ended_ns));
	if (trace->recovery) {
		struct json_object *recovery = json_put(json, "recovery", json_new_object());

		json_put_string(recovery, "state", trace->recovery);
		json_put_string(recovery, "why", trace->recovery_reason);
	}
	json_put_strings(json, "not_seen", &report->not_seen);
	json_put_list(json, "rules", &traced_rule_codec, &trace->ending.rules);
	json_put(json, "stacks", groups_json(&report->groups));
	json_put_list(json, "failed_exits", &failed_exit_codec, &trace->exits);
	json_put_list(json, "calls", &call_counts_codec, &trace->calls);
	json_put_list(json, "rates", &rate_sample_codec, &trace->rates);
	print_json(out, json_pretty(json));
}
