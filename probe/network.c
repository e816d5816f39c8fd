/* HTTP and TCP probes. Each attempt makes a new connection, and uses no proxy. */
#include "attempt.h"
#include "base/clock.h"
#include "base/pattern.h"
#include "wait.h"

#include <curl/curl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>

DEFINE_AUTO(CURL *, curl_easy_cleanup)
DEFINE_AUTO(struct curl_slist *, curl_slist_free_all)

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
	struct text *reply = context;

	text_append(reply, bytes, MIN(size * count, REPLY_LIMIT - reply->length));
	return size * count;
}

static CURL *open_client(const char *url, const struct probe *probe)
{
	CURL *client = xcheck(curl_easy_init());

	curl_easy_setopt(client, CURLOPT_URL, url);
	curl_easy_setopt(client, CURLOPT_PROXY, "");
	curl_easy_setopt(client, CURLOPT_TIMEOUT_MS, (long)howmany(probe->within_ns, MILLISECOND));
	return client;
}

static int perform(CURL *client, struct error *err)
{
	long system_error = 0;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	CURLcode code = curl_easy_perform(client);

	curl_easy_getinfo(client, CURLINFO_OS_ERRNO, &system_error);
	if (code == CURLE_OK)
		return 0;
	if (code == CURLE_OPERATION_TIMEDOUT)
		return error_code(err, ETIMEDOUT, "timed out");
	if (code == CURLE_PEER_FAILED_VERIFICATION)
		return error_set(err,
				 "the certificate is not trusted for this host; give the probe "
				 "\"ca_file\" or \"insecure\"");
	if (code == CURLE_SSL_CACERT_BADFILE)
		return error_set(err, "cannot read the trusted certificates; check \"ca_file\"");
	bool is_system = system_error && (code == CURLE_COULDNT_CONNECT ||
					  code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR);

	return error_set(err, "%s",
			 is_system ? strerror((int)system_error) : curl_easy_strerror(code));
}

static bool accepts_status(const struct probe *probe, long status)
{
	VEC_EACH(wanted, &probe->statuses)
		if (*wanted == status)
			return true;
	return !probe->statuses.count && status >= 200 && status < 400;
}

int attempt_http(const struct probe *probe, struct text *reply, struct error *err)
{
	AUTO(curl_slist_free_all_at) struct curl_slist *headers = NULL;
	AUTO(curl_easy_cleanup_at) CURL *client = open_client(probe->address, probe);
	long status = 0;

	VEC_EACH(header, &probe->headers)
		headers = xcheck(curl_slist_append(headers, *header));
	curl_easy_setopt(client, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(client, CURLOPT_USERAGENT, "sysfault/" SYSFAULT_VERSION);
	curl_easy_setopt(client, CURLOPT_NOBODY, (long)(strcmp(probe->method, "HEAD") == 0));
	curl_easy_setopt(client, CURLOPT_CUSTOMREQUEST, probe->method);
	curl_easy_setopt(client, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(client, CURLOPT_SSL_VERIFYPEER, (long)!probe->insecure);
	curl_easy_setopt(client, CURLOPT_SSL_VERIFYHOST, probe->insecure ? 0L : 2L);
	if (probe->ca_file) {
		curl_easy_setopt(client, CURLOPT_CAINFO, probe->ca_file);
		curl_easy_setopt(client, CURLOPT_CAPATH, NULL);
	}
	if (probe->send)
		curl_easy_setopt(client, CURLOPT_POSTFIELDS, probe->send);
	curl_easy_setopt(client, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(client, CURLOPT_WRITEDATA, reply);
	if (perform(client, err) < 0)
		return -1;
	curl_easy_getinfo(client, CURLINFO_RESPONSE_CODE, &status);
	return accepts_status(probe, status) ? 0 : error_set(err, "status %ld", status);
}

static int send_all(int socket, const char *bytes, uint64_t deadline, struct error *err)
{
	while (bytes && *bytes) {
		if (wait_for_any(&(struct pollfd){ socket, POLLOUT, 0 }, 1, deadline, err) < 0)
			return -1;
		ssize_t sent = send(socket, bytes, strlen(bytes), MSG_NOSIGNAL);

		if (sent < 0)
			return error_set(err, "%s", strerror(errno));
		bytes += sent;
	}
	return 0;
}

int attempt_tcp(const struct probe *probe, uint64_t deadline, struct text *reply, struct error *err)
{
	AUTO_FREE char *url = xformat("http://%s", probe->address);
	AUTO(curl_easy_cleanup_at) CURL *client = open_client(url, probe);
	curl_socket_t socket = -1;

	curl_easy_setopt(client, CURLOPT_CONNECT_ONLY, 1L);
	if (perform(client, err) < 0)
		return -1;
	curl_easy_getinfo(client, CURLINFO_ACTIVESOCKET, &socket);
	if (send_all(socket, probe->send, deadline, err) < 0)
		return -1;
	while (probe->expect && reply->length < REPLY_LIMIT &&
	       !pattern_occurs(probe->expect, text_string(reply), reply->length)) {
		char bytes[4096];

		if (wait_for_any(&(struct pollfd){ socket, POLLIN, 0 }, 1, deadline, err) < 0)
			return -1;
		ssize_t length = recv(socket, bytes, sizeof(bytes), 0);

		if (length <= 0)
			return length ? error_set(err, "%s", strerror(errno)) : 0;
		text_append(reply, bytes, length);
	}
	return 0;
}
