#include "report/new_output.h"

#include "base/quote.h"
#include "judge/key_lines.h"

/* Results of earlier versions have no key lines. */
static struct strings key_lines_of(const struct trial_result *result,
				   const struct trial_facts *facts)
{
	struct strings lines = { 0 };

	strings_add_all(&lines, &result->key_lines);
	if (!lines.count)
		key_lines_choose(&facts->new_output, NULL, &lines);
	if (!lines.count && *or_empty(facts->said))
		strings_add(&lines, facts->said);
	return lines;
}

/* The aftermath is of another run than the output, and keeps only the start of a long line. */
static bool adds_nothing(const char *logged, const struct strings *lines)
{
	VEC_EACH(line, lines) {
		AUTO_FREE char *start = xstrndup(*line, strlen(logged));

		if (is_same_message(logged, *line) || is_same_message(logged, start))
			return true;
	}
	return lines->count && is_decoration(logged);
}

static char *aftermath_text(const struct aftermath_summary *aftermath, const struct strings *lines)
{
	AUTO_FREE char *logged = quote_string(or_empty(aftermath->log));
	AUTO_FREE char *quoted = xformat("\"%s\"", logged);
	const char *text = aftermath->text, *at = *logged && text ? strstr(text, quoted) : NULL;

	if (!at || !adds_nothing(logged, lines))
		return copy_or_null(text);
	return xformat("%.*sa message%s", (int)(at - text), text, at + strlen(quoted));
}

struct new_output new_output_of(const struct trial_result *result, const struct trial_facts *facts)
{
	AUTO(strings_free) struct strings lines = key_lines_of(result, facts);
	struct new_output output = { .has_any = lines.count,
				     .aftermath = aftermath_text(&result->aftermath, &lines) };

	VEC_EACH(line, &lines)
		if (!*or_empty(result->evidence) || !is_same_message(*line, result->evidence))
			strings_add(&output.lines, *line);
	return output;
}

void new_output_free(struct new_output *output)
{
	strings_free(&output->lines);
	free(output->aftermath);
}
