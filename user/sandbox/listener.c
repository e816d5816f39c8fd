#include "sandbox/listener.h"

#include "base/file.h"
#include "base/process.h"
#include "base/process_sockets.h"
#include "base/socket_option.h"

#include <netinet/in.h>
#include <sys/stat.h>

#define UNIX_SOCKET 0 /* in place of a port */

/* The port lies at the same place in IPv4's and IPv6's addresses. */
static bool is_listener(int fd, unsigned port)
{
	struct sockaddr_in6 address = { 0 };
	socklen_t size = sizeof(address);

	if ((socket_option(fd, SO_ACCEPTCONN) <= 0 && socket_option(fd, SO_TYPE) != SOCK_DGRAM) ||
	    getsockname(fd, (struct sockaddr *)&address, &size) < 0)
		return false;
	if (port == UNIX_SOCKET)
		return address.sin6_family == AF_UNIX && size > sizeof(sa_family_t);
	return (address.sin6_family == AF_INET || address.sin6_family == AF_INET6) &&
	       ntohs(address.sin6_port) == port;
}

static bool has_listener(pid_t pid, unsigned port)
{
	AUTO(process_sockets_free) struct process_sockets sockets = process_sockets_list(pid);

	VEC_EACH(each, &sockets.list) {
		AUTO_FD int copy = process_copy_fd(pid, each->fd);

		if (is_listener(copy, port))
			return true;
	}
	return false;
}

bool listens_on_port(const struct proc_scan *scan, unsigned port)
{
	VEC_EACH(thread, &scan->threads)
		if (thread->pid == thread->tid && has_listener(thread->pid, port))
			return true;
	return false;
}

bool listens_on_path(const struct proc_scan *scan, const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISSOCK(info.st_mode) &&
	       listens_on_port(scan, UNIX_SOCKET);
}
