#include "report/trace_html.h"

#include "base/clock.h"
#include "base/path.h"
#include "report/chart.h"
#include "report/escape.h"
#include "report/group_formats.h"
#include "report/html_page.h"

#include <math.h>

#define GROUP_LANES 12
#define SHOWN_CALLS 12 /* and all that had a fault */
#define LEGEND                                                                                     \
	"<span><i class=\"key faulted\"></i>until the faults ended</span><span><i class=\"marker " \
	"exit\"></i>a process failed</span>"

static void write_rate(const struct chart *chart, const struct series *series, const char *name,
		       const char *class)
{
	double top = ceil(series_max(series));
	AUTO_FREE char *label = xformat("%.0f/s", top);

	chart_lane_start(chart, "rate", name, NULL, NULL);
	chart_plot_start(chart);
	chart_area(chart, series, top, class);
	chart_plot_end(chart);
	chart_lane_end(chart, top > 0 ? label : "", "0");
}

static void write_rates(const struct chart *chart, const struct trace_file *trace)
{
	struct series calls = { 0 }, errors = { 0 }, faults = { 0 };

	VEC_EACH(sample, &trace->rates) {
		struct time_span span = { sample->time_ns - sample->length_ns, sample->time_ns };

		/* A last sample of a few milliseconds would give a rate that no second had. */
		if (sample > trace->rates.items && sample->length_ns < SECOND / 10)
			continue;
		series_mark(&calls, chart, span, rate_of(sample, sample->counts.calls));
		series_mark(&errors, chart, span, rate_of(sample, sample->counts.errors));
		series_mark(&faults, chart, span, rate_of(sample, sample->counts.faults));
	}
	write_rate(chart, &calls, "Calls", "cool");
	write_rate(chart, &errors, "Other errors", "allowed");
	write_rate(chart, &faults, "Faults", "fault");
}

static void write_group(const struct chart *chart, const struct fault_group *group, size_t number)
{
	const struct frame *frame = fault_group_place(group);
	AUTO_FREE char *place = frame ? frame_text(frame) : NULL;
	AUTO_FREE char *name = xformat("#%zu %s", number, group->syscall);
	AUTO_FREE char *anchor = xformat("stack-%zu", number);
	struct strip strip = { 0 };

	VEC_EACH(time, &group->times_ns)
		strip_mark(&strip, chart, (struct time_span){ *time, *time }, 1);
	chart_lane_start(chart, "group", name, place, anchor);
	chart_strip(chart, &strip, &(struct strip_style){ "fault", "met a fault", 100 });
	chart_lane_end(chart, NULL, NULL);
}

static void write_exits(const struct chart *chart, const struct trace_file *trace)
{
	struct markers markers = { .class = "exit" };

	if (!trace->exits.count)
		return;
	chart_lane_start(chart, "instances", "Failed processes", NULL, NULL);
	VEC_EACH(exit, &trace->exits)
		chart_marker(chart, &markers, exit->time_ns, or_empty(exit->comm));
	chart_lane_end(chart, NULL, NULL);
}

static void write_timeline(FILE *out, const struct trace_report *report)
{
	const struct trace_file *trace = &report->trace;

	fputs("<section id=\"timeline\"><h2>Timeline</h2>\n", out);

	struct chart chart =
		chart_start(out, trace->duration_ns,
			    "The rates of calls, and the faults of each stack, over time");

	if (trace->records || trace->ending.rules.count)
		chart_band(&chart,
			   (struct time_span){ 0, trace->ended ? trace->ended_ns
							       : trace->duration_ns },
			   "faulted");
	if (trace->rates.count)
		write_rates(&chart, trace);
	for (size_t i = 0; i < report->groups.list.count && i < GROUP_LANES; i++)
		write_group(&chart, &report->groups.list.items[i], i + 1);
	write_exits(&chart, trace);
	chart_end(&chart, LEGEND);
	fputs("</section>\n", out);
}

static void write_calls(FILE *out, const struct trace_file *trace)
{
	fputs("<section id=\"calls\"><h2>Calls <small>the most frequent, and all with "
	      "faults</small></h2>\n"
	      "<div class=\"scroll\"><table class=\"counts\">\n"
	      "<thead><tr><th>System call</th><th>Calls</th><th>Other "
	      "errors</th><th>Faults</th></tr></thead>\n<tbody>\n",
	      out);
	VEC_EACH(call, &trace->calls)
		if (call->faults || call - trace->calls.items < SHOWN_CALLS)
			escape_print(out,
				     "<tr><th><code>%s</code></th><td>%" PRIu64 "</td><td>%" PRIu64
				     "</td><td>%" PRIu64 "</td></tr>\n",
				     call->syscall, call->calls, call->errors, call->faults);
	fputs("</tbody></table></div></section>\n", out);
}

void trace_report_html(const struct trace_report *report, FILE *out)
{
	AUTO_FREE char *title = xformat("%s: %s", path_last(report->path), report->headline);
	AUTO_FREE char *facts = strings_join(&report->facts, " ");

	html_page_start(out, title);
	escape_print(out,
		     "<header>\n<p class=\"brand\">sysfault trace</p>\n<h1>%s</h1>\n<p "
		     "class=\"lead\">%s</p>\n",
		     title, facts);
	html_list(out, "partial gaps", &report->not_seen);
	fputs("</header>\n<nav><a href=\"#timeline\">Timeline</a><a href=\"#stacks\">Stacks</a><a "
	      "href=\"#calls\">Calls</a></nav>\n<main>\n",
	      out);
	write_timeline(out, report);
	fputs("<section id=\"stacks\"><h2>Stacks <small>worst first</small></h2>\n", out);
	groups_html(out, &report->groups, "stack", true);
	if (!report->groups.list.count)
		fputs("<p>The trace records no fault.</p>\n", out);
	fputs("</section>\n", out);
	write_calls(out, &report->trace);
	fputs("</main>\n", out);
	html_page_end(out);
}
