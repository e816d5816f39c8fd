/* What the sandbox has to do with a call that failed. */
#pragma once

#include "observe/failure_log.h"
#include "sandbox/state.h"

/* The reason and the remedy; NULL if the call would have failed outside too. */
const char *sandbox_cause(const struct sandbox *sandbox, const struct call_failure *failure);
