/* What a maintainer needs beyond a verdict. It takes further runs, so only findings get it. */
#pragma once

#include "campaign/trial.h"

/*
 * Runs the trial again under ptrace with every call recorded, and then under strace if that is
 * installed. Adds to `record` what those runs show, if they end in the same verdict.
 */
void evidence_gather(struct trial *trial, struct json_object *record);
