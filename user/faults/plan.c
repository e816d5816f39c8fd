#include "faults/plan.h"

#include "base/path.h"
#include "engine/compile.h"
#include "faults/realism.h"
#include "model/backtrace.h"
#include "profile/profile_codec.h"
#include "syscall/names.h"

#include <sys/param.h>

#define BURST 3
#define ROUNDS 6
/* The most frames of the C library under these calls. glibc 2.41 has two more than 2.36. */
#define FOPEN_DEPTH 6
#define FGETS_DEPTH 7

struct planner {
	const struct profile *profile;
	const struct plan_options *options;
	const struct plan_sink *sink;
	unsigned round;
};

/* What to do to a site. */
struct action {
	char *text;	    /* such as "error=EIO" */
	char *lasting_text; /* the same from then on; NULL if that would be a lie */
	bool has_realism;
	enum realism realism;
	const char *path; /* that the call will work on; may be NULL */
};

/*
 * The C library reads these for itself and does without them by design, so failing them would find
 * the same thing in every program.
 */
static bool is_libc_internal(const struct site *site)
{
	static const char *const its_own[] = { "/usr/lib/locale",     "/usr/share/locale",
					       "/usr/share/zoneinfo", "/etc/locale.alias",
					       "/etc/localtime",      "/etc/nsswitch.conf" };
	const char *path = site->first.path ? site->first.path : "";

	for (size_t i = 0; i < COUNT_OF(its_own); i++)
		if (path_is_under(path, its_own[i]))
			return true;
	/* A program may also read these itself, but not from so deep in the library. */
	if (strcmp(path, "/etc/passwd") == 0 || strcmp(path, "/etc/group") == 0)
		return backtrace_libc_depth(&site->stack) >
		       (syscall_is_among(site->call, "openat") ? FOPEN_DEPTH : FGETS_DEPTH);
	return strstr(path, "/gconv/");
}

static bool is_loader(const struct site *site)
{
	return module_is_loader(site->stack.frames.items[0].module) || is_libc_internal(site);
}

static bool has_values(const struct site *site, const struct errorload *faults)
{
	VEC_EACH(value, &faults->values)
		if (value->call == site->call)
			return true;
	return false;
}

const char *call_plan_omits(const struct site *site, const struct plan_options *options)
{
	struct realistic_fault faults[MAX_REALISTIC];

	if (is_loader(site) && !options->with_loader)
		return "loader";
	if (!site->first.number)
		return "fails_anyway";
	if (options->faults)
		return has_values(site, options->faults) ? NULL : "no_fault";
	if (realism_faults(site, &site->first, faults) ||
	    (site->later.number && realism_faults(site, &site->later, faults)))
		return NULL;
	return "no_fault";
}

/* `last` is 0 for every call from `first` on. */
static struct trial_spec *site_trial(const struct planner *planner, const struct site *site,
				     const struct action *action, uint64_t first, uint64_t last)
{
	struct trial_spec *trial = NEW(struct trial_spec);
	struct text rule = { 0 };

	text_format(&rule, "inject=%s:%s:when=%" PRIu64, site->call->name,
		    last ? action->text : action->lasting_text, first);
	if (last != first)
		text_format(&rule, last ? "..%" PRIu64 : "+", last);
	text_add(&rule, ":scope=all");
	if (site->fd_kind && site_needs_fd_filter(planner->profile, site))
		text_format(&rule, ":fd=%s", fd_kind_name(site->fd_kind));
	text_add(&rule, ":site=");
	site_key_print(&site->key, &rule);

	trial->source = xstrdup(CALL_SOURCE);
	trial->workload = site->workload;
	trial->has_site = true;
	trial->site = site - planner->profile->sites.items;
	VEC_ADD(&trial->faults)->call = (struct call_fault){
		.rule.text = text_take(&rule),
		.syscall = xstrdup(site->call->name),
		.path = copy_or_null(action->path),
		.fd_kind = site->fd_kind,
		.has_realism = action->has_realism,
		.realism = action->realism,
		.last_call = last,
	};
	return trial;
}

static int emit(const struct planner *planner, const struct site *site, const struct action *action,
		uint64_t number, struct error *err)
{
	AUTO_FREE struct trial_spec *once = site_trial(planner, site, action, number, number);

	if (!planner->options->every_call) {
		once->follow_up = site_trial(planner, site, action, number, number + BURST - 1);
		if (action->lasting_text)
			once->follow_up->follow_up = site_trial(planner, site, action, number, 0);
	}
	int result = planner->sink->add_trial(planner->sink->context, once, err);

	trial_spec_free(once);
	return result;
}

static void action_free(struct action *action)
{
	free(action->text);
	free(action->lasting_text);
}

