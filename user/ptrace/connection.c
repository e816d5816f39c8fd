#include "ptrace/connection.h"

#include "base/file.h"
#include "base/process.h"
#include "base/socket_option.h"

#include <linux/filter.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>

enum socket_state socket_state(int copy)
{
	int family = socket_option(copy, SO_DOMAIN), protocol = socket_option(copy, SO_PROTOCOL);
	struct tcp_info info;

	if (socket_option(copy, SO_ACCEPTCONN))
		return SOCKET_OTHER;
	if (family == AF_UNIX)
		return socket_option(copy, SO_TYPE) == SOCK_STREAM ? SOCKET_UNIX_STREAM
								   : SOCKET_OTHER;
	if (family != AF_INET && family != AF_INET6)
		return SOCKET_OTHER;
	if (protocol == IPPROTO_UDP)
		return SOCKET_UDP;
	if (getsockopt(copy, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }) < 0)
		return SOCKET_OTHER;
	return info.tcpi_state == TCP_CLOSE	 ? SOCKET_TCP_IDLE
	       : info.tcpi_state == TCP_SYN_SENT ? SOCKET_TCP_CONNECTING
						 : SOCKET_TCP_CONNECTED;
}

uint64_t socket_inode(int copy)
{
	struct stat info;

	return fstat(copy, &info) == 0 ? info.st_ino : 0;
}

int socket_of_call(const struct event *call)
{
	/* Closing a copy of a file could flush it, so only sockets are copied. */
	for (size_t arg = 0; call->call->args[arg]; arg++) {
		char link[64];
		struct stat info;

		snprintf(link, sizeof(link), "/proc/%d/fd/%d", call->tid, (int)call->args[arg]);
		if (call->call->args[arg] == 'f' && stat(link, &info) == 0 &&
		    S_ISSOCK(info.st_mode))
			return process_copy_fd(call->pid, (int)call->args[arg]);
	}
	return -1;
}

/*
 * Connecting to no address makes TCP send a reset, and leaves the error for its own end. The
 * shutdown then gives the end of file that follows the error.
 */
void socket_reset(int copy)
{
	bool is_tcp = socket_state(copy) != SOCKET_UNIX_STREAM;
	char unread[4096];

	if (is_tcp)
		(void)connect(copy, &(struct sockaddr){ AF_UNSPEC, "" }, sizeof(struct sockaddr));
	shutdown(copy, SHUT_RDWR);
	while (!is_tcp && recv(copy, unread, sizeof(unread), MSG_DONTWAIT) > 0)
		;
}

/* Nothing can listen on port 0, so the kernel's own refusal follows. */
int64_t socket_refuse(int copy)
{
	const struct sockaddr_in ipv4 = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_in6 ipv6 = { AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	bool is_ipv4 = socket_option(copy, SO_DOMAIN) == AF_INET;

	if (!(fcntl(copy, F_GETFL) & O_NONBLOCK))
		return -ECONNREFUSED;
	int result = is_ipv4 ? connect(copy, (const struct sockaddr *)&ipv4, sizeof(ipv4))
			     : connect(copy, (const struct sockaddr *)&ipv6, sizeof(ipv6));

	return result < 0 && errno == EINPROGRESS ? -EINPROGRESS : -ECONNREFUSED;
}

bool socket_reset_on_close(int copy, bool reset)
{
	struct linger own = { 0 };

	getsockopt(copy, SOL_SOCKET, SO_LINGER, &own, &(socklen_t){ sizeof(own) });
	return (!reset || !own.l_onoff) &&
	       setsockopt(copy, SOL_SOCKET, SO_LINGER, &(struct linger){ reset, 0 }, sizeof(own)) ==
		       0;
}

bool socket_drop_input(int copy, bool drop)
{
	struct sock_filter keep_nothing = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog filter = { 1, &keep_nothing };
	socklen_t own_length = 0;

	if (!drop)
		return setsockopt(copy, SOL_SOCKET, SO_DETACH_FILTER, &(int){ 0 }, sizeof(int)) ==
		       0;
	return getsockopt(copy, SOL_SOCKET, SO_GET_FILTER, NULL, &own_length) == 0 && !own_length &&
	       setsockopt(copy, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) == 0;
}

/* The call then runs on the dead socket, which has side effects such as SIGPIPE. */
void reset_call(struct event *call)
{
	AUTO_FD int copy = socket_of_call(call);
	enum socket_state state = socket_state(copy);
	struct rule_action *action = &call->action;

	if (syscall_is_among(call->call, "connect")) {
		action->result_kind = RESULT_ERROR;
		action->result = state == SOCKET_TCP_IDLE ? socket_refuse(copy) : -ECONNREFUSED;
		return;
	}
	if (state != SOCKET_TCP_CONNECTED && state != SOCKET_UNIX_STREAM)
		return;
	socket_reset(copy);
	if (action->result == -EPIPE)
		socket_option(copy, SO_ERROR);
	action->after = action->result_kind != RESULT_REAL;
}

/* In recent kernels, a read gets EPIPE if its socket is disconnected while it waits. */
void reset_blocked_read(struct event *call)
{
	if (call->result != -EPIPE)
		return;
	AUTO_FD int copy = socket_of_call(call);

	call->action.result = socket_option(copy, SO_ERROR) ? -ECONNRESET : 0;
	call->action.result_kind = call->action.result ? RESULT_ERROR : RESULT_VALUE;
}
