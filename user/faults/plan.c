#include "faults/plan.h"

#include "base/path.h"
#include "faults/realism.h"
#include "model/backtrace.h"
#include "syscall/names.h"

#define BURST 3
#define ROUNDS 6
/* The most frames of the C library under these calls. glibc 2.41 has two more than 2.36. */
#define FOPEN_DEPTH 6
#define FGETS_DEPTH 7

struct planner {
	const struct profile *profile;
	const struct plan_settings *settings;
	struct job_sink sink;
	unsigned round;
};

/* What to do to a site. */
struct action {
	char *text;	    /* such as "error=EIO" */
	char *lasting_text; /* the same from then on; NULL if that would be a lie */
	const char *realism;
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

const char *site_plan_omits(const struct site *site, const struct plan_settings *settings)
{
	struct realistic_fault faults[MAX_REALISTIC];

	if (is_loader(site) && !settings->with_loader)
		return "loader";
	if (!site->first.number)
		return "fails_anyway";
	if (settings->faults)
		return has_values(site, settings->faults) ? NULL : "no_fault";
	if (realism_faults(site, &site->first, faults) ||
	    (site->later.number && realism_faults(site, &site->later, faults)))
		return NULL;
	return "no_fault";
}

static struct json_object *add_rule(struct json_object *trial, const char *text)
{
	if (!json_child(trial, "rules"))
		json_put(trial, "rules", json_new_array());
	struct json_object *rule = json_append(json_child(trial, "rules"), json_new_object());

