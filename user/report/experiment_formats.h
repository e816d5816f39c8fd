/* The formats of an experiment's report. Each has a file of its own. */
#pragma once

#include "report/experiment.h"

#include <stdio.h>

void experiment_text(const struct experiment_report *report, FILE *out);
void experiment_html(const struct experiment_report *report, FILE *out);
void experiment_json(const struct experiment_report *report, FILE *out);
void experiment_junit(const struct experiment_report *report, FILE *out);
void experiment_markdown(const struct experiment_report *report, FILE *out);

/* The rows of the text report below a phase's heading. */
void experiment_phase_text(struct text *out, const struct experiment_report *report,
			   const struct phase_report *phase);
