#include "target/http_request.h"

#include "base/json_write.h"
#include "base/pattern.h"
#include "base/quote.h"

#define TOKEN "[-!#$%&'*+.^_`|~0-9A-Za-z]+"
#define JSON_TYPE "application/json"
#define FORM_TYPE "application/x-www-form-urlencoded"

static const char *header_value(const struct http_request *request, const char *name)
{
	VEC_EACH(header, &request->headers)
		if (strcasecmp(header->name, name) == 0)
			return header->value;
	return NULL;
}

static int read_line(struct json_cursor cursor, struct http_request *out, struct error *err)
{
	const char *line = "";

	if (json_get_string(cursor, &line, err) < 0)
		return -1;
	if (!string_matches(line, "^([A-Z][-A-Z_]* +)?(/|\\{captured:|\\*\\z)[^\\r\\n]*\\z")) {
		AUTO_FREE char *shown = quote_string(line);

		error_fill(err, EINVAL, "\"%s\" is no request", shown);
		error_advise(err, "write a path such as \"/orders\", or a method in capitals and a "
				  "path, such as \"POST /orders\"");
		return json_error_at(cursor, err);
	}
	size_t length = strchr("/{*", *line) ? 0 : strcspn(line, " ");

	out->method = length ? xstrndup(line, length) : xstrdup("GET");
	out->path = line + length + strspn(line + length, " ");
	return 0;
}

static int check_header(const struct http_header *header, struct error *err)
{
	if (!string_matches(header->name, "^" TOKEN "\\z"))
		return error_set(err, "this cannot be the name of a header");
	if (strpbrk(header->value, "\r\n"))
		return error_set(err, "the value of a header must be one line");
	if (!string_matches(header->name, "(?i)^(Content-Length|Transfer-Encoding)\\z"))
		return 0;
	error_fill(err, EINVAL, "sysfault states the length of the body itself");
	return error_hint(err, "leave this header out, or write the request in a send step");
}

