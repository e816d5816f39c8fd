#include "judge/output_diff.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/quote.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#define MAX_GOLDENS 16
#define EXCERPT 70
#define BYTE_MARGIN 8 /* a binary number's upper bytes vary too, only more slowly */
#define MAX_NEW_LINES 200

struct span {
	const char *at;
	size_t length;
};

struct spans {
	VEC(struct span) list;
};

/* The same piece of each golden, and last of the trial. */
struct column {
	struct span of[MAX_GOLDENS + 1];
	size_t goldens;
};

struct table {
	struct spans of[MAX_GOLDENS + 1];
	size_t goldens;
};

static struct span trial_of(const struct column *column)
{
	return column->of[column->goldens];
}

static bool same(struct span a, struct span b)
{
	return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

static bool is_constant(const struct column *column)
{
	for (size_t i = 1; i < column->goldens; i++)
		if (!same(column->of[0], column->of[i]))
			return false;
	return true;
}

/* Lines keep their line end, so that losing the last one shows. */
static void cut_lines(struct span whole, struct spans *out)
{
	for (const char *at = whole.at, *end = at + whole.length; at < end;) {
		const char *line_end = memchr(at, '\n', end - at);
		size_t length = line_end ? line_end + 1 - at : end - at;

		*VEC_ADD(&out->list) = (struct span){ at, length };
		at += length;
	}
}

static void cut_words(struct span line, struct spans *out)
{
	for (size_t at = 0, length = 0; at < line.length; at += length + 1) {
		for (length = 0;
		     at + length < line.length && !strchr(" \t,", line.at[at + length]);)
			length++;
		if (length)
			*VEC_ADD(&out->list) = (struct span){ line.at + at, length };
	}
}

static void table_free(struct table *table)
{
	for (size_t i = 0; i <= table->goldens; i++)
		VEC_FREE(&table->of[i].list);
}

/* Returns whether all goldens have the same number of pieces. */
static bool table_cut(const struct column *column, void (*cut)(struct span, struct spans *),
		      struct table *out)
{
	bool even = true;

	out->goldens = column->goldens;
	for (size_t i = 0; i <= column->goldens; i++) {
		cut(column->of[i], &out->of[i]);
		even &= i == column->goldens || out->of[i].list.count == out->of[0].list.count;
	}
	return even;
}

static struct column table_column(const struct table *table, size_t index)
{
	struct column column = { .goldens = table->goldens };

	for (size_t i = 0; i <= table->goldens; i++)
		column.of[i] = index < table->of[i].list.count ? table->of[i].list.items[index]
							       : (struct span){ "", 0 };
	return column;
}

static bool size_fits(uint64_t size, uint64_t min, uint64_t max)
{
	uint64_t slack = 2 * (max - min) + MAX(8, min / 10);

	return (size > 0 || min == 0) && size + slack >= min && size <= max + slack;
}

/* Could be part of a number, a time, a random name or base64. */
static bool is_token_byte(char byte)
{
	return isalnum((unsigned char)byte) || strchr("+/=:.-_", byte);
}

static char byte_at(struct span span, size_t index, bool from_end)
{
	return span.at[from_end ? span.length - 1 - index : index];
}

/* Whether the trial has the start, or end, that all goldens share, up to the token that varies. */
static bool edge_fits(const struct column *column, size_t shortest, bool from_end)
{
	struct span trial = trial_of(column);
	bool equal = true;

	for (size_t at = 0; at < shortest; at++) {
		char byte = byte_at(column->of[0], at, from_end);

		for (size_t i = 1; i < column->goldens; i++)
			if (byte_at(column->of[i], at, from_end) != byte)
				return true;
		equal = equal && at < trial.length && byte_at(trial, at, from_end) == byte;
		if (!equal && !is_token_byte(byte))
			return false;
	}
	return true;
}

static bool varying_fits(const struct column *column)
{
	size_t min = SIZE_MAX, max = 0;

	for (size_t i = 0; i < column->goldens; i++) {
		min = MIN(min, column->of[i].length);
		max = MAX(max, column->of[i].length);
	}
	return size_fits(trial_of(column).length, min, max) && edge_fits(column, min, false) &&
	       edge_fits(column, min, true);
}

static bool word_fits(const struct column *word)
{
	if (is_constant(word))
		return same(word->of[0], trial_of(word));
	/* A bare line end is what is left of a word that went missing. */
	return !same(trial_of(word), (struct span){ "\n", 1 }) && varying_fits(word);
}

static bool line_fits(const struct column *line)
{
	AUTO(table_free) struct table words = { 0 };

	if (is_constant(line))
		return same(line->of[0], trial_of(line));
	if (!table_cut(line, cut_words, &words))
		return varying_fits(line);
	for (size_t i = 0; i < MAX(words.of[0].list.count, words.of[line->goldens].list.count);
	     i++) {
		struct column word = table_column(&words, i);

		if (!word_fits(&word))
			return false;
	}
	return true;
}

static uint64_t hash_in_any_order(const struct spans *lines)
{
	uint64_t sum = 0;

	VEC_EACH(line, &lines->list)
		sum += hash_number(HASH_START, hash_bytes(HASH_START, line->at, line->length));
	return sum;
}

/* Threads write the same lines in another order. */
static bool only_order_varies(const struct table *lines)
{
	for (size_t i = 1; i < lines->goldens; i++)
		if (hash_in_any_order(&lines->of[i]) != hash_in_any_order(&lines->of[0]))
			return false;
	return true;
}

/* The line from a little before where it first differs from the other. */
static char *excerpt(struct span line, struct span other)
{
	size_t start = 0;

	while (start < line.length && start < other.length && line.at[start] == other.at[start])
		start++;
	start = start > EXCERPT / 2 ? start - EXCERPT / 2 : 0;

	size_t length =
		line.length - start - (line.length > start && line.at[line.length - 1] == '\n');
	AUTO_FREE char *text = quote_printable(line.at + start, MIN(length, EXCERPT));

	return xformat("\"%s%s%s\"", start ? "..." : "", text, length > EXCERPT ? "..." : "");
}

static char *describe_size(uint64_t size, uint64_t golden)
{
	if (size == golden)
		return xformat("has other content in its %" PRIu64 " bytes", size);
	if (!size)
		return xformat("is empty, where the golden run has %" PRIu64 " bytes", golden);
	return xformat("has %" PRIu64 " bytes, where the golden run has %" PRIu64, size, golden);
}

static char *describe_line(const struct column *whole, const struct column *line, size_t index)
{
	struct span ours = trial_of(line), theirs = line->of[0];
	AUTO_FREE char *got = excerpt(ours, theirs);
	AUTO_FREE char *wanted = excerpt(theirs, ours);

	if (!ours.length || strcmp(got, wanted) == 0)
		return describe_size(trial_of(whole).length, whole->of[0].length);
	return xformat("has %s in line %zu, where the golden run has %s", got, index + 1,
		       theirs.length ? wanted : "no more lines");
}

static char *compare_text(const struct column *whole)
{
	AUTO(table_free) struct table lines = { 0 };
	bool even = table_cut(whole, cut_lines, &lines);
	const struct spans *trial = &lines.of[whole->goldens];

	if (!is_constant(whole) && (!even || only_order_varies(&lines))) {
		if (even ? hash_in_any_order(trial) == hash_in_any_order(&lines.of[0])
			 : varying_fits(whole))
			return NULL;
		return describe_size(trial_of(whole).length, whole->of[0].length);
	}
	for (size_t i = 0; i < MAX(lines.of[0].list.count, trial->list.count); i++) {
		struct column line = table_column(&lines, i);

		if (!line_fits(&line))
			return describe_line(whole, &line, i);
	}
	return NULL;
}

/* All have one size. Bytes must be equal unless they lie near one that varies. */
static bool bytes_fit(const struct column *whole)
{
	size_t size = whole->of[0].length, varying = 0;
	AUTO_FREE bool *free_to_vary = xcalloc(size, sizeof(bool));
	bool fit = trial_of(whole).length == size;

	for (size_t at = 0; at < size; at++) {
		bool varies = false;

		for (size_t i = 1; i < whole->goldens; i++)
			varies |= whole->of[i].at[at] != whole->of[0].at[at];
		varying += varies;
		for (size_t near = at - MIN(at, BYTE_MARGIN);
		     varies && near < MIN(size, at + BYTE_MARGIN); near++)
			free_to_vary[near] = true;
	}
	/* Compressed or encrypted: a changed time changes everything behind it, even the size. */
	if (varying > size / 4)
		return size_fits(trial_of(whole).length, size, size);
	for (size_t at = 0; fit && at < size; at++)
		fit = free_to_vary[at] || trial_of(whole).at[at] == whole->of[0].at[at];
	return fit;
}

static bool is_text(struct span span)
{
	for (size_t i = 0; i < span.length; i++)
		if ((unsigned char)span.at[i] < ' ' &&
		    (!span.at[i] || !strchr("\t\n\r\f\b\033", span.at[i])))
			return false;
	return true;
}

static struct span content_of(const struct artifact *artifact)
{
	return (struct span){ text_string(&artifact->content), artifact->content.length };
}

char *output_diff_compare(const struct artifact *const *goldens, size_t count,
			  const struct artifact *trial)
{
	struct column whole = { .goldens = MIN(count, MAX_GOLDENS) };
	bool text = true, kept = trial->content.length == trial->size, constant = true;
	uint64_t min = UINT64_MAX, max = 0;

	for (size_t i = 0; i < whole.goldens; i++) {
		if (goldens[i]->hash == trial->hash && goldens[i]->size == trial->size)
			return NULL;
		whole.of[i] = content_of(goldens[i]);
		text = text && is_text(whole.of[i]);
		kept &= goldens[i]->content.length == goldens[i]->size;
		constant &= goldens[i]->hash == goldens[0]->hash;
		min = MIN(min, goldens[i]->size);
		max = MAX(max, goldens[i]->size);
	}
	whole.of[whole.goldens] = content_of(trial);
	if (kept && text)
		return compare_text(&whole);
	if (!constant &&
	    (kept && min == max ? bytes_fit(&whole) : size_fits(trial->size, min, max)))
		return NULL;
	return describe_size(trial->size, goldens[0]->size);
}

bool output_diff_sees_only_size(const struct artifact *const *goldens, size_t count)
{
	AUTO(artifact_free) struct artifact changed = { .size = goldens[0]->size };

	/* A file of the right size that is wrong throughout passes only if nothing else is seen. */
	text_append(&changed.content, goldens[0]->content.bytes, goldens[0]->content.length);
	for (size_t i = 0; i < changed.content.length; i++)
		changed.content.bytes[i] ^= 0x55;

	AUTO_FREE char *difference = output_diff_compare(goldens, count, &changed);

	return changed.size && !difference;
}

static uint64_t hash_without_numbers(struct span line)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < line.length; i++)
		if (!isdigit((unsigned char)line.at[i]) && !isspace((unsigned char)line.at[i]))
			hash = hash_bytes(hash, &line.at[i], 1);
	return hash;
}

