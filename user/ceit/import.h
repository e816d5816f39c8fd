/* Converts CeitInspector's files to a target. */
#pragma once

#include "base/json_write.h"

/*
 * Builds a target document from the directory. Without `with_scripts`, only setting.json and
 * option_list.json are needed, and the target cannot be run. `generators` is set from misconf_mode.
 */
int ceit_read_dir(const char *directory, bool with_scripts, struct json_object **out,
		  unsigned *generators, struct error *err);
