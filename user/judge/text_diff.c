#include "judge/text_diff.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/quote.h"
#include "judge/size_diff.h"
#include "judge/timings.h"

#include <ctype.h>
#include <sys/param.h>

#define EXCERPT 70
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
	struct span of[MAX_COMPARED_GOLDENS + 1];
	size_t goldens;
};

struct table {
	struct spans of[MAX_COMPARED_GOLDENS + 1];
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

static bool words_fit(const struct column *line)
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

/*
 * A timing may take any value and unit if it varies among the golden runs, or if it is so near to
 * zero that they may agree by chance. Any other number is taken to come from the program's input.
 */
static bool fits_but_for_timings(const struct column *line, const uint64_t *run_ns)
{
	struct timings of[MAX_COMPARED_GOLDENS + 1] = { 0 };
	struct column masked = { .goldens = line->goldens };
	bool varies = false;

	for (size_t i = 0; i <= line->goldens; i++) {
		timings_mask(line->of[i].at, line->of[i].length, run_ns[i], &of[i]);
		masked.of[i] = (struct span){ text_string(&of[i].masked), of[i].masked.length };
		varies |= i < line->goldens && of[i].values != of[0].values;
	}
	bool fits = (varies || !of[0].is_precise) && words_fit(&masked);

	for (size_t i = 0; i <= line->goldens; i++)
		timings_free(&of[i]);
	return fits;
}

/* The index of the first line that does not fit, or SIZE_MAX. */
static size_t find_wrong_line(const struct table *lines, const uint64_t *run_ns)
{
	for (size_t i = 0; i < MAX(lines->of[0].list.count, lines->of[lines->goldens].list.count);
	     i++) {
		struct column line = table_column(lines, i);

		if (!words_fit(&line) && !fits_but_for_timings(&line, run_ns))
			return i;
	}
	return SIZE_MAX;
}

static size_t count_constant_words(const struct table *lines)
{
	size_t count = 0;

	for (size_t i = 0; i < lines->of[0].list.count; i++) {
		AUTO(table_free) struct table words = { 0 };
		struct column line = table_column(lines, i);

		table_cut(&line, cut_words, &words);
		for (size_t at = 0; at < words.of[0].list.count; at++) {
			struct column word = table_column(&words, at);

			count += is_constant(&word);
		}
	}
	return count;
}

static int compare_spans(const void *a, const void *b)
{
	const struct span *one = a, *other = b;
	int order = memcmp(one->at, other->at, MIN(one->length, other->length));

	return order ? order : (one->length > other->length) - (one->length < other->length);
}

/*
 * Threads write their lines in another order each time, and then the golden runs have more in
 * common once they are sorted. Returns whether that is so.
 */
static bool sort_lines(const struct column *whole, const struct table *lines, struct table *sorted)
{
	table_cut(whole, cut_lines, sorted);
	for (size_t i = 0; i <= sorted->goldens; i++)
		VEC_SORT(&sorted->of[i].list, compare_spans);
	return count_constant_words(sorted) > count_constant_words(lines);
}

static struct span rest_of(struct span line, const struct spans *words, size_t index)
{
	const char *end = line.at + line.length;
	const char *at = index < words->list.count ? words->list.items[index].at : end;

