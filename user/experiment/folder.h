/* The folder of an experiment's results. */
#pragma once

#include "base/error.h"

#define TRACES_FOLDER "traces"

/*
 * Makes the folder, and moves an earlier experiment's results to earlier/N in it. Returns a
 * descriptor that keeps other experiments out while it is open.
 */
int folder_prepare(const char *folder, struct error *err);
