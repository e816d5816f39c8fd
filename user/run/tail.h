/* Follows files as they grow. */
#pragma once

#include "base/json_write.h"
#include "base/map.h"
#include "base/text.h"

/* A zeroed one has read nothing. */
struct file_tail {
	struct map offsets; /* plus one, by the hash of the name */
};

/* Appends what the file has gained since it was last read. With no `out`, that is passed over. */
void tail_read(struct file_tail *tail, int directory, const char *name, struct text *out);
/* A string of at most a megabyte: its start, its end, and `word` if that stood between them. */
struct json_object *tail_json(const struct text *text, const char *word);
