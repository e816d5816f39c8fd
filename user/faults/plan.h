/*
 * The plan of system call trials: each rule group of an errorload, and then each fault at each
 * site. A fault at a site fails one call. Its follow-ups fail three calls in a row, and then every
 * call from there on. The conditions that begin at the sites are planned here too.
 */
#pragma once

#include "faults/site_fault.h"
#include "trial/source.h"

int call_plan_needs(const struct plan_request *request, struct plan_needs *needs,
		    struct error *err);
int call_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err);
/* Why the plan has no trial at the site; NULL if it has one. */
const char *call_plan_omits(const struct site *site, const struct plan_options *options);
