/* Finds a trial's description, and words the trial's faults alike for every format. */
#pragma once

#include "trial/source.h"

/* The operations of the trial's source, or the defaults if the source is unknown. */
const struct trial_description_ops *description_of(const struct trial_result *result);
/* Fails if this version does not know the trial's source. */
int check_source(const struct trial_result *result, struct error *err);
/* Fills in the error for a name in the store that this version does not know. Returns -1. */
int error_unknown_name(struct error *err, const char *owner, const char *what, const char *name);

/* Whether a report lists the trial's faults. The details may show a single fault in their place. */
bool lists_faults(const struct trial_result *result, const struct details *details);

/* "lost", "partly lost", or NULL for an operation that lasted. */
const char *fate_text(enum op_fate fate);

/* These return new strings. */

/* As in "save (app.py:9)"; NULL if the result has no place. */
char *place_text(const struct trial_result *result);
/* The place alone; or, if it has no name, a function that it calls and that has one. May be NULL.
 */
char *named_place_text(const struct trial_result *result);
/* On which file systems the operations of the timeline are lost; NULL if none of them is. */
char *file_systems_text(const struct data_report *data);

/* "fired 2 times; a lie: ...", or "" if the trial has no counts for each fault. */
char *fault_hits_text(const struct trial_result *result, size_t index);
/* The fault, followed by fault_hits_text in parentheses. */
char *fault_with_hits(const struct trial_result *result, size_t index);
/* "1. FAULT (fired once); 2. FAULT (did not fire)" */
char *fault_list_text(const struct trial_result *result);
