#include "strace/call_log.h"

#include "base/clock.h"
#include "base/path.h"
#include "strace/arguments.h"
#include "strace/signals.h"
#include "syscall/names.h"

#include <sys/wait.h>
#include <unistd.h>

#define FLUSH_INTERVAL (20 * MILLISECOND)

struct thread {
	struct text held; /* the start of a line, until the call's status is known */
};

static void thread_free(void *value)
{
	struct thread *thread = value;

	if (thread)
		text_free(&thread->held);
	free(thread);
}

static struct thread *thread_of(struct call_log *log, pid_t tid)
{
	if (!map_get(&log->threads, tid))
		map_put(&log->threads, tid, NEW(struct thread));
	return map_get(&log->threads, tid);
}

static bool is_followed(const struct call_log *log, pid_t tid)
{
	return log->settings->follows || !log->named.list.count || pids_have(&log->named, tid);
}

static void add_fraction(struct text *out, uint64_t ns, int decimals)
{
	if (decimals > 0) {
		AUTO_FREE char *digits = xformat("%09" PRIu64, ns % SECOND);

		text_format(out, ".%.*s", decimals, digits);
	}
}

static void add_times(struct text *out, struct call_log *log)
{
	const struct log_style *style = &log->settings->style;
	uint64_t wall = clock_read(CLOCK_REALTIME), now = clock_now();
	uint64_t since = log->last_line_ns ? now - log->last_line_ns : 0;
	bool absolute = style->time_decimals != NO_TIME;
	struct tm local = { 0 };

	log->last_line_ns = now;
	if (absolute && style->unix_time)
		text_format(out, "%" PRIu64, wall / SECOND);
	else if (absolute && localtime_r(&(time_t){ (time_t)(wall / SECOND) }, &local))
		text_format(out, "%02d:%02d:%02d", local.tm_hour, local.tm_min, local.tm_sec);
	add_fraction(out, wall, style->time_decimals);
	text_add(out, absolute ? " " : "");
	if (style->relative_decimals == NO_TIME)
		return;
	text_format(out, "%s%6" PRIu64, absolute ? "(+" : "", since / SECOND);
	add_fraction(out, since, style->relative_decimals);
	text_add(out, absolute ? ") " : " ");
}

/* What comes before each line's own text. */
static void add_prefix(struct text *out, struct call_log *log, const struct event *event)
{
	const struct log_destination *to = &log->settings->destination;
	bool has_several = log->settings->follows || log->named.list.count != 1;
	bool is_alone = log->threads.count == 1 && log->named.list.count == 1 &&
			pids_have(&log->named, event->tid);

	if (to->name && has_several && !to->per_thread)
		text_format(out, "%-5d ", event->tid);
	else if (!to->per_thread && (has_several ? !is_alone : !is_followed(log, event->tid)))
		text_format(out, "[pid %5d] ", event->tid);
	add_times(out, log);
	if (log->settings->style.numbers && event->call)
		text_format(out, "[%4d] ", event->call->number[event->abi]);
}

/* Returns the thread's file, at the start of a line. */
static struct log_file *start_line(struct call_log *log, pid_t tid)
{
	struct log_file *file = log_output_file(&log->output, tid);

	if (file->unfinished)
		log_output_write(&log->output, file, " <unfinished ...>\n");
	file->unfinished = 0;
	return file;
}

static enum call_watch enter(void *context, const struct event *call, UNUSED uint64_t length)
{
	struct call_log *log = context;

	if (!log->started || (!call->rule && (call->is_filtered || !is_followed(log, call->tid))))
		return WATCH_IGNORE;
	struct text *line = &thread_of(log, call->tid)->held;

	log->unfollowed_faults += !is_followed(log, call->tid);
	text_free(line);
	add_prefix(line, log, call);
	log_call_entry(line, &log->settings->style, call);
	if (log->settings->statuses == CALL_ANY_STATUS) {
		struct log_file *file = start_line(log, call->tid);

		log_output_write(&log->output, file, text_string(line));
		file->unfinished = call->tid;
		text_free(line);
	}
	return WATCH_RESULT;
}

static enum call_status status_of(const struct event *call)
{
	if (!call->returned)
		return CALL_UNFINISHED;
	return errno_of_result(call->result) ? CALL_FAILED : CALL_SUCCESSFUL;
}

