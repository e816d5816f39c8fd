/* The grammar of rules: strace's, and sysfault's additions. */
#pragma once

#include "model/rule.h"

enum rule_spelling {
	SPELLING_EXACT, /* exactly strace's syntax */
	SPELLING_LOOSE, /* from a file: any letter case, and blanks around the parts */
};

/*
 * "inject=...", "fault=..." or "condition=...". `out` starts zeroed, and needs rule_free even after
 * a failure.
 */
int rule_parse(const char *text, enum rule_spelling spelling, struct rule *out, struct error *err);
