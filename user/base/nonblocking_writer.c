#include "base/nonblocking_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_WAITING (4 << 20)
#define FLUSH_THRESHOLD (64 << 10)

void nonblocking_writer_add(struct nonblocking_writer *writer, const char *text)
{
	size_t before = writer->waiting.length;

	if (before >= MAX_WAITING) {
		writer->dropped++;
		return;
	}
	text_add(&writer->waiting, text);
	if (writer->waiting.length / FLUSH_THRESHOLD != before / FLUSH_THRESHOLD)
		nonblocking_writer_flush(writer, false);
}

/* Without O_NONBLOCK, which every other user of the terminal or pipe would get too. */
void nonblocking_writer_flush(struct nonblocking_writer *writer, bool wait)
{
	struct pollfd writable = { .fd = writer->fd, .events = POLLOUT };
	struct text *waiting = &writer->waiting;
	size_t done = 0;

	while (!writer->error && done < waiting->length && poll(&writable, 1, wait ? -1 : 0) > 0) {
		ssize_t written = write(writer->fd, waiting->bytes + done,
					MIN(waiting->length - done, PIPE_BUF));

		if (written >= 0)
			done += written;
		else if (errno != EINTR && errno != EAGAIN)
			writer->error = errno;
	}
	if (writer->error)
		done = waiting->length;
	if (done)
		text_consume(waiting, done);
}
