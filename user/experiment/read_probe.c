#include "experiment/read_probe.h"

#include "base/clock.h"
#include "base/pattern.h"
#include "experiment/read_values.h"
#include "target/step.h"

#include <ctype.h>

#define DEFAULT_EVERY SECOND
#define DEFAULT_WITHIN SECOND
#define MIN_EVERY (10 * MILLISECOND)
#define MAX_EVERY (3600 * SECOND)
#define MAX_WITHIN (300 * SECOND)
#define MAX_AT_ONCE 200 /* attempts of one probe, each of which is a process */

#define COMMON_KEYS "name", "every", "within", "abort_after", "max_errors", "p50", "p95", "p99"
#define HTTP_KEYS "http", "method", "headers", "body", "status", "ca_file", "insecure"

static int copy_text(struct json_cursor cursor, char **out, struct error *err)
{
	const char *text = NULL;

	if (json_get_string(cursor, &text, err) < 0)
		return -1;
	*out = text ? xstrdup(text) : NULL;
	return 0;
}

static int read_headers(struct json_cursor cursor, struct strings *out, struct error *err)
{
	if (json_expect(cursor, json_type_object, err) < 0)
		return -1;
	if (!cursor.value)
		return 0;
	json_object_object_foreach(cursor.value, name, unused) {
		struct json_cursor header = json_member(cursor, name);
		const char *value = "";

		(void)unused;
		if (json_get_string(header, &value, err) < 0)
			return -1;
		if (!string_matches(name, "^[^\\s:]+\\z") || strpbrk(value, "\r\n"))
			return refuse_at(header, "give one word for the name, and one line of text",
					 err, "this cannot be sent as a header");
		strings_take(out, xformat("%s: %s", name, value));
	}
	return 0;
}

static int read_statuses(struct json_cursor cursor, struct probe *probe, struct error *err)
{
	size_t count = json_length(cursor);

	for (size_t i = 0; cursor.value && (!i || i < count); i++) {
		uint64_t status = 0;
		struct json_cursor item = count ? json_item(cursor, i) : cursor;

		if (json_require(item, err) < 0 || json_get_u64(item, 100, 599, &status, err) < 0)
			return -1;
		*VEC_ADD(&probe->statuses) = (int)status;
	}
	return 0;
}

static int read_http(struct json_cursor cursor, struct probe *probe, struct error *err)
{
	static const char *const keys[] = { COMMON_KEYS, HTTP_KEYS, "expect", NULL };
	struct json_cursor url = json_member(cursor, "http"),
			   method = json_member(cursor, "method");

	if (json_expect_keys(cursor, keys, err) < 0 || copy_text(url, &probe->address, err) < 0 ||
	    copy_text(method, &probe->method, err) < 0 ||
	    copy_text(json_member(cursor, "body"), &probe->send, err) < 0 ||
	    copy_text(json_member(cursor, "ca_file"), &probe->ca_file, err) < 0 ||
	    json_get_bool(json_member(cursor, "insecure"), &probe->insecure, err) < 0 ||
	    read_headers(json_member(cursor, "headers"), &probe->headers, err) < 0 ||
	    read_statuses(json_member(cursor, "status"), probe, err) < 0)
		return -1;
	if (!string_matches(probe->address, "(?i)^https?://[^/\\s]\\S*\\z"))
		return refuse_at(url, "give one such as http://127.0.0.1:8080/health", err,
				 "\"%s\" is not an http or https URL", probe->address);
	if (!probe->method)
		probe->method = xstrdup(probe->send ? "POST" : "GET");
	if (!string_matches(probe->method, "^[A-Za-z_-]+\\z"))
		return refuse_at(method, "give one such as GET or POST", err,
				 "\"%s\" is not a method", probe->method);
	for (char *letter = probe->method; *letter; letter++)
		*letter = (char)toupper(*letter);
	return 0;
}

static int read_tcp(struct json_cursor cursor, struct probe *probe, struct error *err)
{
	static const char *const keys[] = { COMMON_KEYS, "tcp", "send", "expect", NULL };
	struct json_cursor address = json_member(cursor, "tcp");

	if (json_expect_keys(cursor, keys, err) < 0 ||
	    copy_text(address, &probe->address, err) < 0 ||
	    copy_text(json_member(cursor, "send"), &probe->send, err) < 0)
		return -1;
	if (probe->address &&
	    string_matches(probe->address, "^([\\w.-]+|\\[[\\w:.]+\\]):[1-9]\\d{0,4}\\z") &&
	    strtol(strrchr(probe->address, ':') + 1, NULL, 10) <= UINT16_MAX)
		return 0;
	return refuse_at(address, "give one such as 127.0.0.1:5432 or \"[::1]:5432\"", err,
			 "\"%s\" is not a host and a port", probe->address);
}

static int read_run(struct json_cursor cursor, struct probe *probe, struct error *err)
{
	static const char *const keys[] = { COMMON_KEYS, "run", "expect", NULL };

	if (json_expect_keys(cursor, keys, err) < 0)
		return -1;
	return command_read(json_member(cursor, "run"), &probe->argv, err);
}

static int read_request(struct json_cursor cursor, struct probe *probe, struct error *err)
{
	static const char *const all_keys[] = { COMMON_KEYS, HTTP_KEYS, "tcp", "run",
						"expect",    "send",	NULL };
	static const char *const kinds[] = {
		[PROBE_HTTP] = "http", [PROBE_TCP] = "tcp", [PROBE_RUN] = "run", NULL
	};
	struct json_cursor expect = json_member(cursor, "expect");
	size_t kind = 0;

	if (json_expect_keys(cursor, all_keys, err) < 0 ||
	    read_choice(cursor, kinds, &kind, err) < 0)
		return -1;
	probe->kind = (enum probe_kind)kind;
	if ((kind == PROBE_HTTP	 ? read_http
	     : kind == PROBE_TCP ? read_tcp
				 : read_run)(cursor, probe, err) < 0 ||
	    copy_text(expect, &probe->expect, err) < 0)
		return -1;
	if (probe->expect && pattern_check(probe->expect, err) < 0)
		return json_error_at(expect, err);
	return 0;
}

int read_probe(struct json_cursor cursor, struct strings *names, struct experiment_probe *out,
	       struct error *err)
{
	struct json_cursor within = json_member(cursor, "within");

	out->every_ns = DEFAULT_EVERY;
	out->probe.within_ns = DEFAULT_WITHIN;
	if (read_request(cursor, &out->probe, err) < 0 ||
	    read_new_name(json_member(cursor, "name"), names, &out->name, err) < 0 ||
	    read_time(json_member(cursor, "every"), MIN_EVERY, MAX_EVERY, &out->every_ns, err) <
		    0 ||
	    read_time(within, MILLISECOND, MAX_WITHIN, &out->probe.within_ns, err) < 0 ||
	    json_get_u64(json_member(cursor, "abort_after"), 1, EXPERIMENT_MAX_ATTEMPTS,
			 &out->abort_after, err) < 0 ||
	    read_thresholds(cursor, &out->thresholds, err) < 0)
		return -1;
	if (out->probe.within_ns > MAX_AT_ONCE * out->every_ns)
		return refuse_at(within, "shorten \"within\", or lengthen \"every\"", err,
				 "more than %d attempts could be waiting at once", MAX_AT_ONCE);
	return 0;
}
