/* The code objects of one CPython process, each decoded once. */
#pragma once

#include "base/map.h"
#include "language/python_objects.h"

enum python_code_part {
	CODE_FILE,
	CODE_NAME,
	CODE_LINE_TABLE,
	CODE_PARTS
};

struct python_code_numbers {
	int32_t first_line;
	/* From 3.11, and in instructions. */
	int32_t length;
	int32_t first_traceable; /* those before it only set the frame up */
};

struct python_code {
	char *file, *name;
	enum code_origin origin;
	struct python_code_numbers numbers;
	struct text line_table;
	struct python_copy parts[CODE_PARTS];
	uint64_t checked_at; /* a stop */
};

struct python_codes {
	const struct python_layout *layout;
	char *first_directory; /* the process's, when it was first seen; or NULL */
	struct map by_address;
	uint64_t stop; /* The caller counts it up whenever the thread may have run. */
};

/* NULL unless a code object is there. The result lasts until the next call. */
const struct python_code *python_code_at(struct python_codes *codes, pid_t tid, uint64_t address);
void python_codes_free(struct python_codes *codes);
