#pragma once

#include "trial/source.h"

extern const struct trial_source_ops config_source;
