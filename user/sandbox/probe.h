/* Tests whether the campaign sandbox works here, by running a function in one. */
#pragma once

#include "base/error.h"

int probe_sandbox(struct error *why_not);
