#include "ptrace/tracee.h"

#include "base/clock.h"
#include "base/process.h"
#include "stack/thread_view.h"
#include "syscall/structs.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_PIECES 4 /* of a vector, for the first bytes of its text */

static pid_t status_pid(const struct text *status, const char *key, pid_t otherwise)
{
	long number = process_status_number(status, key);

	return number < 0 ? otherwise : (pid_t)number;
}

struct tracee *tracee_new(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };
	struct tracee *tracee = NEW(struct tracee);

	process_read(tid, "status", &status);
	tracee->tid = tid;
	tracee->pid = status_pid(&status, "Tgid", tid);
	tracee->parent = status_pid(&status, "PPid", 0);
	tracee->inner_tid = status_pid(&status, "NSpid", tid);
	tracee->inner_pid = status_pid(&status, "NStgid", tracee->pid);
	tracee->started = true;
	return tracee;
}

void tracee_free(void *value)
{
	struct tracee *tracee = value;

	if (!tracee)
		return;
	VEC_FREE(&tracee->counts[SF_SCOPE_THREAD]);
	VEC_FREE(&tracee->counts[SF_SCOPE_PROCESS]);
	free(tracee->loader);
	free(tracee->path);
	free(tracee->address);
	stack_free(&tracee->stack);
	free(tracee);
}

void tracee_read_comm(struct tracee *tracee)
{
	AUTO(text_free) struct text name = { 0 };

	if (process_read(tracee->tid, "comm", &name) < 0 || !name.length ||
	    name.length > sizeof(tracee->comm))
		return;
	memset(tracee->comm, 0, sizeof(tracee->comm));
	memcpy(tracee->comm, name.bytes, name.length - 1);
}

struct event tracee_event(const struct tracee *tracee, enum event_type type)
{
	return (struct event){
		.type = type,
		.time_ns = clock_now(),
		.pid = tracee->pid,
		.tid = tracee->tid,
		.inner_pid = tracee->inner_pid,
		.inner_tid = tracee->inner_tid,
		.comm = tracee->comm,
	};
}

enum sf_fd_kind tracee_fd_kind(const struct tracee *tracee, int fd)
{
	char link[64];
	struct stat info;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", tracee->tid, fd);
	if (fd < 0 || stat(link, &info) < 0)
		return SF_FD_NONE;
	return S_ISREG(info.st_mode)	? SF_FD_FILE
	       : S_ISSOCK(info.st_mode) ? SF_FD_SOCKET
	       : S_ISFIFO(info.st_mode) ? SF_FD_PIPE
					: SF_FD_OTHER;
}

static void read_text(struct tracee *tracee, uint64_t address, uint64_t length)
{
	size_t have = tracee->call.text_length;

	tracee->call.text = tracee->text;
	tracee->call.text_length += memory_read(tracee->tid, address, tracee->text + have,
						MIN(length, sizeof(tracee->text) - have));
}

void tracee_read_data(struct tracee *tracee)
{
	struct event *call = &tracee->call;
	int bytes = syscall_find_arg(call->call, "b"), address = syscall_find_arg(call->call, "a");

	if (bytes >= 0 && call->call->args[bytes + 1] == 'n') {
		read_text(tracee, call->args[bytes], call->args[bytes + 1]);
	} else if (syscall_is_among(call->call, "writev pwritev pwritev2")) {
		struct iovec piece;

		for (size_t i = 0; i < MIN(call->args[2], MAX_PIECES) &&
				   read_abi_iovec(tracee->tid, call->abi, call->args[1], i, &piece);
		     i++)
			read_text(tracee, (uint64_t)piece.iov_base, piece.iov_len);
	}
	if (address >= 0 && address + 1 < SF_ARGS && call->args[address]) {
		char raw[SF_DATA_SIZE];
		size_t got = memory_read(tracee->tid, call->args[address], raw,
					 MIN((uint32_t)call->args[address + 1], sizeof(raw)));

		free(tracee->address);
		call->address = tracee->address = socket_address_text(raw, got);
	}
}
