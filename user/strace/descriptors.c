#include "strace/descriptors.h"

#include "base/file.h"
#include "base/process.h"
#include "base/process_memory.h"
#include "model/event.h"

#include <arpa/inet.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>

static int socket_number(int socket, int option)
{
	int value = -1;

	getsockopt(socket, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	return value;
}

/* NULL for an end that has no port or name. */
static char *end_text(int socket, bool peer)
{
	struct sockaddr_storage address = { 0 };
	socklen_t length = sizeof(address);
	int result = peer ? getpeername(socket, (struct sockaddr *)&address, &length)
			  : getsockname(socket, (struct sockaddr *)&address, &length);
	AUTO_FREE char *text = result == 0 && length > sizeof(sa_family_t)
				       ? socket_address_text(&address, length)
				       : NULL;

	return text && !has_suffix(text, ":0") ? TAKE(text) : NULL;
}

/* Returns false for a socket that is none of TCP, UDP and Unix. */
static bool log_socket(struct text *out, const struct log_thread *thread, int fd, uint64_t inode)
{
	AUTO_FD int copy = process_copy_fd(thread->pid, fd);
	int family = socket_number(copy, SO_DOMAIN), protocol = socket_number(copy, SO_PROTOCOL);
	AUTO_FREE char *near = end_text(copy, false), *far = end_text(copy, true);

	if (family == AF_UNIX) {
		text_format(out, "<UNIX%s:[%" PRIu64 "%s",
			    socket_number(copy, SO_TYPE) == SOCK_STREAM ? "-STREAM" : "", inode,
			    near ? "," : "");
		if (near)
			log_quoted(out, thread->style->hex, near, strlen(near));
	} else if ((family == AF_INET || family == AF_INET6) &&
		   (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP)) {
		text_format(out, "<%s%s:[", protocol == IPPROTO_TCP ? "TCP" : "UDP",
			    family == AF_INET6 ? "v6" : "");
		if (near)
			text_format(out, "%s%s%s", near, far ? "->" : "", far ? far : "");
		else
			text_format(out, "%" PRIu64, inode);
	} else {
		return false;
	}
	text_add(out, "]>");
	return true;
}

static void log_details(struct text *out, const struct log_thread *thread, int fd)
{
	static const char deleted[] = " (deleted)";
	unsigned wanted = thread->style->fd_details;
	AUTO_FREE char *name = fd == AT_FDCWD ? xstrdup("cwd") : xformat("fd/%d", fd);
	AUTO_FREE char *link = xformat("/proc/%d/%s", thread->tid, name);
	AUTO_FREE char *path = process_link(thread->tid, name);
	struct stat info = { 0 };

	if (!path)
		return;
	if (wanted != FD_PATH || has_suffix(path, deleted))
		stat(link, &info);
	bool is_device = wanted & FD_DEVICE && (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode));
	bool is_deleted = has_suffix(path, deleted) && !info.st_nlink;

	if ((wanted & FD_SOCKET && S_ISSOCK(info.st_mode) &&
	     log_socket(out, thread, fd, info.st_ino)) ||
	    (!is_device && !(wanted & FD_PATH)))
		return;
	text_add(out, "<");
	log_escaped(out, thread->style->hex, path,
		    strlen(path) - (is_deleted ? strlen(deleted) : 0), "<>");
	if (is_device)
		text_format(out, "<%s %u:%u>", S_ISCHR(info.st_mode) ? "char" : "block",
			    major(info.st_rdev), minor(info.st_rdev));
	text_add(out, is_deleted ? ">(deleted)" : ">");
}

void log_descriptor(struct text *out, const struct log_thread *thread, int fd)
{
	if (fd == AT_FDCWD)
		text_add(out, "AT_FDCWD");
	else
		text_format(out, "%d", fd);
	if (thread->style->fd_details)
		log_details(out, thread, fd);
}

static void log_unix_address(struct text *out, enum hex_style hex, const char *path, size_t length)
{
	bool is_abstract = length && !path[0];

	text_add(out, "{sa_family=AF_UNIX");
	if (length) {
		text_add(out, is_abstract ? ", sun_path=@" : ", sun_path=");
		log_quoted(out, hex, path + is_abstract,
			   is_abstract ? length - 1 : strnlen(path, length));
	}
	text_add(out, "}");
}

void log_socket_address(struct text *out, const struct log_thread *thread, uint64_t address,
			uint32_t length)
{
	union {
		struct sockaddr_un local;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} is = { 0 };
	char host[INET6_ADDRSTRLEN] = "";

	length = MIN(length, sizeof(is.local));
	if (length < sizeof(sa_family_t) || !memory_read_all(thread->tid, address, &is, length))
		log_pointer(out, address);
	else if (is.local.sun_family == AF_UNIX)
		log_unix_address(out, thread->style->hex, is.local.sun_path,
				 length - sizeof(sa_family_t));
	else if (is.v4.sin_family == AF_INET &&
		 inet_ntop(AF_INET, &is.v4.sin_addr, host, sizeof(host)))
		text_format(out,
			    "{sa_family=AF_INET, sin_port=htons(%u), sin_addr=inet_addr(\"%s\")}",
			    ntohs(is.v4.sin_port), host);
	else if (is.v6.sin6_family == AF_INET6 &&
		 inet_ntop(AF_INET6, &is.v6.sin6_addr, host, sizeof(host)))
		text_format(out,
			    "{sa_family=AF_INET6, sin6_port=htons(%u), sin6_flowinfo=htonl(%u), "
			    "inet_pton(AF_INET6, \"%s\", &sin6_addr), sin6_scope_id=%u}",
			    ntohs(is.v6.sin6_port), ntohl(is.v6.sin6_flowinfo), host,
			    is.v6.sin6_scope_id);
	else
		text_format(out, "{sa_family=%u, ...}", is.local.sun_family);
}
