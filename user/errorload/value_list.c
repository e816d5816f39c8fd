#include "errorload/value_list.h"

#include "base/json_write.h"
#include "base/number.h"
#include "syscall/names.h"

#include <ctype.h>

const char *value_list_key(enum rule_result kind)
{
	return kind == RESULT_ERROR ? "error_codes" : "test_values";
}

/* Of a string, a number, or else one character. */
static size_t token_length(const char *at)
{
	size_t length = 1;

	if (*at == '-' || isdigit((unsigned char)*at))
		return strspn(at, "-+.eE0123456789");
	if (*at != '"')
		return 1;
	while (at[length] && at[length] != '"')
		length += at[length] == '\\' && at[length + 1] ? 2 : 1;
	return length + (at[length] == '"');
}

static bool is_huge_integer(const char *token, size_t length)
{
	if (strspn(token, "-0123456789") != length)
		return false;
	errno = 0;
	if (*token == '-')
		(void)strtoll(token, NULL, 10);
	else
		(void)strtoull(token, NULL, 10);
	return errno == ERANGE;
}

int value_list_parse(const char *text, struct json_object **out, struct error *err)
{
	AUTO(text_free) struct text safe = { 0 };

	for (size_t length = 0; *text; text += length) {
		length = token_length(text);
		if (is_huge_integer(text, length))
			text_format(&safe, "\"%.*s\"", (int)length, text);
		else
			text_append(&safe, text, length);
	}
	return json_parse(text_string(&safe), out, err);
}

static bool read_item(struct json_object *item, struct fault_value *value)
{
	AUTO(strings_free) struct strings words = { 0 };
	struct error ignored;
	uint64_t word = 0;
	int number = 0;

	if (!json_object_is_type(item, json_type_int) &&
	    !json_object_is_type(item, json_type_string))
		return false;
	strings_split(&words, json_object_get_string(item), " \t");
	if (words.count != 1)
		return false;
	if ((value->kind == RESULT_ERROR
		     ? errno_parse(words.items[0], &number, &ignored)
		     : parse_decimal(words.items[0], 0, UINT64_MAX, &word, &ignored)) < 0)
		return false;
	value->result = value->kind == RESULT_ERROR ? -number : (int64_t)word;
	return true;
}

int value_list_read(struct json_object *document, const struct syscall *call, enum rule_result kind,
		    struct value_list *list, struct error *err)
{
	struct json_cursor items = json_member(json_root(document), value_list_key(kind));

	if (json_require(items, err) < 0 || json_expect(items, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(items); i++) {
		struct fault_value value = { .call = call, .kind = kind };
		struct json_object *item = json_at(items.value, i);

		if (read_item(item, &value))
			*VEC_ADD(&list->values) = value;
		else if (kind == RESULT_VALUE && json_object_is_type(item, json_type_string))
			strings_add(&list->dropped, json_object_get_string(item));
		else
			strings_add(&list->dropped, json_line(item));
	}
	return 0;
}

void value_list_free(struct value_list *list)
{
	VEC_FREE(&list->values);
	strings_free(&list->dropped);
}

struct json_object *value_to_json(const struct fault_value *value)
{
	if (value->kind == RESULT_ERROR)
		return json_new_string(errno_label((int)-value->result).text);
	return xcheck(json_object_new_uint64((uint64_t)value->result));
}
