#include "ptrace/send_queue.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process_memory.h"
#include "ptrace/connection.h"
#include "ptrace/short_io.h"
#include "syscall/structs.h"

#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_QUEUED_BYTES ((size_t)4 << 20)
#define MAX_QUEUED_SENDS 512
#define RETRY_INTERVAL (2 * MILLISECOND) /* while a socket's buffer is full */
#define CLOSE_TIMEOUT (2 * SECOND)

static bool read_into(const struct event *call, uint64_t address, uint64_t length, struct text *out)
{
	AUTO_FREE char *bytes = xcalloc(length + 1, 1);

	if (length && !memory_read_all(call->tid, address, bytes, length))
		return false;
	text_append(out, bytes, length);
	return true;
}

static bool read_pieces(const struct event *call, uint64_t address, uint64_t count,
			struct text *out)
{
	for (uint64_t i = 0; i < count; i++) {
		struct iovec piece;

		if (!read_abi_iovec(call->tid, call->abi, address, i, &piece) ||
		    piece.iov_len > MAX_QUEUED_BYTES ||
		    !read_into(call, (uint64_t)piece.iov_base, piece.iov_len, out))
			return false;
	}
	return true;
}

static bool has_plain_flags(uint64_t flags)
{
	return !((int)flags & ~(MSG_NOSIGNAL | MSG_DONTWAIT));
}

/* Fails for a call that does more than send bytes. */
static bool read_send(const struct event *call, struct queued_send *out)
{
	const uint64_t *args = call->args;
	struct msghdr message;

	if (syscall_is_among(call->call, "write"))
		return read_into(call, args[1], args[2], &out->bytes);
	if (syscall_is_among(call->call, "writev"))
		return read_pieces(call, args[1], (uint32_t)args[2], &out->bytes);
	if (syscall_is_among(call->call, "sendto"))
		return has_plain_flags(args[3]) && read_into(call, args[1], args[2], &out->bytes) &&
		       read_into(call, args[4], args[4] ? (uint8_t)args[5] : 0, &out->address);
	return syscall_is_among(call->call, "sendmsg") && has_plain_flags(args[2]) &&
	       read_abi_msghdr(call->tid, call->abi, args[1], &message) &&
	       !message.msg_controllen &&
	       read_pieces(call, (uint64_t)message.msg_iov, message.msg_iovlen, &out->bytes) &&
	       read_into(call, (uint64_t)message.msg_name,
			 message.msg_name ? (uint8_t)message.msg_namelen : 0, &out->address);
}

static void send_free(struct queued_send *send)
{
	fd_close(&send->copy);
	text_free(&send->bytes);
	text_free(&send->address);
}

uint64_t send_queue_add(struct send_queue *queue, const struct event *call, int copy,
			uint64_t due_ns)
{
	uint64_t length = short_io_length(call);
	struct queued_send send = { -1, socket_inode(copy), .due_ns = due_ns };

	if (!length || length > MAX_QUEUED_BYTES - queue->bytes ||
	    queue->sends.count == MAX_QUEUED_SENDS || !read_send(call, &send) ||
	    send.bytes.length != length || (send.copy = fcntl(copy, F_DUPFD_CLOEXEC, 0)) < 0) {
		send_free(&send);
		return 0;
	}
	*VEC_ADD(&queue->sends) = send;
	queue->bytes += length;
	return length;
}

static bool has_among(const struct queued_send *sends, size_t count, uint64_t inode)
{
	for (size_t i = 0; i < count; i++)
		if (sends[i].inode == inode)
			return true;
	return false;
}

bool send_queue_has(const struct send_queue *queue, uint64_t inode)
{
	return has_among(queue->sends.items, queue->sends.count, inode);
}

/* Returns whether nothing is left of it. What a dead connection refuses is lost, as it would be. */
static bool try_send(struct send_queue *queue, struct queued_send *send)
{
	const struct text *address = &send->address;
	ssize_t sent = sendto(
		send->copy, send->bytes.bytes, send->bytes.length, MSG_DONTWAIT | MSG_NOSIGNAL,
		address->length ? (const struct sockaddr *)address->bytes : NULL, address->length);
	size_t done = sent >= 0 ? (size_t)sent : errno == EAGAIN ? 0 : send->bytes.length;

	text_consume(&send->bytes, done);
	queue->bytes -= done;
	return !send->bytes.length;
}

uint64_t send_queue_flush(struct send_queue *queue, uint64_t until)
{
	uint64_t next = NEVER;
	size_t kept = 0;

	VEC_EACH(send, &queue->sends) {
		bool is_first = !has_among(queue->sends.items, kept, send->inode);
		bool is_due = send->due_ns <= until;

		if (is_first && is_due && try_send(queue, send)) {
			send_free(send);
			continue;
		}
		if (is_first)
			next = MIN(next, is_due ? clock_now() + RETRY_INTERVAL : send->due_ns);
		queue->sends.items[kept++] = *send;
	}
	queue->sends.count = kept;
	return next;
}

void send_queue_close(struct send_queue *queue)
{
	for (uint64_t deadline = clock_now() + CLOSE_TIMEOUT;
	     send_queue_flush(queue, NEVER) != NEVER && clock_now() < deadline;)
		usleep(RETRY_INTERVAL / MICROSECOND);
	VEC_EACH(send, &queue->sends)
		send_free(send);
	VEC_FREE(&queue->sends);
}
