/* The phrases that the formats of an experiment's report share. */
#pragma once

#include "base/duration.h"
#include "report/experiment.h"

/* "Started 2026-03-02T10:00:00Z on web1, under Linux 6.1, and ran for 45s." */
char *experiment_origin_text(const struct experiment_result *result);
/* "from 5s to 15s", or "planned for 10s" */
char *phase_time_text(const struct phase_report *phase);
/* "fired 12 times", or "never fired: ..." */
char *fault_firing_text(const struct fault_history *fault, const struct phase_report *phase);
/* "held", "failed, as allowed", "recovered after 1.2s", or why it did not pass. */
char *tally_result_text(const struct probe_tally *tally);
/* "status 503 (12 times), connection refused"; empty if there are none. */
char *error_counts_text(const struct error_counts *counts);
/* What the code at the suspect's place met and did: "In app, recvfrom(...) met ...". */
char *suspect_text(const struct suspect *suspect, const struct phase_report *phase);
/* "12ms"; or "-" if no attempt succeeded. */
struct duration_label latency_label(const struct probe_tally *tally, uint64_t latency_ns);
