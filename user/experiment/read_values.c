#include "experiment/read_values.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_NAME 100
#define MAX_LATENCY (300 * SECOND)

int refuse_at(struct json_cursor cursor, const char *hint, struct error *err, const char *format,
	      ...)
{
	char text[sizeof(err->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	error_fill(err, EINVAL, "%s", text);
	error_advise(err, "%s", hint);
	return json_error_at(cursor, err);
}

int read_time(struct json_cursor cursor, uint64_t min_ns, uint64_t max_ns, uint64_t *out,
	      struct error *err)
{
	static const char hint[] = "give a time such as 200ms, 5s or 2m; a bare number is seconds";

	if (!cursor.value)
		return 0;
	const char *text = json_object_get_string(cursor.value);

	if (parse_duration(text, SECOND, out, err) < 0)
		return refuse_at(cursor, hint, err, "\"%s\" is not a time", text);
	if (*out < min_ns || *out > max_ns)
		return refuse_at(cursor, hint, err, "%s is %s than %s", text,
				 *out < min_ns ? "less" : "more",
				 duration_label(*out < min_ns ? min_ns : max_ns).text);
	return 0;
}

int read_list(struct json_cursor cursor, size_t max, struct error *err)
{
	if (json_require(cursor, err) < 0 || json_expect(cursor, json_type_array, err) < 0)
		return -1;
	if (!json_length(cursor))
		return refuse_at(cursor, "add an item", err, "the list is empty");
	if (json_length(cursor) > max)
		return refuse_at(cursor, "divide the experiment into several", err,
				 "%zu items are more than the limit of %zu", json_length(cursor),
				 max);
	return 0;
}

int read_choice(struct json_cursor object, const char *const *keys, size_t *out, struct error *err)
{
	AUTO(text_free) struct text hint = { 0 };
	const char *first = NULL;

	if (json_require(object, err) < 0 || json_expect(object, json_type_object, err) < 0)
		return -1;
	for (size_t i = 0; keys[i]; i++)
		text_format(&hint, "%s%s",
			    !i		  ? "give exactly one of "
			    : keys[i + 1] ? ", "
					  : " and ",
			    keys[i]);
	for (size_t i = 0; keys[i]; i++) {
		struct json_cursor member = json_member(object, keys[i]);

		if (!member.value)
			continue;
		if (first)
			return refuse_at(member, hint.bytes, err, "it cannot go with \"%s\"",
					 first);
		first = keys[i];
		*out = i;
	}
	return first ? 0 : refuse_at(object, hint.bytes, err, "a key is missing");
}

int read_new_name(struct json_cursor cursor, struct strings *names, const char **out,
		  struct error *err)
{
	if (json_require(cursor, err) < 0 || json_get_string(cursor, out, err) < 0)
		return -1;
	if (!**out || strlen(*out) > MAX_NAME)
		return refuse_at(cursor, "choose another name", err,
				 "a name must have 1 to %d bytes", MAX_NAME);
	if (strings_find(names, *out) >= 0)
		return refuse_at(cursor, "choose another name", err, "\"%s\" is used twice", *out);
	strings_add(names, *out);
	return 0;
}

int find_name(struct json_cursor cursor, const char *name, const struct strings *names,
	      const char *kind, size_t *out, struct error *err)
{
	struct suggestion suggestion = { .typed = name };
	long index = strings_find(names, name);

	*out = (size_t)index;
	if (index >= 0)
		return 0;
	AUTO_FREE char *list = strings_join(names, ", ");
	AUTO_FREE char *hint = names->count ? xformat("the %ss are %s", kind, list)
					    : xformat("add it under \"%ss\"", kind);

	VEC_EACH(known, names)
		suggestion_offer(&suggestion, *known);
	error_fill(err, EINVAL, "there is no %s \"%s\"", kind, name);
	suggestion_hint(&suggestion, hint, err);
	return json_error_at(cursor, err);
}

static int read_max_errors(struct json_cursor cursor, struct thresholds *out, struct error *err)
{
	if (!cursor.value)
		return 0;
	const char *text = json_object_get_string(cursor.value);
	AUTO_FREE char *number = xstrndup(text, strcspn(text, " %"));

	out->max_errors = 0;
	out->max_error_percent = 0;
	if ((has_suffix(text, "%") && strlen(text) - strlen(number) <= 2
		     ? parse_real(number, 0, 100, &out->max_error_percent, err)
		     : parse_decimal(text, 0, EXPERIMENT_MAX_ATTEMPTS, &out->max_errors, err)) == 0)
		return 0;
	return refuse_at(cursor, "give a whole number such as 2, or a share such as 5%", err,
			 "\"%s\" is neither a count nor a percentage", text);
}

int read_thresholds(struct json_cursor object, struct thresholds *out, struct error *err)
{
	for (enum percentile i = 0; i < PERCENTILE_COUNT; i++)
		if (read_time(json_member(object, percentile_name(i)), MICROSECOND, MAX_LATENCY,
			      &out->latency_ns[i], err) < 0)
			return -1;
	return read_max_errors(json_member(object, "max_errors"), out, err);
}
