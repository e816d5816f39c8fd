#include "client.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <sys/param.h>

#define REPLY_LIMIT ((size_t)16 << 20)
#define CONNECT_SECONDS 30L
#define FIRST_BACKOFF (500 * MILLISECOND)
#define MAX_BACKOFF (30 * SECOND)
#define MAX_PAUSE_SECONDS 900 /* that Retry-After may ask for */
#define RETRY_FACTOR_429 4    /* times the retries */
#define MAX_FAILURE_STREAK 16 /* requests in a row that got no reply */

struct slot {
	enum {
		SLOT_FREE,
		SLOT_WAITING,
		SLOT_IN_FLIGHT
	} state;
	size_t index;
	CURL *easy;
	char *body;
	struct text reply;
	char detail[CURL_ERROR_SIZE];
	uint64_t failures, throttles, not_before;
};

struct client {
	const struct endpoint *endpoint;
	const struct gen_job *job;
	const struct client_work *work;
	CURLM *multi;
	struct curl_slist *headers;
	struct slot *slots;
	size_t next;
	uint64_t paused_until; /* a rate limit holds for all requests */
	bool was_reached;
	unsigned streak;
	bool is_stopping;
	struct error *err; /* why it is stopping */
};

static size_t collect(char *bytes, UNUSED size_t size, size_t length, void *reply)
{
	if (((struct text *)reply)->length + length > REPLY_LIMIT)
		return 0;
	text_append(reply, bytes, length);
	return length;
}

/* Redirections are not followed, so the key goes to no other address. */
static void send_request(struct client *client, struct slot *slot)
{
	CURL *easy = slot->easy = xcheck(curl_easy_init());

	curl_easy_setopt(easy, CURLOPT_URL, client->endpoint->url);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, client->headers);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, "sysfault/" SYSFAULT_VERSION);
	curl_easy_setopt(easy, CURLOPT_POSTFIELDS, slot->body);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, &slot->reply);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, slot->detail);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
			 (long)MIN(client->job->timeout_ns / MILLISECOND + 1, INT32_MAX));
	curl_multi_add_handle(client->multi, easy);
	slot->state = SLOT_IN_FLIGHT;
}

static void disconnect(struct client *client, struct slot *slot)
{
	if (slot->easy) {
		curl_multi_remove_handle(client->multi, slot->easy);
		curl_easy_cleanup(TAKE(slot->easy));
	}
	text_free(&slot->reply);
}

static void release(struct client *client, struct slot *slot)
{
	disconnect(client, slot);
	free(slot->body);
	*slot = (struct slot){ 0 };
}

static void prepare(struct client *client, struct slot *slot, size_t index)
{
	slot->state = SLOT_WAITING;
	slot->index = index;
	slot->body = client->work->body(client->work->context, index);
}

static void stop(struct client *client, const char *problem, const char *hint)
{
	if (client->is_stopping)
		return;
	client->is_stopping = true;
	error_fill(client->err, EIO, "%s: %s", client->endpoint->shown, problem);
	error_advise(client->err, "%s; the same command then goes on from here", hint);
}

static void finish(struct client *client, struct slot *slot, const char *problem)
{
	const char *reply = problem ? NULL : text_string(&slot->reply);
	struct error err;
	int result = client->work->done(client->work->context, slot->index, reply, problem, &err);

	if (result == CLIENT_SEND_AGAIN) {
		size_t index = slot->index;

		release(client, slot);
		prepare(client, slot, index);
		return;
	}
	if (result < 0 && !client->is_stopping) {
		client->is_stopping = true;
		*client->err = err;
	}
	client->streak = problem ? client->streak + 1 : 0;
	if (client->streak >= MAX_FAILURE_STREAK) {
		AUTO_FREE char *what = xformat("%d requests in a row failed, the last with %s",
					       MAX_FAILURE_STREAK, problem);

		stop(client, what, "check the server and the options");
	}
	release(client, slot);
}

static char *describe(const struct client *client, const struct slot *slot, CURLcode code,
		      long status)
{
	AUTO_JSON struct json_object *document = NULL;
	const char *words = text_string(&slot->reply);
	struct error ignored;

	if (code == CURLE_WRITE_ERROR)
		return xformat("the reply is larger than the limit of %zu MB", REPLY_LIMIT >> 20);
	if (code != CURLE_OK)
		return endpoint_quote(client->endpoint,
				      slot->detail[0] ? slot->detail : curl_easy_strerror(code));
	if (json_parse(words, &document, &ignored) == 0) {
		words = json_text(json_child(document, "error"), "message");
		words = *words ? words
			       : json_object_to_json_string_ext(document,
								JSON_C_TO_STRING_NOSLASHESCAPE);
	}
	AUTO_FREE char *quoted = endpoint_quote(client->endpoint, words);

	return xformat("HTTP %ld%s%s", status, *quoted ? ": " : "", quoted);
}

