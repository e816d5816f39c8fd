#include "faults/plan.h"

#include "base/path.h"
#include "engine/compile.h"
#include "engine/engine.h"
#include "faults/condition_plan.h"
#include "faults/source_place.h"
#include "profile/profile_codec.h"
#include "profile/runtime_calls.h"
#include "profile/test_code.h"
#include "trial/omitted_sites.h"

#include <sys/param.h>

#define BURST 3

/* The order of the calls within a round. */
enum priority {
	OWN_IN_SERVICE,
	LIBRARY_IN_SERVICE,
	OWN_AT_START, /* all of a command's run counts as its start */
	LIBRARY_AT_START,
	PRIORITY_COUNT
};

struct planner {
	const struct profile *profile;
	const struct plan_options *options;
	const struct plan_sink *sink;
	const char *directory; /* the target's */
	unsigned pass;
	enum priority priority; /* of the calls that are being planned */
};

/* What a call works on, in the order in which faults there find harm. */
enum subject {
	OWN_DATA, /* a connection, what it writes, or a file under its directory */
	OTHER_FILE,
	NO_DATA,
	SUBJECT_COUNT
};

/* The plan's round for the first, the second and any further fault of a call. */
static const enum plan_round pass_rounds[] = {
	ROUND_FIRST, ROUND_SECOND, ROUND_SECOND, ROUND_THIRD, ROUND_THIRD,
	ROUND_THIRD, ROUND_LAST,   ROUND_LAST,	 ROUND_LAST,
};

static bool has_values(const struct site *site, const struct errorload *faults)
{
	VEC_EACH(value, &faults->values)
		if (syscall_is_among(site->call, value->call->name))
			return true;
	return false;
}

static bool has_call_faults(const struct site *site, const struct plan_options *options)
{
	struct realistic_fault faults[MAX_REALISTIC];

	if (options->faults)
		return has_values(site, options->faults);
	return realism_faults(site, &site->first, faults) ||
	       (site->later.number && realism_faults(site, &site->later, faults));
}

const char *call_plan_omits(const struct site *site, const struct plan_options *options)
{
	if (site_is_loader(site) && !options->with_loader)
		return "loader";
	if (site_out_of_scope(site, options->with_runtime))
		return site_out_of_scope(site, options->with_runtime);
	if (options->is_test_suite && !reaches_code_under_test(&site->stack))
		return "test_runner";
	if (!site->first.number)
		return "fails_anyway";
	return has_call_faults(site, options) || (plan_has_kind(options, FAULT_CONDITION) &&
						  condition_begins_at(site))
		       ? NULL
		       : "no_fault";
}

static struct trial_spec *new_trial(const struct planner *planner, const struct site *site,
				    const struct site_action *action, uint64_t first, uint64_t last)
{
	struct trial_spec trial = site_trial(
		planner->profile, site, site_fault(planner->profile, site, action, first, last));

	return xmemdup(&trial, sizeof(trial));
}

static int emit(const struct planner *planner, const struct site *site,
		const struct site_action *action, uint64_t number, bool explores, struct error *err)
{
	AUTO_FREE struct trial_spec *once = new_trial(planner, site, action, number, number);

	once->further_faults = explores ? plan_depth(planner->options) - 1 : 0;
	if (!planner->options->every_call && action->repeats) {
		once->follow_up = new_trial(planner, site, action, number, number + BURST - 1);
		if (action->lasting_text)
			once->follow_up->follow_up = new_trial(planner, site, action, number, 0);
	}
	int result = planner->sink->add_trial(planner->sink->context, once, err);

	trial_spec_free(once);
	return result;
}

static enum subject subject_of(const struct planner *planner, const struct site *site,
			       const struct site_call *call)
{
	if ((!site->fd_kind && !call->path) || call->traits & TRAIT_KERNEL_FILE)
		return NO_DATA;
	/* An errorload's plan keeps its order, on which the trials of a --sample depend. */
	return planner->options->faults || !call->path ||
			       is_data_file(call->path, call->traits, planner->directory)
		       ? OWN_DATA
		       : OTHER_FILE;
}

static bool is_due(const struct planner *planner, const struct site *site,
		   const struct site_call *call)
{
	bool is_own = backtrace_nearest(&site->stack, ORIGIN_OWN);
	enum priority priority = is_own ? OWN_AT_START : LIBRARY_AT_START;

	if (call->traits & TRAIT_IN_SERVICE)
		priority = is_own ? OWN_IN_SERVICE : LIBRARY_IN_SERVICE;
	return planner->priority == (planner->options->faults ? 0 : priority);
}

