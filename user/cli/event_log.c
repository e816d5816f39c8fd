#include "cli/event_log.h"

#include "base/clock.h"
#include "base/file.h"

#include <unistd.h>

#define WAIT_AT (64 << 10)

int event_log_open(struct event_log *log, const char *path, struct error *err)
{
	log->outlet.fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (log->outlet.fd < 0)
		return error_sys(err, "cannot write the events to %s", path);
	log->path = path;
	return 0;
}

void event_log_start(struct event_log *log)
{
	log->start_ns = clock_now();
	/* A pipe or a device has no length. */
	if (log->path && ftruncate(log->outlet.fd, 0) < 0 && errno != EINVAL)
		log->outlet.error = errno;
}

static void write_line(struct event_log *log, struct json_object *object)
{
	AUTO_FREE char *line = log->path ? xformat("%s\n", json_line(object)) : NULL;

	if (line)
		nonblocking_writer_add(&log->outlet, line);
	if (!log->hasty && log->outlet.waiting.length >= WAIT_AT)
		nonblocking_writer_flush(&log->outlet, true);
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

	nonblocking_writer_flush(&log->outlet, !log->hasty);
}

struct event_sink event_log_sink(struct event_log *log)
{
	return (struct event_sink){ take, flush, log };
}

int event_log_finish(struct event_log *log, struct json_object *summary, struct error *err)
{
	json_put_u64(summary, "lost", json_number(summary, "lost") + log->outlet.dropped);
	nonblocking_writer_flush(&log->outlet, true);
	write_line(log, summary);
	nonblocking_writer_flush(&log->outlet, true);
	errno = log->outlet.error;
	if (!errno && log->path && close(TAKE_FD(log->outlet.fd)) == 0)
		return 0;
	return errno ? error_sys(err, "cannot write the events to %s", log->path) : 0;
}

void event_log_close(struct event_log *log)
{
	if (log->path)
		fd_close(&log->outlet.fd);
	text_free(&log->outlet.waiting);
}
