/* What a generator gets for one part of one option. */
#pragma once

#include "misconf/mutant.h"

struct brood {
	const struct breeding *breeding;
	enum generator generator;
	size_t index;
	const char *text; /* of the part */
	const struct constraint *constraint;
	struct mutants *out;
};

/* A mutant with this text for the part. Takes it over. Returns NULL if the mutant is dropped. */
struct mutant *brood_add(const struct brood *brood, const char *name, char *text);
/* A mutant with another key, which it takes over, or another delimiter. */
void brood_add_slip(const struct brood *brood, const char *name, char *key, const char *delimiter);
/* Depends on the seed, the option, the part and `name`, and on nothing else. */
uint64_t brood_random(const struct brood *brood, const char *name);

/* CeitInspector's. */
void generate_conftest(const struct brood *brood);
void generate_conferr(const struct brood *brood);
void generate_confdiagdetector(const struct brood *brood);
void generate_casealt(const struct brood *brood);
void generate_fuzzing(const struct brood *brood);

/* Mistakes that a parser cannot catch by their form. */
void generate_boundary(const struct brood *brood);
void generate_near_miss(const struct brood *brood);
void generate_environment(const struct brood *brood);
