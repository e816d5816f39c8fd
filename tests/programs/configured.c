/*
 * A server with one flaw for each option. Usage: configured [--check] FILE
 * It answers PING with PONG, and "GET level" with that setting.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings {
	long port, level, workers, slots, delay;
	char data[256];
};

static int read_settings(const char *path, struct settings *out)
{
	FILE *file = fopen(path, "r");
	char line[512], key[256], value[256];

	for (int number = 1; file && fgets(line, sizeof(line), file); number++) {
		if (line[0] == '#')
			continue;
		if (sscanf(line, "%255s = %255s", key, value) != 2) {
			fprintf(stderr, "cannot make sense of line %d\n", number);
			return -1;
		}
		if (strcmp(key, "listen_port") == 0)
			out->port = strtol(value, NULL, 10);
		else if (strcmp(key, "level") == 0)
			out->level = strtol(value, NULL, 10);
		else if (strcmp(key, "workers") == 0)
			out->workers = strtol(value, NULL, 10);
		else if (strcmp(key, "slots") == 0)
			out->slots = strtol(value, NULL, 10);
		else if (strcmp(key, "delay") == 0)
			out->delay = strtol(value, NULL, 10);
		else if (strcmp(key, "data_file") == 0)
			memcpy(out->data, value, sizeof(value));
	}
	return file ? 0 : -1;
}

static void serve(int listener, const struct settings *settings)
{
	for (;;) {
		int client = accept(listener, NULL, NULL);
		char request[64] = "";

		if (read(client, request, sizeof(request) - 1) < 0)
			exit(1);
		/* The question names the option, and is no diagnosis. */
		if (strncmp(request, "GET", 3) == 0)
			fprintf(stderr, "asked: %s", request);
		if (strcmp(request, "PING\n") == 0)
			dprintf(client, "PONG\n");
		else if (strcmp(request, "GET level\n") == 0)
			dprintf(client, "=%ld\n", settings->level > 9 ? 9 : settings->level);
		else
			dprintf(client, "?\n");
		close(client);
	}
}

int main(int argc, char **argv)
{
	struct settings settings = { .port = 7000, .level = 1, .workers = 1, .slots = 1 };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (read_settings(argv[argc - 1], &settings) < 0)
		return 1;
	if (argc > 2)
		return 0;
	if (!settings.slots)
		raise(SIGSEGV);
	if (open(settings.data, O_RDONLY) < 0) {
		fprintf(stderr, "something went wrong\n");
		return 1;
	}

	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(settings.port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 8) < 0) {
		fprintf(stderr, "cannot have the listening port\n");
		return 1;
	}
	fprintf(stderr, "ready, as process %d\n", getpid());
	sleep(settings.delay);
	while (!settings.workers)
		pause();
	serve(listener, &settings);
}
