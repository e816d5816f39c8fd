#include "live/output.h"

#include "base/file.h"
#include "live/record_text.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define TABLE_LINES 11
#define TABLE_WIDTH 60

int output_open(struct trace_output *output, const char *path, bool json, bool owns_terminal,
		struct error *err)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
		      : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	*output = (struct trace_output){ .writer.fd = fd, .json = json };
	if (fd < 0)
		return error_sys(err, "cannot write the trace to %s",
				 path ? path : "standard output");
	output->name = xstrdup(path ? path : "standard output");
	output->colour = !json && isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0) &&
			 !(no_colour && no_colour[0]);
	output->has_table = output->colour && owns_terminal;
	return 0;
}

static void erase_table(struct trace_output *output)
{
	if (output->table_lines)
		text_format(&output->writer.waiting, "\r\033[%zuA\033[J", output->table_lines);
	output->table_lines = 0;
}

void output_show(struct trace_output *output, const struct trace_record *record)
{
	AUTO(text_free) struct text lines = { 0 };
	struct trace_record shown = *record;

	shown.instance = output->instance;
	shown.time_ns += output->time_offset_ns;
	if (output->has_table && record->type == TRACE_RATES) {
		call_rates_free(&output->rates);
		output->rates = call_rates_copy(record->rates.calls);
		output->has_rates = true;
		erase_table(output);
		return;
	}
	if (output->json)
		record_to_json(&output->encoder, &shown, &lines);
	else
		record_to_text(&shown, output->colour, &lines);
	if (!lines.length)
		return;
	erase_table(output);
	nonblocking_writer_add(&output->writer, lines.bytes);
}

/* Returns 0 if the terminal is too small: a table that wraps or scrolls cannot be erased. */
static size_t max_table_lines(const struct trace_output *output)
{
	struct winsize size = { 0 };

	ioctl(output->writer.fd, TIOCGWINSZ, &size);
	if (!size.ws_row)
		return TABLE_LINES;
	return size.ws_col < TABLE_WIDTH ? 0 : MIN(TABLE_LINES, size.ws_row / 2);
}

void output_refresh(struct trace_output *output)
{
	nonblocking_writer_flush(&output->writer, false);
	if (!output->has_rates || output->table_lines || output->writer.waiting.length)
		return;
	size_t max_lines = max_table_lines(output);

	if (max_lines)
		output->table_lines =
			rates_to_table(&output->rates, max_lines, &output->writer.waiting);
	nonblocking_writer_flush(&output->writer, false);
}

int output_drain(struct trace_output *output, struct error *err)
{
	erase_table(output);
	output->has_rates = false;
	nonblocking_writer_flush(&output->writer, true);
	errno = output->writer.error;
	/* EPIPE is not an error: a reader such as head closes the pipe early. */
	return errno && errno != EPIPE
		       ? error_sys(err, "cannot write the trace to %s", output->name)
		       : 0;
}

void output_close(struct trace_output *output)
{
	fd_close(&output->writer.fd);
	text_free(&output->writer.waiting);
	call_rates_free(&output->rates);
	record_encoder_free(&output->encoder);
	free(output->name);
}
