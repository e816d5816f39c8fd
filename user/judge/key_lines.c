#include "judge/key_lines.h"

#include "base/matches.h"
#include "base/text.h"
#include "judge/new_lines.h"

#include <ctype.h>
#include <errno.h>
#include <sys/param.h>

/* How many lines from the most telling one another may be. A crash report ends in stock advice. */
#define TROUBLE_REACH 30
#define PLAIN_REACH 3
#define MAX_TROUBLE_WORDS 2
#define MIN_SHARED 16 /* bytes that make one message the end of another, and not a chance */
#define FRAME_LENGTH 3
#define FRAME_MARKS "=-*#~_+"

/* A word may follow the "31m" of a colour. */
static const char trouble_words[] =
	"(?:\\b|(?<=\\dm))(?:(?i:errors?|err|fail(?:s|ed|ing|ures?)?|fatal|panic(?:ked)?"
	"|abort(?:ed|ing)?|assert(?:ion)?|crash(?:ed)?|corrupt(?:ed|ion)?|exception|emerg|alert"
	"|crit(?:ical)?|invalid|illegal|bad|wrong|unknown|unexpected|unrecoverable|unable|cannot"
	"|denied|refus(?:ed|ing)|missing|truncated|out of [a-z]+|timed out|not|[a-z]+n't)"
	"|[A-Z]\\w*(?:Error|Exception))\\b";

enum weight {
	WEIGHT_NONE,   /* rules, registers, and rows of a table */
	WEIGHT_BANNER, /* headings, and indented lines such as those of a stack */
	WEIGHT_PLAIN,
	WEIGHT_TROUBLE, /* and one more for a second word of trouble */
	WEIGHT_ERRNO = WEIGHT_TROUBLE + MAX_TROUBLE_WORDS,
};

struct line {
	const char *text;
	char *words; /* those without a digit, each after a blank */
	size_t word_count;
	unsigned trouble, weight;
	bool is_framed, is_chosen;
};

struct lines {
	VEC(struct line) list;
};

