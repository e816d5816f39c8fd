/* Finds out whether the sandbox of campaigns works here, by running something in one. */
#pragma once

#include "base/error.h"

int probe_sandbox(struct error *why_not);
