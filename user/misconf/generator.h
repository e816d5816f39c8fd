/* What a generator gets for one part of one option. */
#pragma once

#include "misconf/mutant.h"

struct generator_ctx {
	const struct mutate_params *params;
	enum generator generator;
	size_t index;
	const char *text; /* of the part */
	const struct constraint *constraint;
	struct mutants *out;
};

/* A mutant with this text for the part. Takes it over. Returns NULL if the mutant is dropped. */
struct mutant *mutant_add_value(const struct generator_ctx *ctx, const char *name, char *text);
/* A mutant with another key, which it takes over, or another delimiter. */
void mutant_add_key(const struct generator_ctx *ctx, const char *name, char *key,
		    const char *delimiter);
/* Depends on the seed, the option, the part and `name`, and on nothing else. */
uint64_t generator_random(const struct generator_ctx *ctx, const char *name);

/* CeitInspector's. */
void generate_conftest(const struct generator_ctx *ctx);
void generate_conferr(const struct generator_ctx *ctx);
void generate_confdiagdetector(const struct generator_ctx *ctx);
void generate_casealt(const struct generator_ctx *ctx);
void generate_fuzzing(const struct generator_ctx *ctx);

/* Mistakes that a parser cannot catch by their form. */
void generate_boundary(const struct generator_ctx *ctx);
void generate_near_miss(const struct generator_ctx *ctx);
void generate_environment(const struct generator_ctx *ctx);
