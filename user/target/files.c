#include "target/files.h"

static int read_file(struct json_cursor cursor, struct target_file *file, struct error *err)
{
	AUTO(strings_free) struct strings lines = { 0 };

	if (json_require(cursor, err) < 0 || json_get_strings(cursor, &lines, err) < 0)
		return -1;
	VEC_EACH(line, &lines)
		text_format(&file->content, "%s%s", *line, json_length(cursor) ? "\n" : "");
	return 0;
}

int target_files_read(struct json_cursor object, struct target_files *out, struct error *err)
{
	if (!object.value)
		return 0;
	if (json_expect(object, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(object.value, name, value) {
		struct json_cursor member = json_member(object, name);
		struct target_file *file = VEC_ADD(&out->list);

		member.value = value;
		file->name = name;
		if (read_file(member, file, err) < 0)
			return -1;
	}
	return 0;
}

void target_files_free(struct target_files *files)
{
	VEC_EACH(file, &files->list)
		text_free(&file->content);
	VEC_FREE(&files->list);
}
