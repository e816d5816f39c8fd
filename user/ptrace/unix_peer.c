#include "ptrace/unix_peer.h"

#include "base/path.h"
#include "base/process_memory.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>

struct unix_peer unix_peer_of(int copy, const struct event *call)
{
	struct sockaddr_un address = { 0 };
	struct unix_peer path = { "" }, peer = { "" };

	if (call && syscall_is_among(call->call, "connect"))
		memory_read(call->tid, call->args[1], &address,
			    MIN((uint32_t)call->args[2], sizeof(address)));
	else
		getpeername(copy, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
	memcpy(path.name, address.sun_path, sizeof(address.sun_path));
	snprintf(peer.name, sizeof(peer.name), "%s", path_last(path.name));
	return peer;
}
