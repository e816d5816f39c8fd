#include "syscallm/result_csv.h"

#include "base/text.h"

#include <csv.h>
#include <ctype.h>

#define HEADER "id,app_crash,error_exit,app_hang,silent_data_corruption,no_changes,timeout"
#define MAX_COLUMNS 256

const struct result_outcome result_outcomes[RESULT_OUTCOMES] = {
	{ "app_crash", VERDICT_CRASH },
	{ "error_exit", VERDICT_ERROR_EXIT },
	{ "app_hang", VERDICT_HANG },
	{ "silent_data_corruption", VERDICT_SILENT_CORRUPTION },
	{ "no_changes", VERDICT_NO_CHANGE },
};

struct reader {
	struct strings fields; /* of the row so far */
	bool has_header, failed;
	size_t id_column, columns[RESULT_OUTCOMES];
	struct result_rows *rows;
	struct error *err;
};

size_t result_id_split(const char *id)
{
	const char *last = strrchr(id, '_');

	if (!last || !last[1] || last[1 + strspn(last + 1, "0123456789")] ||
	    id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789_")])
		return 0;
	return last - id;
}

static const char *field_at(const struct reader *reader, size_t column)
{
	return column < reader->fields.count ? reader->fields.items[column] : "";
}

static int find_column(struct reader *reader, const char *name, size_t *out)
{
	size_t found = 0;

	for (size_t i = 0; i < reader->fields.count; i++) {
		if (strcmp(field_at(reader, i), name) != 0)
			continue;
		*out = i;
		found++;
	}
	if (found == 1)
		return 0;
	error_fill(reader->err, EINVAL, "the header has %s column \"%s\"",
		   found ? "more than one" : "no", name);
	return error_hint(reader->err, "a SyscaLLM result starts with the line " HEADER);
}

static int take_header(struct reader *reader)
{
	VEC_EACH(field, &reader->fields)
		for (char *c = *field; *c; c++)
			if (*c == ' ' || *c == '-')
				*c = '_';
	if (find_column(reader, "id", &reader->id_column) < 0)
		return -1;
	for (size_t i = 0; i < RESULT_OUTCOMES; i++)
		if (find_column(reader, result_outcomes[i].column, &reader->columns[i]) < 0)
			return -1;
	reader->has_header = true;
	return 0;
}

static int read_verdict(struct reader *reader, enum verdict *out)
{
	size_t truths = 0;

	for (size_t i = 0; i < RESULT_OUTCOMES; i++) {
		const char *field = field_at(reader, reader->columns[i]);

		if (strcmp(field, "true") == 0 || strcmp(field, "1") == 0) {
			*out = result_outcomes[i].verdict;
			truths++;
		} else if (strcmp(field, "false") != 0 && strcmp(field, "0") != 0) {
			return error_set(reader->err, "%s is \"%.40s\", and must be True or False",
					 result_outcomes[i].column, field);
		}
	}
	return truths == 1 ? 0
			   : error_set(reader->err,
				       "%zu outcomes are True, and exactly one must be", truths);
}

static int take_result(struct reader *reader)
{
	const char *id = field_at(reader, reader->id_column);
	size_t call_length = result_id_split(id);
	enum verdict verdict = VERDICT_NO_CHANGE;

	if (!call_length)
		return error_set(reader->err,
				 "the id \"%.60s\" is not a call and a number, "
				 "such as fsync_5",
				 id);
	if (read_verdict(reader, &verdict) < 0)
		return -1;
	*VEC_ADD(reader->rows) =
		(struct result_row){ xstrdup(id), xstrndup(id, call_length), verdict };
	return 0;
}

static void take_field(void *bytes, size_t length, void *context)
{
	struct reader *reader = context;
	const char *start = length ? bytes : "";

	if (reader->fields.count == MAX_COLUMNS) {
		error_fill(reader->err, EINVAL, "more than %d columns", MAX_COLUMNS);
		reader->failed = true;
		return;
	}
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	for (; length && isspace((unsigned char)*start); length--)
		start++;

	char *field = xstrndup(start, length);

	for (char *c = field; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	strings_take(&reader->fields, field);
}

static void take_row(UNUSED int terminator, void *context)
{
	struct reader *reader = context;
	size_t filled = 0;

	VEC_EACH(field, &reader->fields)
		filled += **field != '\0';
	/* One cell above the header is a title, or a spreadsheet's "sep=;". */
	if (!reader->failed && filled > !reader->has_header)
		reader->failed =
			(reader->has_header ? take_result(reader) : take_header(reader)) < 0;
	strings_free(&reader->fields);
}

/* Spreadsheets save with whichever of these their language prefers. */
static unsigned char delimiter_of(const char *bytes, size_t length)
{
	size_t counts[256] = { 0 };

	for (size_t i = 0; i < length; i++)
		counts[(unsigned char)bytes[i]]++;
	if (counts['\t'] > counts[','] && counts['\t'] > counts[';'])
		return CSV_TAB;
	return counts[';'] > counts[','] ? ';' : CSV_COMMA;
}

static int is_blank(unsigned char c)
{
	return c == ' ';
}

static size_t line_length(const char *bytes, size_t length)
{
	for (size_t i = 0; i + 1 < length; i++)
		if (bytes[i] == '\n' || (bytes[i] == '\r' && bytes[i + 1] != '\n'))
			return i + 1;
	return length;
}

int result_csv_parse(const char *bytes, size_t length, struct result_rows *out, struct error *err)
{
	struct reader reader = { .rows = out, .err = err };
	AUTO(csv_free) struct csv_parser parser;
	bool well_formed = true;
	size_t line = 0;

	csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_delim(&parser, delimiter_of(bytes, length));
	csv_set_space_func(&parser, is_blank);
	/* So that its buffer never grows, which it does in small steps. */
	csv_set_blk_size(&parser, length + 1);
	for (size_t at = 0, size = 0; at < length && well_formed && !reader.failed; at += size) {
		size = line_length(bytes + at, length - at);
		well_formed =
			csv_parse(&parser, bytes + at, size, take_field, take_row, &reader) == size;
		line++;
	}
	if (well_formed && !reader.failed)
		well_formed = csv_fini(&parser, take_field, take_row, &reader) == 0;
	strings_free(&reader.fields);
	if (reader.failed)
		return error_wrap(err, "line %zu", line);
	if (!well_formed)
		return error_set(err, "line %zu: a quotation mark is misplaced or missing", line);
	if (reader.has_header)
		return 0;
	error_fill(err, EINVAL, "it has no header");
	return error_hint(err, "a SyscaLLM result starts with the line " HEADER);
}

void result_rows_free(struct result_rows *rows)
{
	VEC_EACH(row, rows) {
		free(row->id);
		free(row->syscall);
	}
	VEC_FREE(rows);
}
