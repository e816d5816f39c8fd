/* Looks for an strace line that kills a command at the moment at which it loses data. */
#pragma once

#include "trial/trial.h"

void crash_gather_evidence(struct trial *trial);
