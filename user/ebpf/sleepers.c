#include "ebpf/sleepers.h"

#include "base/file.h"
#include "base/process.h"
#include "engine/compile.h"
#include "engine/socket.h"

#include <bpf/bpf.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

struct sleep {
	uint64_t switches;
	struct sf_socket_call on; /* without a socket if no rule concerns the sleep */
	struct sf_sockaddr peer;
	bool was_unwound;
};

bool sleepers_list(const struct sleepers *sleepers, struct text *out)
{
	AUTO_FD int fd = bpf_iter_create(sleepers->iterator);
	char buffer[16 * sizeof(struct sf_sleeper)];
	ssize_t got = 0;

	out->length = 0;
	/* EAGAIN only says that many tasks in a row had nothing to write. */
	while (fd >= 0 &&
	       ((got = read(fd, buffer, sizeof(buffer))) > 0 || (got && errno == EAGAIN)))
		text_append(out, buffer, got > 0 ? got : 0);
	return fd >= 0 && !got;
}

/* -1 unless the thread waits for one descriptor. A restarted poll still has its arguments. */
static int descriptor_of(const struct sf_sleeper *thread, enum sf_role role)
{
	struct pollfd polled = { .fd = -1 };
	uint64_t sets[2] = { 0 };
	int fd = (int)thread->args[0];

	if (role == SF_ROLE_POLL || role == SF_ROLE_RESTART) {
		if ((uint32_t)thread->args[1] == 1)
			memory_read((pid_t)thread->tid, thread->args[0], &polled, sizeof(polled));
		return polled.fd;
	}
	if (role != SF_ROLE_SELECT)
		return role == SF_ROLE_CLOSE ? -1 : fd;
	if (--fd < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		memory_read((pid_t)thread->tid, thread->args[1 + i] + fd / 64 * sizeof(sets[0]),
			    &sets[i], sizeof(sets[0]));
	return (sets[0] | sets[1]) == UINT64_C(1) << fd % 64 ? fd : -1;
}

static struct sleep examine(const struct sleepers *sleepers, const struct sf_sleeper *thread)
{
	enum sf_role role = sleepers->sampling->roles[thread->call % SF_MAX_CALLS];
	struct sleep sleep = { thread->switches,
			       .on = { .fd = descriptor_of(thread, role), .may_block = true } };
	AUTO_FD int copy = sleep.on.fd < 0 ? -1 : process_copy_fd((pid_t)thread->pid, sleep.on.fd);
	struct sf_tracked_socket tracked;
	struct sf_socket ends;
	struct stat info;
	int protocol = 0;

	if (copy < 0 || fstat(copy, &info) < 0 || !socket_read_ends(copy, &ends) ||
	    getsockopt(copy, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){ sizeof(int) }) < 0 ||
	    (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
		return sleep;
	uint64_t inode = info.st_ino;

	sleep.peer = ends.ends[SF_END_PEER];
	for (size_t i = 0; i < sleepers->rule_count && sleep.peer.family; i++)
		sleep.on.rules |=
			(uint64_t)sf_socket_matches(sleepers->sampling->endpoints[i], &ends) << i;
	if (!sleep.peer.family &&
	    bpf_map_lookup_elem(sleepers->tracked_sockets, &inode, &tracked) == 0) {
		sleep.on.rules = tracked.call.rules;
		sleep.peer = tracked.peer;
	}
	sleep.on.socket = sleep.on.rules ? inode : 0;
	sleep.on.role = role == SF_ROLE_SELECT || role == SF_ROLE_RESTART ? SF_ROLE_POLL : role;
	sleep.on.is_stream = protocol == IPPROTO_TCP;
	return sleep;
}

static bool still_sleeps(const struct sf_sleeper *thread)
{
	AUTO(text_free) struct text status = { 0 };

	return process_read((pid_t)thread->tid, "status", &status) == 0 &&
	       strstr(text_string(&status), "\nState:\tS") &&
	       process_status_number(&status, "voluntary_ctxt_switches") == (long)thread->switches;
}

/* Has the tracepoints record how the sleep ends. */
static void await_end(const struct sleepers *sleepers, const struct sf_sleeper *thread,
		      const struct sleep *sleep)
{
	const struct sf_tracked_socket tracked = { .call = sleep->on,
						   .peer = sleep->peer,
						   .tracking = SF_SAMPLED };

	sleepers->sampling->threads[thread->tid % SF_THREAD_SLOTS] |= SF_THREAD_AWAITED;
	bpf_map_update_elem(sleepers->tracked_sockets, &sleep->on.socket, &tracked, BPF_ANY);
}

static void report(const struct sleepers *sleepers, const struct sf_sleeper *thread,
		   struct sleep *sleep, uint64_t listed_ns, struct ebpf_stacks *stacks,
		   struct peer_waits *waits)
{
	AUTO_FREE char *address = socket_address_text(&sleep->peer, sizeof(sleep->peer));
	struct event call = { .type = EVENT_SAMPLE,
			      .time_ns = listed_ns,
			      .pid = (pid_t)thread->pid,
			      .tid = (pid_t)thread->tid,
			      .inner_pid = (pid_t)thread->inner_pid,
			      .inner_tid = (pid_t)thread->inner_tid,
			      .comm = thread->comm,
			      .call = compile_call_at(thread->call),
			      .abi = thread->call / SF_NUMBERS,
			      .address = address,
			      .on = sleep->on };
	AUTO(thread_view_free)
	struct thread_view view = { .tid = call.tid,
				    .registers = arch_registers_from(thread->registers),
				    .thread_pointer = thread->thread_pointer };

	memcpy(call.args, thread->args, sizeof(call.args));
	await_end(sleepers, thread, sleep);
	/* A thread that has woken may have sent events since, and may be changing its stack. */
	if (!still_sleeps(thread)) {
		peer_gap_keep_sleeper(waits, &call);
		return;
	}
	if (peer_gap_take_sleeper(waits, &call) || sleep->was_unwound)
		return;
	sleep->was_unwound = true;
	call.stack = ebpf_stacks_unwind_view(stacks, &call, &view);
	if (still_sleeps(thread))
		peer_gap_take_sleeper(waits, &call);
}

void sleepers_report(struct sleepers *sleepers, const struct text *list, uint64_t listed_ns,
		     const struct pids *processes, struct ebpf_stacks *stacks,
		     struct peer_waits *waits)
{
	struct map earlier = sleepers->examined;

	sleepers->examined = (struct map){ 0 };
	for (size_t i = 0; i < list->length / sizeof(struct sf_sleeper); i++) {
		const struct sf_sleeper *thread = (const struct sf_sleeper *)list->bytes + i;

		if (!pids_have(processes, (pid_t)thread->pid) ||
		    map_get(&sleepers->examined, thread->tid))
			continue;
		struct sleep *sleep = map_remove(&earlier, thread->tid);

		if (!sleep)
			sleep = NEW(struct sleep);
		if (sleep->switches != thread->switches)
			*sleep = examine(sleepers, thread);
		map_put(&sleepers->examined, thread->tid, sleep);
		if (sleep->on.socket)
			report(sleepers, thread, sleep, listed_ns, stacks, waits);
	}
	map_free(&earlier, free);
}

void sleepers_forget(struct sleepers *sleepers)
{
	map_free(&sleepers->examined, free);
}
