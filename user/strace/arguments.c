#include "strace/arguments.h"

#include "strace/constants.h"
#include "strace/descriptors.h"
#include "syscall/names.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>

#define LOWEST_ADDRESS 65536
#define FILLED_BY_CALL "oV"

/*
 * Where syscalls.tbl says too little. These letters add to its own, and to those of constants.h:
 *   M mode   L signed number   S signal   A argv   E environment   V iovec array that is filled
 */
static const struct {
	const char *names, *kinds;
} signatures[] = {
	{ "open", "pOM" },
	{ "openat", "dpOM" },
	{ "creat mkdir chmod", "pM" },
	{ "mkdirat fchmodat", "dpM" },
	{ "fchmod", "fM" },
	{ "umask", "M" },
	{ "access", "pR" },
	{ "faccessat", "dpR" },
	{ "unlinkat", "dpT" },
	{ "newfstatat", "dpxT" },
	{ "linkat", "dpdpT" },
	{ "renameat2", "dpdpN" },
	{ "symlink", "pp" },
	{ "symlinkat", "pdp" },
	{ "readlink", "pon" },
	{ "readlinkat", "dpon" },
	{ "lseek", "fLW" },
	{ "pread64", "fonL" },
	{ "pwrite64", "fbnL" },
	{ "readv", "fVi" },
	{ "preadv", "fViL" },
	{ "pwritev", "fviL" },
	{ "preadv2", "fViLxi" },
	{ "truncate", "pL" },
	{ "ftruncate", "fL" },
	{ "fallocate", "fiLL" },
	{ "fcntl", "fCL" },
	{ "flock", "fK" },
	{ "execve", "pAE" },
	{ "execveat", "dpAET" },
	{ "kill tkill", "iS" },
	{ "tgkill", "iiS" },
	{ "socket", "DYi" },
	{ "mmap", "xniifL" },
	{ "munmap", "xn" },
	{ "mprotect madvise", "xni" },
};

static bool is_raw(const struct log_style *style, const struct event *call)
{
	return call_set_includes(&style->raw, call->call);
}

static const char *kinds_of(const struct event *call)
{
	for (size_t i = 0; i < COUNT_OF(signatures); i++) {
		/* i386 splits a 64-bit number over two arguments. */
		if (syscall_is_among(call->call, signatures[i].names) &&
		    (call->abi != ABI_32 || !strchr(signatures[i].kinds, 'L')))
			return signatures[i].kinds;
	}
	return call->call->args;
}

/* The mode of open is an argument only if it creates a file. */
static size_t count_of(const struct event *call, const char *kinds)
{
	size_t count = strlen(kinds);

	return has_suffix(kinds, "OM") && !(call->args[count - 2] & O_CREAT) &&
			       (call->args[count - 2] & O_TMPFILE) != O_TMPFILE
		       ? count - 1
		       : count;
}

static struct log_thread thread_of(const struct log_style *style, const struct event *call)
{
	return (struct log_thread){ style, call->pid, call->tid, call->abi == ABI_64 ? 8 : 4 };
}

/* Returns false for a kind that is no pointer to data. */
static bool log_data(struct text *out, const struct log_thread *thread, const struct event *call,
		     char kind, size_t arg)
{
	uint64_t value = call->args[arg], length = arg + 1 < SF_ARGS ? call->args[arg + 1] : 0;

	if (strchr(FILLED_BY_CALL, kind) && (!call->returned || call->result < 0))
		log_pointer(out, value);
	else if (kind == 'b' || kind == 'o')
		log_buffer(out, thread, value,
			   kind == 'o' ? MIN(length, (uint64_t)call->result) : length);
	else if (kind == 'v' || kind == 'V')
		log_vector(out, thread, value, length,
			   kind == 'V' ? (uint64_t)call->result : UINT64_MAX);
	else if (kind == 'p')
		log_string(out, thread, value, PATH_MAX - 1);
	else if (kind == 'A' || kind == 'E')
		log_string_array(out, thread, value, kind == 'E' && !thread->style->unabridged);
	else if (kind == 'a')
		log_socket_address(out, thread, value, (uint32_t)length);
	else
		return false;
	return true;
}

