/*
 * A store of lines on port 7000 that keeps them in the file "data", in the way that its argument
 * names. "put TEXT" answers "ok" or "error"; "has TEXT" answers "yes" or "no".
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PAGE 4096

struct server {
	const char *way;
	char lines[PAGE];
	int data;
};

static bool is(const struct server *server, const char *way)
{
	return strcmp(server->way, way) == 0;
}

static bool rewrite(const struct server *server)
{
	return ftruncate(server->data, 0) == 0 &&
	       write(server->data, server->lines, strlen(server->lines)) >= 0 &&
	       fsync(server->data) == 0;
}

/* With a page for each line, no later write puts an earlier line on the disk. */
static bool append(const struct server *server, const char *line)
{
	char page[PAGE] = "";
	size_t length = is(server, "strict") ? strlen(line) : sizeof(page);

	snprintf(page, sizeof(page), "%s", line);
	if (write(server->data, page, length) != (ssize_t)length)
		return false;
	if (is(server, "unsynced") || is(server, "synced_later") || fsync(server->data) == 0)
		return true;
	return is(server, "retry") && fsync(server->data) == 0;
}

static const char *put(struct server *server, const char *line)
{
	strncat(server->lines, line, sizeof(server->lines) - strlen(server->lines) - 1);
	if (is(server, "late"))
		return "ok\n";
	return (is(server, "rewrite") ? rewrite(server) : append(server, line)) ? "ok\n"
										: "error\n";
}

static void load(struct server *server)
{
	size_t length = 0;
	char page[PAGE];

	for (ssize_t got = 0; (got = read(server->data, page, sizeof(page))) > 0;) {
		if (is(server, "strict") && memchr(page, 0, got)) {
			fputs("cannot parse the file data\n", stderr);
			exit(1);
		}
		for (ssize_t i = 0; i < got && length + 1 < sizeof(server->lines); i++)
			if (page[i])
				server->lines[length++] = page[i];
	}
	if (is(server, "compact") && length && !rewrite(server))
		exit(1);
}

static void serve(struct server *server, int client)
{
	char request[128];
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	for (ssize_t got = 0; (got = recv(client, request, sizeof(request) - 1, 0)) > 4;) {
		request[got] = '\0';

		const char *reply = request[0] == 'p'			 ? put(server, request + 4)
				    : strstr(server->lines, request + 4) ? "yes\n"
									 : "no\n";

		if (send(client, reply, strlen(reply), MSG_NOSIGNAL) < 0)
			break;
	}
	close(client);
	if (is(server, "late") && *server->lines && !strstr(server->lines, "probe"))
		(void)!write(server->data, server->lines, strlen(server->lines));
	if (is(server, "synced_later") && strstr(server->lines, "item"))
		fsync(server->data);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
}

int main(int argc, char **argv)
{
	struct server server = { .way = argc > 1 ? argv[1] : "",
				 .data = open("data", O_RDWR | O_CREAT | O_APPEND, 0644) };
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(7000),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	load(&server);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 8) < 0)
		return 1;
	for (;;)
		serve(&server, accept4(listener, NULL, NULL, 0));
}
