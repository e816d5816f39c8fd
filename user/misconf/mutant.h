/* The generators, which make wrong edits of an option. docs/misconf.md lists their mutants. */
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

/* What a trial has to make before the mutant is wrong in the way that its name says. */
#define FIXTURE_DIR "/tmp/sysfault-props"
#define FIXTURE_EMPTY_DIR FIXTURE_DIR "/folder"
#define FIXTURE_EMPTY_FILE FIXTURE_DIR "/empty"
#define FIXTURE_LOCKED FIXTURE_DIR "/locked" /* nothing in it can be opened, even by root */
#define FIXTURE_LOCKED_FILE FIXTURE_LOCKED "/unreadable"

struct mutant {
	char *name;
	enum generator generator;
	char *key;	       /* NULL if it stays */
	const char *delimiter; /* NULL if it stays */
	char *value;	       /* the whole */
	size_t index;	       /* of the part that changed */
	char *part;	       /* its new text; NULL if none changed */
	uint16_t busy_port;    /* that someone else is to hold; or 0 */
};

struct mutants {
	VEC(struct mutant) list;
};

const char *generator_name(enum generator generator);
/* Adds to a set of bits: names with commas between them, or "all". */
int generators_parse(const char *text, unsigned *set, struct error *err);

struct mutate_params {
	const struct syntax_options *syntax_options;
	const struct config_option *option;
	const struct config_option *neighbour; /* may be NULL */
	unsigned generators;
	uint64_t seed;
};

/* None equals the original, or one that an earlier generator has made. */
void mutants_make(const struct mutate_params *params, struct mutants *out);
void mutants_free(struct mutants *mutants);
