/* Reading a target's lists of steps. */
#pragma once

#include "target/target.h"

/* A list of steps, or one step. */
int steps_read(struct json_place place, struct steps *out, struct error *err);
void steps_free(struct steps *steps);
/* A list of words, or one string for sh -c. */
int command_read(struct json_place place, struct strings *argv, struct error *err);
/* The text with each {i} replaced by the number. */
char *step_expand(const char *text, uint64_t number);
/* How messages name the step. */
char *step_label(const struct step *step, uint64_t number);
