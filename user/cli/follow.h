/*
 * attach and trace with --label, --service or --follow. An engine serves one cgroup, so each
 * instance gets a worker process (follow_worker.h). This process starts the workers, arms the first
 * ones together, passes signals on, and merges their output (follow_log.h).
 */
#pragma once

#include "cli/follow_log.h"

struct follow_settings {
	const struct attach_selector *selector;
	struct ruleset *rules;
	bool follows;	   /* also attach to the instances that start later */
	uint64_t duration; /* 0 for none */
	bool quiet;
	enum follow_format format;
	const char *path; /* of the output; may be NULL */
	follow_work *work;
	void *context;
};

/* Fails, with nothing armed, if it cannot attach to every instance that runs at first. */
int follow_run(const struct follow_settings *settings, struct error *err);
