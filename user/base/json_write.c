#include "base/json_write.h"

#include "base/atomic_file.h"
#include "base/quote.h"

struct json_object *json_new_object(void)
{
	return xcheck(json_object_new_object());
}

struct json_object *json_new_array(void)
{
	return xcheck(json_object_new_array());
}

struct json_object *json_new_bytes(const char *bytes, size_t length)
{
	AUTO(text_free) struct text valid = { 0 };

	quote_utf8(&valid, bytes, length);
	return xcheck(json_object_new_string(text_string(&valid)));
}

struct json_object *json_new_string(const char *string)
{
	return json_new_bytes(string, strlen(string));
}

struct json_object *json_new_document(const char *format, int version)
{
	struct json_object *document = json_new_object();

	json_put_string(document, "format", format);
	json_put_int(document, "version", version);
	return document;
}

struct json_object *json_put(struct json_object *object, const char *key, struct json_object *value)
{
	return xcheck(json_object_object_add(object, key, value) == 0 ? value : NULL);
}

struct json_object *json_append(struct json_object *array, struct json_object *value)
{
	return xcheck(json_object_array_add(array, value) == 0 ? value : NULL);
}

void json_put_string(struct json_object *object, const char *key, const char *string)
{
	if (string)
		json_put(object, key, json_new_string(string));
}

void json_put_strings(struct json_object *object, const char *key, const struct strings *strings)
{
	struct json_object *array = json_put(object, key, json_new_array());

	VEC_EACH(string, strings)
		json_append(array, json_new_string(*string));
}

void json_put_int(struct json_object *object, const char *key, int64_t number)
{
	json_put(object, key, json_object_new_int64(number));
}

void json_put_u64(struct json_object *object, const char *key, uint64_t number)
{
	json_put(object, key, json_object_new_uint64(number));
}

void json_put_bool(struct json_object *object, const char *key, bool truth)
{
	json_put(object, key, json_object_new_boolean(truth));
}

void json_put_real(struct json_object *object, const char *key, double number, int decimals)
{
	AUTO_FREE char *text = xformat("%.*f", decimals, number);

	json_put(object, key, json_object_new_double_s(number, text));
}

static const char *print(struct json_object *value, int flags)
{
	flags |= JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	const char *text = xcheck((char *)json_object_to_json_string_ext(value, flags));
	char *escaped = quote_json(text);

	if (!escaped)
		return text;
	json_object_set_userdata(value, escaped, json_object_free_userdata);
	return escaped;
}

const char *json_line(struct json_object *value)
{
	return print(value, 0);
}

const char *json_pretty(struct json_object *value)
{
	return print(value, JSON_C_TO_STRING_PRETTY);
}

int json_write_file(const char *path, struct json_object *value, struct error *err)
{
	AUTO_FREE char *text = xformat("%s\n", json_pretty(value));

	return file_replace(path, text, strlen(text), err);
}
