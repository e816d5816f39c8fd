/* Which system call trials show the same defect, and which defects matter most. */
#pragma once

#include "model/finding.h"

struct finding_keys call_finding_keys(const struct trial_result *result);
