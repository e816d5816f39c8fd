/* Chooses an engine and opens it. */
#pragma once

#include "engine/engine.h"

/* Fills `err` with why eBPF cannot be had, given why no cgroup could be made. */
int engine_lacks_cgroup(const struct error *cause, struct error *err);

/* `choice` is not ENGINE_AUTO. */
int engine_open(enum engine_choice choice, const struct engine_config *config, struct engine **out,
		struct error *err);
/*
 * Opens an engine that can carry out all the rules, for one target: `subject`, or else a child in
 * `cgroup`. If eBPF has nothing to aim at, `cgroup` is NULL for the reason `no_cgroup`. Only
 * ENGINE_AUTO falls back to ptrace, and then says in `fallback_reason` why; otherwise that is
 * empty.
 */
struct engine_request {
	enum engine_choice choice;
	const struct engine_run *run;
	const struct cgroup *cgroup;
	const struct error *no_cgroup;
	const struct attach_target *target;
};
int engine_choose(const struct engine_request *request, struct engine **out,
		  struct error *fallback_reason, struct error *err);

/* Opens eBPF only to record the job, whose rules another engine carries out. */
int engine_open_recorder(const struct engine_request *request, struct engine **out,
			 struct error *err);
