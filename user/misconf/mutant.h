/* Creates mutants: wrong edits of an option. docs/misconf.md lists those of each generator. */
#pragma once

#include "misconf/generator.h"

const char *generator_name(enum generator generator);
/* Adds comma-separated generator names, or "all", to a bit set. */
int generators_parse(const char *text, unsigned *set, struct error *err);

/* No mutant equals the original value, or a mutant of an earlier generator. */
void mutants_make(const struct mutate_params *params, struct mutants *out);
void mutants_free(struct mutants *mutants);
