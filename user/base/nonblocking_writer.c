#include "base/nonblocking_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_WAITING (4 << 20)
#define WRITE_AT (64 << 10)

void nonblocking_writer_add(struct nonblocking_writer *outlet, const char *text)
{
	size_t before = outlet->waiting.length;

	if (before >= MAX_WAITING) {
		outlet->dropped++;
		return;
	}
	text_add(&outlet->waiting, text);
	if (outlet->waiting.length / WRITE_AT != before / WRITE_AT)
		nonblocking_writer_flush(outlet, false);
}

/* Without O_NONBLOCK, which every other user of the terminal or pipe would get too. */
void nonblocking_writer_flush(struct nonblocking_writer *outlet, bool patient)
{
	struct pollfd capacity = { .fd = outlet->fd, .events = POLLOUT };
	struct text *waiting = &outlet->waiting;
	size_t done = 0;

	while (!outlet->error && done < waiting->length &&
	       poll(&capacity, 1, patient ? -1 : 0) > 0) {
		ssize_t written = write(outlet->fd, waiting->bytes + done,
					MIN(waiting->length - done, PIPE_BUF));

		if (written >= 0)
			done += written;
		else if (errno != EINTR && errno != EAGAIN)
			outlet->error = errno;
	}
	if (outlet->error)
		done = waiting->length;
	if (done)
		text_consume(waiting, done);
}
