#include "report/gen_stats.h"

#include "errorload/load_tree.h"

#include <stdio.h>

#define RECORD_FORMAT "sysfault-gen-request"
#define RECORD_VERSION 1

DEFINE_AUTO(FILE *, fclose)

static const char *const statuses[] = { "clean", "out_of_range", "empty", "invalid", "no_reply" };

static void add_to(struct json_object *tally, const char *key, uint64_t more)
{
	json_put_u64(tally, key, json_number(tally, key) + more);
}

static void take_request(struct json_object *by_name, struct json_object *request)
{
	const char *model = json_text(request, "model"), *mode = json_text(request, "mode");
	AUTO_FREE char *name = xformat("%s %s", mode, model);
	struct json_object *tally = json_child(by_name, name),
			   *values = json_child(request, "values");
	uint64_t documented = 0;

	if (!tally) {
		tally = json_put(by_name, name, json_new_object());
		json_put_string(tally, "model", model);
		json_put_string(tally, "mode", mode);
	}
	for (size_t i = 0; i < json_count(values); i++)
		documented += json_flag(json_at(values, i), "documented");
	add_to(tally, "requests", 1);
	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		add_to(tally, statuses[i], strcmp(json_text(request, "status"), statuses[i]) == 0);
	add_to(tally, "values", json_count(values));
	add_to(tally, "documented", documented);
	add_to(tally, "input_tokens", json_number(request, "input_tokens"));
	add_to(tally, "output_tokens", json_number(request, "output_tokens"));
}

static void put_cost(struct json_object *tally, struct prices prices)
{
	double cost = prices.in * (double)json_number(tally, "input_tokens") +
		      prices.out * (double)json_number(tally, "output_tokens");

	if (prices.in >= 0)
		json_put_real(tally, "cost_usd", cost / 1e6, 6);
}

int generation_read(const char *directory, struct prices prices, struct json_object *tallies,
		    struct strings *warnings, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" GEN_RECORD_NAME, directory);
	AUTO(fclose_at) FILE *file = fopen(path, "re");
	AUTO_JSON struct json_object *by_name = json_new_object();
	AUTO_FREE char *line = NULL;

	if (!file)
		return error_sys(err, "%s", path);
	for (size_t room = 0, number = 1; getline(&line, &room, file) > 0; number++) {
		AUTO_JSON struct json_object *request = NULL;
		const char *unmarked = after_prefix(line, "\xef\xbb\xbf");

		if (!line[strspn(line, " \t\r\n")])
			continue;
		/* A full disk can leave half a line. */
		if (json_parse(unmarked ? unmarked : line, &request, err) < 0)
			strings_take(warnings,
				     xformat("%s: skipped line %zu: it is not JSON", path, number));
		else if (json_expect_format(json_root(request), RECORD_FORMAT, RECORD_VERSION,
					    err) < 0)
			return error_wrap(err, "%s: line %zu", path, number);
		else
			take_request(by_name, request);
	}
	if (ferror(file))
		return error_sys(err, "%s", path);
	if (!json_object_object_length(by_name))
		return error_set(err, "%s records no request", path);
	json_object_object_foreach(by_name, name, tally) {
		(void)name;
		json_put_string(tally, "folder", directory);
		put_cost(tally, prices);
		json_append(tallies, json_object_get(tally));
	}
	return 0;
}
