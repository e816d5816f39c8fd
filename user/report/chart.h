/*
 * A timeline on a page: lanes that share one time axis. It is plain HTML and SVG. What happens
 * often is gathered into columns, so the size of a lane does not grow with the time that it covers.
 */
#pragma once

#include "base/memory.h"

#include <stdio.h>

#define CHART_COLUMNS 600

struct chart {
	FILE *out;
	uint64_t duration_ns;
};

struct time_span {
	uint64_t start_ns, end_ns;
};

/* For each column, 0 or the highest level that was marked there. */
struct strip {
	uint8_t levels[CHART_COLUMNS];
};

struct strip_style {
	const char *class, *title;
	unsigned height; /* in percent of the strip's */
};

/* For each column, 0 or the highest value that was marked there. */
struct series {
	double values[CHART_COLUMNS];
};

/* The symbols of one kind in one lane. */
struct markers {
	const char *class;
	bool written[CHART_COLUMNS];
};

/* The bands, which lie behind all lanes, come first. `description` is for screen readers. */
struct chart chart_start(FILE *out, uint64_t duration_ns, const char *description);
void chart_band(const struct chart *chart, struct time_span span, const char *class);
/* Writes the time axis. `legend` is trusted HTML. */
void chart_end(const struct chart *chart, const char *legend);

/* `detail` and `anchor` may be NULL. */
void chart_lane_start(const struct chart *chart, const char *class, const char *name,
		      const char *detail, const char *anchor);
/* The labels are those of the top and the bottom of a plot; both may be NULL. */
void chart_lane_end(const struct chart *chart, const char *top, const char *bottom);

/* Text that is cut to the span, and is a link unless `anchor` is NULL. */
void chart_label(const struct chart *chart, struct time_span span, const char *class,
		 const char *text, const char *anchor);
/* A symbol at one moment, unless the column has one already. */
void chart_marker(const struct chart *chart, struct markers *markers, uint64_t time_ns,
		  const char *title);

void strip_mark(struct strip *strip, const struct chart *chart, struct time_span span,
		unsigned level);
/* `styles` has one entry for each level from 1. */
void chart_strip(const struct chart *chart, const struct strip *strip,
		 const struct strip_style *styles);

void series_mark(struct series *series, const struct chart *chart, struct time_span span,
		 double value);
double series_max(const struct series *series);
/* Between the start and the end of a plot, a value of 1 is at the top. */
void chart_plot_start(const struct chart *chart);
void chart_area(const struct chart *chart, const struct series *series, double top,
		const char *class);
void chart_dots(const struct chart *chart, const struct series *series, const char *class);
void chart_level(const struct chart *chart, double value, const char *class);
void chart_plot_end(const struct chart *chart);
