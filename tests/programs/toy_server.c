/*
 * A store of lines on port 7000, with the flaw that its argument names. "put TEXT" appends to the
 * file "data" and answers "ok" or "error"; "has TEXT" answers "yes" or "no".
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct server {
	const char *flaw;
	char lines[8192];
	bool broken;
	bool damaged; /* a write failed before this start */
};

static bool has(const struct server *server, const char *flaw)
{
	return strcmp(server->flaw, flaw) == 0;
}

/* NULL for no answer at all. */
static const char *put(struct server *server, const char *line)
{
	int fd = open("data", O_WRONLY | O_CREAT | O_APPEND, 0644);
	bool stored = write(fd, line, strlen(line)) == (ssize_t)strlen(line);

	if (stored || !has(server, "leak"))
		close(fd);
	server->broken |= !stored && has(server, "stuck");
	if (!stored && strstr(server->flaw, "_at_restart"))
		mkdir("damaged", 0755);
	if (!stored && has(server, "exit"))
		exit(1);
	if (!stored && has(server, "quit"))
		exit(0);
	if (!stored && has(server, "mute"))
		return NULL;
	if (!stored && has(server, "garble"))
		return "what?\n";
	if ((!stored && !has(server, "lose")) || server->broken)
		return "error\n";
	strncat(server->lines, line, sizeof(server->lines) - strlen(server->lines) - 1);
	return "ok\n";
}

static void serve(struct server *server, int client)
{
	char request[128];

	for (ssize_t got = 0; (got = recv(client, request, sizeof(request) - 1, 0)) > 4;) {
		request[got] = '\0';

		const char *reply = request[0] == 'p'			 ? put(server, request + 4)
				    : strstr(server->lines, request + 4) ? "yes\n"
									 : "no\n";

		if (server->damaged && has(server, "mute_at_restart") && strstr(request, "item"))
			reply = NULL;
		if (reply && send(client, reply, strlen(reply), MSG_NOSIGNAL) < 0)
			break;
	}
	close(client);
}

int main(int argc, char **argv)
{
	struct server server = { .flaw = argc > 1 ? argv[1] : "" };
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(7000),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), data = open("data", O_RDONLY);

	if (data >= 0 && read(data, server.lines, sizeof(server.lines) - 1) < 0)
		return 1;
	server.damaged = access("damaged", F_OK) == 0;
	if (server.damaged && has(&server, "exit_at_restart"))
		return 1;
	if (server.damaged && has(&server, "slow_at_restart"))
		sleep(600);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 8) < 0)
		return 1;
	if (has(&server, "daemon") && daemon(true, true) < 0)
		return 1;
	for (;;) {
		int client = accept4(listener, NULL, NULL, 0);

		if (client >= 0)
			serve(&server, client);
		else if (has(&server, "spin"))
			perror("accept");
		else
			usleep(20000);
	}
}
