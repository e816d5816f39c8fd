#include "cli/follow_log.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "cli/follow_sums.h"
#include "cli/message.h"

#include <unistd.h>

int follow_log_open(struct follow_log *log, enum follow_format format, const char *path,
		    struct error *err)
{
	const char *name = path ? path : "standard output";

	log->format = format;
	if (!path && format == FOLLOW_EVENTS)
		return 0;
	log->writer.fd = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
			      : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (log->writer.fd < 0)
		return error_sys(err, "cannot write to %s", name);
	log->name = xstrdup(name);
	log->is_own_file = path;
	return 0;
}

void follow_log_start(struct follow_log *log, uint64_t start_ns)
{
	log->start_ns = start_ns;
	/* A pipe or a device has no length. */
	if (log->is_own_file && ftruncate(log->writer.fd, 0) < 0 && errno != EINVAL)
		log->writer.error = errno;
}

static double seconds_at(const struct follow_log *log, uint64_t time_ns)
{
	return log->start_ns && time_ns > log->start_ns ? clock_seconds(time_ns - log->start_ns)
							: 0;
}

/* Frees the record. */
static void write_record(struct follow_log *log, struct json_object *record)
{
	if (log->name && log->format != FOLLOW_TRACE_TEXT) {
		AUTO_FREE char *line = xformat("%s\n", json_line(record));

		nonblocking_writer_add(&log->writer, line);
	}
	json_object_put(record);
}

/* In the columns of live/record_text.c. */
static void write_text(struct follow_log *log, uint64_t time_ns, const char *label,
		       const char *text)
{
	AUTO_FREE char *printable = quote_string(text);
	AUTO_FREE char *line =
		xformat("%8.3f  %-8s %s\n", seconds_at(log, time_ns), label, printable);

	if (log->format == FOLLOW_TRACE_TEXT)
		nonblocking_writer_add(&log->writer, line);
}

static struct json_object *new_record(const struct follow_log *log, const char *type,
				      uint64_t time_ns, const struct attach_instance *instance)
{
	struct json_object *record = json_new_object();

	json_put_string(record, "type", type);
	json_put_real(record, "time", seconds_at(log, time_ns), 6);
	json_put_string(record, "instance", instance ? instance->name : NULL);
	return record;
}

static void take_record(struct follow_log *log, const struct attach_instance *instance,
			const char *line, uint64_t *fired)
{
	AUTO_JSON struct json_object *record = json_parse_leniently(line);
	const char *type = json_text(record, "type");

	/* The merged trace has that line once, when it is true of all. */
	if (!*type || strcmp(type, "faults_ended") == 0)
		return;
	if (strcmp(type, "summary") == 0) {
		*fired = json_number(record, "fired");
		follow_sums_add(&log->sums, record);
		json_put_string(record, "type", "detached");
		json_put_real(record, "time", seconds_at(log, clock_now()), 6);
	}
	json_put_string(record, "instance", instance->name);
	write_record(log, TAKE(record));
}

void follow_log_take(struct follow_log *log, const struct attach_instance *instance,
		     struct text *output, uint64_t *fired)
{
	const char *start = text_string(output), *rest = start;

	for (const char *end = NULL; (end = strchr(rest, '\n')); rest = end + 1) {
		AUTO_FREE char *line = xstrndup(rest, (size_t)(end + 1 - rest));

		/* A line of text starts with its time, or with blanks. */
		if (*line == '{')
			take_record(log, instance, line, fired);
		else
			nonblocking_writer_add(&log->writer, line);
	}
	if (rest > start)
		text_consume(output, (size_t)(rest - start));
}

/* On standard error too, unless the user reads the same in the trace. */
static void tell(struct follow_log *log, uint64_t time_ns, const char *label, const char *text)
{
	write_text(log, time_ns, label, text);
	if (log->format != FOLLOW_TRACE_TEXT || log->is_own_file)
		message("%s", text);
}

void follow_log_attached(struct follow_log *log, const struct attach_instance *instance,
			 const struct worker_status *status, bool is_new)
{
	struct json_object *record = new_record(log, "attached", status->armed_ns, instance);
	uint64_t unfaulted = status->armed_ns - instance->started_ns;
	AUTO(text_free) struct text text = { 0 };

	log->instances++;
	text_format(&text, "attached to %s, %zu process%s", instance->label, status->processes,
		    status->processes == 1 ? "" : "es");
	if (is_new) {
		text_format(&text, ", %" PRIu64 " ms after it started", unfaulted / MILLISECOND);
		json_put_real(record, "unfaulted", clock_seconds(unfaulted), 3);
	}
	write_record(log, record);
	tell(log, status->armed_ns, "attach", text.bytes);
}

