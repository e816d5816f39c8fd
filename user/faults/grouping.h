/* Which system call trials show the same defect, and which defects matter most. */
#pragma once

#include "model/finding.h"

struct finding_keys call_finding_keys(const struct trial_result *result);
/* Adds up to `count` of the nearest frames outside the C library. */
uint64_t hash_own_frames(uint64_t hash, const struct backtrace *stack, size_t count);
/* What the target did; and for a wrong result, which of its outputs is wrong. */
uint64_t hash_effect(const struct trial_result *result);
/* Joins the trials in which a lack of memory does the same harm, whichever kind of fault it is. */
uint64_t hash_memory_evidence(const struct trial_result *result);
