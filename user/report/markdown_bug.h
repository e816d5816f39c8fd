/* One finding as a bug report, for a maintainer who has never heard of sysfault. */
#pragma once

#include "report/setup.h"

void markdown_bug_report(struct text *out, const struct summary *summary, const struct setup *setup,
			 const struct summary_finding *finding);
