/*
 * Unit tests. Each test_*.c is a program: with --list it prints the names of its tests, and with a
 * name it runs that one. test_units.py runs them all.
 */
#pragma once

#include "base/memory.h"

#include <stdio.h>

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)                                                                             \
	{                                                                                          \
#function, function                                                                \
	}

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define CHECK_TEXT(actual, expected) check_text(actual, expected, __FILE__, __LINE__)

static inline void check_that(bool holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

static inline void check_text(const char *actual, const char *expected, const char *file, int line)
{
	if (actual && strcmp(actual, expected) == 0)
		return;
	fprintf(stderr, "%s:%d: \"%s\" is not \"%s\"\n", file, line, actual ? actual : "NULL",
		expected);
	abort();
}

#define EXIT_SKIPPED 77

static inline _Noreturn void skip(const char *why)
{
	fputs(why, stderr);
	exit(EXIT_SKIPPED);
}

#define RUN_TESTS(...)                                                                             \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		static const struct test tests[] = { __VA_ARGS__ };                                \
		return run_tests(tests, COUNT_OF(tests), argc > 1 ? argv[1] : NULL);               \
	}

static inline int run_tests(const struct test *tests, size_t count, const char *wanted)
{
	for (size_t i = 0; i < count; i++) {
		if (wanted && strcmp(wanted, "--list") == 0)
			puts(tests[i].name);
		else if (!wanted || strcmp(wanted, tests[i].name) == 0)
			tests[i].run();
	}
	return 0;
}
