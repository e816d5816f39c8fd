#include "observe/aftermath_entry.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/quote.h"
#include "syscall/names.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define REACTION_CALLS 32 /* later calls count as the program's normal work */
#define EXIT_CALLS 200	  /* the same limit for an exit: a shutdown takes more calls */
#define SPIN_RETRIES 100
#define SPIN_INTERVAL (5 * MILLISECOND) /* slower retries are a back-off */
#define MAX_LOG_LENGTH 400

static int descriptor_of(const struct event *event)
{
	int arg = syscall_find_arg(event->call, "f");

	return arg < 0 ? -1 : (int)event->args[arg];
}

static int open_mode_of(const struct event *event)
{
	if (!syscall_is_among(event->call, "open openat"))
		return 0;
	return (int)event->args[syscall_find_arg(event->call, "p") + 1] &
	       (O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND | O_DIRECTORY);
}

struct aftermath_entry *aftermath_entry_new(const struct event *fault, void *id)
{
	struct aftermath_entry *entry = NEW(struct aftermath_entry);
	const struct rule_action *action = &fault->action;

	*entry = (struct aftermath_entry){
		.id = id,
		.pid = fault->pid,
		.tid = fault->tid,
		.call = fault->call,
		.fd = descriptor_of(fault),
		.error = action->result_kind == RESULT_ERROR ? (int)-action->result : 0,
		.signal = fault->rule->signal,
		.path = xstrdup(fault->path ? fault->path : ""),
		.open_mode = open_mode_of(fault),
		.site = fault->stack ? fault->stack->id : 0,
		.start_ns = fault->time_ns,
		.latest_fault_ns = fault->time_ns,
		.retry_is_possible = action->result_kind == RESULT_ERROR || action->short_length,
		.faults = 1,
	};
	return entry;
}

void aftermath_entry_free(struct aftermath_entry *entry)
{
	text_free(&entry->log);
	free(entry->path);
	free(entry);
}

bool aftermath_entry_is_retry(const struct aftermath_entry *entry, const struct event *event)
{
	if (event->call != entry->call || !entry->retry_is_possible || entry->closed ||
	    entry->retry_worked || entry->calls >= REACTION_CALLS)
		return false;
	if (entry->fd >= 0)
		return descriptor_of(event) == entry->fd;
	/* Other code that opens the file after other work has a purpose of its own. */
	if (entry->continued && entry->site && event->stack && event->stack->id != entry->site)
		return false;
	return strcmp(event->path ? event->path : "", entry->path) == 0 &&
	       open_mode_of(event) == entry->open_mode;
}

void aftermath_entry_add_retry(struct aftermath_entry *entry, const struct event *event)
{
	entry->retries++;
	entry->calls = 0;
	entry->latest_retry_ns = event->time_ns;
	if (event->type == EVENT_FAULT) {
		entry->faults++;
		entry->latest_fault_ns = event->time_ns;
	} else {
		entry->retry_worked = event->returned && !errno_of_result(event->result);
	}
}

static bool mentions_error(const struct aftermath_entry *entry, const char *text, size_t length)
{
	AUTO_FREE char *line = xstrndup(text, length);

	if (entry->wait_end == WAIT_GAVE_UP &&
	    (strcasestr(line, "timed out") || strcasestr(line, "timeout")))
		return true;
	return entry->error && (strcasestr(line, strerror(entry->error)) ||
				strstr(line, errno_label(entry->error).text));
}

static bool is_log(const struct aftermath_entry *entry, const struct event *call)
{
	int fd = descriptor_of(call);

	if (!call->text_length || memchr(call->text, '\0', call->text_length))
		return false;
	if (fd == STDERR_FILENO || (entry->log.length && fd == entry->log_fd))
		return true;
	if (call->path && (has_suffix(call->path, ".log") || path_is_under(call->path, "/var/log")))
		return !strstr(path_last(call->path), "access");
	/* Text on a socket is a reply, unless the text starts with syslog's <priority>. */
	if (call->fd_kind == SF_FD_SOCKET && fd != STDOUT_FILENO && call->text[0] != '<')
		return false;
	return mentions_error(entry, call->text, call->text_length);
}

/* Keeps the first line, which may take several writes, unless only a later line has the error. */
static void add_log(struct aftermath_entry *entry, const struct event *call)
{
	struct text *log = &entry->log;

	if (log->length >= MAX_LOG_LENGTH || strchr(text_string(log), '\n')) {
		if (mentions_error(entry, log->bytes, log->length) ||
		    !mentions_error(entry, call->text, call->text_length))
			return;
		text_free(log);
	}
	text_append(log, call->text, call->text_length);
	entry->log_fd = descriptor_of(call);
}

void aftermath_entry_add_call(struct aftermath_entry *entry, const struct event *call)
{
	if (++entry->calls > REACTION_CALLS || entry->retry_worked)
		return;
	if (is_log(entry, call))
		add_log(entry, call);
	else if (!syscall_is_among(call->call, "close shutdown"))
		entry->continued |= !syscall_is_among(call->call, "exit exit_group");
	else if (entry->fd >= 0 && descriptor_of(call) == entry->fd)
		entry->closed = true;
}

void aftermath_entry_add_close(struct aftermath_entry *entry, const struct event *close)
{
	if (close->pid == entry->pid && entry->fd >= 0 && descriptor_of(close) == entry->fd &&
	    close->time_ns > entry->latest_fault_ns)
		entry->retry_is_possible = false;
}

