#include "cli/event_log.h"

#include "base/clock.h"
#include "base/file.h"

#include <unistd.h>

#define BLOCK_THRESHOLD (64 << 10)

int event_log_open(struct event_log *log, const char *path, struct error *err)
{
	log->writer.fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (log->writer.fd < 0)
		return error_sys(err, "cannot write the events to %s", path);
	log->path = path;
	return 0;
}

void event_log_start(struct event_log *log)
{
	log->start_ns = clock_now();
	/* A pipe or a device has no length. */
	if (log->path && ftruncate(log->writer.fd, 0) < 0 && errno != EINVAL)
		log->writer.error = errno;
}

static void write_line(struct event_log *log, struct json_object *object)
{
	AUTO_FREE char *line = log->path ? xformat("%s\n", json_line(object)) : NULL;

	if (line)
		nonblocking_writer_add(&log->writer, line);
	if (!log->nonblocking && log->writer.waiting.length >= BLOCK_THRESHOLD)
		nonblocking_writer_flush(&log->writer, true);
	json_object_put(object);
}

static void take(void *context, const struct event *event)
{
	struct event_log *log = context;

	write_line(log, event_to_json(event, log->start_ns));
}

static void flush(void *context)
{
	struct event_log *log = context;

	nonblocking_writer_flush(&log->writer, !log->nonblocking);
}

struct event_sink event_log_sink(struct event_log *log)
{
	return (struct event_sink){ take, flush, log };
}

int event_log_finish(struct event_log *log, struct json_object *summary, struct error *err)
{
	json_put_u64(summary, "lost", json_number(summary, "lost") + log->writer.dropped);
	nonblocking_writer_flush(&log->writer, true);
	write_line(log, summary);
	nonblocking_writer_flush(&log->writer, true);
	errno = log->writer.error;
	if (!errno && log->path && close(TAKE_FD(log->writer.fd)) == 0)
		return 0;
	return errno ? error_sys(err, "cannot write the events to %s", log->path) : 0;
}

void event_log_close(struct event_log *log)
{
	if (log->path)
		fd_close(&log->writer.fd);
	text_free(&log->writer.waiting);
}
