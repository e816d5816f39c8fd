/*
 * A trial source that is no part of sysfault. It shows that one file and one line in sources.def
 * are enough for a new kind of trial, and gives the tests a plan that grows. It plans only if the
 * environment has SECOND_FAULTS.
 */
#include "faults/describe.h"
#include "faults/grouping.h"
#include "faults/judge.h"
#include "faults/source.h"
#include "trial/trial.h"

#include <stdlib.h>
#include <sys/param.h>

#define NAME "second_fault"
#define FIRST_FAULTS 6
#define MAX_FAULTS 3

extern const struct trial_source_ops second_fault_source;

static void add_fault(struct trial_spec *spec, const char *rule, const char *path,
		      struct trigger trigger)
{
	struct fault *fault = VEC_ADD(&spec->faults);

	fault->trigger = trigger;
	fault->call.rule.text = xformat("inject=%s:scope=all", rule);
	if (path)
		strings_add(&fault->call.rule.paths, path);
}

static int add_needs(UNUSED const struct plan_request *request, struct plan_needs *needs,
		     UNUSED struct error *err)
{
	call_set_add(&needs->calls, syscall_named("read"));
	call_set_add(&needs->calls, syscall_named("write"));
	call_set_add(&needs->calls, syscall_named("openat"));
	needs->max_rules = MAX(needs->max_rules, MAX_FAULTS);
	return 0;
}

static int plan_one(const struct plan_request *request, const struct plan_sink *sink, int number,
		    struct error *err)
{
	AUTO(trial_spec_free) struct trial_spec spec = { .source = xstrdup(NAME) };
	AUTO_FREE char *rule = xformat("read:error=EIO:when=%d", number);

	if (!target_is_server(request->target)) {
		add_fault(&spec, rule, "in", (struct trigger){ 0 });
	} else {
		/* The first fault ends with the workload, and must stay ended for the restart. */
		add_fault(&spec, "write:error=ENOSPC:when=2+", "data", (struct trigger){ 0 });
		add_fault(&spec, rule, "data",
			  (struct trigger){ TRIGGER_PHASE, .phase = xstrdup("restart") });
	}
	return sink->add_trial(sink->context, &spec, err);
}

static int plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	int count = target_is_server(request->target) ? 2 : FIRST_FAULTS;

	if (request->round != ROUND_LAST)
		return 0;
	for (int number = 1; getenv("SECOND_FAULTS") && number <= count; number++)
		if (plan_one(request, sink, number, err) < 0)
			return -1;
	return 0;
}

/* Every initial trial uncovers this same one. */
static void add_rerun(struct trial_specs *out)
{
	struct trial_spec *spec = VEC_ADD(&out->list);

	spec->source = xstrdup(NAME);
	strings_split(&spec->phases, "set_up command rerun", " ");
	add_fault(spec, "read:error=EIO:when=1", "in", (struct trigger){ 0 });
	add_fault(spec, "write:error=ENOSPC", "copy",
		  (struct trigger){ TRIGGER_PHASE, .phase = xstrdup("rerun") });
}

static void expand(const struct trial *trial, struct trial_specs *out)
{
	size_t count = trial->spec->faults.count;

	if (target_is_server(trial->env->target) || trial->spec->phases.count ||
	    count == MAX_FAULTS || !trial->run.details.hits.items[count - 1].fired)
		return;
	struct trial_spec *next = VEC_ADD(&out->list);

	*next = trial_spec_copy(trial->spec);
	add_fault(next, count == 1 ? "openat:error=EMFILE:when=1" : "write:error=EIO:when=1", NULL,
		  (struct trigger){ TRIGGER_AFTER_FAULT, .fault = count - 1 });
	if (count == 1)
		add_rerun(out);
}

const struct trial_source_ops second_fault_source = {
	.name = NAME,
	.campaign_kind = CAMPAIGN_SYSCALLS,
	.policy = &call_policy,
	.describe = &call_description,
	.add_needs = add_needs,
	.plan = plan,
	.default_phases = call_default_phases,
	.configure = call_configure,
	.check_golden = golden_check,
	.judge = call_judge,
	.expand = expand,
	.finding_keys = call_finding_keys,
};