static void lines_free(struct lines *lines)
{
	VEC_EACH(line, &lines->list)
		free(line->words);
	VEC_FREE(&lines->list);
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static void read_words(struct line *line, const char *cleaned)
{
	struct text words = { 0 };

	for (size_t length = 0; *cleaned; cleaned += MAX(length, 1)) {
		for (length = 0; is_word_byte(cleaned[length]);)
			length++;
		if (length < 2 || strcspn(cleaned, "0123456789") < length ||
		    strspn(cleaned, "_") == length)
			continue;
		text_format(&words, " %.*s", (int)length, cleaned);
		line->word_count++;
	}
	line->words = text_take(&words);
}

/* As in "=== REPORT ===", perhaps behind a logger's prefix. */
static bool is_framed(const char *text)
{
	size_t end = strlen(text), run = 0;

	while (end && text[end - 1] == ' ')
		end--;
	while (run < end && text[end - 1 - run] == text[end - 1])
		run++;
	return run >= FRAME_LENGTH && strchr(FRAME_MARKS, text[end - 1]) &&
	       memmem(text, end - run, text + end - run, FRAME_LENGTH);
}

static bool is_indented(const char *text)
{
	return after_prefix(text, "  ") || after_prefix(text, "\\t");
}

/* As a frame of a backtrace is: no two of its words have only a blank between them. */
static bool is_dump(const struct line *line, const char *cleaned)
{
	for (const char *blank = cleaned; (blank = strchr(blank + !!*blank, ' '));)
		if ((isalpha((unsigned char)blank[-1]) || blank[-1] & 0x80) &&
		    is_word_byte(blank[1]) && !isdigit((unsigned char)blank[1]))
			return line->word_count < 2;
	return strstr(cleaned, "0x") || strstr(cleaned, "0000") || !line->word_count;
}

static bool names_errno(const char *text)
{
	for (int number = 1; number <= EHWPOISON; number++)
		if (strerrordesc_np(number) && strcasestr(text, strerrordesc_np(number)))
			return true;
	return false;
}

static unsigned weight_of(const struct line *line, const char *cleaned, const struct line *before)
{
	/* What follows "=== ASSERTION FAILED ===" says which. */
	unsigned trouble = line->trouble + (before && before->is_framed && before->trouble);

	if (names_errno(line->text) && !is_indented(line->text))
		return WEIGHT_ERRNO;
	if (!line->word_count || (!line->trouble && is_dump(line, cleaned)))
		return WEIGHT_NONE;
	if (line->is_framed)
		return line->trouble ? WEIGHT_PLAIN : WEIGHT_BANNER;
	if (is_indented(line->text))
		return names_errno(line->text) ? WEIGHT_TROUBLE : WEIGHT_BANNER;
	if (trouble)
		return WEIGHT_PLAIN + MIN(trouble, MAX_TROUBLE_WORDS);
	return has_suffix(line->text, ":") ? WEIGHT_BANNER : WEIGHT_PLAIN;
}

static void count_trouble(struct lines *lines, const struct strings *texts)
{
	AUTO_FREE char *all = strings_join(texts, "\n");
	AUTO(matches_free) struct matches matches = matches_of(trouble_words, all);
	bool has_match = matches_next(&matches);
	const char *next_line = all;

	VEC_EACH(line, &lines->list) {
		next_line += strlen(line->text) + 1;
		for (; has_match && matches.start < next_line; has_match = matches_next(&matches))
			line->trouble++;
	}
}

/* There is at least one text. */
static struct lines lines_of(const struct strings *texts)
{
	AUTO(strings_free) struct strings cleaned = lines_without_noise(texts);
	struct lines lines = { 0 };

	for (size_t i = 0; i < texts->count; i++)
		*VEC_ADD(&lines.list) =
			(struct line){ texts->items[i], .is_framed = is_framed(texts->items[i]) };
	count_trouble(&lines, texts);
	VEC_EACH(line, &lines.list) {
		size_t i = line - lines.list.items;

		read_words(line, cleaned.items[i]);
		line->weight = weight_of(line, cleaned.items[i], i ? line - 1 : NULL);
	}
	return lines;
}

static bool say_the_same(const struct line *one, const struct line *other)
{
	bool is_shorter = strlen(one->words) < strlen(other->words);
	const char *shorter = (is_shorter ? one : other)->words;
	const char *longer = (is_shorter ? other : one)->words;

	return strlen(shorter) >= MIN_SHARED ? has_suffix(longer, shorter)
					     : strcmp(longer, shorter) == 0;
}

static bool is_wanted(const struct lines *lines, const struct line *line, const struct line *best)
{
	long distance = labs(line - best);

	if (best->weight >= WEIGHT_TROUBLE && line->weight < WEIGHT_ERRNO &&
	    distance > (line->weight >= WEIGHT_TROUBLE ? TROUBLE_REACH : PLAIN_REACH))
		return false;
	VEC_EACH(other, &lines->list)
		if (other->is_chosen && say_the_same(line, other))
			return false;
	return true;
}

const char *key_lines_choose(const struct strings *texts, const char *certain, struct strings *out)
{
	if (!texts->count)
		return NULL;
	AUTO(lines_free) struct lines lines = lines_of(texts);
	struct line *best = lines.list.items;
	size_t chosen = 1;

	VEC_EACH(line, &lines.list)
		if (certain ? line->text == certain : line->weight > best->weight)
			best = line;
	best->is_chosen = true;
	for (unsigned weight = WEIGHT_ERRNO;
	     weight >= WEIGHT_PLAIN || (weight == WEIGHT_BANNER && best->weight == weight);
	     weight--)
		VEC_EACH(line, &lines.list)
			if (chosen < MAX_KEY_LINES && line->weight == weight &&
			    is_wanted(&lines, line, best)) {
				line->is_chosen = true;
				chosen++;
			}
	VEC_EACH(line, &lines.list)
		if (line->is_chosen)
			strings_add(out, line->text);
	return best->text;
}

bool is_same_message(const char *one, const char *other)
{
	AUTO(strings_free) struct strings texts = { 0 };

	strings_add(&texts, one);
	strings_add(&texts, other);

	AUTO(lines_free) struct lines lines = lines_of(&texts);

	return say_the_same(&lines.list.items[0], &lines.list.items[1]);
}

bool is_decoration(const char *line)
{
	AUTO(strings_free) struct strings texts = { 0 };

	strings_add(&texts, line);

	AUTO(lines_free) struct lines lines = lines_of(&texts);

	return is_framed(line) || (lines.list.count && lines.list.items[0].weight == WEIGHT_NONE);
}
