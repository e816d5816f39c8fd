/* The input and the output of a generator of mutants. */
#pragma once

#include "misconf/option.h"

enum generator {
	GENERATOR_CONFTEST,
	GENERATOR_CONFERR,
	GENERATOR_CONFDIAGDETECTOR,
	GENERATOR_CASEALT,
	GENERATOR_FUZZING,
	GENERATOR_BOUNDARY,
	GENERATOR_NEAR_MISS,
	GENERATOR_ENVIRONMENT,
	GENERATOR_COUNT
};

#define ALL_GENERATORS ((1U << GENERATOR_COUNT) - 1)

/* Files that a trial must create for a mutant to be wrong in the way that its name says. */
#define FIXTURE_DIR "/tmp/sysfault-props"
#define FIXTURE_EMPTY_DIR FIXTURE_DIR "/folder"
#define FIXTURE_EMPTY_FILE FIXTURE_DIR "/empty"
#define FIXTURE_LOCKED FIXTURE_DIR "/locked" /* nothing in it can be opened, even by root */
#define FIXTURE_LOCKED_FILE FIXTURE_LOCKED "/unreadable"

struct mutant {
	char *name;
	enum generator generator;
	char *key;	       /* NULL if unchanged */
	const char *delimiter; /* NULL if unchanged */
	char *value;	       /* the whole value */
	size_t index;	       /* of the part that changed */
	char *part;	       /* its new text; NULL if none changed */
	uint16_t busy_port;    /* a port that the trial must occupy; or 0 */
};

struct mutants {
	VEC(struct mutant) list;
};

struct mutate_params {
	const struct syntax_options *syntax_options;
	const struct config_option *option;
	const struct config_option *neighbour; /* may be NULL */
	unsigned generators;
	uint64_t seed;
};

/* The input of one generator for one part of one option. */
struct generator_ctx {
	const struct mutate_params *params;
	enum generator generator;
	size_t index;
	const char *text; /* of the part */
	const struct constraint *constraint;
	struct mutants *out;
};

/* Adds a mutant with `text`, which it then owns, as the part. Returns NULL for a duplicate. */
struct mutant *mutant_add_value(const struct generator_ctx *ctx, const char *name, char *text);
/* Adds a mutant with another key, which it then owns, or with another delimiter. */
void mutant_add_key(const struct generator_ctx *ctx, const char *name, char *key,
		    const char *delimiter);
/* Depends on the seed, the option, the part and `name`, and on nothing else. */
uint64_t generator_random(const struct generator_ctx *ctx, const char *name);

/* CeitInspector's generators. */
void generate_conftest(const struct generator_ctx *ctx);
void generate_conferr(const struct generator_ctx *ctx);
void generate_confdiagdetector(const struct generator_ctx *ctx);
void generate_casealt(const struct generator_ctx *ctx);
void generate_fuzzing(const struct generator_ctx *ctx);

/* Mistakes that a parser cannot catch by their form. */
void generate_boundary(const struct generator_ctx *ctx);
void generate_near_miss(const struct generator_ctx *ctx);
void generate_environment(const struct generator_ctx *ctx);
