/* The validity and cost of generated errorloads, from the record that `sysfault gen` writes. */
#pragma once

#include "base/json_write.h"

/* In USD for a million tokens; negative if not given. */
struct prices {
	double in, out;
};

#define NO_PRICES ((struct prices){ -1, -1 })

/* The requests to one model in one mode. */
struct gen_stats {
	char *directory, *model, *mode;
	uint64_t requests;
	uint64_t clean, out_of_range, empty, invalid, no_reply; /* the requests, by status */
	uint64_t values, documented;
	uint64_t input_tokens, output_tokens;
	bool has_cost;
	double cost_usd;
};

struct gen_stats_list {
	VEC(struct gen_stats) list;
};

/* Appends an entry for each model and mode in the directory's record. */
int gen_stats_read(const char *directory, struct prices prices, struct gen_stats_list *out,
		   struct strings *warnings, struct error *err);
/* An array of the entries. */
struct json_object *gen_stats_to_json(const struct gen_stats_list *all);
void gen_stats_free(struct gen_stats_list *all);
