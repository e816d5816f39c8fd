#include "base/matches.h"

#include <pcre2.h>

struct matches matches_of(const char *pattern, const char *text)
{
	PCRE2_SIZE offset = 0;
	int problem = 0;

	return (struct matches){
		.end = text,
		.text = text,
		.length = strlen(text),
		.code = xcheck(pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
					     PCRE2_MULTILINE, &problem, &offset, NULL)),
		.data = xcheck(pcre2_match_data_create(MAX_GROUPS, NULL)),
	};
}

static void drop_groups(struct matches *matches)
{
	for (size_t i = 0; i < MAX_GROUPS; i++)
		free(TAKE(matches->groups[i]));
}

bool matches_next(struct matches *matches)
{
	int count = pcre2_match(matches->code, (PCRE2_SPTR)matches->text, matches->length,
				matches->end - matches->text, PCRE2_NOTEMPTY, matches->data, NULL);
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matches->data);

	drop_groups(matches);
	if (count <= 0)
		return false;
	matches->start = matches->text + bounds[0];
	matches->end = matches->text + bounds[1];
	for (size_t i = 0; i < (size_t)count; i++, bounds += 2)
		if (bounds[0] != PCRE2_UNSET)
			matches->groups[i] =
				xstrndup(matches->text + bounds[0], bounds[1] - bounds[0]);
	return true;
}

void matches_free(struct matches *matches)
{
	drop_groups(matches);
	pcre2_code_free(matches->code);
	pcre2_match_data_free(matches->data);
}

char *first_capture(const char *pattern, const char *text)
{
	AUTO(matches_free) struct matches found = matches_of(pattern, text);

	return matches_next(&found) ? TAKE(found.groups[1]) : NULL;
}
