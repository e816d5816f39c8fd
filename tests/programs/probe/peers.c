/* Peers. The arguments are the ports of two servers that echo, and the first is the one to fail. */
#include "probe.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <unistd.h>

#define BRIEFLY 60     /* milliseconds, for what must not come */
#define FOR_LONG 30000 /* for what must */

static struct sockaddr_in address_of(const char *port)
{
	return (struct sockaddr_in){ AF_INET, htons(strtol(port, NULL, 10)),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static int connect_to(int socket, const char *port)
{
	struct sockaddr_in address = address_of(port);

	return connect(socket, (struct sockaddr *)&address, sizeof(address));
}

static long echo(int socket)
{
	char byte = 'x';

	return send(socket, &byte, 1, MSG_NOSIGNAL) < 0 ? -1 : read(socket, &byte, 1);
}

static int established(const char *port)
{
	int connection = must(socket(AF_INET, SOCK_STREAM, 0));

	must(connect_to(connection, port));
	must(echo(connection) - 1);
	return connection;
}

static int events_of(int socket, int events, int timeout)
{
	struct epoll_event event = { .events = events | EPOLLRDHUP | EPOLLET };
	int epoll = must(epoll_create1(0));

	must(epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event));
	int count = must(epoll_wait(epoll, &event, 1, timeout));

	close(epoll);
	return count ? (int)event.events : 0;
}

static void show_so_error(const char *label, int socket)
{
	int error = 0;

	must(getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) }));
	show_error(label, error);
}

static void set_timeouts(int socket, int timeout)
{
	const struct timeval time = { timeout / 1000, timeout % 1000 * 1000L };

	must(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time)));
	must(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time)));
}

static void show_sigpipe(const char *label)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	show(label, sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) == SIGPIPE);
}

static void connect_anew(const char *port, int timeout)
{
	int blocking = must(socket(AF_INET, SOCK_STREAM, 0));
	int other = must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));

	set_timeouts(blocking, timeout);
	show("connect", connect_to(blocking, port));
	show("connect without blocking", connect_to(other, port));
	show("its events", events_of(other, EPOLLOUT, timeout));
	show_so_error("its SO_ERROR", other);
	close(blocking);
	close(other);
}

static void *read_and_block(void *socket)
{
	char byte = 0;
	long result = read(*(int *)socket, &byte, 1);

	*(int *)socket = result < 0 ? errno : 0;
	return NULL;
}

/* The peer goes down, or closes. */
void ended(struct probe *probe)
{
	const char *port = probe->args[0];
	int waiter = established(port), reader = established(port), writer = established(port);
	int blocked = established(port), other = established(probe->args[1]);
	struct sockaddr_in peer;
	pthread_t thread;

	must(-pthread_create(&thread, NULL, read_and_block, &blocked));
	begin(probe);
	show("events of an idle connection", events_of(waiter, EPOLLIN, FOR_LONG));
	show_so_error("SO_ERROR", waiter);
	show("getpeername",
	     getpeername(waiter, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) }));
	pthread_join(thread, NULL);
	show_error("blocked read", blocked);
	show("read", read(reader, probe->bytes, 1));
	show("next read", read(reader, probe->bytes, 1));
	show("write after it", write(reader, "x", 1));
	show_sigpipe("SIGPIPE");
	show("read after that", read(reader, probe->bytes, 1));
	show("send", send(writer, "x", 1, MSG_NOSIGNAL));
	show("next send", send(writer, "x", 1, MSG_NOSIGNAL));
	show_sigpipe("SIGPIPE in spite of MSG_NOSIGNAL");
	connect_anew(port, FOR_LONG);
	show("other connection", echo(other));
	pause_at("done");
	show("new connection afterwards", echo(established(port)));
}

/* The peer is down from the start. */
void refused(struct probe *probe)
{
	begin(probe);
	connect_anew(probe->args[0], FOR_LONG);
	show("other connection", echo(established(probe->args[1])));
}

