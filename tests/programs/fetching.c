/* Fetches a reply from a server on loopback, with the flaw that its argument names; or serves it.
 */
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define REPLY_SIZE 600

static struct sockaddr_in address(void)
{
	return (struct sockaddr_in){ AF_INET, htons(7100),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static int must(long result)
{
	if (result < 0)
		exit(1);
	return (int)result;
}

static int listener(void)
{
	const struct sockaddr_in at = address();
	int fd = must(socket(AF_INET, SOCK_STREAM, 0));

	must(bind(fd, (const struct sockaddr *)&at, sizeof(at)));
	must(listen(fd, 8));
	return fd;
}

static NOINLINE void answer(int client, int flags)
{
	char reply[REPLY_SIZE];

	memset(reply, 'r', sizeof(reply));
	reply[sizeof(reply) - 1] = '\n';
	for (char request = 0; read(client, &request, 1) == 1;)
		for (ssize_t done = 0, sent = 0; done < REPLY_SIZE; done += sent)
			if ((sent = send(client, reply + done, REPLY_SIZE - done, flags)) < 0)
				return;
}

static _Noreturn void serve(int fd, int flags)
{
	for (;;) {
		int client = must(accept(fd, NULL, NULL));

		answer(client, flags);
		close(client);
	}
}

static NOINLINE int connect_to_server(int type)
{
	const struct sockaddr_in at = address();
	int fd = must(socket(AF_INET, type, 0));

	if (connect(fd, (const struct sockaddr *)&at, sizeof(at)) < 0 && errno != EINPROGRESS)
		exit(1);
	return fd;
}

static NOINLINE int check_port(bool asks)
{
	struct pollfd watch = { connect_to_server(SOCK_STREAM | SOCK_NONBLOCK), .events = POLLOUT };
	int error = 0;

	must(poll(&watch, 1, 1000));
	if (asks)
		must(getsockopt(watch.fd, SOL_SOCKET, SO_ERROR, &error,
				&(socklen_t){ sizeof(error) }));
	return error != 0;
}

static NOINLINE int fetch(const char *flaw)
{
	struct timeval timeout = { .tv_usec = 200000 };
	int fd = connect_to_server(SOCK_STREAM);
	char reply[REPLY_SIZE];
	size_t size = 0;

	if (strcmp(flaw, "long_timeout") == 0)
		timeout.tv_sec = 60;
	if (strcmp(flaw, "no_timeout") != 0)
		must(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)));
	must(write(fd, "?", 1));
	for (int got = 1; got && size < sizeof(reply); size += got)
		got = must(read(fd, reply + size, sizeof(reply) - size));
	if (size < sizeof(reply) && strcmp(flaw, "takes_any_end") != 0)
		return 1;
	return printf("%zu\n", size) < 0 || fflush(stdout) < 0;
}

/* Right on a real kernel: after an error, every later write fails, and a read finds the end. */
static NOINLINE int talk_to_itself(void)
{
	int server = listener(), near = connect_to_server(SOCK_STREAM);
	int far = must(accept(server, NULL, NULL));
	size_t size = 0;
	char byte = 0;
	bool failed = false;

	send(near, "a", 1, MSG_NOSIGNAL);
	must(send(near, "b", 1, MSG_NOSIGNAL));
	close(near);
	for (ssize_t got = 0; (got = read(far, &byte, 1)); size += got > 0)
		failed |= got < 0;
	return failed || printf("%zu\n", size) < 0 || fflush(stdout) < 0;
}

static NOINLINE int use_pair_unchecked(void)
{
	int pair[2];
	char byte = '0';

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	must(write(pair[0], "1", 1));
	recv(pair[1], &byte, 1, 0);
	return printf("%c\n", byte) < 0 || fflush(stdout) < 0;
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";

	if (strcmp(how, "daemon") == 0) {
		int fd = listener();

		if (must(fork()))
			return 0;
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		serve(fd, MSG_NOSIGNAL);
	}
	if (strncmp(how, "server", strlen("server")) == 0)
		serve(listener(), strcmp(how, "server") == 0 ? MSG_NOSIGNAL : 0);
	if (strstr(how, "checks_port"))
		return check_port(how[0] == 'c');
	if (strcmp(how, "itself") == 0)
		return talk_to_itself();
	return strcmp(how, "pair") == 0 ? use_pair_unchecked() : fetch(how);
}
