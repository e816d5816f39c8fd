#include "report/junit_suite.h"

#include "base/hash.h"
#include "report/escape.h"

void junit_suite_open(struct junit_suite *suite, const char *class)
{
	*suite = (struct junit_suite){ .class = class };
	suite->out = xcheck(open_memstream(&suite->cases, &suite->length));
}

void junit_suite_write(struct junit_suite *suite, const char *name, FILE *out)
{
	map_free(&suite->uses, NULL);
	xcheck(fclose(suite->out) == 0 ? suite->cases : NULL);
	escape_print(out,
		     "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
		     " skipped=\"%zu\">\n",
		     name, suite->tests, suite->failures, suite->errors, suite->skipped);
	fprintf(out, "%s  </testsuite>\n", suite->cases);
	free(suite->cases);
}

/* GitLab keeps only one of the cases that share a class and a name. */
void junit_open_case(struct junit_suite *suite, const char *group, const char *name)
{
	uint64_t key = hash_string(hash_string(HASH_START, group), name);
	size_t use = map_count_up(&suite->uses, key);

	escape_print(suite->out, "    <testcase classname=\"%s.%s\" name=\"%s", suite->class, group,
		     name);
	if (use > 1)
		fprintf(suite->out, " (%zu)", use);
	fputs("\">", suite->out);
	suite->tests++;
}

void junit_close_case(struct junit_suite *suite, const char *skipped)
{
	if (skipped)
		escape_print(suite->out, "<skipped message=\"%s\"/>", skipped);
	suite->skipped += skipped != NULL;
	fputs("</testcase>\n", suite->out);
}

void junit_fail(struct junit_suite *suite, const char *type, const char *message,
		const char *details)
{
	escape_print(suite->out, "<failure type=\"%s\" message=\"%s\">", type, message);
	escape_lines(suite->out, details);
	fputs("</failure>", suite->out);
	suite->failures++;
	junit_close_case(suite, NULL);
}

void junit_error(struct junit_suite *suite, const char *message)
{
	escape_print(suite->out, "<error message=\"%s\"/>", message);
	suite->errors++;
	junit_close_case(suite, NULL);
}
