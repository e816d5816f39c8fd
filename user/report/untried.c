#include "report/untried.h"

#include "base/quote.h"
#include "model/place.h"
#include "report/glossary.h"
#include "store/settings.h"
#include "store/untried.h"

#include <inttypes.h>

struct reason {
	const char *name, *why;
};

static const struct reason budget = { "budget",
				      "The budget ran out. Run the same command again to go on." };
static const struct reason undrawn = { "sample", "--sample did not draw them." };
static const struct reason reasons[] = {
	[UNTRIED_PENDING] = { "unfinished",
			      "The campaign was stopped, is still running, or lacks a shard." },
	[UNTRIED_IN_PART] = { "in_part",
			      "They ran, but not all the longer forms and second faults that they "
			      "led to." },
	[UNTRIED_OTHER_SHARD] = { "shard", "They belong to other shards." },
	[UNTRIED_LEFT_OUT] = { "engine", "The named engine cannot inject them." },
	[UNTRIED_FAILED] = { "error", "sysfault failed to run them." },
};

struct loader {
	const struct untried_request *request;
	struct untried *out;
	struct subject_counts undrawn;
	struct map
		reason_of_site; /* of its first trial that has not run, by the site's id plus 1 */
};

static void loader_free(struct loader *loader)
{
	subject_counts_free(&loader->undrawn);
	map_free(&loader->reason_of_site, NULL);
}

/* Subjects are escaped as those of the summary's coverage are. */
static struct untried_group *count_in(struct untried_groups *groups, struct reason reason,
				      const char *subject, uint64_t count)
{
	AUTO_FREE char *printable = subject ? quote_string(subject) : NULL;
	struct untried_group *group = NULL;

	VEC_EACH(other, &groups->list)
		if (strcmp(other->name, reason.name) == 0 && strcmp(other->why, reason.why) == 0)
			group = other;
	if (!group)
		*(group = VEC_ADD(&groups->list)) =
			(struct untried_group){ .name = reason.name, .why = xstrdup(reason.why) };
	subject_counts_add(&group->subjects, printable, count);
	group->count += count;
	groups->count += count;
	return group;
}

static void take_trial(void *context, const struct stored_untried *trial)
{
	struct loader *loader = context;
	const struct trial_spec *spec = trial->spec;
	const struct fault *fault = spec->faults.count ? spec->faults.items : NULL;
	const struct reason *reason =
		trial->cause == UNTRIED_PENDING && loader->request->budget_spent
			? &budget
			: &reasons[trial->cause];
	const char *subject = trial_spec_subject(spec);
	struct untried_group *group = count_in(&loader->out->faults, *reason, subject, 1);

	*VEC_ADD(&group->items) = (struct untried_item){
		.id = spec->id,
		.subject = copy_or_null(subject),
		.path = copy_or_null(fault && fault_is_rule(fault) ? fault->call.path : NULL),
		.text = copy_or_null(fault ? fault_text(fault) : NULL),
		.detail = copy_or_null(trial->detail),
	};
	loader->out->begun += trial->cause == UNTRIED_IN_PART;
	if (spec->has_site && !map_get(&loader->reason_of_site, spec->site + 1))
		map_put(&loader->reason_of_site, spec->site + 1, (void *)reason);
}

static char *why_not_reached(const struct loader *loader, const struct unfaulted_site *site)
{
	const struct reason *reason = map_get(&loader->reason_of_site, site->id + 1);
	/* Earlier versions did not record what a sample left. */
	bool is_undrawn = loader->undrawn.list.count
				  ? subject_counts_of(&loader->undrawn, site->subject)
				  : loader->request->options->sample;

	if (reason || is_undrawn)
		return xformat("None of their trials ran. %s", (reason ? reason : &undrawn)->why);
	return xstrdup(
		"No fault of the kinds that this campaign has is tried there (see --kinds).");
}

static void take_site(void *context, const struct unfaulted_site *site)
{
	struct loader *loader = context;
	const struct untried_request *request = loader->request;
	const struct frame *place = backtrace_place(site->stack);
	enum site_state state = SITE_NOT_REACHED;
	AUTO_FREE char *why = NULL;

	site_state_parse(site->state, &state);
	if (state == SITE_NOT_REACHED)
		why = why_not_reached(loader, site);
	else if (state == SITE_NO_FAULT && request->source->explain_no_fault)
		why = request->source->explain_no_fault(site->json, request->options);

	struct term term = site_state_term(state);
	struct reason reason = { term.name, why ? why : term.meaning };
	struct untried_group *group = count_in(&loader->out->sites, reason, site->subject, 1);

	*VEC_ADD(&group->items) = (struct untried_item){ .id = site->id,
							 .subject = xstrdup(site->subject),
							 .path = copy_or_null(site->path),
							 .text = place ? frame_text(place) : NULL };
}

static int compare_sizes(const void *left, const void *right)
{
	const struct untried_group *a = left, *b = right;

	return a->count == b->count ? strcmp(a->why, b->why) : a->count < b->count ? 1 : -1;
}

static int compare_states(const void *left, const void *right)
{
	enum site_state a = SITE_FAULTED, b = SITE_FAULTED;

	site_state_parse(((const struct untried_group *)left)->name, &a);
	site_state_parse(((const struct untried_group *)right)->name, &b);
	return a == b ? compare_sizes(left, right) : (int)a - (int)b;
}

static void sort_groups(struct untried_groups *groups, int (*compare)(const void *, const void *))
{
	VEC_SORT(&groups->list, compare);
	VEC_EACH(group, &groups->list)
		subject_counts_sort(&group->subjects);
}

int untried_load(struct store *store, const struct untried_request *request, struct untried *out,
		 struct error *err)
{
	AUTO(loader_free) struct loader loader = { .request = request, .out = out };

	if (store_get(store, SETTING_UNDRAWN, &subject_counts_codec, &loader.undrawn, err) < 0 ||
	    store_each_untried(store, take_trial, &loader, err) < 0 ||
	    store_each_unfaulted_site(store, take_site, &loader, err) < 0)
		return -1;
	out->tried = request->planned - out->faults.count;
	VEC_EACH(entry, &loader.undrawn.list)
		count_in(&out->faults, undrawn, entry->subject, entry->count);
	sort_groups(&out->faults, compare_sizes);
	sort_groups(&out->sites, compare_states);
	return 0;
}

static void untried_groups_free(struct untried_groups *groups)
{
	VEC_EACH(group, &groups->list) {
		VEC_EACH(item, &group->items) {
			free(item->subject);
			free(item->path);
			free(item->text);
			free(item->detail);
		}
		VEC_FREE(&group->items);
		subject_counts_free(&group->subjects);
		free(group->why);
	}
	VEC_FREE(&groups->list);
}

void untried_free(struct untried *untried)
{
	untried_groups_free(&untried->faults);
	untried_groups_free(&untried->sites);
}

uint64_t untried_count_of(const struct untried_groups *groups, const char *subject)
{
	uint64_t count = 0;

	VEC_EACH(group, &groups->list)
		count += subject_counts_of(&group->subjects, subject);
	return count;
}

char *untried_subjects_text(const struct untried_group *group, size_t limit)
{
	struct text text = { 0 };
	uint64_t named = 0;
	size_t shown = 0;

	VEC_EACH(entry, &group->subjects.list) {
		if (!entry->subject || shown == limit)
			continue;
		text_format(&text, "%s%s %" PRIu64, shown++ ? ", " : "", entry->subject,
			    entry->count);
		named += entry->count;
	}
	if (named && named < group->count)
		text_format(&text, " and %" PRIu64 " more", group->count - named);
	return text_take(&text);
}
