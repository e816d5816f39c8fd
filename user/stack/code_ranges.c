#include "stack/code_ranges.h"

#include "base/process.h"

#include <inttypes.h>

#define FIELDS_BEFORE_PATH 4 /* permissions, offset, device and inode */

static void parse_line(struct code_ranges *code, char *line)
{
	struct code_range range = { .start = strtoull(line, &line, 16) };

	if (*line != '-')
		return;
	range.end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 4) < 4 || line[3] != 'x')
		return;
	for (int i = 0; i < FIELDS_BEFORE_PATH; i++)
		line = strchrnul(line + strspn(line, " "), ' ');
	line += strspn(line, " ");
	if (*line != '/' && strcmp(line, "[vdso]") != 0)
		return;
	range.path = xstrdup(line);
	*VEC_ADD(&code->ranges) = range;
}

void code_ranges_parse(struct code_ranges *code, const char *maps)
{
	AUTO_FREE char *copy = xstrdup(maps);

	code_ranges_free(code);
	for (char *rest = copy; rest;)
		parse_line(code, strsep(&rest, "\n"));
}

void code_ranges_free(struct code_ranges *code)
{
	VEC_EACH(range, &code->ranges)
		free(range->path);
	VEC_FREE(&code->ranges);
}

const struct code_range *code_ranges_find(const struct code_ranges *code, uint64_t address)
{
	VEC_EACH(range, &code->ranges)
		if (address >= range->start && address <= range->end)
			return range;
	return NULL;
}

bool code_range_is_still_mapped(const struct code_range *range, pid_t pid)
{
	if (*range->path != '/')
		return true;
	AUTO_FREE char *name = xformat("map_files/%" PRIx64 "-%" PRIx64, range->start, range->end);
	AUTO_FREE char *path = process_link(pid, name);

	return path && strcmp(path, range->path) == 0;
}
