/* The files that a stopped tracee's call names. */
#pragma once

#include "ptrace/tracee.h"

/* The first one, as it is written; or NULL. */
char *tracee_first_path(const struct tracee *tracee);
/*
 * A bit for each of `paths` that the call names, or names something under: as it is written, or
 * where its links lead.
 */
uint64_t tracee_match_paths(const struct tracee *tracee, const struct strings *paths);
