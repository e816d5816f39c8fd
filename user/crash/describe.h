/* Describes kills and power cuts. */
#pragma once

#include "trial/description.h"

#define CRASH_NO_CALL "none" /* the `syscall` of a crash after a server's workload */

extern const struct trial_description_ops crash_description;

/* A new string such as `it is killed before write on "f"`. */
char *crash_phrase(const struct trial_result *result);
