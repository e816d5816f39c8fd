#include "observe/aftermath_entry.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/quote.h"
#include "syscall/names.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define REACTION_CALLS 32 /* what comes later is the program's ordinary work */
#define EXIT_CALLS 200	  /* shutting down takes longer */
#define SPIN_RETRIES 100
#define SPIN_PACE (5 * MILLISECOND) /* slower retries are a back-off */
#define MAX_LOG 400

static int descriptor_of(const struct event *event)
{
	int arg = syscall_find_arg(event->call, "f");

	return arg < 0 ? -1 : (int)event->args[arg];
}

struct story *story_new(const struct event *fault, void *id)
{
	struct story *story = NEW(struct story);
	const struct rule *rule = fault->rule;

	*story = (struct story){
		.id = id,
		.pid = fault->pid,
		.tid = fault->tid,
		.call = fault->call,
		.fd = descriptor_of(fault),
		.error = rule->result_kind == RESULT_ERROR ? (int)-rule->result : 0,
		.signal = rule->signal,
		.path = xstrdup(fault->path ? fault->path : ""),
		.start_ns = fault->time_ns,
		.latest_fault_ns = fault->time_ns,
		.retry_is_possible = rule->result_kind == RESULT_ERROR || rule->short_length,
		.faults = 1,
	};
	return story;
}

void story_free(struct story *story)
{
	text_free(&story->log);
	free(story->path);
	free(story);
}

bool story_is_retry(const struct story *story, const struct event *event)
{
	if (event->call != story->call || !story->retry_is_possible || story->closed ||
	    story->retry_worked || story->calls >= REACTION_CALLS)
		return false;
	if (story->fd >= 0)
		return descriptor_of(event) == story->fd;
	return strcmp(event->path ? event->path : "", story->path) == 0;
}

void story_add_retry(struct story *story, const struct event *event)
{
	story->retries++;
	story->calls = 0;
	story->latest_retry_ns = event->time_ns;
	if (event->type == EVENT_FAULT) {
		story->faults++;
		story->latest_fault_ns = event->time_ns;
	} else {
		story->retry_worked = event->returned && !errno_of_result(event->result);
	}
}

static bool names_error(const struct story *story, const char *text, size_t length)
{
	AUTO_FREE char *line = xstrndup(text, length);

	return story->error && (strcasestr(line, strerror(story->error)) ||
				strstr(line, errno_label(story->error).text));
}

static bool is_log(const struct story *story, const struct event *call)
{
	int fd = descriptor_of(call);

	if (!call->text_length || memchr(call->text, '\0', call->text_length))
		return false;
	if (fd == STDERR_FILENO || (story->log.length && fd == story->log_fd))
		return true;
	if (call->path && (has_suffix(call->path, ".log") || path_is_under(call->path, "/var/log")))
		return !strstr(path_last(call->path), "access");
	/* On a socket it is a reply, unless it starts with syslog's <priority>. */
	if (call->fd_kind == SF_FD_SOCKET && fd != STDOUT_FILENO && call->text[0] != '<')
		return false;
	return names_error(story, call->text, call->text_length);
}

/* Keeps the first line, which may come in pieces, unless a later one names the error. */
static void add_log(struct story *story, const struct event *call)
{
	struct text *log = &story->log;

	if (log->length >= MAX_LOG || strchr(text_string(log), '\n')) {
		if (names_error(story, log->bytes, log->length) ||
		    !names_error(story, call->text, call->text_length))
			return;
		text_free(log);
	}
	text_append(log, call->text, call->text_length);
	story->log_fd = descriptor_of(call);
}

void story_add_call(struct story *story, const struct event *call)
{
	if (++story->calls > REACTION_CALLS || story->retry_worked)
		return;
	if (is_log(story, call))
		add_log(story, call);
	else if (!syscall_is_among(call->call, "close shutdown"))
		story->went_on |= !syscall_is_among(call->call, "exit exit_group");
	else if (story->fd >= 0 && descriptor_of(call) == story->fd)
		story->closed = true;
}

static bool is_crash(const struct story *story, int wait_status)
{
	int signal = WTERMSIG(wait_status);

	return WIFSIGNALED(wait_status) &&
	       (signal == story->signal ||
		(signal != SIGKILL && signal != SIGTERM && signal != SIGINT && signal != SIGHUP));
}

void story_add_exit(struct story *story, int wait_status)
{
	story->ended = is_crash(story, wait_status) ||
		       (WIFEXITED(wait_status) && story->calls < EXIT_CALLS);
	story->wait_status = wait_status;
}

struct telling {
	struct aftermath_summary summary;
	struct strings phrases;
};

static void tell(struct telling *telling, const char *step, char *phrase)
{
	strings_add(&telling->summary.steps, step);
	strings_take(&telling->phrases, phrase);
}

static void tell_log(struct telling *telling, const struct story *story)
{
	const char *line = story->log.bytes + strspn(story->log.bytes, "\r\n");
	AUTO_FREE char *text = xstrndup(line, strcspn(line, "\r\n"));
	AUTO_FREE char *printable = quote_string(text);

	telling->summary.log = TAKE(text);
	tell(telling, "logged", xformat("logged \"%s\"", printable));
}

static void tell_retries(struct telling *telling, const struct story *story)
{
	uint64_t count = story->retries;

	telling->summary.retried = true;
	telling->summary.retries = count;
	telling->summary.retry_worked = story->retry_worked;
	if (count >= SPIN_RETRIES && (story->latest_retry_ns - story->start_ns) / count < SPIN_PACE)
		tell(telling, "spun", xformat("began to spin (%" PRIu64 " retries)", count));
	else
		tell(telling, "retried",
		     xformat("retried %" PRIu64 " time%s%s", count, plural(count),
			     story->retry_worked ? " and succeeded" : ""));
}

static void tell_end(struct telling *telling, int wait_status)
{
	telling->summary.ended = true;
	telling->summary.status = wait_status_code(wait_status);
	if (WIFEXITED(wait_status)) {
		tell(telling, "exited", xformat("exited with status %d", WEXITSTATUS(wait_status)));
		return;
	}
	struct label signal = signal_label(WTERMSIG(wait_status));

	telling->summary.signal = xstrdup(signal.text);
	tell(telling, "crashed", xformat("crashed with %s", signal.text));
}

struct aftermath_summary story_summarize(const struct story *story)
{
	struct telling telling = { 0 };
	bool failed = story->ended && story->wait_status;

	if (story->went_on && !story->retries && !story->log.length && !story->closed && !failed)
		tell(&telling, "went_on", xstrdup("went on regardless"));
	if (story->log.length)
		tell_log(&telling, story);
	if (story->retries)
		tell_retries(&telling, story);
	if (story->closed)
		tell(&telling, "closed", xformat("closed descriptor %d", story->fd));
	if (story->computing)
		tell(&telling, "spun", xstrdup("began to spin, making no system call"));
	if (story->ended)
		tell_end(&telling, story->wait_status);
	if (!telling.phrases.count)
		tell(&telling, "waited", xstrdup("finished no further system call"));
	telling.summary.outcome = xstrdup(telling.summary.steps.items[telling.phrases.count - 1]);
	telling.summary.faults = story->faults;
	telling.summary.text = strings_join(&telling.phrases, ", ");
	strings_free(&telling.phrases);
	return telling.summary;
}
