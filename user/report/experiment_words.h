/* The phrases that the formats of an experiment's report share. */
#pragma once

#include "report/experiment.h"
#include "report/time_text.h"

/* "Started 2026-03-02T10:00:00Z on web1, under Linux 6.1, and ran for 45 s." */
char *experiment_origin_text(const struct experiment_result *result);
/* "from 5 s to 15 s", or "planned for 10 s" */
char *phase_time_text(const struct phase_report *phase);
/* "fired 12 times", or "never fired: ..." */
char *fault_firing_text(const struct fault_history *fault);
/* "held", "failed, as allowed", "recovered after 1.2 s", or why it did not pass. */
char *tally_result_text(const struct probe_tally *tally);
/* "status 503 (12 times), connection refused"; empty if there are none. */
char *error_counts_text(const struct error_counts *counts);
/* What the code at the suspect's place met and did: "In app, recvfrom(...) met ...". */
char *suspect_text(const struct suspect *suspect, const struct phase_report *phase);
/* "12 ms"; or "-" if no attempt succeeded. */
struct label latency_label(const struct probe_tally *tally, uint64_t latency_ns);
