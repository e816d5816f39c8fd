#include "misconf/value_equal.h"

#include "base/path.h"
#include "base/vec.h"

#include <math.h>

#define KIB 1024.0L
#define SEPARATORS " \t\r\n,\"'"

/* All that a word may mean as a number: "1m" is a million, a mebibyte or a minute. */
struct readings {
	long double values[4];
	size_t count;
};

static bool is_one_of(const char *word, const char *words)
{
	AUTO(strings_free) struct strings list = { 0 };

	strings_split(&list, words, " ");
	VEC_EACH(known, &list)
		if (strcasecmp(word, *known) == 0)
			return true;
	return false;
}

static struct readings read_number(const char *word)
{
	static const struct {
		const char *names;
		long double factor;
	} units[] = {
		{ "b s sec", 1 },
		{ "k kb", 1e3L },
		{ "k kb kib", KIB },
		{ "m mb", 1e6L },
		{ "m mb mib", KIB * KIB },
		{ "g gb", 1e9L },
		{ "g gb gib", KIB * KIB * KIB },
		{ "t tb", 1e12L },
		{ "t tb tib", KIB * KIB * KIB * KIB },
		{ "us", 1e-6L },
		{ "ms", 1e-3L },
		{ "m min", 60 },
		{ "h", 3600 },
		{ "d", 86400 },
	};
	struct readings readings = { 0 };
	char *unit = NULL;
	long double number = strtold(word, &unit);

	if (is_one_of(word, "yes on true y t enabled") ||
	    is_one_of(word, "no off false n f disabled"))
		readings.values[readings.count++] = is_one_of(word, "yes on true y t enabled");
	if (unit == word || !isfinite(number))
		return readings;
	if (!*unit)
		readings.values[readings.count++] = number;
	if (word[0] == '0' && !word[strspn(word, "01234567")])
		readings.values[readings.count++] = strtoull(word, NULL, 8);
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (is_one_of(unit, units[i].names))
			readings.values[readings.count++] = number * units[i].factor;
	return readings;
}

static bool same_number(const char *written, const char *read)
{
	struct readings first = read_number(written), second = read_number(read);
	/* Programs print fractions with six digits. */
	long double tolerance = strpbrk(read, ".e") ? 1e-5L : 1e-15L;

	for (size_t i = 0; i < first.count; i++)
		for (size_t j = 0; j < second.count; j++)
			if (fabsl(first.values[i] - second.values[j]) <=
			    tolerance * fabsl(first.values[i]))
				return true;
	return false;
}

static bool same_word(const char *written, const char *read, const char *directory)
{
	if (strcasecmp(written, read) == 0 || same_number(written, read))
		return true;
	if (!strchr(read, '/'))
		return false;

	AUTO_FREE char *first = path_join(directory, written);
	AUTO_FREE char *second = path_join(directory, read);
	AUTO_FREE char *tail = path_join("/", written);
	size_t length = strlen(second), tail_length = strlen(tail);

	/* A program may count a relative name from a directory of its own. */
	return strcmp(first, second) == 0 || (*written != '/' && length > tail_length &&
					      strcmp(second + length - tail_length, tail) == 0);
}

bool value_equal(const char *written, const char *read, const char *directory)
{
	AUTO(strings_free) struct strings wanted = { 0 };
	AUTO(strings_free) struct strings found = { 0 };

	strings_split(&wanted, written, SEPARATORS);
	strings_split(&found, read, SEPARATORS);
	if (!wanted.count)
		return !found.count;
	/* The answer may hold more, such as the other lines of a key that repeats. */
	for (size_t first = 0; first + wanted.count <= found.count; first++) {
		size_t i = 0;

		while (i < wanted.count &&
		       same_word(wanted.items[i], found.items[first + i], directory))
			i++;
		if (i == wanted.count)
			return true;
	}
	return false;
}
