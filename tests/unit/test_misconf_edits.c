/* Finding options, and the property that an edit changes only its own bytes. */
#include "check.h"

#include "abi.h"
#include "misconf/edit.h"
#include "misconf/mutant.h"

#define ROUNDS 150

/* A target whose only file is the configuration. */
struct site_call {
	struct target target;
	struct config config;
};

static void sample_free(struct site_call *sample)
{
	config_free(&sample->config);
	target_free(&sample->target);
}

static int sample_load(struct site_call *sample, const char *syntax, const char *text)
{
	struct target_file *file = VEC_ADD(&sample->target.files.list);

	file->name = "conf";
	text_add(&file->content, text);
	sample->target.directory = "/no/such/folder";
	sample->target.config.file = "conf";
	sample->target.config.syntax = syntax;
	return config_load(&sample->target, false, &sample->config, &(struct error){ 0 });
}

static char *edited(const struct site_call *sample, const struct change *change)
{
	AUTO(splices_free) struct splices splices = { 0 };
	struct text text = { 0 };

	if (edit_plan(&sample->config, change, &splices, &(struct error){ 0 }) < 0)
		return xstrdup("refused");
	edit_apply(sample->config.files.items[0], &splices, &text);
	return text_take(&text);
}

static void check_edit(const char *syntax, const char *text, const char *key, const char *section,
		       const char *expected)
{
	const struct change change = { .locator = { key, section, NULL }, .value = "X" };
	AUTO(sample_free) struct site_call sample = { 0 };

	CHECK(sample_load(&sample, syntax, text) == 0);

	AUTO_FREE char *result = edited(&sample, &change);

	CHECK_TEXT(result, expected);
}

static void keys_match_whole(void)
{
	check_edit(NULL, "tls-port 1\nport 2\nport-x 3\n", "port", NULL,
		   "tls-port 1\nport X\nport-x 3\n");
	check_edit(NULL, "tls-port 1\n", "port", NULL, "tls-port 1\nport X\n");
	check_edit(NULL, "a=1\na=2", "A", NULL, "a=1\na=X");
	check_edit(NULL, "a = '#1' # why\n", "a", NULL, "a = X # why\n");
	check_edit(NULL, "a: 1\nb: 2", "c", NULL, "a: 1\nb: 2\nc: X\n");
	check_edit(NULL,
		   "\xef\xbb\xbf"
		   "a 1\r\n",
		   "a", NULL,
		   "\xef\xbb\xbf"
		   "a X\r\n");
	check_edit("ini", "[s]\nskip-x\n", "skip_x", "s", "[s]\nskip-x=X\n");
	check_edit("properties", "a\\=b : 1,\\\n  2\nc 3\n", "a\\=b", NULL, "a\\=b : X\nc 3\n");
	check_edit("nginx", "a \"x;y\" # c\n z; b 1;", "a", NULL, "a X; b 1;");
}

static void absent_options_go_into_their_section(void)
{
	check_edit(NULL, "[a]\r\nk=1\r\n[b]\r\nk=2\r\n", "n", "a",
		   "[a]\r\nk=1\r\nn=X\r\n[b]\r\nk=2\r\n");
	check_edit(NULL, "[a]\nk=1\n", "k", "b", "[a]\nk=1\n[b]\nk=X\n");
	check_edit(NULL, "[a]\nk=1\n", "n", NULL, "n=X\n[a]\nk=1\n");
	check_edit(NULL, "[a]\n;n=5\nk=1\n", "n", "a", "[a]\n;n=5\nn=X\nk=1\n");
	check_edit(NULL, "http {\n  server {\n  }\n}\n", "n", "server",
		   "http {\n  server {\nn X;\n  }\n}\n");
	check_edit(NULL, "events { a 1; }\n", "n", "events", "events { a 1; \nn X;\n}\n");
	check_edit(NULL, "events { a 1; }\n", "n", "http", "refused");
	check_edit(NULL, "<Directory /a>\nA 1\n</Directory>\n", "A", "main",
		   "<Directory /a>\nA 1\n</Directory>\nA X\n");
	check_edit(NULL, "<Directory /a>\n</Directory>\n", "B", "Directory",
		   "<Directory /a>\nB X\n</Directory>\n");
}

static void xml_keeps_its_comments(void)
{
	check_edit(NULL,
		   "<configuration><!-- c --><property><value> 1 "
		   "</value><name>a</name></property></configuration>",
		   "a", NULL,
		   "<configuration><!-- c --><property><value> X "
		   "</value><name>a</name></property></configuration>");
	check_edit(NULL,
		   "<configuration><property><name>a</name><value/></property></configuration>",
		   "a", NULL,
		   "<configuration><property><name>a</name><value>X</value></property></"
		   "configuration>");
	check_edit(NULL, "<configuration>\n</configuration>", "a&b", NULL,
		   "<configuration>\n<property><name>a&amp;b</name><value>X</value></property>\n</"
		   "configuration>");
}

static void test_suites_of_nginx_are_edited_within_their_configurations(void)
{
	check_edit("nginx-tests",
		   "my $a = 1; http {}\n%%TEST_GLOBALS%%\nhttp {\n%%TEST_GLOBALS_HTTP%%\n}\nEOF\n",
		   "n", "http",
		   "my $a = 1; http {}\n%%TEST_GLOBALS%%\nhttp {\n%%TEST_GLOBALS_HTTP%%\nn "
		   "X;\n}\nEOF\n");
}

static uint64_t draw(uint64_t *state, uint64_t below)
{
	return (*state = sf_mix(*state, 1)) % below;
}

#define ONE_OF(state, list) (list)[draw(state, COUNT_OF(list))]