void output_diff_new_lines(const struct artifact *const *goldens, size_t count,
			   const struct artifact *trial, struct strings *out)
{
	struct spans known = { 0 }, lines = { 0 };
	struct map seen = { 0 };

	map_put(&seen, HASH_START, &seen); /* blank lines */
	for (size_t i = 0; i < count; i++)
		cut_lines(content_of(goldens[i]), &known);
	VEC_EACH(line, &known.list)
		map_put(&seen, hash_without_numbers(*line), &seen);
	cut_lines(content_of(trial), &lines);
	VEC_EACH(line, &lines.list) {
		uint64_t hash = hash_without_numbers(*line);
		size_t length = line->length - (line->at[line->length - 1] == '\n');

		if (!map_get(&seen, hash) && out->count < MAX_NEW_LINES)
			strings_take(out, quote_printable(line->at, MIN(length, NOTE_SIZE)));
		map_put(&seen, hash, &seen);
	}
	VEC_FREE(&known.list);
	VEC_FREE(&lines.list);
	map_free(&seen, NULL);
}

size_t artifact_lines(const struct artifact *artifact)
{
	size_t lines = 0;

	for (size_t i = 0; i < artifact->content.length; i++)
		lines += artifact->content.bytes[i] == '\n';
	return lines;
}
