/* Explains why a rule never fired. */
#pragma once

#include "engine/engine.h"

/* The likely reason, as a phrase; NULL if the rule did fire. */
char *explain_unfired_rule(const struct engine *engine, const struct ruleset *rules, size_t index);
