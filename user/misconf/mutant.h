/* The generators, which make wrong edits of an option. docs/misconf.md lists their mutants. */
#pragma once

#include "misconf/generator.h"

const char *generator_name(enum generator generator);
/* Adds to a set of bits: names with commas between them, or "all". */
int generators_parse(const char *text, unsigned *set, struct error *err);

/* None equals the original, or one that an earlier generator has made. */
void mutants_make(const struct mutate_params *params, struct mutants *out);
void mutants_free(struct mutants *mutants);
