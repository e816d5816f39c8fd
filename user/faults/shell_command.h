/* Looks for a way to see a finding with nothing but a shell, such as a ulimit or /dev/full. */
#pragma once

#include "trial/trial.h"

/* Tries the real thing behind `rule`. Sets the result's `shell` if that gives the same result. */
void find_shell_command(struct trial *trial, const struct rule *rule);