/* The hint for an error that every other request would get too; or NULL. */
static const char *fatal_hint(const struct client *client, const struct slot *slot, CURLcode code,
			      long status, curl_off_t pause)
{
	curl_off_t sent_at = 0;

	curl_easy_getinfo(slot->easy, CURLINFO_PRETRANSFER_TIME_T, &sent_at);
	if (!client->was_reached && (code == CURLE_COULDNT_CONNECT ||
				     code == CURLE_COULDNT_RESOLVE_HOST || (code && !sent_at)))
		return "check OPENAI_ENDPOINT, and that the server is running";
	if (status == 401 || status == 403)
		return "check OPENAI_API_KEY";
	if (status == 404 || status == 405 || status / 100 == 3)
		return "check --model, and OPENAI_ENDPOINT, which usually ends in /v1";
	if (status == 402 ||
	    (status == 429 && strstr(text_string(&slot->reply), "insufficient_quota")))
		return "raise the account's quota";
	if (status / 100 != 2 && pause > MAX_PAUSE_SECONDS)
		return "wait, as the server asks for a pause of over 15 minutes";
	return NULL;
}

/* Doubles each time, with up to a quarter added so that requests do not come back together. */
static uint64_t backoff(const struct slot *slot)
{
	uint64_t doublings = MIN(slot->failures + slot->throttles - 1, 16);
	uint64_t wait = MIN(FIRST_BACKOFF << doublings, MAX_BACKOFF);

	return wait + hash_number(HASH_START, clock_now()) % (wait / 4);
}

/* A request that timed out is not retried: the model may still be working on it, and bill it. */
static bool may_retry(const struct client *client, struct slot *slot, CURLcode code, long status)
{
	if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_WRITE_ERROR)
		return false;
	if (status == 429)
		return ++slot->throttles <= RETRY_FACTOR_429 * client->job->retries;
	return (code != CURLE_OK || status >= 500 || status == 408) &&
	       ++slot->failures <= client->job->retries;
}

static void handle_result(struct client *client, struct slot *slot, CURLcode code)
{
	curl_off_t pause = 0;
	long status = 0;

	curl_easy_getinfo(slot->easy, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(slot->easy, CURLINFO_RETRY_AFTER, &pause);
	client->was_reached |= status != 0;
	if (code == CURLE_OK && status / 100 == 2) {
		finish(client, slot, NULL);
		return;
	}
	AUTO_FREE char *problem = describe(client, slot, code, status);
	const char *hint = fatal_hint(client, slot, code, status, pause);
	uint64_t asked = (uint64_t)MAX(MIN(pause, MAX_PAUSE_SECONDS), 0) * SECOND;

	client->paused_until = MAX(client->paused_until, clock_now() + asked);
	if (hint) {
		stop(client, problem, hint);
		release(client, slot);
	} else if (may_retry(client, slot, code, status)) {
		disconnect(client, slot);
		slot->state = SLOT_WAITING;
		slot->not_before = clock_now() + backoff(slot);
		if (status == 429)
			client->paused_until = MAX(client->paused_until, slot->not_before);
	} else {
		finish(client, slot, problem);
	}
}

/* Sends the requests that are due. Returns the time until the next one, or NEVER when done. */
static uint64_t send_due(struct client *client)
{
	uint64_t now = clock_now(), wait = NEVER;

	for (struct slot *slot = client->slots; slot < client->slots + client->job->parallel;
	     slot++) {
		if (slot->state == SLOT_WAITING && client->is_stopping)
			release(client, slot);
		if (slot->state == SLOT_FREE && !client->is_stopping &&
		    client->next < client->work->count)
			prepare(client, slot, client->next++);
		uint64_t due = MAX(slot->not_before, client->paused_until);

		if (slot->state == SLOT_WAITING && due <= now)
			send_request(client, slot);
		if (slot->state != SLOT_FREE)
			wait = MIN(wait, slot->state == SLOT_WAITING ? due - now : SECOND);
	}
	return wait;
}

static void handle_finished(struct client *client)
{
	int left = 0;

	for (CURLMsg *note = NULL; (note = curl_multi_info_read(client->multi, &left));) {
		struct slot *slot = client->slots;

		while (slot->easy != note->easy_handle)
			slot++;
		handle_result(client, slot, note->data.result);
	}
}

static struct curl_slist *make_headers(const struct endpoint *endpoint)
{
	struct curl_slist *headers =
		xcheck(curl_slist_append(NULL, "Content-Type: application/json"));

	headers = xcheck(curl_slist_append(headers, "Expect:"));
	if (!endpoint->key)
		return headers;
	AUTO_FREE char *bearer = xformat("Authorization: Bearer %s", endpoint->key);

	return xcheck(curl_slist_append(headers, bearer));
}

int client_run(const struct endpoint *endpoint, const struct gen_job *job,
	       const struct client_work *work, struct error *err)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, "libcurl could not start");

	struct client client = { .endpoint = endpoint,
				 .job = job,
				 .work = work,
				 .err = err,
				 .multi = xcheck(curl_multi_init()),
				 .headers = make_headers(endpoint),
				 .slots = xcalloc(job->parallel, sizeof(struct slot)) };
	CURLMcode code = CURLM_OK;
	int running = 0;

	for (uint64_t wait = 0; !code && (wait = send_due(&client)) != NEVER;) {
		code = curl_multi_poll(client.multi, NULL, 0, (int)(wait / MILLISECOND) + 1, NULL);
		code = code ? code : curl_multi_perform(client.multi, &running);
		handle_finished(&client);
	}
	if (code)
		stop(&client, curl_multi_strerror(code), "try a lower --jobs");
	for (size_t i = 0; i < job->parallel; i++)
		release(&client, &client.slots[i]);
	free(client.slots);
	curl_slist_free_all(client.headers);
	curl_multi_cleanup(client.multi);
	curl_global_cleanup();
	return client.is_stopping ? -1 : 0;
}
