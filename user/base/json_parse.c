#include "base/json_parse.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"

#include <ctype.h>

static int error_at_offset(const char *text, size_t offset, struct error *err)
{
	size_t line = 1, column = 1;

	for (size_t i = 0; i < offset && text[i]; i++) {
		line += text[i] == '\n';
		column = text[i] == '\n' ? 1 : column + 1;
	}
	return error_wrap(err, "line %zu, column %zu", line, column);
}

static int check_number(const char *token, size_t length, struct error *err)
{
	errno = 0;
	if (strspn(token, "-0123456789") < length)
		return 0;
	if (token[0] == '-')
		(void)strtoll(token, NULL, 10);
	else
		(void)strtoull(token, NULL, 10);
	if (errno)
		return error_set(err, "%.*s is out of range (it must fit in 64 bits)", (int)length,
				 token);
	return 0;
}

static int check_key(struct map *keys, const char *token, size_t length, struct error *err)
{
	uint64_t hash = hash_bytes(HASH_START, token, length);

	if (map_get(keys, hash)) {
		error_fill(err, EINVAL, "the key %.*s appears twice", (int)length, token);
		return error_hint(err, "keep one of them");
	}
	map_put(keys, hash, keys);
	return 0;
}

/* Walks text that json-c has accepted, for errors that json-c ignores. */
static int check_tokens(const char *text, struct error *err)
{
	struct map keys[JSON_DEPTH_LIMIT + 1] = { 0 };
	const char *at = text;
	size_t depth = 0;
	int result = 0;

	for (size_t length = 0; result == 0 && at[length];) {
		at += length;
		length = 1;
		if (*at == '"') {
			while (at[length] != '"')
				length += 1 + (at[length] == '\\');
			length++;
			if (at[length + strspn(at + length, " \t\r\n")] == ':')
				result = check_key(&keys[depth], at, length, err);
		} else if (*at == '-' || isdigit((unsigned char)*at)) {
			length = strspn(at, "-+.eE0123456789");
			result = check_number(at, length, err);
		} else if (*at == '{') {
			depth++;
		} else if (*at == '}') {
			map_free(&keys[depth--], NULL);
		} else if (strchr("NI'", *at)) {
			result = error_set(err, "NaN, Infinity and single quotes are not JSON");
		}
	}
	for (size_t i = 0; i <= depth; i++)
		map_free(&keys[i], NULL);
	return result < 0 ? error_at_offset(text, at - text, err) : 0;
}

/* The closing quote, or the last character of the text. json-c takes single quotes too. */
static const char *end_of_string(const char *start)
{
	const char *at = start;

	while (at[1] && *++at != *start)
		at += *at == '\\' && at[1];
	return at;
}

int json_check_size(const char *text, struct error *err)
{
	size_t values = 1, containers = 0;

	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\'') {
			at = end_of_string(at);
		} else if (*at == '{' || *at == '[') {
			containers++;
			values += !strchr("]}", at[1 + strspn(at + 1, " \t\r\n")]);
		} else {
			values += *at == ',';
		}
		if (values <= JSON_VALUE_LIMIT && containers <= JSON_CONTAINER_LIMIT)
			continue;
		error_fill(err, E2BIG, "it has more than the limit of %d %s",
			   values > JSON_VALUE_LIMIT ? JSON_VALUE_LIMIT : JSON_CONTAINER_LIMIT,
			   values > JSON_VALUE_LIMIT ? "JSON values" : "JSON objects and lists");
		return error_hint(err, "check that it is the right file, or make it smaller");
	}
	return 0;
}

struct json_object *json_parse_leniently(const char *text)
{
	struct error ignored;

	return json_check_size(text, &ignored) < 0 ? NULL : json_tokener_parse(text);
}

int json_parse(const char *text, struct json_object **out, struct error *err)
{
	if (!text[strspn(text, " \t\r\n")])
		return error_set(err, "it is empty");
	if (json_check_size(text, err) < 0)
		return -1;

	struct json_tokener *tokener = xcheck(json_tokener_new_ex(JSON_DEPTH_LIMIT));

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	AUTO_JSON struct json_object *value =
		json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
	enum json_tokener_error problem = json_tokener_get_error(tokener);
	size_t offset = json_tokener_get_parse_end(tokener);

	json_tokener_free(tokener);
	/* A newer json-c refuses a number that is too large, but does not say why. */
	if (problem == json_tokener_error_parse_number) {
		size_t start = offset;

		while (start && strchr("-+.eE0123456789", text[start - 1]))
			start--;
		if (check_number(text + start, offset - start, err) < 0)
			return error_at_offset(text, start, err);
	}
	if (problem != json_tokener_success) {
		error_fill(err, EINVAL, "not valid JSON: %s", json_tokener_error_desc(problem));
		if (problem == json_tokener_error_parse_utf8_string)
			error_advise(err, "save the file as UTF-8");
		else if (problem == json_tokener_error_depth)
			error_advise(err, "the limit is %d levels", JSON_DEPTH_LIMIT);
		else
			error_advise(err, "JSON has no comments, no comma before ] or }, "
					  "and only straight double quotes");
		return error_at_offset(text, offset, err);
	}
	if (check_tokens(text, err) < 0)
		return -1;
	*out = TAKE(value);
	return 0;
}

int json_read_file(const char *path, struct json_object **out, struct error *err)
{
	AUTO(text_free) struct text text = { 0 };

	if (file_read_text(path, JSON_FILE_LIMIT, &text, err) < 0)
		return -1;
	if (json_parse(text_string(&text), out, err) < 0)
		return error_wrap(err, "%s", path);
	return 0;
}