/* Findings come early when each site gets one fault before any gets a second. */
static unsigned pass_of(enum subject subject, size_t nth)
{
	return MIN(nth, COUNT_OF(pass_rounds) / SUBJECT_COUNT - 1) * SUBJECT_COUNT + subject;
}

/*
 * Python with -u drops the rest of a short write of its standard output, which no program can
 * notice or prevent. A disk that fills in the middle of that write is still tried.
 */
static bool is_runtimes_stream(const struct site *site, const struct site_call *call)
{
	const struct frame *place = source_place(&site->stack);

	return place && place->language == LANGUAGE_PYTHON &&
	       strcmp(or_empty(call->path), OUTPUT_PATH) == 0;
}

/* `call` is a profiled call of the site, and need not be the one with this `number`. */
static int plan_call(const struct planner *planner, const struct site *site,
		     const struct site_call *call, uint64_t number, struct error *err)
{
	const struct errorload *load = planner->options->faults;
	struct realistic_fault faults[MAX_REALISTIC];
	size_t count = load ? load->values.count : realism_faults(site, call, faults);

	for (size_t i = 0, nth = 0; i < count && is_due(planner, site, call); i++) {
		if (load && !syscall_is_among(site->call, load->values.items[i].call->name))
			continue;
		if (!load && !faults[i].error && is_runtimes_stream(site, call))
			continue;
		/* A short read or write finds what no error does. */
		if (pass_of(subject_of(planner, site, call),
			    !load && !faults[i].error ? 0 : nth++) != planner->pass)
			continue;
		AUTO(site_action_free)
		struct site_action action = load ? value_action(site, call, &load->values.items[i])
						 : realistic_action(site, call, &faults[i]);
		/* Most errors of a call lead to the same handler. */
		bool explores =
			number == site->first.number && (load || !i || faults[i].has_fallback);

		action.paths = &planner->options->paths;
		action.except = &planner->options->except;
		if (emit(planner, site, &action, number, explores, err) < 0)
			return -1;
	}
	return 0;
}

/* A further file gets only the most common error. The first has shown what the others do. */
static int plan_other_files(const struct planner *planner, const struct site *site,
			    struct error *err)
{
	VEC_EACH(call, &site->other_files) {
		struct realistic_fault faults[MAX_REALISTIC];
		AUTO(strings_free) struct strings path = { 0 };

		if (!is_due(planner, site, call) || !realism_faults(site, call, faults))
			continue;
		AUTO(site_action_free)
		struct site_action action = realistic_action(site, call, faults);

		strings_add(&path, call->path);
		action.paths = &path;
		action.except = &planner->options->except;
		if (emit(planner, site, &action, call->number, false, err) < 0)
			return -1;
	}
	return 0;
}

static int plan_site(const struct planner *planner, const struct site *site, struct error *err)
{
	const struct site_call *first = &site->first, *later = &site->later;

	if (!planner->options->every_call) {
		if (!planner->options->faults && planner->pass == pass_of(OTHER_FILE, 0) &&
		    plan_other_files(planner, site, err) < 0)
			return -1;
		if (plan_call(planner, site, first, first->number, err) < 0)
			return -1;
		return later->number ? plan_call(planner, site, later, later->number, err) : 0;
	}
	for (uint64_t number = 1; number <= site->calls; number++)
		if (plan_call(planner, site,
			      later->number && number > first->number ? later : first, number,
			      err) < 0)
			return -1;
	return 0;
}

static int plan_rule_group(const struct planner *planner, const struct rule_group *group,
			   struct error *err)
{
	const struct errorload *load = planner->options->faults;
	AUTO(trial_spec_free)
	struct trial_spec trial = {
		.source = xstrdup(CALL_SOURCE),
		.name = copy_or_null(group->name),
		.seed = group->has_seed	 ? group->seed
			: load->has_seed ? load->rules.seed
					 : planner->options->seed,
		.further_faults = plan_depth(planner->options) - 1,
	};

	for (size_t i = 0; i < group->count; i++) {
		const struct rule *rule = &load->rules.rules.items[group->first + i];
		struct fault *fault = VEC_ADD(&trial.faults);
		struct rule_spec *spec = &fault->call.rule;

		fault->kind = rule->condition ? FAULT_CONDITION : FAULT_CALL;
		spec->text = xstrdup(rule->text);
		strings_add_all(&spec->paths,
				rule->paths.count ? &rule->paths : &planner->options->paths);
		strings_add_all(&spec->except, &planner->options->except);
		strings_add_all(&spec->except, &rule->except);
	}
	return planner->sink->add_trial(planner->sink->context, &trial, err);
}