void follow_log_restarted(struct follow_log *log, const struct attach_instance *instance,
			  uint64_t restarts)
{
	uint64_t now = clock_now();
	struct json_object *record = new_record(log, "restarted", now, instance);
	AUTO_FREE char *text =
		xformat("%s has restarted (restart %" PRIu64 ")", instance->name, restarts);

	log->restarts++;
	json_put_u64(record, "restarts", restarts);
	write_record(log, record);
	tell(log, now, "restart", text);
}

void follow_log_missed(struct follow_log *log, const struct attach_instance *instance,
		       const char *why)
{
	uint64_t now = clock_now();
	struct json_object *record = new_record(log, "missed", now, instance);
	AUTO_FREE char *text = xformat("warning: an instance got no faults: %s", why);

	log->missed++;
	json_put_string(record, "why", why);
	write_record(log, record);
	tell(log, now, "missed", text);
}

void follow_log_faults_ended(struct follow_log *log, enum attach_end end)
{
	if (log->format != FOLLOW_TRACE_JSON)
		return;
	struct json_object *record = new_record(log, "faults_ended", clock_now(), NULL);

	json_put_string(record, "ended", attach_end_name(end));
	write_record(log, record);
}

static void warn_of_unfired(struct json_object *rules)
{
	for (size_t i = 0; i < json_count(rules); i++) {
		struct json_object *rule = json_at(rules, i);
		AUTO_FREE char *text = rule_display_text(json_text(rule, "rule"));

		if (json_child(rule, "reason"))
			message("warning: %s never fired: %s", text, json_text(rule, "reason"));
	}
}

static char *describe_totals(const struct follow_log *log)
{
	uint64_t fired = json_number(log->sums, "fired");
	struct text text = { 0 };

	text_format(&text, "%" PRIu64 " fault%s in %" PRIu64 " instance%s, %" PRIu64 " restart%s",
		    fired, plural(fired), log->instances, plural(log->instances), log->restarts,
		    plural(log->restarts));
	if (log->missed)
		text_format(&text, ", %" PRIu64 " missed", log->missed);
	if (log->writer.dropped)
		text_format(&text, ", %" PRIu64 " line%s lost", log->writer.dropped,
			    plural(log->writer.dropped));
	return text_take(&text);
}

int follow_log_finish(struct follow_log *log, enum attach_end end, bool quiet, struct error *err)
{
	AUTO_FREE char *totals = describe_totals(log);
	const char *lost = log->format == FOLLOW_EVENTS ? "lost" : "dropped";
	struct json_object *sums = log->sums;

	if (!quiet)
		warn_of_unfired(json_child(sums, "rules"));
	if (log->format != FOLLOW_EVENTS)
		follow_sums_set_time(sums, seconds_at(log, clock_now()));
	json_put_string(sums, "ended", attach_end_name(end));
	json_put_u64(sums, lost, json_number(sums, lost) + log->writer.dropped);
	json_put_u64(sums, "instances", log->instances);
	json_put_u64(sums, "restarts", log->restarts);
	json_put_u64(sums, "missed_instances", log->missed);
	/* Empty the buffer first, so that the summary is not dropped. */
	nonblocking_writer_flush(&log->writer, true);
	write_record(log, TAKE(log->sums));
	write_text(log, clock_now(), "total", totals);
	nonblocking_writer_flush(&log->writer, true);
	if (log->format == FOLLOW_EVENTS)
		message("detached after %s", totals);
	errno = log->writer.error;
	/* A reader of a trace, such as head, may close the pipe early. */
	if (!errno || (errno == EPIPE && log->format != FOLLOW_EVENTS))
		return 0;
	return error_sys(err, "cannot write to %s", log->name);
}

void follow_log_close(struct follow_log *log)
{
	if (log->name)
		fd_close(&log->writer.fd);
	free(log->name);
	text_free(&log->writer.waiting);
	json_object_put(log->sums);
}
