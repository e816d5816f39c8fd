#include "profile/profiler.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"
#include "model/backtrace.h"
#include "syscall/names.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <sys/xattr.h>

static bool peek(const struct event *event, uint64_t address, void *buffer, size_t length)
{
	struct iovec here = { buffer, length }, there = { (void *)address, length };

	return address && process_vm_readv(event->tid, &here, 1, &there, 1, 0) == (ssize_t)length;
}

/* Handlers of these end the program, or are the C library's own; no call goes on after them. */
static bool interrupts_calls(uint64_t signal)
{
	return signal < SIGSYS && signal != SIGSEGV && signal != SIGBUS && signal != SIGILL &&
	       signal != SIGFPE && signal != SIGABRT && signal != SIGTRAP;
}

static void learn_global_traits(struct profiler *profiler, const struct event *event)
{
	struct {
		uint64_t handler, flags;
	} action;
	uint32_t events = 0;

	if (syscall_is_among(event->call, "rt_sigaction") && interrupts_calls(event->args[0]) &&
	    peek(event, event->args[1], &action, sizeof(action)) &&
	    action.handler > (uint64_t)SIG_IGN && !(action.flags & SA_RESTART))
		profiler->global_traits |= TRAIT_INTERRUPTIBLE;
	if (syscall_is_among(event->call, "epoll_ctl") && (int)event->args[1] != EPOLL_CTL_DEL &&
	    peek(event, event->args[3], &events, sizeof(events)) && events & EPOLLET)
		profiler->global_traits |= TRAIT_EDGE_TRIGGERED;
	if (event->path &&
	    syscall_is_among(event->call, "write pwrite64 writev pwritev pwritev2 sendfile"))
		map_put(&profiler->written, hash_string(HASH_START, event->path), profiler);
}

static unsigned stream_traits(const struct event *event)
{
	int fd = (int)event->args[syscall_find_arg(event->call, "fd")];
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", event->tid, fd);
	AUTO_FREE char *name = xformat("fdinfo/%d", fd);
	AUTO(text_free) struct text info = { 0 };
	char protocol[32] = "";

	getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	process_read(event->tid, name, &info);

	const char *flags = strstr(text_string(&info), "flags:");
	bool blocking = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);

	return (after_prefix(protocol, "TCP") ? TRAIT_TCP : 0) | (blocking ? TRAIT_BLOCKING : 0);
}

static bool creates(const struct event *event)
{
	if (syscall_is_among(event->call, "open openat"))
		return event->args[syscall_find_arg(event->call, "p") + 1] & O_CREAT;
	return syscall_is_among(event->call, "creat");
}

static void take_sample(const struct profiler *profiler, const struct event *event, uint64_t number,
			struct site_call *sample)
{
	const char *path = event->path;

	free(sample->path);
	*sample = (struct site_call){ .number = number,
				      .result = event->result,
				      .traits = profiler->global_traits |
						(creates(event) ? TRAIT_CREATES : 0),
				      .path = path ? xstrdup(path) : NULL };
	memcpy(sample->args, event->args, sizeof(sample->args));
	if (event->fd_kind & (SF_FD_SOCKET | SF_FD_PIPE))
		sample->traits |= stream_traits(event);
	if (!path)
		return;
	if (path_is_under(path, "/proc") || path_is_under(path, "/sys") ||
	    (path_is_under(path, "/dev") && !path_is_under(path, "/dev/shm")))
		sample->traits |= TRAIT_KERNEL_FILE;
	if (map_get(&profiler->written, hash_string(HASH_START, path)))
		sample->traits |= TRAIT_WRITTEN;
}

static void count_at_site(struct profiler *profiler, const struct event *event)
{
	const struct stack *stack = event->stack;
	struct profile *profile = &profiler->profile;
	struct site *site = profile_find(profile, event->call, stack->id, event->fd_kind);
	int error = errno_of_result(event->result);

	if (!site && profile->sites.count >= PROFILE_MAX_SITES)
		return;
	if (!site) {
		site = profile_add(profile, event->call, stack->id, event->fd_kind);
		site->stack = backtrace_of_stack(stack);
	}
	site_key_learn(&site->key, &stack->layout);
	site->calls++;
	if (error && error != EINPROGRESS)
		return;
	if (!error && (uint64_t)event->result > site->largest_result)
		site->largest_result = event->result;
	/* The later call moves on each time that the count has grown fourfold: 2, 8, 32 and so on.
	 */
	if (!site->first.number)
		take_sample(profiler, event, site->calls, &site->first);
	else if (site->calls >= 4 * site->later.number)
		take_sample(profiler, event, site->calls, &site->later);
}

void profiler_take(struct profiler *profiler, const struct event *event)
{
	struct profile *profile = &profiler->profile;

	if (event->type != EVENT_CALL || event->abi != ABI_64)
		return;
	++*profile_count(profile, event->call);
	learn_global_traits(profiler, event);
	if (event->stack && event->stack->depth)
		count_at_site(profiler, event);
}
