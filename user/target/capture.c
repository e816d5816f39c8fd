#include "target/capture.h"

#include "base/pattern.h"
#include "target/template.h"

static bool is_captured(const struct captures *captures, const char *name)
{
	VEC_EACH(capture, &captures->list)
		if (strcmp(capture->name, name) == 0)
			return true;
	return false;
}

static int add_capture(const char *name, const char *source, bool is_http, struct captures *out,
		       struct error *err)
{
	const char *header = is_http ? after_prefix(source, "header:") : NULL;

	if (!template_is_name(name))
		return error_set(err, "a name may hold only letters, digits and _");
	if (is_captured(out, name))
		return error_set(err, "a group of \"expect\" has this name too");
	if (header && *(header += strspn(header, " "))) {
		*VEC_ADD(&out->list) = (struct capture){ xstrdup(name), CAPTURE_HEADER, header };
		return 0;
	}
	if (string_matches(source, "^(/([^~]|~[01])*)?\\z")) {
		*VEC_ADD(&out->list) = (struct capture){ xstrdup(name), CAPTURE_POINTER, source };
		return 0;
	}
	error_fill(err, EINVAL, "\"%s\" is no JSON pointer", source);
	return error_hint(err,
			  "write a pointer such as \"/items/0/id\"%s, or put a group such as "
			  "(?<%s>\\\\d+) into \"expect\"",
			  is_http ? ", a header such as \"header:Location\"" : "", name);
}

int captures_read(struct json_cursor cursor, const char *expect, bool is_http, struct captures *out,
		  struct error *err)
{
	AUTO_FREE char *sample = template_sample(expect ? expect : "");
	AUTO(strings_free) struct strings groups = { 0 };

	pattern_group_names(sample, &groups);
	VEC_EACH(group, &groups)
		*VEC_ADD(&out->list) = (struct capture){ xstrdup(*group), CAPTURE_GROUP, NULL };
	if (!cursor.value)
		return 0;
	if (json_expect(cursor, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(cursor.value, name, value) {
		struct json_cursor member = json_member(cursor, name);
		const char *source = "";

		member.value = value;
		if (json_require(member, err) < 0 || json_get_string(member, &source, err) < 0)
			return -1;
		if (add_capture(name, source, is_http, out, err) < 0)
			return json_error_at(member, err);
	}
	return 0;
}

void captures_free(struct captures *captures)
{
	VEC_EACH(capture, &captures->list)
		free(capture->name);
	VEC_FREE(&captures->list);
}
