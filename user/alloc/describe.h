/* How reports word a trial that fails an allocation. */
#pragma once

#include "trial/description.h"

extern const struct trial_description_ops alloc_description;

/* "malloc fails once" */
char *alloc_phrase(const struct trial_result *result);
