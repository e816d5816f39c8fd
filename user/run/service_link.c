#include "run/service_link.h"

#include "base/file.h"

#include <sys/socket.h>
#include <unistd.h>

/* The descriptors travel in order, without the gaps. */
struct packet {
	struct service_message message;
	bool has_mount[SHARED_COUNT];
};

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int[SHARED_COUNT]))];
};

bool service_send(int socket, const struct service_message *message,
		  const struct shared_mounts *mounts)
{
	struct packet packet = { .message = *message };
	union control control = { .bytes = "" };
	struct msghdr header = { .msg_iov = &(struct iovec){ &packet, sizeof(packet) },
				 .msg_iovlen = 1 };
	size_t size = 0;

	for (size_t i = 0; mounts && i < SHARED_COUNT; i++) {
		packet.has_mount[i] = mounts->of[i] >= 0;
		if (!packet.has_mount[i])
			continue;
		memcpy(control.bytes + CMSG_LEN(size), &mounts->of[i], sizeof(int));
		size += sizeof(int);
	}
	control.header.cmsg_len = CMSG_LEN(size);
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	header.msg_control = size ? &control : NULL;
	header.msg_controllen = size ? CMSG_SPACE(size) : 0;
	return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) == sizeof(packet);
}

bool service_receive(int socket, struct service_message *message, struct shared_mounts *mounts)
{
	struct packet packet;
	union control control = { .bytes = "" };
	/* Without room for them, the kernel closes the descriptors. */
	struct msghdr header = { .msg_iov = &(struct iovec){ &packet, sizeof(packet) },
				 .msg_iovlen = 1,
				 .msg_control = mounts ? &control : NULL,
				 .msg_controllen = mounts ? sizeof(control) : 0 };

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC)) != sizeof(packet) ||
	    (mounts && header.msg_flags & MSG_CTRUNC))
		return false;
	*message = packet.message;
	for (size_t i = 0, size = 0; mounts && i < SHARED_COUNT; i++) {
		if (!packet.has_mount[i])
			continue;
		memcpy(&mounts->of[i], control.bytes + CMSG_LEN(size), sizeof(int));
		size += sizeof(int);
	}
	return true;
}

int service_ask(const struct service_link *link, enum service_request request,
		struct shared_mounts *mounts, struct error *err)
{
	struct service_message message = { .request = request };
	bool answers = service_send(link->socket, &message, NULL);

	/* A run that was killed may have left the reply to its own request. */
	do
		answers = answers && service_receive(link->socket, &message, mounts);
	while (answers && message.request != request);
	if (!answers)
		return error_code(err, EPIPE, "the process that keeps a service has died");
	if (message.result < 0)
		*err = message.err;
	return message.result;
}

void shared_mounts_close(struct shared_mounts *mounts)
{
	for (size_t i = 0; i < SHARED_COUNT; i++)
		fd_close(&mounts->of[i]);
}
