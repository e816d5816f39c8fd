/* The conditions of the default plan. Each begins at each site that it concerns. */
#pragma once

#include "trial/source.h"

bool condition_begins_at(const struct site *site);
/* By the time of a read, the reply that the condition would hold back may have arrived. */
bool condition_races_at(enum condition condition, const struct site *site);
/* For the site's conditions that eBPF carries exactly. Unless it is named, they run on ptrace. */
void condition_plan_needs(const struct site *site, struct plan_needs *needs);
/* Gives the site's trials of the request's round to the sink. */
int condition_plan_site(const struct plan_request *request, const struct site *site,
			const struct plan_sink *sink, struct error *err);
/*
 * The same for the conditions of a peer on each of the target's services, which the function above
 * leaves out: either those that begin once a server is ready, or the others.
 */
int condition_plan_services(const struct plan_request *request, bool in_service,
			    bool (*has_trials)(const struct site *, const struct plan_options *),
			    const struct plan_sink *sink, struct error *err);