static int read_headers(struct json_cursor cursor, struct http_request *out, struct error *err)
{
	if (!cursor.value)
		return 0;
	if (json_expect(cursor, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(cursor.value, name, value) {
		struct json_cursor member = json_member(cursor, name);
		struct http_header header = { name, "" };

		member.value = value;
		if (json_require(member, err) < 0 ||
		    json_get_string(member, &header.value, err) < 0)
			return -1;
		if (check_header(&header, err) < 0)
			return json_error_at(member, err);
		*VEC_ADD(&out->headers) = header;
	}
	return 0;
}

static const char *implied_type(const char *body)
{
	AUTO_FREE char *sample = template_sample(body);
	AUTO_JSON struct json_object *parsed = NULL;

	if (string_matches(sample, "^\\s*[[{]") &&
	    json_parse(sample, &parsed, &(struct error){ 0 }) == 0)
		return JSON_TYPE;
	return string_matches(sample, "^[^\\s=&]+=[^\\s&]*(&[^\\s=&]+=[^\\s&]*)*\\z")
		       ? FORM_TYPE
		       : "text/plain";
}

static int read_body(struct json_cursor cursor, struct http_request *out, struct error *err)
{
	const char *text = NULL;

	if (json_object_is_type(cursor.value, json_type_object) ||
	    json_object_is_type(cursor.value, json_type_array))
		text = json_line(cursor.value);
	else if (json_get_string(cursor, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	out->body = xstrdup(text);
	out->content_type = header_value(out, "Content-Type");
	if (!out->content_type)
		out->content_type = implied_type(text);
	return 0;
}

static int read_status(struct json_cursor cursor, struct http_request *out, struct error *err)
{
	const char *text = cursor.value ? json_object_get_string(cursor.value) : "";

	if (!string_matches(text, "^([2-5](\\d\\d|xx)|101)\\z")) {
		error_fill(err, EINVAL, "this is no status of a final reply");
		error_advise(err, "write a number such as 201, a class such as \"2xx\", or a list "
				  "of them");
		return json_error_at(cursor, err);
	}
	bool is_class = text[1] == 'x';
	unsigned low = strtoul(text, NULL, 10) * (is_class ? 100 : 1);

	*VEC_ADD(&out->statuses) = (struct status_range){ low, is_class ? low + 99 : low };
	return 0;
}

static int read_statuses(struct json_cursor cursor, struct http_request *out, struct error *err)
{
	if (!cursor.value) {
		*VEC_ADD(&out->statuses) = (struct status_range){ 200, 299 };
		return 0;
	}
	for (size_t i = 0; i < json_length(cursor); i++)
		if (read_status(json_item(cursor, i), out, err) < 0)
			return -1;
	return json_length(cursor) ? 0 : read_status(cursor, out, err);
}

int http_request_read(struct json_cursor step, struct http_request *out, struct error *err)
{
	if (read_line(json_member(step, "http"), out, err) < 0 ||
	    read_headers(json_member(step, "headers"), out, err) < 0 ||
	    read_body(json_member(step, "body"), out, err) < 0)
		return -1;
	return read_statuses(json_member(step, "status"), out, err);
}

void http_request_free(struct http_request *request)
{
	free(request->method);
	free(request->body);
	VEC_FREE(&request->headers);
	VEC_FREE(&request->statuses);
}

bool http_request_is_safe(const struct http_request *request)
{
	return strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0 ||
	       strcmp(request->method, "OPTIONS") == 0;
}

bool http_request_accepts(const struct http_request *request, unsigned status)
{
	VEC_EACH(range, &request->statuses)
		if (range->low <= status && status <= range->high)
			return true;
	return false;
}

char *http_request_label(const struct http_request *request, const struct bindings *bindings)
{
	struct text label = { 0 };

	text_format(&label, "%s ", request->method);
	template_expand(request->path, TEMPLATE_PATH, bindings, &label);
	return text_take(&label);
}

static enum template_syntax body_syntax(const struct http_request *request)
{
	return strcasestr(request->content_type, "json")      ? TEMPLATE_JSON
	       : strcasestr(request->content_type, FORM_TYPE) ? TEMPLATE_FORM
							      : TEMPLATE_BYTES;
}

static void add_headers(const struct http_request *request, const struct bindings *bindings,
			struct strings *lines)
{
	VEC_EACH(header, &request->headers) {
		AUTO_FREE char *value = template_string(header->value, TEMPLATE_HEADER, bindings);

		strings_take(lines, xformat("%s: %s", header->name, value));
	}
	if (request->body && !header_value(request, "Content-Type"))
		strings_take(lines, xformat("Content-Type: %s", request->content_type));
}

void http_request_write(const struct http_request *request, const struct bindings *bindings,
			const char *host, bool keep_alive, struct text *out)
{
	AUTO_FREE char *label = http_request_label(request, bindings);
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO(text_free) struct text body = { 0 };

	if (!header_value(request, "Host"))
		strings_take(&lines, xformat("Host: %s", host));
	if (!header_value(request, "User-Agent"))
		strings_add(&lines, "User-Agent: sysfault");
	if (!header_value(request, "Accept"))
		strings_add(&lines, "Accept: */*");
	if (!keep_alive && !header_value(request, "Connection"))
		strings_add(&lines, "Connection: close");
	add_headers(request, bindings, &lines);
	if (request->body)
		template_expand(request->body, body_syntax(request), bindings, &body);
	if (request->body || !http_request_is_safe(request))
		strings_take(&lines, xformat("Content-Length: %zu", body.length));
	text_format(out, "%s HTTP/1.1\r\n", label);
	VEC_EACH(line, &lines)
		text_format(out, "%s\r\n", *line);
	text_add(out, "\r\n");
	text_append(out, text_string(&body), body.length);
}

char *http_request_curl(const struct http_request *request, const char *host)
{
	const struct bindings first = { .number = 1 };
	AUTO_FREE char *path = template_string(request->path, TEMPLATE_PATH, &first);
	AUTO(strings_free) struct strings argv = { 0 };
	AUTO(strings_free) struct strings headers = { 0 };
	bool is_head = strcmp(request->method, "HEAD") == 0;

	strings_add_argv(&argv, (char *[]){ "curl", is_head ? "-I" : "-i", NULL });
	if (strpbrk(path, "[]{}"))
		strings_add(&argv, "--globoff");
	if (!is_head && (request->body || strcmp(request->method, "GET") != 0))
		strings_add_argv(&argv, (char *[]){ "-X", request->method, NULL });
	add_headers(request, &first, &headers);
	VEC_EACH(header, &headers)
		strings_add_argv(&argv, (char *[]){ "-H", *header, NULL });
	if (request->body) {
		strings_add(&argv, "--data-raw");
		strings_take(&argv, template_string(request->body, body_syntax(request), &first));
	}
	if (*path == '*')
		strings_add_argv(&argv, (char *[]){ "--request-target", path, NULL });
	strings_take(&argv, xformat("http://%s%s", host, *path == '*' ? "" : path));
	return quote_command(&argv);
}
