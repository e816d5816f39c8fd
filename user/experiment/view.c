#include "experiment/view.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/quote.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define REDRAW_INTERVAL (100 * MILLISECOND)
#define RECENT_ATTEMPTS 30
#define NO_WRAP "\033[?7l" /* a table that wraps cannot be erased */
#define WRAP "\033[?7h"

void view_open(struct view *view)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");

	*view = (struct view){ .writer.fd = STDOUT_FILENO };
	view->on_terminal = isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
	view->colour = view->on_terminal && !(no_colour && no_colour[0]);
}

static void add_toned(const struct view *view, struct text *out, enum view_tone tone,
		      const char *text)
{
	static const char *const codes[] = {
		[TONE_PLAIN] = "1", [TONE_FAULT] = "33", [TONE_GOOD] = "32", [TONE_BAD] = "1;31"
	};

	if (view->colour)
		text_format(out, "\033[%sm%s\033[0m", codes[tone], text);
	else
		text_add(out, text);
}

static void erase_table(struct view *view)
{
	if (view->table_lines)
		text_format(&view->writer.waiting, "\r\033[%zuA\033[J", view->table_lines);
	view->table_lines = 0;
}

void view_line(struct view *view, uint64_t at_ns, enum view_tone tone, const char *label,
	       const char *format, ...)
{
	AUTO(text_free) struct text line = { 0 };
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	AUTO_FREE char *printable = quote_string(text), *padded = xformat("%-8s", label);

	text_format(&line, "%8.3f  ", clock_seconds(at_ns));
	add_toned(view, &line, tone, padded);
	text_format(&line, " %s\n", printable);
	erase_table(view);
	nonblocking_writer_add(&view->writer, line.bytes);
}

static void add_probe_row(const struct view *view, const struct probe_history *probe,
			  const struct probe_tally *tally, struct text *out)
{
	static const struct {
		enum view_tone tone;
		const char *mark;
	} marks[] = { [ATTEMPT_OK] = { TONE_GOOD, "." },
		      [ATTEMPT_FAILED] = { TONE_BAD, "X" },
		      [ATTEMPT_ALLOWED] = { TONE_FAULT, "x" } };
	size_t count = probe->attempts.count;
	AUTO_FREE char *name = quote_string(probe->name);

	text_format(out, "%-16s %6" PRIu64 " %6" PRIu64 " %8s  ", name, tally->ok, tally->failed,
		    count ? duration_label(probe->attempts.items[count - 1].latency_ns).text : "");
	for (size_t i = count - MIN(count, RECENT_ATTEMPTS); i < count; i++)
		add_toned(view, out, marks[probe->attempts.items[i].outcome].tone,
			  marks[probe->attempts.items[i].outcome].mark);
	text_add(out, "\n");
}

static void draw_table(struct view *view, const struct experiment_result *result, size_t index,
		       uint64_t now_ns)
{
	const struct phase_result *phase = &result->phases.items[index];
	AUTO_FREE char *name = quote_string(phase->name);
	struct text *out = &view->writer.waiting;
	struct winsize size = { 0 };
	uint64_t fired = phase_fired(phase);

	ioctl(view->writer.fd, TIOCGWINSZ, &size);
	size_t rows = MIN(phase->probes.count, size.ws_row ? size.ws_row / 2U : 12);

	erase_table(view);
	text_format(out, NO_WRAP "\nphase %zu of %zu, ", index + 1, result->phases.count);
	add_toned(view, out, TONE_PLAIN, name);
	text_format(out, ": %.1fs of %s",
		    clock_seconds(MIN(now_ns - phase->start_ns, phase->planned_ns)),
		    duration_label(phase->planned_ns).text);
	if (phase->faults.count)
		text_format(out, ", %" PRIu64 " fault%s", fired, plural(fired));
	text_format(out, "\n%-16s %6s %6s %8s  %s\n", "probe", "ok", "failed", "latency",
		    "latest attempts");
	for (size_t i = 0; i < rows; i++)
		add_probe_row(view, &result->probes.items[i], &phase->probes.items[i], out);
	text_add(out, WRAP);
	view->table_lines = 3 + rows;
	view->drawn_ns = now_ns;
}

uint64_t view_refresh(struct view *view, const struct experiment_result *result, int phase,
		      uint64_t now_ns)
{
	nonblocking_writer_flush(&view->writer, false);
	if (view->on_terminal && phase >= 0 && !view->writer.waiting.length &&
	    (!view->table_lines || now_ns >= view->drawn_ns + REDRAW_INTERVAL)) {
		draw_table(view, result, phase, now_ns);
		nonblocking_writer_flush(&view->writer, false);
	}
	return now_ns + REDRAW_INTERVAL;
}

void view_close(struct view *view)
{
	erase_table(view);
	nonblocking_writer_flush(&view->writer, true);
	text_free(&view->writer.waiting);
}
