/* Describes trials whose faults are rules on system calls. */
#pragma once

#include "trial/description.h"

extern const struct trial_description_ops call_description;
