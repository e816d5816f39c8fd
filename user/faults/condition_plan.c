#include "faults/condition_plan.h"

#include "base/path.h"
#include "faults/site_fault.h"

#include <fcntl.h>
#include <unistd.h>

#define DISK_DELAY ":delay=10ms:count=3"
#define IN_HEADER 24 /* bytes: past the first line of most replies */
#define PEER_DELAY ":delay=100ms:count=3"

static bool writes_file(const struct site *site)
{
	return condition_test(CONDITION_DISK_FULL, site->call) == SF_TEST_GROWS_FILE;
}

static bool has_path(const struct site *site, const char *path)
{
	return strcmp(or_empty(site->first.path), path) == 0;
}

/* As the matcher's test, from what the profile has. */
static bool passes_test(const struct site *site, enum sf_test test)
{
	const struct site_call *call = &site->first;
	int path_arg = syscall_find_arg(site->call, "p");

	switch (test) {
	case SF_TEST_ON_FILE:
	case SF_TEST_WRITES_FILE:
	case SF_TEST_GROWS_FILE:
		return site->fd_kind == SF_FD_FILE;
	case SF_TEST_OPENS_TO_WRITE:
		return call->traits & TRAIT_CREATES || call->args[path_arg + 1] & O_ACCMODE;
	case SF_TEST_ASKS_TO_WRITE:
		return call->args[path_arg + 1] & W_OK;
	case SF_TEST_GROWS_HEAP:
		return call->traits & TRAIT_GROWS;
	default:
		return sf_args_pass(test, (const __u64 *)call->args);
	}
}

static bool concerns_disk(enum condition condition, const struct site *site)
{
	/* Where the output goes is another disk, or none. Its lasting errors are planned already.
	 */
	if (has_path(site, ERROR_PATH) || has_path(site, OUTPUT_PATH))
		return condition == CONDITION_DISK_FULL && has_path(site, OUTPUT_PATH) &&
		       writes_file(site);
	return site->first.path && path_is_on_disk(site->first.path) &&
	       !syscall_is_among(site->call, "statfs fstatfs");
}

static bool sends_to_peer(const struct site *site)
{
	return condition_test(CONDITION_PEER_SLOW, site->call) &&
	       !syscall_is_among(site->call, "shutdown close");
}

bool condition_races_at(enum condition condition, const struct site *site)
{
	return condition_info(condition)->subject == SUBJECT_OF_PEER && !sends_to_peer(site) &&
	       condition != CONDITION_PEER_DOWN && condition != CONDITION_PEER_CLOSED;
}

/* A process that talks to itself has no peer that could fail alone. */
static bool concerns_peer(enum condition condition, const struct site *site,
			  const struct site_call *call)
{
	unsigned traits = call->traits;
	bool sends = sends_to_peer(site);

	if (condition == CONDITION_DNS_DOWN)
		return traits & TRAIT_DNS && sends;
	if (call->service && traits & TRAIT_UDP)
		return sends && condition != CONDITION_PEER_CLOSED;
	if (!(traits & (call->service ? TRAIT_TCP | TRAIT_UNIX : TRAIT_TCP)) ||
	    traits & TRAIT_OWN_PEER)
		return false;
	return !condition_races_at(condition, site);
}

static bool concerns(enum condition condition, const struct site *site)
{
	enum condition_subject subject = condition_info(condition)->subject;

	if (!passes_test(site, condition_test(condition, site->call)))
		return false;
	if (subject == SUBJECT_OF_LIMIT)
		return true;
	return subject == SUBJECT_OF_DISK ? concerns_disk(condition, site)
					  : concerns_peer(condition, site, &site->first);
}

bool condition_begins_at(const struct site *site)
{
	for (enum condition condition = CONDITION_NONE + 1; condition < CONDITION_COUNT;
	     condition++)
		if (concerns(condition, site))
			return true;
	return false;
}

void condition_plan_needs(const struct site *site, struct plan_needs *needs)
{
	for (enum condition condition = CONDITION_NONE + 1; condition < CONDITION_COUNT;
	     condition++) {
		if (condition_info(condition)->subject != SUBJECT_OF_LIMIT ||
		    !concerns(condition, site))
			continue;
		const struct call_set more = condition_calls(condition);

		call_set_join(&needs->calls, &more);
		needs->features |= SF_FEATURE_CONDITIONS | SF_FEATURE_GLOBS;
	}
}

static enum plan_round round_of(enum condition condition)
{
	static const enum plan_round rounds[CONDITION_COUNT] = {
		[CONDITION_DISK_FULL] = ROUND_FIRST,	  [CONDITION_PEER_CLOSED] = ROUND_FIRST,
		[CONDITION_NO_MEMORY] = ROUND_SECOND,	  [CONDITION_PEER_DOWN] = ROUND_SECOND,
		[CONDITION_NO_DESCRIPTORS] = ROUND_THIRD, [CONDITION_NO_PROCESSES] = ROUND_THIRD,
		[CONDITION_PEER_SILENT] = ROUND_THIRD,	  [CONDITION_DNS_DOWN] = ROUND_THIRD,
		[CONDITION_DISK_BROKEN] = ROUND_LAST,	  [CONDITION_READ_ONLY] = ROUND_LAST,
		[CONDITION_DISK_SLOW] = ROUND_LAST,	  [CONDITION_PEER_SLOW] = ROUND_LAST,
	};

	return rounds[condition];
}

struct beginning {
	const struct plan_request *request;
	const struct plan_sink *sink;
	const struct site *site;
	enum condition condition;
};

