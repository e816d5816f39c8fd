#include "judge/new_lines.h"

#include "base/hash.h"

#include <ctype.h>
#include <pcre2.h>
#include <sys/param.h>

#define MAX_LINE 4096
#define MONTH "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
#define WEEKDAY "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?"

/*
 * Text that cannot refer to an option: dates, times, pids, errnos, signals, exit codes and log
 * levels.
 */
static const char noise[] =
	"\\b\\d{4}[-/]\\d\\d[-/]\\d\\d(?:T|\\b)|\\b\\d\\d/\\d\\d/\\d\\d(?= \\d)"
	"|\\b" WEEKDAY "(?:\\d\\d?[ /-]" MONTH "[ /-]\\d{4}:?|" MONTH
	" +\\d\\d?,?(?: \\d{4})?(?= +\\d))"
	"|(?<![\\d.])\\d\\d?:\\d\\d:\\d\\d(?:[.,]\\d+)?(?:Z| ?[-+]\\d\\d:?\\d\\d| \\d{4}\\b| UTC| "
	"GMT)?"
	"|^\\[? *\\d{10}\\.\\d+|^\\d+:[MCSX] |\\[\\d+\\]|\\b\\d+#\\d+:|\\(\\d+(?=: [A-Z])"
	"|(?i:\\b(?:[pt]id|process|errno|errcode|signal|code|status)\\b[ =:]*\\d+)"
	"|\\b(?:LOG|ERROR|WARNING|NOTICE|INFO|DEBUG):|\\[(?:error|warn|notice|info|debug)\\]"
	"|\\.(?:c|cc|cpp|h|go|rs|py|java):\\d+";

struct patterns {
	VEC(pcre2_code *) list;
};

static void patterns_add(struct patterns *patterns, const char *text)
{
	PCRE2_SIZE offset = 0;
	int problem = 0;

	/* They were checked when they were read. */
	*VEC_ADD(&patterns->list) = xcheck(
		pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL));
}

static void patterns_free(struct patterns *patterns)
{
	VEC_EACH(code, &patterns->list)
		pcre2_code_free(*code);
	VEC_FREE(&patterns->list);
}

/* Each match becomes a blank, so the line cannot grow. Returns whether there was one. */
static bool blank_out(const pcre2_code *code, char *line, uint32_t options)
{
	PCRE2_UCHAR result[2 * MAX_LINE + 2];
	PCRE2_SIZE length = sizeof(result);
	int count = pcre2_substitute(code, (PCRE2_SPTR)line, PCRE2_ZERO_TERMINATED, 0, options,
				     NULL, NULL, (PCRE2_SPTR) " ", 1, result, &length);

	if (count > 0 && length <= strlen(line))
		memcpy(line, result, length + 1);
	return count > 0;
}

/* Returns false for a line that is dropped. */
static bool clean(char *line, const struct patterns *drop, const struct patterns *purge)
{
	VEC_EACH(code, &drop->list)
		if (blank_out(*code, line, 0))
			return false;
	VEC_EACH(code, &purge->list)
		blank_out(*code, line, PCRE2_SUBSTITUTE_GLOBAL | PCRE2_NOTEMPTY);
	return true;
}

static uint64_t shape_of(const char *line)
{
	uint64_t hash = HASH_START;

	while (*line) {
		size_t length = 0;
		bool has_digit = false;

		for (; isalnum((unsigned char)line[length]); length++)
			has_digit |= isdigit((unsigned char)line[length]) != 0;
		length = MAX(length, 1);
		if (!isspace((unsigned char)*line))
			hash = has_digit ? hash_string(hash, "") : hash_bytes(hash, line, length);
		line += length;
	}
	return hash;
}

static void add_line(struct line_diff *diff, char *shown, char *cleaned, bool is_golden)
{
	uint64_t shape = shape_of(cleaned);
	/* Two new lines of one shape may differ in just the value under test. */
	uint64_t exact = hash_string(shape, cleaned);

	if (is_golden) {
		map_put(&diff->known, shape, diff);
	} else if (shape != HASH_START && !map_get(&diff->known, shape) &&
		   !map_get(&diff->known, exact) && diff->fresh.count < MAX_DIFF_LINES) {
		map_put(&diff->known, exact, diff);
		*VEC_ADD(&diff->fresh) = (struct new_line){ xstrdup(shown), xstrdup(cleaned) };
	}
}

static void add_lines(struct line_diff *diff, const struct line_filters *filters, const char *text,
		      bool is_golden)
{
	AUTO(patterns_free) struct patterns drop = { 0 };
	AUTO(patterns_free) struct patterns purge = { 0 };

	if (!*text)
		return;
	for (size_t i = 0; filters && i < filters->drop.count; i++)
		patterns_add(&drop, filters->drop.items[i]);
	for (size_t i = 0; filters && i < filters->purge.count; i++)
		patterns_add(&purge, filters->purge.items[i]);
	patterns_add(&purge, noise);
	for (text += strspn(text, "\r\n"); *text; text += strspn(text, "\r\n")) {
		size_t length = strcspn(text, "\r\n");
		AUTO_FREE char *shown = xstrndup(text, MIN(length, MAX_LINE));
		AUTO_FREE char *cleaned = xstrdup(shown);

		if (clean(cleaned, &drop, &purge))
			add_line(diff, shown, cleaned, is_golden);
		text += length;
	}
}

void line_diff_add_golden(struct line_diff *diff, const struct line_filters *filters,
			  const char *text)
{
	add_lines(diff, filters, text, true);
}

void line_diff_add_trial(struct line_diff *diff, const struct line_filters *filters,
			 const char *text)
{
	add_lines(diff, filters, text, false);
}

void line_diff_free(struct line_diff *diff)
{
	VEC_EACH(line, &diff->fresh) {
		free(line->shown);
		free(line->cleaned);
	}
	VEC_FREE(&diff->fresh);
	map_free(&diff->known, NULL);
}

struct strings lines_without_noise(const struct strings *lines)
{
	AUTO(patterns_free) struct patterns purge = { 0 };
	struct strings cleaned = { 0 };

	patterns_add(&purge, noise);
	VEC_EACH(line, lines) {
		char *copy = xstrndup(*line, MAX_LINE);

		clean(copy, &(struct patterns){ 0 }, &purge);
		strings_take(&cleaned, copy);
	}
	return cleaned;
}
