/* What a maintainer needs beyond a verdict. That takes further runs, so only findings get it. */
#pragma once

#include "trial/trial.h"

/*
 * Reruns the trial under ptrace with every call recorded, and then under strace if that is
 * installed. Adds to the trial's result what those runs show, if they have the same verdict.
 */
void call_gather_evidence(struct trial *trial);
