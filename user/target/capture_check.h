/* Checks that a step uses only values that some step before it captures. */
#pragma once

#include "target/target.h"

int captures_check(const struct target *target, struct error *err);
