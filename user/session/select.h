/* Chooses an engine and opens it. */
#pragma once

#include "engine/engine.h"

/* Fills `err` with why eBPF is unavailable, given why no cgroup could be created. */
int engine_lacks_cgroup(const struct error *cause, struct error *err);

/* `choice` is not ENGINE_AUTO. */
int engine_open(enum engine_choice choice, const struct engine_config *config, struct engine **out,
		struct error *err);
/*
 * engine_choose opens an engine that supports all the rules, for one target: `target`, or else a
 * child in `cgroup`. If there is no cgroup for eBPF, `cgroup` is NULL and `no_cgroup` says why.
 * Only ENGINE_AUTO falls back to ptrace, and then fills `fallback_reason`; otherwise its message is
 * empty. Any choice but ENGINE_PTRACE carries the conditions of peers on packets where it can.
 */
struct engine_request {
	enum engine_choice choice;
	const struct engine_run *run;
	const struct cgroup *cgroup;
	const struct error *no_cgroup;
	const struct attach_target *target;
	bool dry_run; /* the engine will not be loaded, so nothing is attached to the cgroup */
};
int engine_choose(const struct engine_request *request, struct engine **out,
		  struct error *fallback_reason, struct error *err);

/* Whether ptrace or that hook supports the rule, on a kernel where it works at all. */
bool engine_supports(enum engine_choice choice, const struct rule *rule);
/* Whether cgroup BPF supports the rule, on a kernel where it works at all. */
bool engine_supports_on_packets(const struct rule *rule);
/*
 * What engine_choose would take for this rule alone under ENGINE_AUTO. `working` has a bit for each
 * engine_choice that works here. Returns ENGINE_AUTO if that one does not.
 */
enum engine_choice engine_predict(const struct rule *rule, unsigned working);

/* Opens eBPF only to record the run, whose faults another engine injects. */
int engine_open_recorder(const struct engine_request *request, struct engine **out,
			 struct error *err);
/* Opens eBPF to find the threads that meet the rules on packets of the run's `sampled_engine`. */
int engine_open_sampler(const struct engine_request *request, struct engine **out,
			struct error *err);
