#include "base/pattern.h"

#include <pcre2.h>

DEFINE_AUTO(pcre2_code *, pcre2_code_free)
DEFINE_AUTO(pcre2_match_data *, pcre2_match_data_free)

static pcre2_code *compile(const char *pattern, struct error *err)
{
	PCRE2_SIZE offset = 0;
	int problem = 0;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_DOTALL,
					 &problem, &offset, NULL);
	PCRE2_UCHAR why[128];

	if (!code && err) {
		pcre2_get_error_message(problem, why, sizeof(why));
		error_fill(err, EINVAL, "bad pattern at character %zu: %s", offset + 1, why);
		error_advise(err, "it is a regular expression, so write \\\\+ for a plain +");
	}
	return code;
}

int pattern_check(const char *pattern, struct error *err)
{
	AUTO(pcre2_code_free_at) pcre2_code *code = compile(pattern, err);

	return code ? 0 : -1;
}

static enum pattern_result match(const char *pattern, const char *bytes, size_t *length,
				 uint32_t options)
{
	AUTO(pcre2_code_free_at) pcre2_code *code = compile(pattern, NULL);
	AUTO(pcre2_match_data_free_at)
	pcre2_match_data *data = xcheck(pcre2_match_data_create(1, NULL));
	int result = pcre2_match(code, (PCRE2_SPTR)bytes, *length, 0, options, data, NULL);

	if (result < 0)
		return result == PCRE2_ERROR_PARTIAL ? PATTERN_SO_FAR : PATTERN_NO;
	*length = pcre2_get_ovector_pointer(data)[1];
	return PATTERN_YES;
}

enum pattern_result pattern_match_start(const char *pattern, const char *bytes, size_t *length)
{
	return match(pattern, bytes, length, PCRE2_ANCHORED | PCRE2_PARTIAL_SOFT);
}

bool pattern_occurs(const char *pattern, const char *bytes, size_t length)
{
	return match(pattern, bytes, &length, 0) == PATTERN_YES;
}

bool string_matches(const char *string, const char *pattern)
{
	return pattern_occurs(pattern, string, strlen(string));
}

void pattern_group_names(const char *pattern, struct strings *out)
{
	AUTO(pcre2_code_free_at) pcre2_code *code = compile(pattern, NULL);
	uint32_t count = 0, entry_size = 0;
	const char *table = NULL;

	pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
	pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&table);
	/* Each entry starts with two bytes that hold the group's number. */
	for (size_t i = 0; i < count; i++)
		strings_add(out, table + i * entry_size + 2);
}

bool pattern_group(const char *pattern, const char *bytes, size_t length, const char *name,
		   struct text *out)
{
	AUTO(pcre2_code_free_at) pcre2_code *code = compile(pattern, NULL);
	AUTO(pcre2_match_data_free_at)
	pcre2_match_data *data =
		code ? xcheck(pcre2_match_data_create_from_pattern(code, NULL)) : NULL;
	PCRE2_UCHAR *value = NULL;
	PCRE2_SIZE size = 0;

	if (!code || pcre2_match(code, (PCRE2_SPTR)bytes, length, 0, 0, data, NULL) < 0 ||
	    pcre2_substring_get_byname(data, (PCRE2_SPTR)name, &value, &size) < 0)
		return false;
	text_append(out, value, size);
	pcre2_substring_free(value);
	return true;
}
