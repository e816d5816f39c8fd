/*
 * An HTTP server with known flaws. Its arguments are words that choose them, and where it listens.
 *
 *   GET /health      "up"
 *   GET /page        the file "page"
 *   GET /status      a date, a counter, a pid and a random id
 *   POST /items      stores the body in the file "items", and gives it an id that varies
 *   GET /items[/ID]  the bodies of all items, or of one
 *   any /raw/FILE    the bytes of the file as the whole reply; /slow/FILE sends them one by one
 *   any /echo...     the request
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define SIZE 8192

static char **words;
static unsigned requests, first_id, items;
static char cache[SIZE];

static bool has(const char *word)
{
	for (char **at = words; *at; at++)
		if (strcmp(*at, word) == 0)
			return true;
	return false;
}

static void reply_as(int fd, int status, const char *headers, const char *body, size_t length)
{
	char all[2 * SIZE];
	int size = snprintf(all, sizeof(all), "HTTP/1.1 %d X\r\n%sContent-Length: %zu\r\n\r\n%s",
			    status, headers, length, body);

	send(fd, all, size, 0);
}

static void reply(int fd, int status, const char *body)
{
	reply_as(fd, status, "", body, strlen(body));
}

static bool load(const char *name, char *out)
{
	int file = open(name, O_RDONLY);
	ssize_t got = file < 0 ? -1 : readv(file, &(struct iovec){ out, SIZE - 1 }, 1);

	out[got < 0 ? 0 : got] = '\0';
	if (file >= 0)
		close(file);
	return got >= 0;
}

static void get_page(int fd)
{
	static bool failed;
	char page[SIZE];

	if (failed && has("remember"))
		reply(fd, 200, "");
	else if (failed && has("stuck"))
		reply(fd, 503, "unavailable");
	else if (!(failed = !load("page", page)) || has("swallow"))
		reply(fd, 200, page);
	else if (has("cut"))
		reply_as(fd, 200, "", "The", 100);
	else
		reply(fd, 500, "cannot read");
}

static void get_status(int fd)
{
	char body[SIZE], page[SIZE / 2] = "";
	time_t now = time(NULL);

	if (!load("page", body) && !has("swallow")) {
		reply(fd, 500, "cannot read");
		return;
	}
	sscanf(body, "%100[^\n]", page);
	snprintf(body, sizeof(body),
		 "{\"date\":\"%.24s\",\"count\":%u,\"pid\":%d,\"id\":\"%08lx\",\"page\":\"%s\"}",
		 ctime(&now), requests, getpid(), random(), page);
	reply(fd, 200, body);
}

static void post_item(int fd, const char *body)
{
	char line[SIZE], location[100];
	unsigned id = first_id + items++;
	int length = snprintf(line, sizeof(line), "%u %s\n", id, body);
	int file = open("items", O_WRONLY | O_APPEND);
	bool stored = write(file, line, length) == length;

	close(file);
	if (!stored && !has("swallow")) {
		reply(fd, 500, "cannot write");
		return;
	}
	snprintf(cache + strlen(cache), SIZE - strlen(cache), "%s", line);
	snprintf(location, sizeof(location), "Location: http://shop/items/%u\r\n", id);
	snprintf(line, sizeof(line), "{\"item\":{\"id\":%u}}", id);
	reply_as(fd, 201, location, line, strlen(line));
}

static void get_items(int fd, unsigned long id)
{
	char all[SIZE], found[SIZE] = "", *rest = all;

	if (has("cache")) {
		memcpy(all, cache, SIZE);
	} else if (!load("items", all)) {
		reply(fd, has("deny") ? 404 : 500, "cannot read");
		return;
	}
	for (char *line; (line = strsep(&rest, "\n")) && *line;)
		if (strtoul(line, &line, 10) == id || !id)
			snprintf(found + strlen(found), SIZE - strlen(found), "%s\n",
				 line + (*line == ' '));
	reply(fd, *found || !id ? 200 : 404, found);
}

static void send_file(int fd, const char *name, bool slowly)
{
	char bytes[SIZE];

	load(name, bytes);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	for (char *at = bytes; *at; at += slowly ? 1 : strlen(at)) {
		send(fd, at, slowly ? 1 : strlen(at), 0);
		usleep(slowly ? 100 : 0);
	}
}

/* Returns whether the connection stays open. */
static bool serve(int fd)
{
	char request[SIZE], method[20] = "", path[200] = "";
	ssize_t got = recv(fd, request, SIZE - 1, 0);

	request[got < 0 ? 0 : got] = '\0';
	if (!strstr(request, "\r\n\r\n"))
		return false;
	sscanf(request, "%19s %199s", method, path);
	requests++;
	if (strncmp(path, "/raw/", 5) == 0 || strncmp(path, "/slow/", 6) == 0) {
		send_file(fd, strrchr(path, '/') + 1, path[1] == 's');
		return strstr(path, "open");
	}
	if (strncmp(path, "/echo", 5) == 0)
		reply(fd, 200, request);
	else if (strcmp(path, "/health") == 0)
		reply(fd, 200, "up");
	else if (strcmp(path, "/page") == 0)
		get_page(fd);
	else if (strcmp(path, "/status") == 0)
		get_status(fd);
	else if (strcmp(path, "/items") == 0 && strcmp(method, "POST") == 0)
		post_item(fd, strstr(request, "\r\n\r\n") + 4);
	else if (strncmp(path, "/items", 6) == 0)
		get_items(fd, path[6] ? strtoul(path + 7, NULL, 10) : 0);
	else
		reply(fd, 404, "no such page");
	return !strstr(request, "Connection: close");
}

/* Another port of the same server, which has only /metrics. */
static void serve_metrics(int fd)
{
	char request[SIZE] = "";

	recv(fd, request, SIZE - 1, 0);
	reply(fd, strstr(request, " /metrics ") ? 200 : 404, "metrics");
}

static int listen_on(int port)
{
	struct sockaddr_in6 six = { AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in four = { AF_INET, htons(port), .sin_addr.s_addr = htonl(0x7f000001) };
	int fd = socket(has("ipv6") ? AF_INET6 : AF_INET, SOCK_STREAM, 0);

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if ((has("ipv6") ? bind(fd, (struct sockaddr *)&six, sizeof(six))
			 : bind(fd, (struct sockaddr *)&four, sizeof(four))) < 0 ||
	    listen(fd, 8) < 0) {
		perror("listen");
		exit(1);
	}
	return fd;
}

int main(int count, char **argv)
{
	struct pollfd ports[] = { { .fd = -1, .events = POLLIN }, { .fd = -1, .events = POLLIN } };
	struct timespec now;

	words = argv + (count > 0);
	signal(SIGPIPE, SIG_IGN);
	clock_gettime(CLOCK_REALTIME, &now);
	srandom(now.tv_nsec);
	first_id = 100000 + random() % 800000;
	close(open("items", O_WRONLY | O_CREAT, 0644));
	if (has("cache"))
		load("items", cache);
	if (has("mute_port"))
		listen_on(has("any_port") ? 0 : 6000);
	if (has("metrics")) {
		ports[1].fd = listen_on(has("any_port") ? 0 : 6001);
		usleep(30000);
	}
	ports[0].fd = has("no_port") ? -1 : listen_on(has("any_port") ? 0 : 7000);
	while (poll(ports, 2, -1) > 0) {
		bool is_main = ports[0].revents;
		int fd = accept(ports[!is_main].fd, NULL, NULL);

		while (is_main && serve(fd))
			;
		if (!is_main)
			serve_metrics(fd);
		close(fd);
	}
	return 1;
}
