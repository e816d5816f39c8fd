#include "base/progress.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_WIDTH 20
#define REDRAW_INTERVAL (100 * MILLISECOND)

static int terminal_width(void)
{
	struct winsize size = { 0 };

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void draw(struct progress *progress, const char *note)
{
	uint64_t done = progress->done, total = progress->total;
	AUTO(text_free) struct text line = { 0 };

	progress->drawn_ns = clock_now();
	progress->visible = true;
	text_format(&line, "%s [", progress->label);
	for (uint64_t i = 0; i < BAR_WIDTH; i++)
		text_add(&line, i * total < done * BAR_WIDTH ? "#" : ".");
	text_format(&line, "] %" PRIu64 "/%" PRIu64, done, total);
	if (done > progress->done_before && done <= total) {
		double each = clock_seconds(progress->drawn_ns - progress->start_ns) /
			      (double)(done - progress->done_before);
		uint64_t left = (uint64_t)(each * (double)(total - done) + 0.5);

		text_format(&line, ", %" PRIu64 ":%02" PRIu64 " left", left / 60, left % 60);
	}
	if (note)
		text_format(&line, ", %s", note);
	fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line.bytes);
}

void progress_start(struct progress *progress, const char *label, uint64_t done, uint64_t total)
{
	*progress = (struct progress){ .label = label,
				       .total = total,
				       .done = done,
				       .done_before = done,
				       .start_ns = clock_now(),
				       .on_terminal = isatty(STDERR_FILENO) };
	if (progress->on_terminal)
		draw(progress, NULL);
}

void progress_step(struct progress *progress, const char *note)
{
	progress->done++;
	if (progress->on_terminal &&
	    (!progress->visible || clock_now() - progress->drawn_ns >= REDRAW_INTERVAL))
		draw(progress, note);
}

void progress_clear(struct progress *progress)
{
	if (progress->visible)
		fputs("\r\033[K", stderr);
	progress->visible = false;
}