/* An errorload's rules and conditions are wanted unless --kinds leaves out both. */
static bool wants_rules(const struct plan_options *options)
{
	return options->faults &&
	       (plan_has_kind(options, FAULT_CALL) || plan_has_kind(options, FAULT_CONDITION));
}

static int add_sites_and_rules(const struct planner *planner, struct error *err)
{
	const struct profile *profile = planner->profile;
	const struct errorload *load = planner->options->faults;

	VEC_EACH(site, &profile->sites)
		if (planner->sink->add_site(planner->sink->context, site - profile->sites.items,
					    &site_codec, site,
					    call_plan_omits(site, planner->options), err) < 0)
			return -1;
	for (size_t i = 0; wants_rules(planner->options) && i < load->groups.count; i++)
		if (plan_rule_group(planner, &load->groups.items[i], err) < 0)
			return -1;
	return 0;
}

static int plan_round(struct planner *planner, const struct plan_request *request,
		      struct error *err)
{
	const struct plan_options *options = request->options;

	VEC_EACH(site, &request->profile->sites)
		if (plan_has_kind(options, FAULT_CONDITION) &&
		    is_due(planner, site, &site->first) && !call_plan_omits(site, options) &&
		    condition_plan_site(request, site, planner->sink, err) < 0)
			return -1;
	for (planner->pass = 0;
	     plan_has_kind(options, FAULT_CALL) && planner->pass < COUNT_OF(pass_rounds);
	     planner->pass++)
		VEC_EACH(site, &request->profile->sites)
			if (pass_rounds[planner->pass] == request->round &&

			    !call_plan_omits(site, options) && plan_site(planner, site, err) < 0)
				return -1;
	return 0;
}

static bool has_trials(const struct site *site, const struct plan_options *options)
{
	return !call_plan_omits(site, options);
}

/* Losing a service is the likeliest fault of a program that has one, so it comes before all. */
static int plan_services(const struct plan_request *request, const struct plan_sink *sink,
			 struct error *err)
{
	if (!plan_has_kind(request->options, FAULT_CONDITION))
		return 0;
	if (condition_plan_services(request, true, has_trials, sink, err) < 0)
		return -1;
	return condition_plan_services(request, false, has_trials, sink, err);
}

int call_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	const struct plan_options *options = request->options;
	struct planner planner = { request->profile, options, sink,
				   .directory = request->target->directory };

	if (request->round == ROUND_FIRST &&
	    (add_sites_and_rules(&planner, err) < 0 || plan_services(request, sink, err) < 0))
		return -1;
	for (; planner.priority < PRIORITY_COUNT; planner.priority++)
		if (plan_round(&planner, request, err) < 0)
			return -1;
	return 0;
}

static int refuse_io_limits(const struct ruleset *rules, struct error *err)
{
	VEC_EACH(rule, &rules->rules)
		if (engine_refuse_io_limit(rule, err) < 0)
			return -1;
	return 0;
}

static int add_errorload_needs(const struct errorload *load, struct plan_needs *needs,
			       struct error *err)
{
	const struct call_set calls = ruleset_calls(&load->rules);

	/* A group beyond the engine's limits is bad input, to be rejected before any trial runs. */
	VEC_EACH(group, &load->groups) {
		const struct ruleset rules = { .rules = { &load->rules.rules.items[group->first],
							  group->count, 0 } };

		if (compile_check(&rules, err) < 0)
			return error_wrap(err, "%s", rules.rules.items[0].origin);
		needs->max_rules = MAX(needs->max_rules, group->count);
	}
	call_set_join(&needs->calls, &calls);
	needs->features |= ruleset_features(&load->rules);
	return refuse_io_limits(&load->rules, err);
}

int call_plan_needs(const struct plan_request *request, struct plan_needs *needs, struct error *err)
{
	const struct plan_options *options = request->options;

	needs->max_rules = MAX(needs->max_rules, plan_depth(options));
	if (options->paths.count || options->except.count)
		needs->features |= SF_FEATURE_GLOBS | SF_FEATURE_NAMES;
	VEC_EACH(site, &request->profile->sites) {
		if (call_plan_omits(site, options))
			continue;
		if (plan_has_kind(options, FAULT_CALL))
			call_set_add(&needs->calls, site->call);
		if (plan_has_kind(options, FAULT_CONDITION) && request->engine >= ENGINE_EBPF)
			condition_plan_needs(site, needs);
	}
	return wants_rules(options) ? add_errorload_needs(options->faults, needs, err) : 0;
}
