#include "live/screen.h"

#include "base/file.h"
#include "base/json_write.h"
#include "live/render.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define TABLE_LINES 11
#define TABLE_WIDTH 60

int screen_open(struct screen *screen, const char *path, bool json, bool owns_terminal,
		struct error *err)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
		      : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	*screen = (struct screen){ .outlet.fd = fd, .json = json };
	if (fd < 0)
		return error_sys(err, "cannot write the trace to %s",
				 path ? path : "standard output");
	screen->name = xstrdup(path ? path : "standard output");
	screen->colour = !json && isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0) &&
			 !(no_colour && no_colour[0]);
	screen->has_table = screen->colour && owns_terminal;
	return 0;
}

static void wipe_table(struct screen *screen)
{
	if (screen->table_lines)
		text_format(&screen->outlet.waiting, "\r\033[%zuA\033[J", screen->table_lines);
	screen->table_lines = 0;
}

void screen_show(struct screen *screen, struct json_object *record)
{
	AUTO(text_free) struct text lines = { 0 };

	if (screen->has_table && strcmp(json_text(record, "type"), "rates") == 0) {
		json_object_put(screen->rates);
		screen->rates = json_object_get(json_child(record, "calls"));
		wipe_table(screen);
		return;
	}
	if (screen->json)
		text_format(&lines, "%s\n", json_line(record));
	else
		render_record(record, screen->colour, &lines);
	if (!lines.length)
		return;
	wipe_table(screen);
	nonblocking_writer_add(&screen->outlet, lines.bytes);
}

/* A table that wrapped or scrolled could not be wiped. 0 if it has no room. */
static size_t room_for_table(const struct screen *screen)
{
	struct winsize size = { 0 };

	ioctl(screen->outlet.fd, TIOCGWINSZ, &size);
	if (!size.ws_row)
		return TABLE_LINES;
	return size.ws_col < TABLE_WIDTH ? 0 : MIN(TABLE_LINES, size.ws_row / 2);
}

void screen_refresh(struct screen *screen)
{
	nonblocking_writer_flush(&screen->outlet, false);
	if (!screen->rates || screen->table_lines || screen->outlet.waiting.length)
		return;
	size_t capacity = room_for_table(screen);

	if (capacity)
		screen->table_lines =
			render_rates_table(screen->rates, capacity, &screen->outlet.waiting);
	nonblocking_writer_flush(&screen->outlet, false);
}

int screen_drain(struct screen *screen, struct error *err)
{
	wipe_table(screen);
	json_object_put(TAKE(screen->rates));
	nonblocking_writer_flush(&screen->outlet, true);
	errno = screen->outlet.error;
	/* A reader such as head leaves when it has seen enough. */
	return errno && errno != EPIPE
		       ? error_sys(err, "cannot write the trace to %s", screen->name)
		       : 0;
}

void screen_close(struct screen *screen)
{
	fd_close(&screen->outlet.fd);
	text_free(&screen->outlet.waiting);
	json_object_put(screen->rates);
	free(screen->name);
}
