/* Parses the "files" of a target or a service. */
#pragma once

#include "base/json_read.h"
#include "base/text.h"

struct target_file {
	const char *name; /* belongs to the document */
	struct text content;
};

struct target_files {
	VEC(struct target_file) list;
};

/* Each member of the object, which may be absent, is a string or a list of lines. */
int target_files_read(struct json_cursor object, struct target_files *out, struct error *err);
void target_files_free(struct target_files *files);
