/*
 * sysfault-probe: makes the attempts of an experiment's probes. Each has a process of its own, so a
 * slow one does not hold back the next.
 */
#include "attempt.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/file.h"
#include "base/pattern.h"

#include <curl/curl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define SHOWN_REPLY 60

static int fail_unexpected(const struct text *reply, struct error *err)
{
	const char *text = text_string(reply);
	int length = (int)strcspn(text, "\r\n");

	if (!reply->length)
		return error_set(err, "an empty reply");
	return error_set(err, "unexpected reply \"%.*s\"",
			 length < SHOWN_REPLY ? length : SHOWN_REPLY, text);
}

static int attempt(const struct probe *probe, uint64_t deadline, struct error *err)
{
	AUTO(text_free) struct text reply = { 0 };
	int result = probe->kind == PROBE_HTTP	? attempt_http(probe, &reply, err)
		     : probe->kind == PROBE_TCP ? attempt_tcp(probe, deadline, &reply, err)
						: attempt_command(probe, deadline, &reply, err);
	bool is_late = result < 0 ? err->code == ETIMEDOUT : clock_now() > deadline;
	bool is_unexpected = probe->expect && (result == 0 || (is_late && reply.length)) &&
			     !pattern_occurs(probe->expect, text_string(&reply), reply.length);

	if (is_unexpected)
		return fail_unexpected(&reply, err);
	if (is_late)
		return error_set(err, "no answer within %s", duration_label(probe->within_ns).text);
	return result;
}

static _Noreturn void answer(const struct probe *probe, struct probe_request request)
{
	struct probe_reply reply = { .request = request, .start_ns = clock_now() };
	struct error err = { 0 };

	signal(SIGCHLD, SIG_DFL);
	if (attempt(probe, reply.start_ns + probe->within_ns, &err) < 0)
		snprintf(reply.error, sizeof(reply.error), "%.*s", (int)sizeof(reply.error) - 1,
			 err.message);
	reply.end_ns = clock_now();
	send(PROBE_SOCKET_FD, &reply, sizeof(reply), MSG_NOSIGNAL);
	_exit(0);
}

static int serve(const struct probe_list *list)
{
	struct probe_request request;

	signal(SIGCHLD, SIG_IGN);
	while (recv(PROBE_SOCKET_FD, &request, sizeof(request), 0) == sizeof(request) &&
	       request.probe < list->probes.count) {
		pid_t child = fork();

		if (child < 0)
			return EXIT_SYSFAULT;
		if (child == 0)
			answer(&list->probes.items[request.probe], request);
	}
	return 0;
}

int main(int argc, char **argv)
{
	AUTO(text_free) struct text json = { 0 };
	struct probe_list list = { 0 };
	int status = EXIT_SYSFAULT;

	if (argc == 2 && strcmp(argv[1], SYSFAULT_VERSION) == 0 &&
	    fd_read_all(PROBE_LIST_FD, JSON_FILE_LIMIT, &json) == 0 &&
	    codec_parse(&probe_list_codec, text_string(&json), &list) &&
	    curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
		status = serve(&list);
	else
		fputs("sysfault-probe: only `sysfault experiment` " SYSFAULT_VERSION
		      " runs this program\n",
		      stderr);
	codec_free(&probe_list_codec, &list);
	return status;
}
