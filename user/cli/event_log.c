#include "cli/event_log.h"

#include "base/clock.h"

int event_log_open(struct event_log *log, const char *path, struct error *err)
{
	*log = (struct event_log){ .path = path,
				   .file = fopen(path, "we"),
				   .start_ns = clock_now() };
	return log->file ? 0 : error_sys(err, "cannot write the events to %s", path);
}

static void check(struct event_log *log, int result)
{
	if (result < 0 && !log->problem)
		log->problem = errno;
}

static void write_line(struct event_log *log, struct json_object *object)
{
	if (log->file)
		check(log, fprintf(log->file, "%s\n", json_line(object)));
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

	if (log->file)
		check(log, fflush(log->file));
}

struct event_sink event_log_sink(struct event_log *log)
{
	return (struct event_sink){ take, flush, log };
}

int event_log_finish(struct event_log *log, struct json_object *summary, struct error *err)
{
	write_line(log, summary);
	if (log->file)
		check(log, fclose(TAKE(log->file)));
	errno = log->problem;
	return log->problem ? error_sys(err, "cannot write the events to %s", log->path) : 0;
}
