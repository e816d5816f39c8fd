/* What one report is about: campaigns, SyscaLLM's results, and generated errorloads. */
#pragma once

#include "report/gen_stats.h"
#include "report/imported.h"
#include "store/store.h"

struct input {
	char *path;
	const char *label;	  /* as much of the path as tells it from the others */
	struct store *store;	  /* NULL for a result CSV */
	struct imported imported; /* of a result CSV */
	struct json_object *summary;
};

struct inputs {
	VEC(struct input) campaigns;
	struct json_object *generations; /* see generation.h */
	struct strings warnings;	 /* also of writing the report */
};

/* `out` starts zeroed, and needs inputs_free even after a failure. */
int inputs_read(const struct strings *paths, struct prices prices, struct inputs *out,
		struct error *err);
void inputs_free(struct inputs *inputs);

/* Into new, known and fixed, by the folder or file at `known_path`. NULL does nothing. */
int inputs_sort_findings(struct inputs *inputs, const char *known_path, struct error *err);
/* The findings that are not known. */
size_t inputs_new_findings(const struct inputs *inputs);
bool inputs_have_verdict(const struct inputs *inputs, enum verdict verdict);

struct trial_sink {
	/* The record is a line of --format jsonl, and may be changed. */
	void (*take)(void *context, struct json_object *record);
	void *context;
};

/* In the order of their ids. */
int input_each_trial(const struct input *input, struct trial_sink sink, struct error *err);
