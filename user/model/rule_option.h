/* The options of rules and conditions, and the parser of each one's value. */
#pragma once

#include "model/rule.h"

struct rule_option {
	const char *name;
	int (*parse)(struct rule *rule, const struct rule_option *option, char *value,
		     struct error *err);
	int which; /* the phase or argument, for options that come in a family */
	enum {
		ACTION = 1 << 0,  /* a rule needs one of these, and fault= allows none but error= */
		REPEATS = 1 << 1, /* the last one counts */
		BARE = 1 << 2,	  /* takes no value */
		VERBATIM = 1 << 3, /* the value's letter case matters */
		ENDPOINT = 1 << 4, /* the value may have colons */
		FILTER = 1 << 5,   /* a condition takes it too */
		OF_CONDITION = 1 << 6,
	} traits;
};

/* Ends with a row that has no name. */
extern const struct rule_option rule_option_table[];
