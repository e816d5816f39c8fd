#include "base/mounts.h"

#include "base/file.h"

enum {
	FIELD_ROOT = 3,
	FIELD_POINT,
	FIELD_FLAGS
};

/* The kernel writes blanks and backslashes as \ooo. */
static char *unescape(const char *field)
{
	struct text plain = { 0 };

	for (; *field; field++) {
		char byte = *field;

		if (byte == '\\' && strspn(field + 1, "01234567") >= 3) {
			byte = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 |
				      (field[3] - '0'));
			field += 3;
		}
		text_append(&plain, &byte, 1);
	}
	return text_take(&plain);
}

int mounts_read(struct mounts *out, struct error *err)
{
	return mounts_read_of("/proc/self", out, err);
}

int mounts_read_of(const char *process, struct mounts *out, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/mountinfo", process);
	AUTO(text_free) struct text table = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	if (file_read_at(AT_FDCWD, path, &table) < 0)
		return error_sys(err, "cannot read %s", path);
	strings_split(&lines, text_string(&table), "\n");
	VEC_EACH(line, &lines) {
		AUTO(strings_free) struct strings fields = { 0 };

		strings_split(&fields, *line, " ");
		long dash = strings_find(&fields, "-");

		if (dash <= FIELD_FLAGS || (size_t)dash + 2 >= fields.count)
			continue;
		*VEC_ADD(&out->entries) = (struct mount_entry){
			.root = unescape(fields.items[FIELD_ROOT]),
			.point = unescape(fields.items[FIELD_POINT]),
			.type = xstrdup(fields.items[dash + 1]),
			.options = xstrdup(fields.items[fields.count - 1]),
			.read_only = after_prefix(fields.items[FIELD_FLAGS], "ro") != NULL,
		};
	}
	return 0;
}

void mounts_free(struct mounts *mounts)
{
	VEC_EACH(entry, &mounts->entries) {
		free(entry->root);
		free(entry->point);
		free(entry->type);
		free(entry->options);
	}
	VEC_FREE(&mounts->entries);
}