	json_put_string(rule, "rule", text);
	return rule;
}

/* `last` is 0 for from then on. */
static struct json_object *site_trial(const struct planner *planner, const struct site *site,
				      const struct action *action, uint64_t first, uint64_t last)
{
	struct json_object *trial = json_new_object();
	AUTO(text_free) struct text rule = { 0 };

	text_format(&rule, "inject=%s:%s:when=%" PRIu64, site->call->name,
		    last ? action->text : action->lasting_text, first);
	if (last != first)
		text_format(&rule, last ? "..%" PRIu64 : "+", last);
	text_add(&rule, ":scope=all");
	if (site->fd_kind && site_needs_fd_filter(planner->profile, site))
		text_format(&rule, ":fd=%s", fd_kind_name(site->fd_kind));
	text_add(&rule, ":site=");
	site_key_print(&site->key, &rule);
	add_rule(trial, rule.bytes);
	json_put_u64(trial, "workload", site->workload);
	json_put_u64(trial, "site", site - planner->profile->sites.items);
	json_put_string(trial, "syscall", site->call->name);
	json_put_string(trial, "fd", fd_kind_name(site->fd_kind));
	json_put_string(trial, "path", action->path);
	json_put_string(trial, "realism", action->realism);
	json_put_u64(trial, "last", last);
	return trial;
}

static int emit(const struct planner *planner, const struct site *site, const struct action *action,
		uint64_t number, struct error *err)
{
	AUTO_JSON struct json_object *job = json_new_array();

	json_append(job, site_trial(planner, site, action, number, number));
	if (!planner->settings->every_call) {
		json_append(job, site_trial(planner, site, action, number, number + BURST - 1));
		if (action->lasting_text)
			json_append(job, site_trial(planner, site, action, number, 0));
	}
	return planner->sink.take(planner->sink.context, job, err);
}

static void action_free(struct action *action)
{
	free(action->text);
	free(action->lasting_text);
}

static struct action realistic_action(const struct site *site, const struct site_call *sample,
				      const struct realistic_fault *fault)
{
	struct action action = { .realism = realism_name(fault->realism) };

	if (fault->error) {
		action.text = xformat("error=%s%s", errno_name(fault->error),
				      fault->after ? ":after" : "");
		action.lasting_text = fault->transient ? NULL : xstrdup(action.text);
	} else {
		/* A length that is small for the site's other calls would slow them to a false
		 * hang. */
		action.text = xformat("short=%" PRIu64, sample->result / 2);
		action.lasting_text = xformat("short=%" PRIu64, site->largest_result / 2);
	}
	return action;
}

/* A value says nothing of how it is given, so it is given in a way that adds no lie. */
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
static unsigned round_of(const struct site *site, const struct site_call *sample, size_t nth)
{
	bool moves_data = (site->fd_kind || sample->path) && !(sample->traits & TRAIT_KERNEL_FILE);

	return (nth < ROUNDS / 2 - 1 ? nth : ROUNDS / 2 - 1) * 2 + !moves_data;
}

/* `sample` stands for call `number`, which need not be the same. */
static int plan_call(const struct planner *planner, const struct site *site,
		     const struct site_call *sample, uint64_t number, struct error *err)
{
	const struct errorload *load = planner->settings->faults;
	struct realistic_fault faults[MAX_REALISTIC];
	size_t count = load ? load->values.count : realism_faults(site, sample, faults);

	for (size_t i = 0, nth = 0; i < count; i++) {
		if (load && load->values.items[i].call != site->call)
			continue;
		/* A short read or write finds what no error does. */
		if (round_of(site, sample, !load && !faults[i].error ? 0 : nth++) != planner->round)
			continue;
		AUTO(action_free)
		struct action action = load ? value_action(&load->values.items[i])
					    : realistic_action(site, sample, &faults[i]);

		action.path = sample->path;
		if (emit(planner, site, &action, number, err) < 0)
			return -1;
	}
	return 0;
}

static int plan_site(const struct planner *planner, const struct site *site, struct error *err)
{
	const struct site_call *first = &site->first, *later = &site->later;

	if (!planner->settings->every_call) {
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
	const struct ruleset *rules = &planner->settings->faults->rules;
	AUTO_JSON struct json_object *job = json_new_array();
	struct json_object *trial = json_append(job, json_new_object());

	json_put_string(trial, "name", group->name);
	json_put_u64(trial, "seed",
		     planner->settings->faults->has_seed ? rules->seed : planner->settings->seed);
	for (size_t i = 0; i < group->count; i++) {
		const struct rule *rule = &rules->rules.items[group->first + i];
		struct json_object *entry = add_rule(trial, rule->text);

		if (rule->paths.count)
			json_put_strings(entry, "paths", &rule->paths);
		if (rule->except.count)
			json_put_strings(entry, "except", &rule->except);
	}
	return planner->sink.take(planner->sink.context, job, err);
}

static int plan_all(struct planner *planner, struct error *err)
{
	const struct errorload *load = planner->settings->faults;

	for (size_t i = 0; load && i < load->groups.count; i++)
		if (plan_rule_group(planner, &load->groups.items[i], err) < 0)
			return -1;
	for (; planner->round < ROUNDS; planner->round++)
		VEC_EACH(site, &planner->profile->sites)
			if (!site_plan_omits(site, planner->settings) &&
			    plan_site(planner, site, err) < 0)
				return -1;
	return 0;
}

/* Draws `wanted` of the `left` trials that are still to come, each as a job of its own. */
struct draw {
	uint64_t wanted, left, seed;
	struct job_sink sink;
};

static int count_trials(void *context, struct json_object *job, UNUSED struct error *err)
{
	((struct draw *)context)->left += json_count(job);
	return 0;
}

static int draw_trials(void *context, struct json_object *job, struct error *err)
{
	struct draw *draw = context;

	for (size_t i = 0; i < json_count(job); i++, draw->left--) {
		if (sf_mix(draw->seed, draw->left) % draw->left >= draw->wanted)
			continue;
		AUTO_JSON struct json_object *single = json_new_array();

		draw->wanted--;
		json_append(single, json_object_get(json_at(job, i)));
		if (draw->sink.take(draw->sink.context, single, err) < 0)
			return -1;
	}
	return 0;
}

int site_plan_make(const struct profile *profile, const struct plan_settings *settings,
		   struct job_sink sink, struct error *err)
{
	struct draw draw = { .wanted = settings->sample,
			     .seed = sf_mix(settings->seed, 0),
			     .sink = sink };

	if (!settings->sample)
		return plan_all(&(struct planner){ profile, settings, sink, 0 }, err);
	if (plan_all(&(struct planner){ profile, settings, { count_trials, &draw }, 0 }, err) < 0)
		return -1;
	return plan_all(&(struct planner){ profile, settings, { draw_trials, &draw }, 0 }, err);
}
