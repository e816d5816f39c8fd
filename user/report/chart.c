#include "report/chart.h"

#include "base/clock.h"
#include "base/duration.h"
#include "report/escape.h"

#include <sys/param.h>

#define MAX_TICKS 10
#define HEIGHT 100 /* of every SVG's own coordinates */

static double share_of(const struct chart *chart, uint64_t time_ns)
{
	return (double)MIN(time_ns, chart->duration_ns) / (double)chart->duration_ns;
}

static void write_position(const struct chart *chart, struct time_span span)
{
	double left = 100 * share_of(chart, span.start_ns),
	       right = 100 * share_of(chart, span.end_ns);

	fprintf(chart->out, " style=\"left:%.2f%%;width:%.2f%%\"", left, MAX(right - left, 0));
}

struct chart chart_start(FILE *out, uint64_t duration_ns, const char *description)
{
	escape_print(
		out,
		"<figure class=\"chart\" tabindex=\"0\" aria-label=\"%s\"><div class=\"lanes\">\n",
		description);
	return (struct chart){ out, MAX(duration_ns, MILLISECOND) };
}

void chart_band(const struct chart *chart, struct time_span span, const char *class)
{
	escape_print(chart->out, "<div class=\"band\"><i class=\"%s\"", class);
	write_position(chart, span);
	fputs("></i></div>\n", chart->out);
}

static uint64_t tick_step(uint64_t duration_ns)
{
	static const unsigned milliseconds[] = { 1, 2, 5, 10, 20, 50, 100, 200, 500 };
	static const unsigned seconds[] = { 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800 };
	uint64_t least = duration_ns / MAX_TICKS, hour = 3600 * SECOND;

	for (size_t i = 0; i < COUNT_OF(milliseconds); i++)
		if (milliseconds[i] * MILLISECOND >= least)
			return milliseconds[i] * MILLISECOND;
	for (size_t i = 0; i < COUNT_OF(seconds); i++)
		if (seconds[i] * SECOND >= least)
			return seconds[i] * SECOND;
	return roundup(least, hour);
}

void chart_end(const struct chart *chart, const char *legend)
{
	uint64_t step = tick_step(chart->duration_ns);

	chart_lane_start(chart, "ticks", "", NULL, NULL);
	for (uint64_t i = 0; i <= chart->duration_ns / step; i++)
		fprintf(chart->out, "<span style=\"left:%.2f%%\">%s</span>",
			100 * share_of(chart, i * step), duration_label(i * step).text);
	chart_lane_end(chart, NULL, NULL);
	fprintf(chart->out, "</div>\n<figcaption>%s</figcaption></figure>\n", legend);
}

void chart_lane_start(const struct chart *chart, const char *class, const char *name,
		      const char *detail, const char *anchor)
{
	escape_print(chart->out, "<div class=\"lane %s\"><div class=\"name\">", class);
	if (anchor)
		escape_print(chart->out, "<a href=\"#%s\" title=\"%s\">%s</a>", anchor, name, name);
	else
		escape_print(chart->out, "<b title=\"%s\">%s</b>", name, name);
	if (detail)
		escape_print(chart->out, "<small title=\"%s\">%s</small>", detail, detail);
	fputs("</div><div class=\"track\">\n", chart->out);
}

void chart_lane_end(const struct chart *chart, const char *top, const char *bottom)
{
	fputs("</div>", chart->out);
	if (top && bottom)
		escape_print(chart->out,
			     "<div class=\"scale\"><span>%s</span><span>%s</span></div>", top,
			     bottom);
	fputs("</div>\n", chart->out);
}

void chart_label(const struct chart *chart, struct time_span span, const char *class,
		 const char *text, const char *anchor)
{
	escape_print(chart->out, "<a class=\"label %s\" title=\"%s\"", class, text);
	if (anchor)
		escape_print(chart->out, " href=\"#%s\"", anchor);
	write_position(chart, span);
	escape_print(chart->out, ">%s</a>\n", text);
}

static size_t column_of(const struct chart *chart, uint64_t time_ns)
{
	return MIN((size_t)(share_of(chart, time_ns) * CHART_COLUMNS), CHART_COLUMNS - 1);
}

