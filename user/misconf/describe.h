/* Describes trials whose fault is an edit to a configuration file. */
#pragma once

#include "trial/description.h"

extern const struct trial_description_ops config_description;
