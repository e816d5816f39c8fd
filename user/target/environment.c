#include "target/environment.h"

int environment_read(struct json_cursor object, struct strings *out, struct error *err)
{
	if (!object.value)
		return 0;
	if (json_expect(object, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(object.value, name, value) {
		struct json_cursor member = json_member(object, name);
		const char *text = "";

		member.value = value;
		if (json_require(member, err) < 0 || json_get_string(member, &text, err) < 0)
			return -1;
		strings_take(out, xformat("%s=%s", name, text));
	}
	return 0;
}
