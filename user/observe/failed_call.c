#include "observe/failed_call.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/pattern.h"
#include "syscall/names.h"

#include <inttypes.h>

#define FIRST_RESTART_CODE 512
#define MIN_CLUE 3

/* What a program does to report an error, and to clear up before or after its work. */
#define CLEAN_UP                                                                                   \
	"/locale/|/gconv/|/dev/log|/dev/console|/nscd/|/zoneinfo/|^(?:unlink|rmdir|kill|close|"    \
	"shutdown|ioctl|lseek|epoll_ctl|getpeername)"

/* Programs look for many files that need not be there, such as each class that Java loads. */
#define PROBE "^\\w*(?:stat|access)\\w*\\(.* = ENOENT$"

char *failed_call_text(const struct event *event)
{
	/* The last three only say that a client has gone. */
	static const int routine[] = { EAGAIN, EINTR, EINPROGRESS, ETIMEDOUT, ECHILD,
				       ENOTTY, EPIPE, ECONNRESET,  ENOTCONN };
	const char *object = event->address ? event->address : event->path;
	int64_t code = -event->result;

	if (!event->returned || event->result >= 0 || event->result <= -FIRST_RESTART_CODE)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(routine); i++)
		if (code == routine[i])
			return NULL;
	/* With its unit, so that it is not taken for a small one that always fails. */
	if (syscall_is_among(event->call, "mmap"))
		return xformat("mmap(%" PRIu64 " %s) = %s",
			       event->args[1] >> (event->args[1] >> 30 ? 30 : 10),
			       event->args[1] >> 30 ? "GB" : "KB", errno_label((int)code).text);
	return xformat(object ? "%s(\"%s\") = %s" : "%s(%s) = %s", event->call->name,
		       object ? object : "...", errno_label((int)code).text);
}

const char *failed_call_pick(const struct strings *failures, const struct strings *usual,
			     const char *value)
{
	size_t quotes = strspn(value, "\"'");
	AUTO_FREE char *clue = xstrndup(value + quotes, strcspn(value + quotes, "\"'"));
	const char *first = NULL, *telling = NULL;
	struct map known = { 0 };

	for (size_t i = 0; i < usual->count; i++)
		map_put(&known, hash_without_digits(HASH_START, usual->items[i]), &known);
	for (size_t i = 0; i < failures->count && !telling; i++) {
		const char *text = failures->items[i];

		if (map_get(&known, hash_without_digits(HASH_START, text)) ||
		    pattern_occurs(CLEAN_UP, text, strlen(text)))
			continue;
		if (strlen(clue) >= MIN_CLUE && strstr(strchrnul(text, '('), clue))
			telling = text;
		else if (!first && !pattern_occurs(PROBE, text, strlen(text)))
			first = text;
	}
	map_free(&known, NULL);
	return telling ? telling : first;
}
