/* The part of a bug report that says how to reproduce the finding. */
#pragma once

#include "report/setup.h"

void markdown_steps(struct text *out, const struct summary *summary, const struct setup *setup,
		    const struct summary_finding *finding);
