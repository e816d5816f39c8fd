/* The values that several parts of an experiment's file have. Each accepts an absent value. */
#pragma once

#include "experiment/experiment.h"

/* Fills in an error at the cursor, with a remedy. Returns -1. */
int refuse_at(struct json_cursor cursor, const char *hint, struct error *err, const char *format,
	      ...) PRINTF(4);

int read_time(struct json_cursor cursor, uint64_t min_ns, uint64_t max_ns, uint64_t *out,
	      struct error *err);
/* A list of 1 to `max` items, which must be present. */
int read_list(struct json_cursor cursor, size_t max, struct error *err);
/* Which of `keys`, a list that ends with NULL, the object has. It must have exactly one. */
int read_choice(struct json_cursor object, const char *const *keys, size_t *out, struct error *err);
/* Adds a name, which must be present and new, to `names`. */
int read_new_name(struct json_cursor cursor, struct strings *names, const char **out,
		  struct error *err);
/* The index of `name` among `names`, which are those of a `kind` such as "probe". */
int find_name(struct json_cursor cursor, const char *name, const struct strings *names,
	      const char *kind, size_t *out, struct error *err);
/* The object's max_errors and percentiles. */
int read_thresholds(struct json_cursor object, struct thresholds *out, struct error *err);
