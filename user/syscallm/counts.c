#include "syscallm/counts.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/number.h"

#include <ctype.h>
#include <stdio.h>

#define BLANKS " \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

DEFINE_AUTO(FILE *, fclose)

struct reader {
	struct counts *counts;
	struct strings unknown; /* names of calls */
	uint64_t total;
	struct strings columns; /* of the table that is being read, if any */
	bool has_table;
};

static void reader_free(struct reader *reader)
{
	strings_free(&reader->unknown);
	strings_free(&reader->columns);
}

static void add(struct reader *reader, const char *name, uint64_t count)
{
	const struct syscall *call = syscall_named(name);

	if (call || (call = syscall_named_loosely(name))) {
		reader->counts->calls[call - syscall_at(0)] += count;
		reader->total += count;
	} else if (reader->unknown.count < 20 && strings_find(&reader->unknown, name) < 0) {
		strings_add(&reader->unknown, name);
	}
}

static int read_profile(struct reader *reader, const char *text, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	if (json_parse(text, &document, err) < 0)
		return -1;
	struct json_cursor calls = json_member(json_root(document), "calls");

	if (json_expect_format(json_root(document), "sysfault-profile", 1, err) < 0 ||
	    json_require(calls, err) < 0 || json_expect(calls, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(calls.value, name, value) {
		struct json_cursor cursor = json_member(calls, name);
		uint64_t count = 0;

		cursor.value = value;
		if (json_require(cursor, err) < 0 ||
		    json_get_u64(cursor, 0, COUNT_LIMIT, &count, err) < 0)
			return -1;
		add(reader, name, count);
	}
	return 0;
}

/* "% time seconds usecs/call calls errors syscall", or the columns that -U chose. */
static bool read_header(struct reader *reader, const char *line)
{
	AUTO(strings_free) struct strings words = { 0 };

	if (!strcasestr(line, "calls") || strchr(line, '('))
		return false;
	strings_split(&words, line, BLANKS "%");
	VEC_EACH(word, &words)
		for (char *c = *word; *c; c++)
			*c = (char)tolower((unsigned char)*c);
	if (strings_find(&words, "calls") < 0 || strings_find(&words, "syscall") < 0)
		return false;
	/* strace -C prints the table after the log, and both tell of the same calls. */
	if (!reader->has_table) {
		memset(reader->counts->calls, 0, syscall_count() * sizeof(uint64_t));
		reader->total = 0;
	}
	reader->has_table = true;
	strings_free(&reader->columns);
	strings_add_all(&reader->columns, &words);
	return true;
}

/* The errors column is blank where there were none. */
static const char *cell(const struct reader *reader, const struct strings *row, const char *title)
{
	long column = strings_find(&reader->columns, title);
	long errors = strings_find(&reader->columns, "errors");
	bool lacks_errors = errors >= 0 && row->count == reader->columns.count - 1;

	if (!lacks_errors && row->count != reader->columns.count)
		return NULL;
	return row->items[column - (lacks_errors && errors < column)];
}

static int read_row(struct reader *reader, const char *line, struct error *err)
{
	AUTO(strings_free) struct strings row = { 0 };
	uint64_t count = 0;

	if (!line[strspn(line, BLANKS "-")])
		return 0;
	if (strcasestr(line, "total")) {
		strings_free(&reader->columns);
		return 0;
	}
	strings_split(&row, line, BLANKS);
	const char *name = cell(reader, &row, "syscall"), *calls = cell(reader, &row, "calls");

	if (!name || !calls || isdigit((unsigned char)*name)) {
		error_fill(err, EINVAL, "the row does not fit the table's heading");
		return error_hint(err,
				  "`strace -f -c -o FILE` keeps other output out of the table");
	}
	if (parse_decimal(calls, 0, COUNT_LIMIT, &count, err) < 0)
		return error_wrap(err, "calls");
	add(reader, name, count);
	reader->counts->has_first_exec |= strcasecmp(name, "execve") == 0;
	return 0;
}

/* Passes "[pid 7]", "7<name>", times and addresses. */
static const char *skip_prefixes(const char *at)
{
	for (;;) {
		at += strspn(at, " \t0123456789.:");
		if (!*at || !strchr("[(<", *at) || after_prefix(at, "<..."))
			return at;
		at = strchrnul(at, *at == '[' ? ']' : *at == '(' ? ')' : '>');
		at += *at != '\0';
	}
}

/* A call counts where it starts, so "<... read resumed>" does not. */
static void read_log_line(struct reader *reader, const char *line)
{
	const char *start = skip_prefixes(line);
	size_t length = strspn(start, NAME_LETTERS);

	if (!length || start[length] != '(')
		return;
	AUTO_FREE char *name = xstrndup(start, length);

	if (!reader->total)
		reader->counts->has_first_exec = strcasecmp(name, "execve") == 0;
	add(reader, name, 1);
}

static int read_line(struct reader *reader, const char *line, struct error *err)
{
	if (read_header(reader, line))
		return 0;
	if (reader->columns.count)
		return read_row(reader, line, err);
	if (!reader->has_table)
		read_log_line(reader, line);
	return 0;
}

/* Appends up to and with the next `end`. Returns 0 if `piece` stays empty. */
static int next_piece(FILE *file, int end, struct text *piece, struct error *err)
{
	for (int c = 0; (c = getc_unlocked(file)) != EOF;) {
		if (!c) {
			error_fill(err, EILSEQ, "holds NUL bytes, so it is UTF-16 or not text");
			return error_hint(err, "save it as UTF-8");
		}
		if (piece->length == JSON_FILE_LIMIT)
			return error_set(err, "%s is larger than the limit of %zu MB",
					 end == EOF ? "it" : "a line", JSON_FILE_LIMIT >> 20);
		text_append(piece, &(char){ (char)c }, 1);
		if (c == end)
			break;
	}
	return ferror(file) ? error_sys(err, "cannot read") : piece->length > 0;
}

/* A log may be of any length, so it is read a line at a time. */
static int read_stream(struct reader *reader, FILE *file, struct error *err)
{
	AUTO(text_free) struct text line = { 0 };
	bool is_first = true;
	int more = 0;

	for (size_t number = 1; (more = next_piece(file, '\n', &line, err)) > 0; number++) {
		if (number == 1 && after_prefix(line.bytes, "\xef\xbb\xbf"))
			text_consume(&line, 3);
		char start = line.bytes[strspn(line.bytes, BLANKS)];

		if (is_first && start == '{')
			return next_piece(file, EOF, &line, err) < 0
				       ? -1
				       : read_profile(reader, line.bytes, err);
		is_first &= !start;
		for (char *rest = line.bytes; rest;)
			if (read_line(reader, strsep(&rest, "\r"), err) < 0)
				return error_wrap(err, "line %zu", number);
		text_consume(&line, line.length);
	}
	return more;
}

int counts_read(const char *path, struct counts *out, struct strings *warnings, struct error *err)
{
	AUTO(reader_free) struct reader reader = { .counts = out };
	AUTO(fclose_at) FILE *file = fopen(path, "re");

	if (!file)
		return error_sys(err, "%s", path);
	*out = (struct counts){ .calls = xcalloc(syscall_count(), sizeof(uint64_t)) };
	if (read_stream(&reader, file, err) < 0)
		return error_wrap(err, "%s", path);
	if (!reader.total) {
		error_fill(err, EINVAL, "%s: it counts no system call", path);
		return error_hint(err, "a profile comes from `sysfault profile -o FILE`, "
				       "`strace -f -c -o FILE` or `strace -f -o FILE`");
	}
	if (reader.unknown.count) {
		AUTO_FREE char *names = strings_join(&reader.unknown, ", ");

		strings_take(warnings, xformat("%s: unknown system calls: %s", path, names));
	}
	return 0;
}

void counts_free(struct counts *counts)
{
	free(TAKE(counts->calls));
}
