/* The job that `sysfault gen` passes to the program sysfault-gen, as JSON in one argument. */
#pragma once

#include "base/json_read.h"

#define GEN_PROGRAM "sysfault-gen"
#define GEN_JOB_ARGUMENT "--job"
#define GEN_DEFAULT_MODEL "gpt-5.2"

struct gen_job {
	const char *output, *model;
	const char *man_dir, *sections; /* or NULL */
	struct strings calls;
	bool success, error_code; /* the modes */
	uint64_t runs, parallel, retries, timeout_ns;
	uint64_t max_values;		/* in one reply; or 0 */
	struct json_object *parameters; /* added to each request */
	double price_in, price_out;	/* in USD for a million tokens; negative if unknown */
	bool offline, dry_run, json;
	struct json_object *document; /* owns the strings of a decoded job */
};

char *gen_job_encode(const struct gen_job *job);
int gen_job_decode(const char *text, struct gen_job *out, struct error *err);
void gen_job_free(struct gen_job *job);
