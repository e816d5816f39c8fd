/*
 * The trials of a configuration campaign. The spec of one has "site", "option", "mutant",
 * "generator", "text", "original" and "value", and as needed "section", "first_word", "key",
 * "delimiter", "part" (the piece of the value that changed), "port" (where the server then
 * listens), "busy_port" and "no_read_back".
 */
#pragma once

#include "target/target.h"

struct misconf_settings {
	unsigned generators;
	struct strings options, mutants; /* only these; none means all */
	bool file_optional;		 /* a list's own values will do without it */
};

/* {"sites": [option...], "trials": [spec...], "digest": of the files}, and at times a "warning" */
int misconf_plan(const struct target *target, const struct misconf_settings *settings,
		 uint64_t seed, struct json_object **out, struct error *err);
