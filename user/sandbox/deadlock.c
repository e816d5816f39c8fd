#include "sandbox/deadlock.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TCP_TIMER_FIELD 5 /* of a row in /proc/net/tcp */

/* A terminal or a device may have a timeout of its own. */
static bool is_untimed_descriptor(pid_t pid, int number)
{
	AUTO_FD int fd = process_copy_fd(pid, number);
	static const int timeouts[] = { SO_RCVTIMEO, SO_SNDTIMEO };
	struct stat info;

	if (fd < 0 || fstat(fd, &info) < 0)
		return false;
	for (size_t i = 0; S_ISSOCK(info.st_mode) && i < COUNT_OF(timeouts); i++) {
		struct timeval timeout;
		socklen_t size = sizeof(timeout);

		if (getsockopt(fd, SOL_SOCKET, timeouts[i], &timeout, &size) < 0 ||
		    timeout.tv_sec || timeout.tv_usec)
			return false;
	}
	return S_ISSOCK(info.st_mode) || S_ISFIFO(info.st_mode) || !(info.st_mode & S_IFMT);
}

bool blocks_indefinitely(const struct scanned_thread *thread)
{
	uint64_t args[PROC_SCAN_ARGS];
	const struct syscall *call = thread_blocked_call(thread->tid, args);

	if (!call)
		return false;
	if (syscall_is_among(call, "pause rt_sigsuspend wait4 waitid flock msgrcv msgsnd semop"))
		return true;
	if (syscall_is_among(call, "read readv write writev recvfrom recvmsg sendto sendmsg"
				   " accept accept4"))
		return is_untimed_descriptor(thread->pid, (int)args[0]);
	if (syscall_is_among(call, "poll"))
		return (int)args[2] < 0;
	if (syscall_is_among(call, "epoll_wait epoll_pwait"))
		return (int)args[3] < 0;
	if (syscall_is_among(call, "ppoll rt_sigtimedwait"))
		return !args[2];
	if (syscall_is_among(call, "futex epoll_pwait2 semtimedop"))
		return !args[3];
	return syscall_is_among(call, "select pselect6") && !args[4];
}

/* A segment that waits to be sent, or sent again, will wake its reader. */
static bool has_tcp_timer(const char *table)
{
	AUTO(text_free) struct text text = { 0 };
	AUTO(strings_free) struct strings rows = { 0 };

	file_read_at(AT_FDCWD, table, &text);
	strings_split(&rows, text_string(&text), "\n");
	for (size_t i = 1; i < rows.count; i++) {
		AUTO(strings_free) struct strings fields = { 0 };

		strings_split(&fields, rows.items[i], " ");
		if (fields.count <= TCP_TIMER_FIELD ||
		    !after_prefix(fields.items[TCP_TIMER_FIELD], "00:"))
			return true;
	}
	return false;
}

uint64_t blocked_state_hash(const struct proc_scan *scan)
{
	uint64_t hash = HASH_START;

	VEC_EACH(thread, &scan->threads)
		if (thread->state != 'S')
			return 0;
	VEC_EACH(thread, &scan->threads) {
		AUTO(text_free) struct text status = { 0 };

		if (process_read(thread->tid, "status", &status) < 0 ||
		    !blocks_indefinitely(thread))
			return 0;
		hash = hash_number(hash_number(hash, thread->tid),
				   process_status_number(&status, "voluntary_ctxt_switches"));
	}
	if (!scan->threads.count || has_tcp_timer("/proc/net/tcp") ||
	    has_tcp_timer("/proc/net/tcp6"))
		return 0;
	return hash;
}
