#include "target/http_options.h"

#include "base/pattern.h"
#include "base/quote.h"

#include <inttypes.h>

/* A redirect is as good an answer as any. */
static const char *const good[] = { "2xx", "3xx", NULL };
/* Whether a page exists can depend on the writes before it. The golden runs tell. */
static const char *const no_server_error[] = { "2xx", "3xx", "4xx", NULL };
static const char *const any_but_unavailable[] = { "2xx", "3xx", "4xx", "500", "501", NULL };

static void put_statuses(struct json_object *step, const char *const *statuses)
{
	struct json_object *list = json_put(step, "status", json_new_array());

	for (; *statuses; statuses++)
		json_append(list, json_new_string(*statuses));
}

static int put_headers(const struct strings *lines, struct json_object *step, struct error *err)
{
	struct json_object *headers =
		lines->count ? json_put(step, "headers", json_new_object()) : NULL;

	VEC_EACH(line, lines) {
		const char *colon = strchr(*line, ':');
		AUTO_FREE char *name = xstrndup(*line, strcspn(*line, ":"));
		AUTO_FREE char *shown = quote_string(*line);

		if (!colon)
			return error_set(err, "--http-header \"%s\": write it as 'NAME: VALUE'",
					 shown);
		json_put(headers, name,
			 xcheck(json_object_new_string(colon + 1 + strspn(colon + 1, " "))));
	}
	return 0;
}

/* Returns whether the request is a write. */
static int fill_step(const char *request, const struct strings *headers, struct json_object *step,
		     struct error *err)
{
	size_t method = string_matches(request, "^[A-Za-z]+ ") ? strcspn(request, " ") : 0;
	const char *path = request + method + strspn(request + method, " ");
	const char *end = path + strcspn(path, " ");
	AUTO_FREE char *line = xstrndup(request, end - request);
	AUTO_FREE char *shown = quote_string(request);
	AUTO(http_request_free) struct http_request read = { 0 };

	json_put(step, "http", xcheck(json_object_new_string(line)));
	if (*end && !method) {
		error_fill(err, EINVAL, "--http \"%s\": a body needs a method", shown);
		return error_hint(err, "write 'POST PATH BODY', or %%20 for a space in the path");
	}
	if (*end)
		json_put(step, "body", xcheck(json_object_new_string(end + 1)));
	if (put_headers(headers, step, err) < 0)
		return -1;
	if (http_request_read(json_root(step), &read, err) < 0)
		return error_wrap(err, "--http \"%s\"", shown);
	json_put_bool(step, "golden", true);
	return !http_request_is_safe(&read);
}

/* A read is tied to the last write before it, and is left out if that has failed. */
static int add_workload(const struct http_options *options, struct json_object *workload,
			struct json_object *reads, struct error *err)
{
	AUTO(strings_free) struct strings writes = { 0 };

	VEC_EACH(request, &options->requests) {
		struct json_object *step = json_append(workload, json_new_object());
		int is_write = fill_step(*request, &options->headers, step, err);

		if (is_write < 0)
			return -1;
		const char *line = json_text(step, "http");

		if (is_write) {
			strings_take(&writes,
				     strings_find(&writes, line) < 0
					     ? xstrdup(line)
					     : xformat("%s (%zu)", line, writes.count + 1));
		} else {
			json_append(reads, json_copy(step));
		}
		if (writes.count)
			json_put_string(step, is_write ? "name" : "of",
					writes.items[writes.count - 1]);
		put_statuses(step, good);
	}
	return 0;
}

int http_options_apply(const struct http_options *options, struct json_object *document,
		       struct error *err)
{
	AUTO_JSON struct json_object *reads = json_new_array();

	if (!options->requests.count)
		return 0;
	if (options->port)
		json_put_u64(document, "port", options->port);
	if (add_workload(options, json_put(document, "workload", json_new_array()), reads, err) < 0)
		return -1;
	bool has_writes = json_count(reads) < options->requests.count;

	if (!json_count(reads)) {
		struct json_object *ready = json_put(document, "ready", json_new_object());

		json_put_string(ready, "http", "/");
		put_statuses(ready, any_but_unavailable);
		return 0;
	}
	for (size_t i = 0; i < json_count(reads); i++)
		put_statuses(json_at(reads, i), has_writes ? no_server_error : good);
	json_put(document, "ready", json_copy(json_at(reads, 0)));
	json_put(document, "checks", json_copy(reads));
	if (has_writes)
		json_put(document, "after_restart", json_copy(reads));
	return 0;
}

static void guess_options(const struct target *target, struct http_options *out)
{
	const struct steps *steps = &target->workloads.items[0].steps;

	out->port = target->port;
	VEC_EACH(step, &steps->list) {
		const char *body = step->http.body;

		strings_take(&out->requests, xformat("%s%s%s", json_text(step->place.value, "http"),
						     body ? " " : "", body ? body : ""));
	}
	if (steps->list.items && steps->list.count)
		VEC_EACH(header, &steps->list.items[0].http.headers)
			strings_take(&out->headers, xformat("%s: %s", header->name, header->value));
}

bool http_options_spell(const struct target *target, struct strings *argv)
{
	static const char *const keys[] = { "port", "ready", "workload", "checks",
					    "after_restart" };
	AUTO(http_options_free) struct http_options options = { 0 };
	AUTO_JSON struct json_object *made = json_new_object();

	guess_options(target, &options);
	if (http_options_apply(&options, made, &(struct error){ 0 }) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!json_object_equal(json_child(made, keys[i]),
				       json_member(json_root(target->document), keys[i]).value))
			return false;
	VEC_EACH(request, &options.requests)
		strings_add_argv(argv, (char *[]){ "--http", *request, NULL });
	VEC_EACH(header, &options.headers)
		strings_add_argv(argv, (char *[]){ "--http-header", *header, NULL });
	if (options.port) {
		strings_add(argv, "--port");
		strings_take(argv, xformat("%" PRIu64, options.port));
	}
	return true;
}

void http_options_free(struct http_options *options)
{
	strings_free(&options->requests);
	strings_free(&options->headers);
}