	return (struct span){ at, end - at };
}

/* Sets how far the first golden line and the trial's agree. Words that may vary count as agreeing.
 */
static void find_mismatch(const struct column *line, size_t *in_golden, size_t *in_trial)
{
	AUTO(table_free) struct table words = { 0 };
	struct span golden = line->of[0], trial = trial_of(line);
	size_t index = 0, equal = 0;

	if (!is_constant(line) && table_cut(line, cut_words, &words)) {
		for (; index < words.of[0].list.count; index++) {
			const struct column word = table_column(&words, index);

			if (!word_fits(&word))
				break;
		}
		golden = rest_of(golden, &words.of[0], index);
		trial = rest_of(trial, &words.of[line->goldens], index);
	}
	while (equal < MIN(golden.length, trial.length) && golden.at[equal] == trial.at[equal])
		equal++;
	*in_golden = golden.at - line->of[0].at + equal;
	*in_trial = trial.at - trial_of(line).at + equal;
}

/* The line from a little before that offset. */
static char *excerpt(struct span line, size_t offset)
{
	size_t start = offset > EXCERPT / 2 ? offset - EXCERPT / 2 : 0;
	size_t length =
		line.length - start - (line.length > start && line.at[line.length - 1] == '\n');
	AUTO_FREE char *text = quote_printable(line.at + start, MIN(length, EXCERPT));

	return xformat("\"%s%s%s\"", start ? "..." : "", text, length > EXCERPT ? "..." : "");
}

static char *describe_line(const struct column *whole, const struct column *line, size_t index)
{
	struct span ours = trial_of(line), theirs = line->of[0];
	size_t in_golden, in_trial;

	find_mismatch(line, &in_golden, &in_trial);
	AUTO_FREE char *got = excerpt(ours, in_trial);
	AUTO_FREE char *wanted = excerpt(theirs, in_golden);

	if (!ours.length || strcmp(got, wanted) == 0)
		return describe_size(trial_of(whole).length, whole->of[0].length);
	return xformat("has %s in line %zu, where the golden run has %s", got, index + 1,
		       theirs.length ? wanted : "no more lines");
}

static uint64_t hash_masked(struct span line, uint64_t run_ns, bool with_digits)
{
	AUTO(timings_free) struct timings timings = { 0 };

	timings_mask(line.at, line.length, run_ns, &timings);
	return (with_digits ? hash_string : hash_without_digits)(HASH_START,
								 text_string(&timings.masked));
}

/* Where the number or the order of lines varies, a line that all golden runs have must still be
 * there. */
static char *find_missing_line(const struct table *lines, const uint64_t *run_ns)
{
	struct map has[MAX_COMPARED_GOLDENS + 1] = { 0 };
	char *missing = NULL;

	for (size_t i = 1; i <= lines->goldens; i++)
		VEC_EACH(line, &lines->of[i].list)
			map_put(&has[i], hash_masked(*line, run_ns[i], true), line);
	VEC_EACH(line, &lines->of[0].list) {
		uint64_t hash = hash_masked(*line, run_ns[0], true);
		size_t first_without = 1;

		while (first_without <= lines->goldens && map_get(&has[first_without], hash))
			first_without++;
		if (first_without == lines->goldens) {
			AUTO_FREE char *shown = excerpt(*line, 0);

			missing = xformat("lacks the line %s, which every golden run has", shown);
			break;
		}
	}
	for (size_t i = 1; i <= lines->goldens; i++)
		map_free(&has[i], NULL);
	return missing;
}

static struct span content_of(const struct artifact *artifact)
{
	return (struct span){ text_string(&artifact->content), artifact->content.length };
}

char *text_diff_compare(const struct artifact *const *goldens, size_t count,
			const struct artifact *trial)
{
	struct column whole = { .goldens = count };
	uint64_t run_ns[MAX_COMPARED_GOLDENS + 1] = { 0 };
	AUTO(table_free) struct table lines = { 0 };
	AUTO(table_free) struct table sorted = { 0 };

	for (size_t i = 0; i <= count; i++) {
		whole.of[i] = content_of(i < count ? goldens[i] : trial);
		run_ns[i] = (i < count ? goldens[i] : trial)->run_ns;
	}
	if (!table_cut(&whole, cut_lines, &lines))
		return varying_fits(&whole) ? find_missing_line(&lines, run_ns)
					    : describe_size(trial->size, goldens[0]->size);
	if (!is_constant(&whole) && sort_lines(&whole, &lines, &sorted)) {
		if (find_wrong_line(&sorted, run_ns) == SIZE_MAX)
			return NULL;
		char *missing = find_missing_line(&lines, run_ns);

		return missing ? missing : describe_size(trial->size, goldens[0]->size);
	}

	size_t wrong = find_wrong_line(&lines, run_ns);

	if (wrong == SIZE_MAX)
		return NULL;
	const struct column line = table_column(&lines, wrong);

	return describe_line(&whole, &line, wrong);
}

uint64_t text_digest(const struct artifact *artifact, bool with_digits)
{
	struct spans lines = { 0 };
	uint64_t sum = 0;

	cut_lines(content_of(artifact), &lines);
	VEC_EACH(line, &lines.list)
		sum += hash_number(HASH_START, hash_masked(*line, UINT64_MAX, with_digits));
	VEC_FREE(&lines.list);
	return sum;
}

static uint64_t hash_without_numbers(struct span line)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < line.length; i++)
		if (!isdigit((unsigned char)line.at[i]) && !isspace((unsigned char)line.at[i]))
			hash = hash_bytes(hash, &line.at[i], 1);
	return hash;
}

void text_diff_new_lines(const struct artifact *const *goldens, size_t count,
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
