#include "model/input_files.h"

static const char *const use_names[] = { "looked_up", "read", "listed" };
static const char *const type_names[] = { "missing", "regular", "directory", "special" };
static const struct codec use_codec = ENUM_CODEC(use_names), type_codec = ENUM_CODEC(type_names);

static const struct codec_field file_fields[] = {
	ALWAYS_AS(struct input_file, path, "path", &bytes_codec),
	OPTIONAL_AS(struct input_file, use, "use", &use_codec),
	OPTIONAL_AS(struct input_file, type, "type", &type_codec),
	OPTIONAL(struct input_file, by_content, "by_content"),
	OPTIONAL(struct input_file, executable, "executable"),
	OPTIONAL(struct input_file, size, "size"),
	OPTIONAL(struct input_file, version, "version"),
	OPTIONAL_AS(struct input_file, entries, "entries", &byte_strings_codec),
	{ 0 },
};
static const struct codec file_codec = STRUCT_CODEC(struct input_file, file_fields);
static const struct codec list_codec = LIST_CODEC(&file_codec);

static const struct codec_field fields[] = {
	OPTIONAL_AS(struct input_files, list, "files", &list_codec),
	OPTIONAL(struct input_files, host, "host"),
	OPTIONAL(struct input_files, search_paths, "search_paths"),
	OPTIONAL(struct input_files, output_digest, "output_digest"),
	OPTIONAL(struct input_files, unrecorded_until_ns, "unrecorded_until_ns"),
	{ 0 },
};
const struct codec input_files_codec = STRUCT_CODEC(struct input_files, fields);

void input_files_free(struct input_files *files)
{
	codec_free(&input_files_codec, files);
}