static void log_argument(struct text *out, const struct log_style *style, const struct event *call,
			 char kind, size_t arg)
{
	const struct log_thread thread = thread_of(style, call);
	uint64_t value = call->args[arg];

	if (log_constant(out, kind, (uint32_t)value) || log_data(out, &thread, call, kind, arg))
		return;
	if (kind == 'f' || kind == 'd')
		log_descriptor(out, &thread, (int)value);
	else if (kind == 'M')
		text_format(out, "%#03o", (uint16_t)value);
	else if (kind == 'S' && value)
		text_add(out, signal_label((int)value).text);
	else if (kind == 'i' || kind == 'S')
		text_format(out, "%d", (int)value);
	else if (kind == 'L')
		text_format(out, "%" PRId64, (int64_t)value);
	else if (kind == 'n' || (value && value < LOWEST_ADDRESS))
		text_format(out, "%" PRIu64, value);
	else
		log_pointer(out, value);
}

static void log_arguments(struct text *out, const struct log_style *style, const struct event *call,
			  bool at_entry)
{
	bool raw = is_raw(style, call);
	const char *kinds = raw ? call->call->args : kinds_of(call);
	size_t count = count_of(call, kinds);
	size_t split = raw ? count : MIN(count, strcspn(kinds, FILLED_BY_CALL));

	for (size_t arg = at_entry ? 0 : split; arg < (at_entry ? split : count); arg++) {
		if (raw)
			text_format(out, "%#" PRIx64, call->args[arg]);
		else
			log_argument(out, style, call, kinds[arg], arg);
		text_add(out, arg + 1 < count ? ", " : "");
	}
}

void log_call_entry(struct text *out, const struct log_style *style, const struct event *call)
{
	text_format(out, "%s(", call->call->name);
	log_arguments(out, style, call, true);
}

void log_call_exit(struct text *out, const struct log_style *style, const struct event *call)
{
	log_arguments(out, style, call, false);
	text_add(out, ")");
}

static bool returns_descriptor(const struct event *call)
{
	if (syscall_is_among(call->call, "fcntl fcntl64"))
		return call->args[1] == F_DUPFD || call->args[1] == F_DUPFD_CLOEXEC;
	return syscall_is_among(
		call->call, "open openat openat2 creat dup dup2 dup3 socket accept accept4 "
			    "epoll_create epoll_create1 eventfd eventfd2 memfd_create pidfd_open "
			    "timerfd_create signalfd signalfd4 inotify_init inotify_init1 "
			    "io_uring_setup");
}

static void log_value(struct text *out, const struct log_style *style, const struct event *call)
{
	const struct log_thread thread = thread_of(style, call);
	int error = errno_of_result(call->result);

	if (error && errno_asks_restart(error))
		text_format(out, "? %s (To be restarted)", errno_label(error).text);
	else if (error && errno_name(error))
		text_format(out, "-1 %s (%s)", errno_name(error), strerror(error));
	else if (error)
		text_format(out, "-1 (errno %d)", error);
	else if (is_raw(style, call) || syscall_is_among(call->call, "mmap mmap2 mremap brk shmat"))
		text_format(out, "%#" PRIx64, (uint64_t)call->result);
	else if (returns_descriptor(call) && call->result >= 0 && call->result <= INT_MAX)
		log_descriptor(out, &thread, (int)call->result);
	else
		text_format(out, "%" PRIu64, (uint64_t)call->result);
}

/* A signal leaves no mark, since it has a line of its own. */
static void log_marks(struct text *out, const struct event *call)
{
	const struct rule *rule = call->rule;
	const struct rule_action *action = &call->action;
	bool delayed = rule->delayed || action->delay_ns[AT_ENTRY] || action->delay_ns[AT_EXIT];
	bool changed = action->result_kind != RESULT_REAL || action->short_length || rule->reset ||
		       (rule->condition && !delayed);

	if (rule->pokes.count)
		text_add(out, changed ? " (INJECTED: args, retval)" : " (INJECTED: args)");
	else if (changed)
		text_add(out, " (INJECTED)");
	text_add(out, delayed ? " (DELAYED)" : "");
}

void log_call_result(struct text *out, const struct log_style *style, const struct event *call)
{
	text_add(out, call->returned ? "= " : "= ?");
	if (call->returned)
		log_value(out, style, call);
	if (call->returned && call->rule)
		log_marks(out, call);
}
