/* Files whose names vary get one name in all runs. */
#include "check.h"

#include "abi.h"
#include "base/hash.h"
#include "judge/varying_names.h"

#include <sys/stat.h>

#define GOLDENS 3

/* From words such as "name=content"; a name alone is a folder. */
static struct file_set set_of(const char *words)
{
	AUTO(strings_free) struct strings list = { 0 };
	struct file_set set = { 0 };

	strings_split(&list, words, "|");
	VEC_EACH(word, &list) {
		struct artifact *file = VEC_ADD(&set.list);
		const char *equals = strchr(*word, '=');

		file->name = xstrndup(*word, strcspn(*word, "="));
		file->mode = equals ? S_IFREG : S_IFDIR;
		text_add(&file->content, equals ? equals + 1 : "");
		file->size = file->content.length;
		file->hash = hash_string(HASH_START, text_string(&file->content));
	}
	file_set_sort(&set);
	return set;
}

/* The trial's files after pairing, in the same notation. Pairing twice must change nothing. */
static char *paired(const char *const goldens[GOLDENS], const char *trial)
{
	struct file_set sets[GOLDENS], *each[GOLDENS], own = set_of(trial);
	AUTO(name_patterns_free) struct name_patterns patterns = { 0 };
	struct text text = { 0 };

	for (size_t i = 0; i < GOLDENS; i++) {
		sets[i] = set_of(goldens[i]);
		each[i] = &sets[i];
	}
	for (int round = 0; round < 2; round++) {
		names_pair_goldens(each, GOLDENS, &patterns);
		names_pair(&patterns, sets, &own, NULL);
	}
	VEC_EACH(file, &own.list)
		text_format(&text, "%s%s%s%s", text.length ? "|" : "", file->name,
			    S_ISDIR(file->mode) ? "" : "=", text_string(&file->content));
	for (size_t i = 0; i < GOLDENS; i++)
		file_set_free(&sets[i]);
	file_set_free(&own);
	return text_take(&text);
}

static void check_paired(const char *const goldens[GOLDENS], const char *trial,
			 const char *expected)
{
	AUTO_FREE char *result = paired(goldens, trial);

	CHECK_TEXT(result, expected);
}

static void a_date_becomes_a_wildcard_whichever_part_of_it_varied(void)
{
	static const char *const goldens[] = { "/d/db-2026-12-31T23:59:58.sql=x|/d/log=y",
					       "/d/db-2026-12-31T23:59:58.sql=x|/d/log=y",
					       "/d/db-2026-12-31T23:59:59.sql=x|/d/log=y" };

	check_paired(goldens, "/d/db-2027-01-01T00:00:00.sql=|/d/log=y", "/d/db*.sql=|/d/log=y");
}

static void a_leftover_does_not_stand_in_for_the_result(void)
{
	static const char *const goldens[] = { "/d/db11.sql=x", "/d/db12.sql=x", "/d/db13.sql=x" };

	check_paired(goldens, "/d/db14.sql.part=x|/d/tmp.Ab3=x|/e/db14.sql=x",
		     "/d/db14.sql.part=x|/d/tmp.Ab3=x|/e/db14.sql=x");
}

static void files_in_a_varying_folder_keep_their_own_names(void)
{
	static const char *const goldens[] = { "/r1|/r1/1=a|/r1/2=b|/r1/empty",
					       "/r2|/r2/1=a|/r2/2=b|/r2/empty",
					       "/r3|/r3/1=a|/r3/2=b|/r3/empty" };

	check_paired(goldens, "/r4|/r4/1=b|/r4/2=a|/r4/empty", "/*/1=b|/*/2=a|/*/empty|/r4");
}

static void files_of_one_pattern_are_told_apart_by_content(void)
{
	static const char *const goldens[] = { "/t.a=one 1|/t.b=two 1", "/t.d=one 2|/t.c=two 2",
					       "/t.e=one 3|/t.f=two 3" };

	check_paired(goldens, "/t.h=one 4|/t.g=two 4", "/t.*=one 4|/t.* (2)=two 4");
	check_paired(goldens, "/t.g=two 4", "/t.* (2)=two 4");
}

static void a_whole_file_is_preferred_to_a_half_made_one(void)
{
	static const char *const goldens[] = { "/o-1=abcdef", "/o-2=bcdefg", "/o-3=cdefgh" };

	check_paired(goldens, "/o-4=de|/o-5=efghij", "/o*=efghij|/o-4=de");
}

static void random_names_pair_whatever_their_characters(void)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

	for (uint64_t seed = 0; seed < 2000; seed++) {
		char names[GOLDENS + 1][sizeof("/out.XXXXXXXX.csv=x")];

		for (size_t i = 0; i <= GOLDENS; i++) {
			strcpy(names[i], "/out.XXXXXXXX.csv=x");
			for (size_t at = strlen("/out."); names[i][at] == 'X'; at++)
				names[i][at] = letters[sf_mix(sf_mix(seed, i), at) % 64];
		}
		check_paired((const char *[]){ names[0], names[1], names[2] }, names[GOLDENS],
			     "/out.*.csv=x");
	}
}

RUN_TESTS(TEST(a_date_becomes_a_wildcard_whichever_part_of_it_varied),
	  TEST(a_leftover_does_not_stand_in_for_the_result),
	  TEST(files_in_a_varying_folder_keep_their_own_names),
	  TEST(files_of_one_pattern_are_told_apart_by_content),
	  TEST(a_whole_file_is_preferred_to_a_half_made_one),
	  TEST(random_names_pair_whatever_their_characters))