static void leave(void *context, const struct event *call)
{
	struct call_log *log = context;

	if (!log->started || !(log->settings->statuses & status_of(call)))
		return;
	const struct log_style *style = &log->settings->style;
	struct log_file *file = log_output_file(&log->output, call->tid);
	AUTO(text_free) struct text line = { 0 };

	text_add(&line, text_string(&thread_of(log, call->tid)->held));
	if (file->unfinished != call->tid)
		start_line(log, call->tid);
	if (!file->unfinished && !line.length) {
		add_prefix(&line, log, call);
		text_format(&line, "<... %s resumed>", call->call->name);
	}
	log_call_exit(&line, style, call);
	do
		text_add(&line, " ");
	while (file->column + line.length < style->column);
	log_call_result(&line, style, call);
	if (call->returned && style->duration_decimals != NO_TIME) {
		text_format(&line, " <%" PRIu64, call->duration_ns / SECOND);
		add_fraction(&line, call->duration_ns, style->duration_decimals);
		text_add(&line, ">");
	}
	text_add(&line, "\n");
	log_output_write(&log->output, file, line.bytes);
	file->unfinished = 0;
}

/* No engine sees the execve that starts the command. It had sysfault's own arguments. */
static void log_first_exec(struct call_log *log, const struct event *exec)
{
	AUTO_FREE char *found = strchr(log->argv[0], '/') ? NULL : path_find_program(log->argv[0]);
	struct event call = {
		.call = syscall_named("execve"),
		.pid = exec->pid,
		.tid = exec->tid,
		.args = { (uintptr_t)(found ? found : log->argv[0]), (uintptr_t)log->argv,
			  (uintptr_t)environ },
		.returned = true,
	};
	struct text *line = &thread_of(log, exec->tid)->held;

	*VEC_ADD(&log->named.list) = exec->tid;
	log->argv = NULL;
	if (log->has_paths || !call_set_includes(&log->settings->calls, call.call))
		return;
	struct event own = call;

	own.pid = own.tid = getpid();
	add_prefix(line, log, &call);
	log_call_entry(line, &log->settings->style, &own);
	leave(log, &call);
}

static bool shows(const struct call_log_settings *settings, const struct event *event)
{
	if (event->type == EVENT_EXIT && !WIFSIGNALED(event->wait_status))
		return settings->shows_exits;
	int signal = event->type == EVENT_EXIT ? WTERMSIG(event->wait_status) : event->signal;

	return signal >= 1 && signal <= SIGNAL_LIMIT && settings->signals >> (signal - 1) & 1;
}

static void notice(void *context, const struct event *event, const siginfo_t *info)
{
	struct call_log *log = context;
	AUTO(text_free) struct text line = { 0 };

	if (!log->started)
		return;
	if (event->type == EVENT_EXEC && log->argv) {
		log_first_exec(log, event);
	} else if (event->type != EVENT_EXEC && is_followed(log, event->tid) &&
		   shows(log->settings, event)) {
		thread_of(log, event->tid);
		add_prefix(&line, log, event);
		if (event->type == EVENT_EXIT)
			log_end(&line, event->wait_status);
		else
			log_signal(&line, event->signal, info);
		text_add(&line, "\n");
		log_output_write(&log->output, start_line(log, event->tid), line.bytes);
	}
	if (event->type == EVENT_EXIT) {
		thread_free(map_remove(&log->threads, event->tid));
		log_output_thread_ended(&log->output, event->tid);
	}
}

int call_log_open(struct call_log *log, const struct call_log_settings *settings,
		  struct engine_run *run, struct error *err)
{
	log->settings = settings;
	log->output.to = settings->destination;
	log->has_paths = run->paths && run->paths->count;
	run->watcher = (struct call_watcher){ &settings->calls, enter, leave, log, notice };
	return log_output_open(&log->output, err);
}

int call_log_start(struct call_log *log, char *const *argv, const struct pids *named,
		   struct error *err)
{
	if (!log->settings)
		return 0;
	if (log_output_start(&log->output, err) < 0)
		return -1;
	log->started = true;
	log->argv = argv;
	for (size_t i = 0; named && i < named->list.count; i++)
		*VEC_ADD(&log->named.list) = named->list.items[i];
	return 0;
}

uint64_t call_log_tick(void *log)
{
	return log_output_flush(&((struct call_log *)log)->output) ? clock_now() + FLUSH_INTERVAL
								   : NEVER;
}

void call_log_close(struct call_log *log)
{
	log->started = false;
	log_output_close(&log->output);
	map_free(&log->threads, thread_free);
	pids_free(&log->named);
}