/* The peer closes after six bytes. */
void cut_short(struct probe *probe)
{
	int connection = must(socket(AF_INET, SOCK_STREAM, 0));

	begin(probe);
	show("connect", connect_to(connection, probe->args[0]));
	show("write", write(connection, "0123456789", 10));
	show("peek", recv(connection, probe->bytes, 4, MSG_PEEK | MSG_WAITALL));
	show("first read", read(connection, probe->bytes, 4));
	show("short read", readv(connection, &(struct iovec){ probe->bytes + 4, 100 }, 1));
	say("bytes: %s\n", probe->bytes);
	show("hung up", !!(events_of(connection, 0, FOR_LONG) & EPOLLRDHUP));
	show("last read", read(connection, probe->bytes, 100));
	show("read once more", recv(connection, probe->bytes, 100, 0));
	show("other connection", echo(established(probe->args[1])));
}

static void wait_briefly_for_reply(struct probe *probe, int connection)
{
	show("write", write(connection, "x", 1));
	show("events", events_of(connection, EPOLLIN, BRIEFLY));
	show("read with a timeout", read(connection, probe->bytes, 1));
}

void silent(struct probe *probe)
{
	int connection = established(probe->args[0]), other = established(probe->args[1]);

	set_timeouts(connection, BRIEFLY);
	begin(probe);
	wait_briefly_for_reply(probe, connection);
	show("read without blocking", recv(connection, probe->bytes, 1, MSG_DONTWAIT));
	show_so_error("SO_ERROR", connection);
	connect_anew(probe->args[0], BRIEFLY);
	show("other connection", echo(other));
	pause_at("done");
	set_timeouts(connection, FOR_LONG);
	show("the reply afterwards", read(connection, probe->bytes, 1));
	show("new connection afterwards", echo(established(probe->args[0])));
}

/* slow-peer MILLISECONDS PORT PORT */
void slow_peer(struct probe *probe)
{
	int connection = established(probe->args[1]), other = established(probe->args[2]);

	begin(probe);
	long since = milliseconds();

	show("write", write(connection, "ab", 2));
	show("writev", writev(connection, &(struct iovec){ "cd", 2 }, 1));
	show("other connection", echo(other));
	show("shutdown", shutdown(connection, SHUT_WR));
	show("read", recv(connection, probe->bytes, 100, MSG_WAITALL));
	show_wait(probe, "read", &since);
	say("bytes: %s\n", probe->bytes);
}

/* The reply takes so long that the test ends the delay. */
void late(struct probe *probe)
{
	int connection = established(probe->args[0]), other = established(probe->args[1]);

	set_timeouts(connection, BRIEFLY);
	begin(probe);
	wait_briefly_for_reply(probe, connection);
	show("other connection", echo(other));
	pause_at("done");
	set_timeouts(connection, FOR_LONG);
	show("the reply afterwards", read(connection, probe->bytes, 1));
}

static int look_up(const char *name)
{
	struct addrinfo *found = NULL;
	int result = getaddrinfo(name, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);

	if (found)
		freeaddrinfo(found);
	return result;
}

static void ask(const char *label, int socket, const char *port, int timeout)
{
	struct sockaddr_in server = address_of(port);
	char query[12] = { 0 };

	must(sendto(socket, query, sizeof(query), 0, (struct sockaddr *)&server, sizeof(server)));
	show(label, events_of(socket, EPOLLIN, timeout));
}

/* names PORT, of a UDP server that echoes. The name server is on the loopback address. */
void names(struct probe *probe)
{
	int datagrams = must(socket(AF_INET, SOCK_DGRAM, 0));

	begin(probe);
	say("getaddrinfo: %s\n", gai_strerror(look_up("service.test.")));
	show("getaddrinfo of an address", look_up("127.0.0.1"));
	ask("events after a query", datagrams, "53", BRIEFLY);
	ask("events after another datagram", datagrams, probe->args[0], FOR_LONG);
}
