/* The faults of one run, with their rules parsed. */
#pragma once

#include "model/ruleset.h"
#include "model/trial_spec.h"

#define NO_RULE SIZE_MAX

/* A zeroed set has no faults, as in a golden run. */
struct fault_set {
	const struct fault *faults;
	size_t count;
	size_t *rule_of; /* for each fault, its index in `rules`; or NO_RULE */
	/* The faults' rules. A source may append rules that serve a fault and are none themselves.
	 */
	struct ruleset rules;
};

/* The spec must outlive the set. `out` starts zeroed, and needs freeing even after a failure. */
int fault_set_parse(const struct trial_spec *spec, struct fault_set *out, struct error *err);
/* NULL if that fault is no rule. */
struct rule *fault_set_rule(const struct fault_set *set, size_t fault);
/* Whether no other fault waits for this one, or comes later than it by a trigger. */
bool fault_set_ends_with(const struct fault_set *set, size_t fault);
void fault_set_free(struct fault_set *set);