static const struct form {
	const char *syntax, *head, *tail, *comment;
	const char *before, *delimiter, *after; /* around the key and the value */
} forms[] = {
	{ "lines", "", "", "# key0 old", "", " ", "" },
	{ "lines", "", "", "# Set it = or not.", "", " = ", "  # why" },
	{ "ini", "[main]", "[other]", "; key1=old", "", "=", " ; why" },
	{ "properties", "", "", "! key2=old", "", ":", "" },
	{ "apache", "<IfModule m>", "</IfModule>", "#key0 old", "", "\t", "" },
	{ "nginx", "http {", "}", "# key1 old;", "", "  ", "; # why" },
	{ "xml", "<configuration>", "</configuration>", "<!-- key0 -->", "<property><name>",
	  "</name> <value>", "</value></property>" },
};

/* A random file, in which option number `chosen` has the value `value`. Only that varies. */
static char *compose(const struct form *form, uint64_t seed, size_t chosen, const char *value)
{
	static const char *const values[] = { "1",	    "on",	   "/a/b",
					      "10 seconds", "caf\xc3\xa9", "\"a b\"" };
	static const char *const indents[] = { "", " ", "\t\t" }, *const ends[] = { "\n", "\r\n" };
	const char *end = ONE_OF(&seed, ends);
	struct text text = { 0 };

	text_format(&text, "%s%s%s", draw(&seed, 3) ? "" : "\xef\xbb\xbf", form->head, end);
	for (size_t i = 0; i < 12; i++) {
		const char *usual = ONE_OF(&seed, values);

		if (!draw(&seed, 3))
			text_format(&text, "%s%s", draw(&seed, 2) ? form->comment : "", end);
		text_format(&text, "%s%skey%zu%s%s%s%s", ONE_OF(&seed, indents), form->before, i,
			    form->delimiter, i == chosen && value ? value : usual, form->after,
			    end);
	}
	text_format(&text, "%s%s", form->tail, draw(&seed, 2) ? end : "");
	return text_take(&text);
}

static void an_edit_changes_only_its_own_bytes(void)
{
	for (uint64_t seed = 0; seed < ROUNDS * COUNT_OF(forms); seed++) {
		const struct form *form = &forms[seed % COUNT_OF(forms)];
		size_t chosen = sf_mix(seed, 0) % 12;
		AUTO_FREE char *key = xformat("key%zu", chosen);
		AUTO_FREE char *before = compose(form, seed, chosen, NULL);
		AUTO_FREE char *expected = compose(form, seed, chosen, "new value");

		AUTO(sample_free) struct site_call sample = { 0 };

		CHECK(sample_load(&sample, form->syntax, before) == 0);

		AUTO_FREE char *after = edited(&sample, &(struct change){ .locator = { .key = key },
									  .value = "new value" });

		CHECK_TEXT(after, expected);
	}
}

static void an_added_option_is_one_insertion_and_is_then_found(void)
{
	const struct change change = { .locator = { .key = "key" }, .value = "added" };

	for (uint64_t seed = 0; seed < ROUNDS * COUNT_OF(forms); seed++) {
		const struct form *form = &forms[seed % COUNT_OF(forms)];
		AUTO_FREE char *before = compose(form, seed, 0, NULL);
		AUTO(sample_free) struct site_call sample = { 0 };
		AUTO(sample_free) struct site_call again = { 0 };
		size_t same = 0;

		CHECK(sample_load(&sample, form->syntax, before) == 0);

		AUTO_FREE char *after = edited(&sample, &change);

		while (before[same] && before[same] == after[same])
			same++;
		CHECK(has_suffix(after, before + same));
		CHECK(sample_load(&again, form->syntax, after) == 0);
		CHECK(again.config.refs.count == sample.config.refs.count + 1);
		CHECK_TEXT(config_find(&again.config, &change.locator).entry->value, "added");
	}
}

/* Whatever the bytes are, each mutant of each option is a splice within the file. */
static void garbage_is_survived(void)
{
	static const char *const pieces[] = { "a",  "b1", " ",	"\n", "\r\n",	  "=", ":",
					      "#",  ";",  "\\", "\"", "'",	  "{", "}",
					      "[",  "]",  "<",	">",  "</",	  "$", "\xff",
					      "10", "on", "/x", "\t", "1.2.3.4:5" };

	for (uint64_t seed = 0, state = 0; seed < ROUNDS * COUNT_OF(forms); seed++) {
		AUTO(sample_free) struct site_call sample = { 0 };
		AUTO(options_free) struct config_options options = { 0 };
		AUTO(text_free) struct text text = { 0 };

		for (size_t i = draw(&state, 30); i > 0; i--)
			text_add(&text, ONE_OF(&state, pieces));
		if (sample_load(&sample, forms[seed % COUNT_OF(forms)].syntax, text_string(&text)) <
			    0 ||
		    options_gather(&sample.config, &options, &(struct error){ 0 }) < 0)
			continue;
		VEC_EACH(option, &options.list) {
			const struct mutate_params params = { &sample.config.syntax_options, option,
							      NULL, ALL_GENERATORS, seed };
			AUTO(mutants_free) struct mutants mutants = { 0 };

			mutants_make(&params, &mutants);
			VEC_EACH(mutant, &mutants.list) {
				AUTO_FREE char *after = edited(
					&sample,
					&(struct change){ option_locator(option), mutant->key,
							  mutant->delimiter, mutant->value });

				CHECK(strstr(after, mutant->value));
			}
		}
	}
}

RUN_TESTS(TEST(keys_match_whole), TEST(absent_options_go_into_their_section),
	  TEST(xml_keeps_its_comments),
	  TEST(test_suites_of_nginx_are_edited_within_their_configurations),
	  TEST(an_edit_changes_only_its_own_bytes),
	  TEST(an_added_option_is_one_insertion_and_is_then_found), TEST(garbage_is_survived))