void chart_marker(const struct chart *chart, struct markers *markers, uint64_t time_ns,
		  const char *title)
{
	bool *written = &markers->written[column_of(chart, time_ns)];

	if (*written)
		return;
	*written = true;
	escape_print(chart->out, "<i class=\"marker %s\" role=\"img\" title=\"%s at %s\"",
		     markers->class, title, duration_label(time_ns).text);
	fprintf(chart->out, " style=\"left:%.2f%%\"></i>\n", 100 * share_of(chart, time_ns));
}

/* A span covers the column in which it starts, and those that it passes through. */
static size_t end_column(const struct chart *chart, struct time_span span)
{
	if (span.end_ns >= chart->duration_ns)
		return CHART_COLUMNS;
	return MAX(column_of(chart, span.start_ns) + 1, column_of(chart, span.end_ns));
}

void strip_mark(struct strip *strip, const struct chart *chart, struct time_span span,
		unsigned level)
{
	for (size_t i = column_of(chart, span.start_ns), end = end_column(chart, span); i < end;
	     i++)
		strip->levels[i] = MAX(strip->levels[i], level);
}

static void start_svg(const struct chart *chart, const char *class)
{
	fprintf(chart->out,
		"<svg class=\"%s\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" "
		"aria-hidden=\"true\">",
		class, CHART_COLUMNS, HEIGHT);
}

void chart_strip(const struct chart *chart, const struct strip *strip,
		 const struct strip_style *styles)
{
	start_svg(chart, "strip");
	for (unsigned level = 1, more = 1; more; level++) {
		bool started = false;

		more = false;
		for (size_t start = 0, end = 0; start < CHART_COLUMNS; start = end) {
			while (end < CHART_COLUMNS && strip->levels[end] == strip->levels[start])
				end++;
			more |= strip->levels[start] > level;
			if (strip->levels[start] != level)
				continue;
			if (!started)
				escape_print(chart->out, "<path class=\"%s\" d=\"",
					     styles[level - 1].class);
			started = true;
			fprintf(chart->out, "M%zu %uH%zuv%uH%zuz", start,
				(HEIGHT - styles[level - 1].height) / 2, end,
				styles[level - 1].height, start);
		}
		if (started)
			escape_print(chart->out, "\"><title>%s</title></path>",
				     styles[level - 1].title);
	}
	fputs("</svg>\n", chart->out);
}

void series_mark(struct series *series, const struct chart *chart, struct time_span span,
		 double value)
{
	for (size_t i = column_of(chart, span.start_ns), end = end_column(chart, span); i < end;
	     i++)
		series->values[i] = MAX(series->values[i], value);
}

double series_max(const struct series *series)
{
	double max = 0;

	for (size_t i = 0; i < CHART_COLUMNS; i++)
		max = MAX(max, series->values[i]);
	return max;
}

static double y_of(double value)
{
	return HEIGHT * (1 - MIN(value, 1));
}

void chart_plot_start(const struct chart *chart)
{
	start_svg(chart, "values");
}

void chart_area(const struct chart *chart, const struct series *series, double top,
		const char *class)
{
	fprintf(chart->out, "<path class=\"area %s\" d=\"M0 %d", class, HEIGHT);
	for (size_t i = 0; top > 0 && i < CHART_COLUMNS; i++)
		if (!i || series->values[i] != series->values[i - 1])
			fprintf(chart->out, "H%zuV%.0f", i, y_of(series->values[i] / top));
	fprintf(chart->out, "H%dV%dz\"/>", CHART_COLUMNS, HEIGHT);
}

/* A line without length has only its round ends, which the stretched SVG leaves round. */
void chart_dots(const struct chart *chart, const struct series *series, const char *class)
{
	if (series_max(series) <= 0)
		return;
	fprintf(chart->out, "<path class=\"dots %s\" d=\"", class);
	for (size_t i = 0; i < CHART_COLUMNS; i++)
		if (series->values[i] > 0)
			fprintf(chart->out, "M%zu.5 %.0fh.01", i, y_of(series->values[i]));
	fputs("\"/>", chart->out);
}

void chart_level(const struct chart *chart, double value, const char *class)
{
	fprintf(chart->out, "<path class=\"level %s\" d=\"M0 %.0fH%d\"/>", class, y_of(value),
		CHART_COLUMNS);
}

void chart_plot_end(const struct chart *chart)
{
	fputs("</svg>\n", chart->out);
}