/* A target that cannot say why it stops would be taken for one that crashes. */
static void choose_disk(const struct beginning *at, struct rule_spec *rule)
{
	const struct target *target = at->request->target;

	if (has_path(at->site, OUTPUT_PATH)) {
		strings_add(&rule->paths, OUTPUT_PATH);
		return;
	}
	strings_add(&rule->except, OUTPUT_PATH);
	strings_add(&rule->except, ERROR_PATH);
	VEC_EACH(log, &target->logs) {
		AUTO_FREE char *path = path_join(target->directory, *log);

		if (!has_path(at->site, path))
			strings_add(&rule->except, path);
	}
}

static int emit(const struct beginning *at, const struct site_call *call, const char *options,
		struct error *err)
{
	const struct condition_info *info = condition_info(at->condition);
	const struct profile *profile = at->request->profile;
	AUTO(site_action_free)
	struct site_action action = {
		.kind = FAULT_CONDITION,
		.text = xformat("condition=%s%s", info->name, options),
		.has_realism = true,
		.realism = round_of(at->condition) == ROUND_LAST ? REALISM_RARE : REALISM_COMMON,
		.sample = call,
		.paths = has_path(at->site, OUTPUT_PATH) ? NULL : &at->request->options->paths,
		.except = &at->request->options->except,
	};
	/* A condition counts its site's calls on any file. */
	uint64_t number = call->number + call->filtered;
	AUTO(trial_spec_free)
	struct trial_spec trial = site_trial(
		profile, at->site, site_fault(profile, at->site, &action, number, number));

	/* Only the sites of interpreters and of their scripts' programs have no layout. */
	trial.faults.items[0].call.spares_runtime = !at->site->key.layouts.count &&
						    info->subject != SUBJECT_OF_PEER &&
						    !at->request->options->with_runtime;
	if (info->subject == SUBJECT_OF_DISK)
		choose_disk(at, &trial.faults.items[0].call.rule);
	if (at->condition == CONDITION_NO_DESCRIPTORS || at->condition == CONDITION_DISK_BROKEN)
		site_spare_libc(at->site, &trial.faults.items[0].call.rule.except);
	return at->sink->add_trial(at->sink->context, &trial, err);
}

static int emit_after(const struct beginning *at, const struct site_call *call, uint64_t size,
		      struct error *err)
{
	AUTO_FREE char *options = xformat(":after=%" PRIu64, size);

	return size ? emit(at, call, options, err) : 0;
}

/* In the middle of what the site moves. Of a whole reply, also in its header and at its end. */
static int emit_sizes(const struct beginning *at, struct error *err)
{
	const struct site *site = at->site;
	const struct site_call *last = site->later.number ? &site->later : &site->first;

	if (at->condition == CONDITION_DISK_FULL)
		return writes_file(site) ? emit_after(at, last, last->result / 2, err) : 0;
	if (site->received < 3)
		return emit_after(at, last, last->result / 2, err);
	if (emit_after(at, &site->first, site->received - 1, err) < 0 ||
	    emit_after(at, &site->first, site->received / 2, err) < 0)
		return -1;
	return site->received / 2 > IN_HEADER ? emit_after(at, &site->first, IN_HEADER, err) : 0;
}

int condition_plan_site(const struct plan_request *request, const struct site *site,
			const struct plan_sink *sink, struct error *err)
{
	struct beginning at = { request, sink, site, CONDITION_NONE };

	while (++at.condition < CONDITION_COUNT) {
		const struct condition_info *info = condition_info(at.condition);
		bool of_peer = info->subject == SUBJECT_OF_PEER;
		/* A server's clients are sysfault's own steps. The failed calls cover their loss.
		 */
		bool of_client = of_peer && target_is_server(request->target) &&
				 site->first.traits & TRAIT_ACCEPTED;
		const char *delay = !info->needs_delay ? "" : of_peer ? PEER_DELAY : DISK_DELAY;

		if (round_of(at.condition) != request->round || of_client ||
		    !concerns(at.condition, site))
			continue;
		bool is_planned =
			site->first.service && of_peer && at.condition != CONDITION_DNS_DOWN;

		if ((!is_planned && emit(&at, &site->first, delay, err) < 0) ||
		    (info->takes_size && emit_sizes(&at, err) < 0))
			return -1;
	}
	return 0;
}

static int plan_service(const struct beginning *at, const struct site_call *call, bool in_service,
			struct error *err)
{
	if ((bool)(call->traits & TRAIT_IN_SERVICE) != in_service ||
	    !passes_test(at->site, condition_test(at->condition, at->site->call)) ||
	    !concerns_peer(at->condition, at->site, call))
		return 0;
	return emit(at, call, condition_info(at->condition)->needs_delay ? PEER_DELAY : "", err);
}

int condition_plan_services(const struct plan_request *request, bool in_service,
			    bool (*has_trials)(const struct site *, const struct plan_options *),
			    const struct plan_sink *sink, struct error *err)
{
	static const enum condition conditions[] = { CONDITION_PEER_DOWN, CONDITION_PEER_CLOSED,
						     CONDITION_PEER_SILENT, CONDITION_PEER_SLOW };

	for (size_t i = 0; i < COUNT_OF(conditions); i++)
		VEC_EACH(service, &request->target->services.list)
			VEC_EACH(site, &request->profile->sites) {
				const struct beginning at = { request, sink, site, conditions[i] };
				const struct site_call *call = site_call_to(site, service->name);

				if (call && has_trials(site, request->options) &&
				    plan_service(&at, call, in_service, err) < 0)
					return -1;
			}
	return 0;
}
