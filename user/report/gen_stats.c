#include "report/gen_stats.h"

#include "base/codec.h"
#include "errorload/load_tree.h"

#include <stdio.h>

#define RECORD_FORMAT "sysfault-gen-request"
#define RECORD_VERSION 1

DEFINE_AUTO(FILE *, fclose)

static const struct codec_field stats_fields[] = {
	ALWAYS(struct gen_stats, model, "model"),
	ALWAYS(struct gen_stats, mode, "mode"),
	ALWAYS(struct gen_stats, requests, "requests"),
	ALWAYS(struct gen_stats, clean, "clean"),
	ALWAYS(struct gen_stats, out_of_range, "out_of_range"),
	ALWAYS(struct gen_stats, empty, "empty"),
	ALWAYS(struct gen_stats, invalid, "invalid"),
	ALWAYS(struct gen_stats, no_reply, "no_reply"),
	ALWAYS(struct gen_stats, values, "values"),
	ALWAYS(struct gen_stats, documented, "documented"),
	ALWAYS(struct gen_stats, input_tokens, "input_tokens"),
	ALWAYS(struct gen_stats, output_tokens, "output_tokens"),
	ALWAYS(struct gen_stats, directory, "folder"),
	{ 0 },
};
static const struct codec stats_codec = STRUCT_CODEC(struct gen_stats, stats_fields);

/* The entries from index `first` on belong to the record that is being read. */
static struct gen_stats *find_or_add(struct gen_stats_list *all, size_t first, const char *model,
				     const char *mode)
{
	for (size_t i = first; i < all->list.count; i++)
		if (strcmp(all->list.items[i].model, model) == 0 &&
		    strcmp(all->list.items[i].mode, mode) == 0)
			return &all->list.items[i];

	struct gen_stats *stats = VEC_ADD(&all->list);

	stats->model = xstrdup(model);
	stats->mode = xstrdup(mode);
	return stats;
}

static void count_request(struct gen_stats_list *all, size_t first, struct json_object *request)
{
	struct gen_stats *stats =
		find_or_add(all, first, json_text(request, "model"), json_text(request, "mode"));
	struct json_object *values = json_child(request, "values");
	const char *status = json_text(request, "status");

	stats->requests++;
	stats->clean += strcmp(status, "clean") == 0;
	stats->out_of_range += strcmp(status, "out_of_range") == 0;
	stats->empty += strcmp(status, "empty") == 0;
	stats->invalid += strcmp(status, "invalid") == 0;
	stats->no_reply += strcmp(status, "no_reply") == 0;
	stats->values += json_count(values);
	for (size_t i = 0; i < json_count(values); i++)
		stats->documented += json_flag(json_at(values, i), "documented");
	stats->input_tokens += json_number(request, "input_tokens");
	stats->output_tokens += json_number(request, "output_tokens");
}

static void set_cost(struct gen_stats *stats, struct prices prices)
{
	double cost =
		prices.in * (double)stats->input_tokens + prices.out * (double)stats->output_tokens;

	stats->has_cost = prices.in >= 0;
	stats->cost_usd = stats->has_cost ? cost / 1e6 : 0;
}

int gen_stats_read(const char *directory, struct prices prices, struct gen_stats_list *out,
		   struct strings *warnings, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" GEN_RECORD_NAME, directory);
	AUTO(fclose_at) FILE *file = fopen(path, "re");
	size_t first = out->list.count;
	AUTO_FREE char *line = NULL;

	if (!file)
		return error_sys(err, "%s", path);
	for (size_t capacity = 0, number = 1; getline(&line, &capacity, file) > 0; number++) {
		AUTO_JSON struct json_object *request = NULL;
		const char *unmarked = after_prefix(line, "\xef\xbb\xbf");

		if (!line[strspn(line, " \t\r\n")])
			continue;
		if (json_check_size(line, err) < 0)
			return error_wrap(err, "%s: line %zu", path, number);
		/* A full disk can leave half a line. */
		if (json_parse(unmarked ? unmarked : line, &request, err) < 0)
			strings_take(warnings,
				     xformat("%s: skipped line %zu: it is not JSON", path, number));
		else if (json_expect_format(json_root(request), RECORD_FORMAT, RECORD_VERSION,
					    err) < 0)
			return error_wrap(err, "%s: line %zu", path, number);
		else
			count_request(out, first, request);
	}
	if (ferror(file))
		return error_sys(err, "%s", path);
	if (out->list.count == first)
		return error_set(err, "%s records no request", path);
	for (size_t i = first; i < out->list.count; i++) {
		out->list.items[i].directory = xstrdup(directory);
		set_cost(&out->list.items[i], prices);
	}
	return 0;
}

struct json_object *gen_stats_to_json(const struct gen_stats_list *all)
{
	struct json_object *array = json_new_array();

	VEC_EACH(stats, &all->list) {
		struct json_object *object = json_append(array, codec_encode(&stats_codec, stats));

		if (stats->has_cost)
			json_put_real(object, "cost_usd", stats->cost_usd, 6);
	}
	return array;
}

void gen_stats_free(struct gen_stats_list *all)
{
	VEC_EACH(stats, &all->list)
		codec_free(&stats_codec, stats);
	VEC_FREE(&all->list);
}