static bool is_crash(const struct aftermath_entry *entry, int wait_status)
{
	int signal = WTERMSIG(wait_status);

	return WIFSIGNALED(wait_status) &&
	       (signal == entry->signal ||
		(signal != SIGKILL && signal != SIGTERM && signal != SIGINT && signal != SIGHUP));
}

void aftermath_entry_add_exit(struct aftermath_entry *entry, int wait_status)
{
	entry->ended = is_crash(entry, wait_status) ||
		       (WIFEXITED(wait_status) && entry->calls < EXIT_CALLS);
	entry->wait_status = wait_status;
}

struct summary_builder {
	struct aftermath_summary summary;
	struct strings phrases;
};

static void add_step(struct summary_builder *builder, const char *step, char *phrase)
{
	strings_add(&builder->summary.steps, step);
	strings_take(&builder->phrases, phrase);
}

static void add_log_step(struct summary_builder *builder, const struct aftermath_entry *entry)
{
	const char *line = entry->log.bytes + strspn(entry->log.bytes, "\r\n");
	AUTO_FREE char *text = xstrndup(line, strcspn(line, "\r\n"));
	AUTO_FREE char *printable = quote_string(text);

	builder->summary.log = TAKE(text);
	add_step(builder, "logged", xformat("logged \"%s\"", printable));
}

static void add_retry_step(struct summary_builder *builder, const struct aftermath_entry *entry)
{
	uint64_t count = entry->retries;

	builder->summary.retried = true;
	builder->summary.retries = count;
	builder->summary.retry_worked = entry->retry_worked;
	if (count >= SPIN_RETRIES &&
	    (entry->latest_retry_ns - entry->start_ns) / count < SPIN_INTERVAL)
		add_step(builder, "spun", xformat("began to spin (%" PRIu64 " retries)", count));
	else
		add_step(builder, "retried",
			 xformat("retried %" PRIu64 " time%s%s", count, plural(count),
				 entry->retry_worked ? " and succeeded" : ""));
}

static void add_exit_step(struct summary_builder *builder, int wait_status)
{
	builder->summary.ended = true;
	builder->summary.status = wait_status_code(wait_status);
	if (WIFEXITED(wait_status)) {
		add_step(builder, "exited",
			 xformat("exited with status %d", WEXITSTATUS(wait_status)));
		return;
	}
	struct label signal = signal_label(WTERMSIG(wait_status));

	builder->summary.signal = xstrdup(signal.text);
	add_step(builder, "crashed", xformat("crashed with %s", signal.text));
}

static void add_wait_step(struct summary_builder *builder, const struct aftermath_entry *entry)
{
	static const struct {
		const char *step, *phrase, *joint;
	} ends[] = {
		[WAIT_NONE] = { "", "", "" },
		[WAIT_GAVE_UP] = { "gave_up", "gave up waiting", "after" },
		[WAIT_STILL_WAITING] = { "still_waiting",
					 "was still waiting when the faults ended,", "after" },
		[WAIT_CUT_SHORT] = { "waited", "was within its usual wait when the faults ended,",
				     "after" },
		[WAIT_ANSWERED] = { "went_on", "got its answer", "after" },
		[WAIT_FAILED] = { "waited", "waited until the connection failed", "after" },
		[WAIT_PROCESS_ENDED] = { "waited", "waited until its process ended", "after" },
		[WAIT_UNANSWERED] = { "went_on", "kept sending without an answer", "for" },
		[WAIT_UNSEEN] = { "waited", "waited", "for at least" },
	};
	struct aftermath_summary *summary = &builder->summary;
	enum wait_end end = entry->wait_end;
	uint64_t ms = MAX((entry->waited_ns + MILLISECOND / 2) / MILLISECOND, 1);

	if (entry->waited_ns == NEVER) {
		add_step(builder, ends[end].step,
			 xstrndup(ends[end].phrase, strcspn(ends[end].phrase, ",")));
		return;
	}
	add_step(builder, ends[end].step,
		 xformat("%s %s %" PRIu64 " ms", ends[end].phrase, ends[end].joint, ms));
	summary->gave_up_after_ms = end == WAIT_GAVE_UP ? ms : 0;
	summary->still_waiting_ms = end == WAIT_STILL_WAITING ? ms : 0;
	summary->answered_after_ms = end == WAIT_ANSWERED || end == WAIT_FAILED ? ms : 0;
}

struct aftermath_summary aftermath_entry_summarize(const struct aftermath_entry *entry)
{
	struct summary_builder builder = { 0 };
	bool failed = entry->ended && entry->wait_status;

	if (entry->wait_end)
		add_wait_step(&builder, entry);
	else if (entry->continued && !entry->retries && !entry->log.length && !entry->closed &&
		 !failed)
		add_step(&builder, "went_on", xstrdup("went on regardless"));
	if (entry->log.length)
		add_log_step(&builder, entry);
	if (entry->retries)
		add_retry_step(&builder, entry);
	if (entry->closed)
		add_step(&builder, "closed", xformat("closed descriptor %d", entry->fd));
	if (entry->busy)
		add_step(&builder, "spun", xstrdup("began to spin, making no system call"));
	if (entry->ended)
		add_exit_step(&builder, entry->wait_status);
	if (!builder.phrases.count)
		add_step(&builder, "waited", xstrdup("finished no further system call"));
	builder.summary.outcome = xstrdup(builder.summary.steps.items[builder.phrases.count - 1]);
	builder.summary.faults = entry->faults;
	builder.summary.text = strings_join(&builder.phrases, ", ");
	strings_free(&builder.phrases);
	return builder.summary;
}
