/* The inputs of one report: campaigns, SyscaLLM's results, and generated errorloads. */
#pragma once

#include "report/gen_stats.h"
#include "report/imported.h"
#include "store/read.h"

struct input {
	char *path;
	const char *label;	  /* the part of the path that differs from the other inputs */
	struct store *store;	  /* NULL for a result CSV */
	struct imported imported; /* of a result CSV */
	struct summary summary;
};

struct inputs {
	VEC(struct input) campaigns;
	struct gen_stats_list errorloads;
	const char *finding; /* of the only campaign, if just its bug report is wanted: a number, an
				id or "all" */
	struct strings warnings; /* from reading the inputs and from writing the report */
};

enum input_kind {
	INPUT_COMPARABLE, /* whatever inputs_read reads or refuses */
	INPUT_EXPERIMENT,
	INPUT_TRACE,
};

enum input_kind input_kind_of(const char *path);

/* `out` starts zeroed, and needs inputs_free even after a failure. */
int inputs_read(const struct strings *paths, struct prices prices, struct inputs *out,
		struct error *err);
void inputs_free(struct inputs *inputs);

/* Classifies findings as new, known or fixed; see known_read. A NULL path does nothing. */
int inputs_apply_known(struct inputs *inputs, const char *known_path, struct error *err);
/* The findings that are not known. */
size_t inputs_new_findings(const struct inputs *inputs);
bool inputs_have_verdict(const struct inputs *inputs, enum verdict verdict);

/* In the order of the trials' ids. Fails, and passes no more trials, at an unknown source. */
int input_each_trial(const struct input *input, struct result_sink sink, struct error *err);
