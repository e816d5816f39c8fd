/* Explains the terms of a report to readers who are new to sysfault. */
#pragma once

#include "model/verdict.h"

#include <stddef.h>

struct term {
	const char *name, *title, *meaning;
};

/* All verdicts in the order of a report: the worst first, and last those that tested nothing. */
enum verdict verdict_at(size_t position);
struct term verdict_term(enum verdict verdict);
/* What a sound program does instead, as a sentence. NULL for a verdict that is never a finding. */
const char *verdict_expectation(enum verdict verdict);
/* False if the fault never reached the program. */
bool verdict_is_a_test(enum verdict verdict);

const char *realism_meaning(enum realism realism);

/* What became of a site or an option. */
enum site_state {
	SITE_FAULTED,
	SITE_NOT_TRIGGERED,
	SITE_NOT_REACHED,
	/* The reasons why a plan omits a site. */
	SITE_NO_FAULT,
	SITE_FAILS_ANYWAY,
	SITE_LOADER,
	SITE_RUNTIME,
	SITE_LAUNCHER,
	SITE_FILTERED,
	SITE_TEST_RUNNER,
	SITE_STATE_COUNT
};

struct term site_state_term(enum site_state state);
/* Returns false for an unknown name. */
bool site_state_parse(const char *name, enum site_state *out);
