/* The list of trial sources. */
#pragma once

#include "trial/source.h"

/* NULL if there is no such source. */
const struct trial_source_ops *source_named(const char *name);
/* The first source of that kind of campaign, or NULL. */
const struct trial_source_ops *source_of_campaign(const char *kind);
