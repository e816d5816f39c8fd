#include "observe/failure_log.h"

#include "base/optional.h"
#include "base/path.h"
#include "base/pattern.h"
#include "observe/failed_call.h"
#include "syscall/names.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_FAILURES 256

/* What the C library looks for in passing, mostly to word a message. */
#define LIBRARY_FILES                                                                              \
	"/locale/|/gconv/|/nscd/|/zoneinfo/|^/dev/log$|^/etc/ld\\.so\\.|/selinux|"                 \
	"^/run/systemd/userdb|/__pycache__(?:/|$)"
/* Programs try these to learn what the system offers, and have another way. */
#define TRIALS                                                                                     \
	"copy_file_range sendfile splice lseek _llseek readlink readlinkat getxattr lgetxattr "    \
	"fgetxattr getpeername getsockname getsockopt prctl arch_prctl rseq clone3 futex "         \
	"epoll_ctl close fcntl fadvise64 madvise pkey_alloc"
#define NO_WORK "write writev close fstat fcntl lseek ioctl getcwd"

static const struct codec_field failure_fields[] = {
	ALWAYS(struct call_failure, call, "call"),
	OPTIONAL(struct call_failure, process, "process"),
	OPTIONAL_AS(struct call_failure, object, "object", &bytes_codec),
	ALWAYS(struct call_failure, code, "code"),
	OPTIONAL(struct call_failure, is_network, "network"),
	OPTIONAL(struct call_failure, wants_terminal, "terminal"),
	OPTIONAL(struct call_failure, work, "work"),
	{ 0 },
};
static const struct codec failure_codec = STRUCT_CODEC(struct call_failure, failure_fields);
static const struct codec failures_codec = LIST_CODEC(&failure_codec);

static const struct codec_field log_fields[] = {
	OPTIONAL_AS(struct failure_log, list, "list", &failures_codec),
	OPTIONAL(struct failure_log, work, "work"),
	OPTIONAL(struct failure_log, read_empty_input, "empty_input"),
	{ 0 },
};
const struct codec failure_log_codec = STRUCT_CODEC(struct failure_log, log_fields);

static void drop(struct failure_log *log, size_t index)
{
	struct call_failure *failure = &log->list.items[index];

	codec_free(&failure_codec, failure);
	memmove(failure, failure + 1, (--log->list.count - index) * sizeof(*failure));
}

/* A missing file is the most common failure, and the least likely to matter much later. */
static void make_room(struct failure_log *log)
{
	size_t oldest = 0;

	if (log->list.count < MAX_FAILURES)
		return;
	while (oldest < log->list.count && log->list.items[oldest].code != ENOENT)
		oldest++;
	drop(log, oldest < log->list.count ? oldest : 0);
}

/* A search along a path has found its file, or the program has made it. */
static void forget_search(struct failure_log *log, const char *found)
{
	for (size_t i = log->list.count; i-- > 0;) {
		const struct call_failure *failure = &log->list.items[i];

		if (failure->code == ENOENT && failure->object &&
		    strcmp(path_last(failure->object), path_last(found)) == 0)
			drop(log, i);
	}
}

static bool wants_terminal(const struct event *event, int code)
{
	if (code == ENXIO)
		return strcmp(or_empty(event->path), "/dev/tty") == 0;
	/* musl asks for the size of standard output before it prints anything. */
	return code == ENOTTY && (int)event->args[0] <= STDERR_FILENO &&
	       ((int)event->args[0] != STDOUT_FILENO || (unsigned)event->args[1] != TIOCGWINSZ);
}

static void take_success(struct failure_log *log, const struct event *event)
{
	if (event->path)
		forget_search(log, event->path);
	log->work += (event->path || event->address) && !syscall_is_among(event->call, NO_WORK);
	log->read_empty_input |= syscall_is_among(event->call, "read") && !event->result &&
				 (int)event->args[0] == STDIN_FILENO &&
				 strcmp(or_empty(event->path), "/dev/null") == 0;
}

void failure_log_take(struct failure_log *log, const struct event *event)
{
	const char *object = event->address ? event->address : event->path;

	if (event->type == EVENT_EXEC && event->path)
		forget_search(log, event->path);
	if (event->type != EVENT_CALL || !event->returned ||
	    (object && string_matches(object, LIBRARY_FILES)))
		return;
	int code = errno_of_result(event->result);
	bool terminal = wants_terminal(event, code);
	AUTO_FREE char *text = failed_call_text(event);

	if (!code)
		take_success(log, event);
	if (!terminal && (!text || code == EBADF || syscall_is_among(event->call, TRIALS " ioctl")))
		return;
	make_room(log);
	*VEC_ADD(&log->list) = (struct call_failure){
		.call = xstrdup(event->call->name),
		.process = copy_or_null(event->comm),
		.object = terminal && code == ENOTTY ? xformat("%d", (int)event->args[0])
						     : copy_or_null(object),
		.code = code,
		.is_network = event->address,
		.wants_terminal = terminal,
		.work = log->work,
	};
}

void failure_log_free(struct failure_log *log)
{
	codec_free(&failure_log_codec, log);
}
