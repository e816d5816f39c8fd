/* Reads CeitInspector's files, and says the same as a target does. */
#pragma once

#include "base/json_write.h"

/*
 * A target's document for the folder. Without `with_scripts` it needs only setting.json and
 * option_list.json, and cannot be run. `generators` is set to the folder's misconf_mode.
 */
int ceit_read_dir(const char *directory, bool with_scripts, struct json_object **out,
		  unsigned *generators, struct error *err);
