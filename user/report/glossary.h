/* What the words of a report mean, for readers who have not met sysfault. */
#pragma once

#include "model/verdict.h"

#include <stddef.h>

struct term {
	const char *name, *title, *meaning;
};

/* All verdicts in the order of a report: the worst first, and last those that tested nothing. */
enum verdict verdict_at(size_t place);
struct term verdict_term(enum verdict verdict);
bool verdict_is_known(const char *name);
/* False if the fault never reached the program. */
bool verdict_is_a_test(enum verdict verdict);

const char *realism_meaning(enum realism realism);

/* What can become of a site or an option. The list ends with a term that has no name. */
const struct term *site_terms(void);
