#include "faults/no_fault.h"

#include "faults/condition_plan.h"
#include "faults/realism.h"
#include "language/node_preload.h"
#include "profile/profile_codec.h"

#include <errno.h>

#define NEVER_FAIL "exit exit_group umask rt_sigreturn sched_yield alarm set_tid_address sync"
/* From the ERRORS sections of their manual pages. */
#define FAIL_IF_MISUSED                                                                            \
	"rt_sigaction rt_sigprocmask rt_sigpending sigaltstack set_robust_list rseq arch_prctl "   \
	"getrlimit getrusage sysinfo uname times time gettimeofday clock_gettime clock_getres "    \
	"getitimer setitimer sched_getaffinity getcpu getgroups getresuid getresgid getpgid "      \
	"getsid capget lseek fadvise64 getsockopt"

static bool has_realistic_errors(const struct syscall *call)
{
	for (int error = 1; error <= EHWPOISON; error++)
		if (realism_of_error(call, error) != REALISM_UNUSUAL)
			return true;
	return false;
}

static const char *why_on_descriptor(const struct site *site)
{
	if (site->fd_kind == SF_FD_PIPE)
		return "A pipe has no I/O errors, and this small transfer is not cut short or "
		       "interrupted.";
	if (site->first.traits & TRAIT_OWN_PEER)
		return "The socket only connects the process to itself.";
	if (site->fd_kind == SF_FD_SOCKET)
		return "The built-in faults of this call are for other kinds of socket.";
	return "The descriptor is no file on a disk, but a terminal, an event counter or the like.";
}

/* The call has realistic faults, but none of them applies to this use of it. */
static const char *why_in_this_use(const struct site *site)
{
	static const struct {
		const char *calls, *why;
	} uses[] = {
		{ "close", "Closing fails only for a file that was written to." },
		{ "fcntl flock", "The call neither takes a lock nor makes a descriptor." },
		{ "epoll_ctl",
		  "The call changes or removes a watch, and only adding one can fail." },
		{ "mmap mremap", "The call takes no new address space." },
		{ "wait4 waitid poll ppoll select pselect6",
		  "The call does not wait, or no signal handler can interrupt it." },
	};

	for (size_t i = 0; i < COUNT_OF(uses); i++)
		if (syscall_is_among(site->call, uses[i].calls))
			return uses[i].why;
	if (site->first.traits & TRAIT_KERNEL_FILE)
		return "The file is under /proc, /sys or /dev, where no disk can fail.";
	return site->fd_kind ? why_on_descriptor(site)
			     : "The built-in faults of this call need a file on a disk.";
}

static const char *why_no_fault(const struct site *site, const struct plan_options *options)
{
	if (strcmp(or_empty(site->first.path), NODE_PRELOAD_PATH) == 0)
		return "The file is sysfault's own script for Node.";
	if (site->call->classes & CLASS_PURE || syscall_is_among(site->call, NEVER_FAIL))
		return "The call cannot fail.";
	if (options->faults)
		return "The errorload has no value for this call. Its rules are not counted by "
		       "site.";
	if (!plan_has_kind(options, FAULT_CONDITION) && condition_begins_at(site))
		return "Only a condition is tried there, and this campaign has none (see --kinds).";
	if (has_realistic_errors(site->call))
		return why_in_this_use(site);
	if (syscall_is_among(site->call, "brk"))
		return "The call only asks for the heap's end, or gives memory back.";
	if (syscall_is_among(site->call, "futex"))
		return "The call is how threads wait for each other, and its errors are part of "
		       "that.";
	if (syscall_is_among(site->call, FAIL_IF_MISUSED))
		return "The call fails only if its arguments are wrong.";
	return "The call can fail, but the built-in plan has no error for it (see --faults).";
}

char *call_explain_no_fault(const char *site_json, const struct plan_options *options)
{
	struct site site = { 0 };

	codec_parse(&site_codec, site_json, &site);

	char *why = site.call ? xstrdup(why_no_fault(&site, options)) : NULL;

	codec_free(&site_codec, &site);
	return why;
}
