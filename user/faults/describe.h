/* Describes trials whose faults are rules on system calls. */
#pragma once

#include "trial/description.h"

extern const struct trial_description_ops call_description;

/* A new string such as `write on "f" fails with ENOSPC once`. */
char *call_fault_phrase(const struct trial_result *result);
/* "sed's ", if the fault hit another program than the target; or else "". */
char *call_fault_owner(const char *target_name, const struct trial_result *result);