static struct action realistic_action(const struct site *site, const struct site_call *call,
				      const struct realistic_fault *fault)
{
	struct action action = { .has_realism = true, .realism = fault->realism };

	if (fault->error) {
		action.text = xformat("error=%s%s", errno_name(fault->error),
				      fault->after ? ":after" : "");
		action.lasting_text = fault->transient ? NULL : xstrdup(action.text);
	} else {
		/* A length that is small for the site's other calls would slow them to a false
		 * hang. */
		action.text = xformat("short=%" PRIu64, call->result / 2);
		action.lasting_text = xformat("short=%" PRIu64, site->largest_result / 2);
	}
	return action;
}

/* A value does not say how to inject it, so it is injected as realistically as possible. */
static struct action value_action(const struct fault_value *value)
{
	bool is_error = value->kind == RESULT_ERROR;
	char *text = is_error ? xformat("error=%s%s", errno_label((int)-value->result).text,
					syscall_is_among(value->call, "close") ? ":after" : "")
			      : xformat("retval=%" PRIu64, (uint64_t)value->result);

	return (struct action){ .text = text,
				.lasting_text = is_error && value->result == -EINTR
							? NULL
							: xstrdup(text) };
}

/*
 * Findings come early when each site gets one fault before any gets a second, and when calls on the
 * program's own files and connections go before the rest. `nth` counts the faults of one call.
 */
static unsigned round_of(const struct site *site, const struct site_call *call, size_t nth)
{
	bool moves_data = (site->fd_kind || call->path) && !(call->traits & TRAIT_KERNEL_FILE);

	return (nth < ROUNDS / 2 - 1 ? nth : ROUNDS / 2 - 1) * 2 + !moves_data;
}

/* `call` is a profiled call of the site, and need not be the one with this `number`. */
static int plan_call(const struct planner *planner, const struct site *site,
		     const struct site_call *call, uint64_t number, struct error *err)
{
	const struct errorload *load = planner->options->faults;
	struct realistic_fault faults[MAX_REALISTIC];
	size_t count = load ? load->values.count : realism_faults(site, call, faults);

	for (size_t i = 0, nth = 0; i < count; i++) {
		if (load && load->values.items[i].call != site->call)
			continue;
		/* A short read or write finds what no error does. */
		if (round_of(site, call, !load && !faults[i].error ? 0 : nth++) != planner->round)
			continue;
		AUTO(action_free)
		struct action action = load ? value_action(&load->values.items[i])
					    : realistic_action(site, call, &faults[i]);

		action.path = call->path;
		if (emit(planner, site, &action, number, err) < 0)
			return -1;
	}
	return 0;
}

static int plan_site(const struct planner *planner, const struct site *site, struct error *err)
{
	const struct site_call *first = &site->first, *later = &site->later;

	if (!planner->options->every_call) {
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
		.seed = load->has_seed ? load->rules.seed : planner->options->seed,
	};

	for (size_t i = 0; i < group->count; i++) {
		const struct rule *rule = &load->rules.rules.items[group->first + i];
		struct rule_spec *spec = &VEC_ADD(&trial.faults)->call.rule;

		spec->text = xstrdup(rule->text);
		strings_add_all(&spec->paths, &rule->paths);
		strings_add_all(&spec->except, &rule->except);
	}
	return planner->sink->add_trial(planner->sink->context, &trial, err);
}

int call_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	const struct profile *profile = request->profile;
	const struct errorload *load = request->options->faults;
	struct planner planner = { profile, request->options, sink, 0 };

	if (request->round != ROUND_FIRST)
		return 0;
	VEC_EACH(site, &profile->sites)
		if (sink->add_site(sink->context, site - profile->sites.items, &site_codec, site,
				   call_plan_omits(site, planner.options), err) < 0)
			return -1;
	if (!plan_has_kind(planner.options, FAULT_CALL))
		return 0;
	for (size_t i = 0; load && i < load->groups.count; i++)
		if (plan_rule_group(&planner, &load->groups.items[i], err) < 0)
			return -1;
	for (; planner.round < ROUNDS; planner.round++)
		VEC_EACH(site, &profile->sites)
			if (!call_plan_omits(site, planner.options) &&
			    plan_site(&planner, site, err) < 0)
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
	return 0;
}

int call_plan_needs(const struct plan_request *request, struct plan_needs *needs, struct error *err)
{
	const struct errorload *load = request->options->faults;

	needs->max_rules = MAX(needs->max_rules, 1);
	if (!plan_has_kind(request->options, FAULT_CALL))
		return 0;
	VEC_EACH(site, &request->profile->sites)
		if (!call_plan_omits(site, request->options))
			call_set_add(&needs->calls, site->call);
	return load ? add_errorload_needs(load, needs, err) : 0;
}
