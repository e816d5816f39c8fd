#include "report/html_untried.h"

#include "report/escape.h"

#define MAX_ITEMS 200 /* of a group, among all campaigns */
#define SHOWN_SUBJECTS 6

static void write_item(FILE *out, const struct untried_group *group,
		       const struct untried_item *item, bool is_site)
{
	AUTO_FREE char *text = rule_display_text(or_empty(item->text));

	if (is_site)
		escape_print(out, "<li><code>%s</code>", item->subject);
	else
		escape_print(out, "<li>trial %" PRIu64 ": <code>%s</code>", item->id, text);
	if (item->path)
		escape_print(out, " on <code>%s</code>", item->path);
	if (is_site && item->text)
		escape_print(out, " at <code>%s</code>", item->text);
	/* The page's header has the messages of errors. */
	if (item->detail && strcmp(group->name, "error") != 0)
		escape_print(out, ": %s", item->detail);
	fputs("</li>\n", out);
}

static void write_group(FILE *out, const struct untried_group *group, bool of_sites, size_t limit)
{
	AUTO_FREE char *subjects = untried_subjects_text(group, SHOWN_SUBJECTS);
	size_t count = group->items.count;

	escape_print(out,
		     "<details data-reason=\"%s\"><summary><b>%" PRIu64 "</b>"
		     "<span>%s <small>%s</small></span></summary>\n<ul>\n",
		     group->name, group->count, group->why, subjects);
	for (size_t i = 0; i < count && i < limit; i++)
		write_item(out, group, &group->items.items[i], of_sites);
	if (count > limit)
		escape_print(out,
			     "<li>and %zu more; <code>--format json</code> lists them all</li>\n",
			     count - limit);
	for (size_t i = 0; !count && i < group->subjects.list.count; i++) {
		const struct subject_count *entry = &group->subjects.list.items[i];

		escape_print(out, "<li><code>%s</code>: %" PRIu64 "</li>\n",
			     entry->subject ? entry->subject : "other", entry->count);
	}
	fputs("</ul></details>\n", out);
}

static void write_groups(FILE *out, const struct untried_groups *groups, bool of_sites,
			 size_t campaigns)
{
	if (!groups->count)
		return;
	escape_print(out, "<div class=\"untried %s\">\n", of_sites ? "of-sites" : "of-faults");
	VEC_EACH(group, &groups->list)
		write_group(out, group, of_sites, MAX_ITEMS / campaigns);
	fputs("</div>\n", out);
}

static void write_sum(FILE *out, const char *noun, const char *verb, uint64_t done, uint64_t rest)
{
	if (done + rest)
		escape_print(out,
			     "<p class=\"sum\">Of <b>%" PRIu64 "</b> %s%s, <b>%" PRIu64
			     "</b> %s %s and <b>%" PRIu64 "</b> %s not%s</p>\n",
			     done + rest, noun, plural(done + rest), done,
			     done == 1 ? "was" : "were", verb, rest, rest == 1 ? "was" : "were",
			     rest ? ":" : ".");
}

/* Says why there are more trials than faults. */
static void write_further_trials(FILE *out, const struct summary *summary)
{
	uint64_t trials = tally_trials(&summary->total);
	uint64_t first = summary->untried.tried + summary->untried.begun;

	if (trials > first)
		escape_print(out,
			     "<p class=\"further\">The %" PRIu64 " trials are %" PRIu64
			     " of these faults, and %" PRIu64 " that their results led to: a fault "
			     "that lasts longer, or a second one.</p>\n",
			     trials, first, trials - first);
}

void html_untried(FILE *out, const struct summary *summary, size_t campaigns)
{
	const struct untried *untried = &summary->untried;

	fputs(campaigns == 1 ? "<h3 id=\"untried\">What was not tried</h3>\n"
			     : "<h4>What was not tried</h4>\n",
	      out);
	write_sum(out, summary->terms->fault, "tried", untried->tried, untried->faults.count);
	write_groups(out, &untried->faults, false, campaigns);
	write_further_trials(out, summary);
	write_sum(out, summary->terms->site, "faulted", summary->total.sites[SITE_FAULTED],
		  untried->sites.count);
	write_groups(out, &untried->sites, true, campaigns);
}
