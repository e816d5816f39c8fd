#include "run/captured.h"

#include "base/hash.h"
#include "base/pattern.h"

struct value {
	bool is_known;
	struct text text;
	uint64_t change, request;
};

static uint64_t key_of(const char *name, uint64_t number)
{
	return hash_number(hash_string(HASH_START, name), number);
}

/* Returns the value, emptied and not known. */
static struct value *renew(struct captured *captured, const struct step *step, const char *name,
			   uint64_t number)
{
	uint64_t key = key_of(name, step_is_repeated(step) ? number : 0);
	struct value *value = map_get(&captured->values, key);

	if (!value)
		map_put(&captured->values, key, value = NEW(struct value));
	text_free(&value->text);
	*value = (struct value){ .change = ++captured->changes };
	return value;
}

/* The value of a single step holds for all repetitions. */
static const struct value *find(const struct captured *captured, const char *name, uint64_t number)
{
	const struct value *own = map_get(&captured->values, key_of(name, number));
	const struct value *shared = map_get(&captured->values, key_of(name, 0));
	const struct value *latest =
		!own || (shared && shared->change > own->change) ? shared : own;

	return latest && latest->is_known ? latest : NULL;
}

static bool read_pointer(const char *pointer, const struct capture_source *source, struct text *out)
{
	AUTO_FREE char *text = xstrndup(source->bytes, source->length);
	AUTO_JSON struct json_object *document = json_parse_leniently(text);
	struct json_object *found = NULL;

	if (!document || json_pointer_get(document, pointer, &found) < 0 || !found)
		return false;
	if (json_object_is_type(found, json_type_string))
		text_append(out, json_object_get_string(found), json_object_get_string_len(found));
	else
		text_add(out, json_line(found));
	return true;
}

static bool read_value(const struct capture *capture, const struct capture_source *source,
		       struct text *out)
{
	if (capture->kind == CAPTURE_GROUP)
		return pattern_group(source->expect, source->bytes, source->length, capture->name,
				     out);
	if (capture->kind == CAPTURE_POINTER)
		return read_pointer(capture->source, source, out);
	const struct text *header = http_reply_header(source->http, capture->source);

	if (header)
		text_append(out, text_string(header), header->length);
	return header;
}

const struct capture *captured_take(struct captured *captured, const struct step *step,
				    uint64_t number, const struct capture_source *source)
{
	/* A group may stand in an alternative that the reply did not take. */
	VEC_EACH(capture, &step->captures.list) {
		AUTO(text_free) struct text text = { 0 };

		if (capture->kind != CAPTURE_GROUP && !read_value(capture, source, &text))
			return capture;
	}
	VEC_EACH(capture, &step->captures.list) {
		struct value *value = renew(captured, step, capture->name, number);

		value->is_known = read_value(capture, source, &value->text);
		value->request = source->request;
	}
	return NULL;
}

void captured_forget(struct captured *captured, const struct step *step, uint64_t number)
{
	VEC_EACH(capture, &step->captures.list)
		renew(captured, step, capture->name, number);
}

bool captured_has_all(const struct captured *captured, const struct step *step, uint64_t number)
{
	VEC_EACH(name, &step->uses)
		if (!find(captured, *name, number))
			return false;
	return true;
}

void captured_bind(const struct captured *captured, const struct step *step, struct bindings *out)
{
	VEC_EACH(name, &step->uses) {
		const struct value *value = find(captured, *name, out->number);

		if (value)
			*VEC_ADD(&out->captured) = (struct binding){ *name, &value->text };
	}
}

uint64_t captured_request(const struct captured *captured, const struct step *step, uint64_t number)
{
	const struct value *latest = NULL;

	VEC_EACH(name, &step->uses) {
		const struct value *value = find(captured, *name, number);

		if (value && value->request && (!latest || value->change > latest->change))
			latest = value;
	}
	return latest ? latest->request : 0;
}
