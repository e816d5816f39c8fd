#include "language/python_code.h"

#include "base/path.h"
#include "base/process.h"
#include "language/python_origin.h"

#include <sys/uio.h>
#include <unistd.h>

#define MAX_CODES 8192

static void free_code(void *value)
{
	struct python_code *code = value;

	if (!code)
		return;
	free(code->file);
	free(code->name);
	text_free(&code->line_table);
	for (size_t i = 0; i < CODE_PARTS; i++)
		text_free(&code->parts[i].bytes);
	free(code);
}

void python_codes_free(struct python_codes *codes)
{
	map_free(&codes->by_address, free_code);
	free(codes->first_directory);
}

static uint64_t part_address(const struct python_layout *layout, const unsigned char *record,
			     enum python_code_part part)
{
	return python_word(record, part == CODE_FILE   ? layout->code.file
				   : part == CODE_NAME ? layout->code.name
						       : layout->code.line_table);
}

static struct python_code_numbers numbers_of(const struct python_layout *layout,
					     const unsigned char *record)
{
	struct python_code_numbers numbers = { .first_line = python_int(record,
									layout->code.first_line) };

	if (layout->minor >= 11) {
		numbers.length = python_int(record, layout->object_start + PYTHON_OBJECT_SIZE);
		numbers.first_traceable = python_int(record, layout->code.first_traceable);
	}
	return numbers;
}

/* compile() takes any name, so one that leads to no file is left as it is. */
static char *find_source(const struct python_codes *codes, pid_t tid, const char *name)
{
	if (name[0] == '/')
		return path_join("/", name);
	if (name[0] == '<' || !name[0])
		return xstrdup(name);
	AUTO_FREE char *current = process_link(tid, "cwd");
	const char *const directories[] = { codes->first_directory, current };

	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		if (!directories[i])
			continue;
		AUTO_FREE char *path = path_join(directories[i], name);
		AUTO_FREE char *inside = xformat("/proc/%d/root%s", tid, path);

		if (access(inside, F_OK) == 0)
			return TAKE(path);
	}
	return xstrdup(name);
}

static struct python_code *read_code(const struct python_codes *codes, pid_t tid, uint64_t address)
{
	const struct python_layout *layout = codes->layout;
	unsigned char record[PYTHON_MAX_RECORD] = { 0 };
	AUTO(text_free) struct text file = { 0 };
	AUTO(text_free) struct text name = { 0 };

	if (!memory_read_all(tid, address, record, layout->code.size) ||
	    !python_has_type(tid, layout, address, "code"))
		return NULL;
	struct python_code *code = NEW(struct python_code);

	if (!python_read_string(tid, layout, part_address(layout, record, CODE_FILE), &file,
				&code->parts[CODE_FILE]) ||
	    !python_read_string(tid, layout, part_address(layout, record, CODE_NAME), &name,
				&code->parts[CODE_NAME]) ||
	    !python_read_bytes(tid, layout, part_address(layout, record, CODE_LINE_TABLE),
			       &code->line_table, &code->parts[CODE_LINE_TABLE])) {
		free_code(code);
		return NULL;
	}
	AUTO_FREE char *root = xformat("/proc/%d/root", tid);

	code->file = find_source(codes, tid, text_string(&file));
	code->name = text_take(&name);
	code->origin = python_origin_under(root, code->file);
	code->numbers = numbers_of(layout, record);
	return code;
}

/*
 * A new code object often gets the address of a freed one, and its name and file the addresses of
 * theirs. So all that was decoded is compared, which takes a single system call.
 */
static bool is_unchanged(const struct python_layout *layout, pid_t tid, uint64_t address,
			 const struct python_code *code)
{
	struct iovec there[1 + CODE_PARTS] = { { (void *)address, layout->code.size } };
	size_t size = layout->code.size;

	for (size_t i = 0; i < CODE_PARTS; i++) {
		there[1 + i] = (struct iovec){ (void *)code->parts[i].address,
					       code->parts[i].bytes.length };
		size += code->parts[i].bytes.length;
	}
	AUTO_FREE unsigned char *record = xcalloc(size + PYTHON_MAX_RECORD, 1);
	const unsigned char *now = record + layout->code.size;

	if (process_vm_readv(tid, &(struct iovec){ record, size }, 1, there, COUNT_OF(there), 0) !=
	    (ssize_t)size)
		return false;
	for (size_t i = 0; i < CODE_PARTS; now += code->parts[i++].bytes.length) {
		const struct python_copy *part = &code->parts[i];

		if (part_address(layout, record, i) + layout->object_start + PYTHON_OBJECT_TYPE !=
			    part->address ||
		    memcmp(now, part->bytes.bytes, part->bytes.length) != 0)
			return false;
	}
	struct python_code_numbers numbers = numbers_of(layout, record);

	return memcmp(&numbers, &code->numbers, sizeof(numbers)) == 0;
}

const struct python_code *python_code_at(struct python_codes *codes, pid_t tid, uint64_t address)
{
	struct python_code *code = map_get(&codes->by_address, address);

	if (code &&
	    (code->checked_at == codes->stop || is_unchanged(codes->layout, tid, address, code))) {
		code->checked_at = codes->stop;
		return code;
	}
	free_code(map_remove(&codes->by_address, address));
	if (codes->by_address.count == MAX_CODES)
		map_free(&codes->by_address, free_code);
	code = read_code(codes, tid, address);
	if (code)
		map_put(&codes->by_address, address, code);
	return code;
}
