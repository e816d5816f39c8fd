/* Keeps the source lines around a finding with its trial, since the file may be edited later. */
#pragma once

#include "model/input_files.h"
#include "model/trial_result.h"
#include "target/target.h"

/*
 * Leaves `result->excerpt` empty unless the file is known to be the one that ran: an input of the
 * golden runs that has not changed since, or a file that is no newer than what was built from it.
 */
void excerpt_take(const struct target *target, const struct input_files *inputs,
		  struct trial_result *result);
