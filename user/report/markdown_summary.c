#include "report/markdown_summary.h"

#include "model/rule.h"
#include "report/describe.h"
#include "report/markdown_text.h"

#define SHOWN_ITEMS 5
#define SHOWN_SUBJECTS 3
#define MAX_LIST_SIZE 3000 /* bytes */

static void add_result(struct text *out, const struct summary *summary)
{
	size_t count = summary_new_findings(summary);
	const char *new = summary->compared ? "new " : "";

	if (count)
		text_format(out, "%zu %sfinding%s", count, new, plural(count));
	else if (!tally_tested(&summary->total))
		text_add(out, "nothing was tested");
	else
		text_format(out, "no %sfindings", new);
	text_add(out, summary->partial ? " (partial)" : "");
}

static void add_verdicts(struct text *out, const struct tally *total)
{
	const char *separator = ", of which ";

	text_format(out, "- **Trials:** %" PRIu64, tally_trials(total));
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		if (!total->verdicts[verdict_at(i)])
			continue;
		text_format(out, "%s%" PRIu64 " %s", separator, total->verdicts[verdict_at(i)],
			    verdict_term(verdict_at(i)).title);
		separator = ", ";
	}
	text_add(out, "\n");
}

static void add_counts(struct text *out, const struct summary *summary)
{
	size_t new_count = summary_new_findings(summary);
	uint64_t sites = 0;

	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++)
		sites += summary->total.sites[state];
	markdown_code_item(out, "Command", summary->command);
	markdown_item(out, "Partial", summary->partial);
	if (summary->sample)
		text_format(out,
			    "- **Sample:** only %" PRIu64 " trials of the plan, drawn at random\n",
			    summary->sample);
	add_verdicts(out, &summary->total);
	if (sites)
		text_format(out, "- **Coverage:** %" PRIu64 " of %" PRIu64 " %s%s faulted\n",
			    summary->total.sites[SITE_FAULTED], sites, summary->terms->site,
			    plural(sites));
	if (summary->compared)
		text_format(out, "- **Findings:** %zu new, %zu known, %zu fixed\n", new_count,
			    summary->findings.count - new_count, summary->fixed.entries.count);
	text_add(out, "\n");
}

static void add_row(struct text *out, const struct summary *summary, size_t index)
{
	const struct summary_finding *finding = &summary->findings.items[index];
	const struct trial_result *best = &finding->best;
	struct trial_facts facts = describe_facts(description_of(best), best);
	AUTO_FREE char *place = *or_empty(facts.file)
					? xformat("%s:%" PRIu64, facts.file, facts.line)
					: place_text(best);

	text_format(out, "| %zu | %s%s%s | ", index + 1,
		    !summary->compared ? ""
		    : finding->known   ? "known: "
				       : "**new:** ",
		    verdict_term(best->verdict).title,
		    best->confirmed || summary->imported ? "" : " (not confirmed)");
	markdown_cell(out, finding->sentence);
	text_add(out, " | ");
	markdown_cell(out, place);
	text_format(out, " | %" PRIu64 " |\n", finding->trials);
}

/* The new findings come first, so that the known ones are what a long table leaves out. */
static void add_table(struct text *out, const struct summary *summary, size_t size)
{
	size_t end = out->length + size, shown = 0, count = summary->findings.count;

	if (!count)
		return;
	text_add(out, "| No. | Verdict | What happens | Where | Trials |\n|--:|---|---|---|--:|\n");
	for (int known = 0; known <= 1; known++) {
		for (size_t i = 0; i < count && out->length < end; i++) {
			if (summary->findings.items[i].known != known)
				continue;
			add_row(out, summary, i);
			shown++;
		}
	}
	text_add(out, "\n");
	if (shown < count)
		text_format(out, "The table leaves out %zu more, which `--format json` lists.\n\n",
			    count - shown);
}

static void add_list(struct text *out, const char *title, const struct strings *items, size_t limit)
{
	size_t end = out->length + MAX_LIST_SIZE, shown = 0;

	if (!items->count)
		return;
	text_format(out, "### %s\n\n", title);
	for (; shown < items->count && shown < limit && out->length < end; shown++) {
		text_add(out, "- ");
		markdown_prose(out, items->items[shown]);
		text_add(out, "\n");
	}
	if (shown < items->count)
		text_add(out, "- more, which `--format json` lists\n");
	text_add(out, "\n");
}

static void add_absent(struct text *out, const char *title, const struct known_list *list)
{
	AUTO(strings_free) struct strings items = { 0 };

	VEC_EACH(entry, &list->entries)
		strings_add(&items, entry->sentence);
	add_list(out, title, &items, MARKDOWN_MAX_ITEMS);
}

static void add_remarks(struct text *out, const struct summary *summary)
{
	AUTO(strings_free) struct strings items = { 0 };

	VEC_EACH(remark, &summary->remarks)
		strings_take(&items, xformat("%s: %s", verdict_term(remark->verdict).title,
					     remark->sentence));
	add_list(out, "Not findings, but worth a look", &items, SHOWN_ITEMS);
}

static void add_unrun(struct text *out, const char *why, const struct unrun_trials *trials)
{
	AUTO_FREE char *title =
		xformat("%zu trial%s %s", trials->list.count, plural(trials->list.count), why);
	AUTO(strings_free) struct strings items = { 0 };

	VEC_EACH(trial, &trials->list) {
		AUTO_FREE char *fault = rule_display_text(trial->fault);

		strings_take(&items, xformat("%s: %s", fault, trial->reason));
	}
	add_list(out, title, &items, SHOWN_ITEMS);
}

static void add_untried(struct text *out, const char *noun, const char *verb,
			const struct untried_groups *groups)
{
	AUTO_FREE char *title = xformat("%" PRIu64 " %s%s not %s", groups->count, noun,
					plural(groups->count), verb);
	AUTO(strings_free) struct strings items = { 0 };

	VEC_EACH(group, &groups->list) {
		AUTO_FREE char *subjects = untried_subjects_text(group, SHOWN_SUBJECTS);

		strings_take(&items,
			     xformat("%" PRIu64 ": %s%s%s%s", group->count, group->why,
				     *subjects ? " (" : "", subjects, *subjects ? ")" : ""));
	}
	add_list(out, title, &items, items.count);
}

void markdown_summary(struct text *out, const struct summary *summary, const char *label,
		      size_t table_size)
{
	AUTO_FREE char *name =
		label ? xformat("%s (%s)", summary->target, label) : xstrdup(summary->target);

	text_add(out, "## sysfault on ");
	markdown_code(out, name);
	text_add(out, ": ");
	add_result(out, summary);
	text_add(out, "\n\n");
	add_counts(out, summary);
	add_table(out, summary, table_size);
	add_absent(out, "Fixed", &summary->fixed);
	add_absent(out, "Known, and not looked for by this campaign", &summary->unseen);
	add_remarks(out, summary);
	add_unrun(out, "could not be run", &summary->errors);
	add_unrun(out, "that the named engine cannot carry out", &summary->left_out);
	add_untried(out, summary->terms->fault, "tried", &summary->untried.faults);
	add_untried(out, summary->terms->site, "faulted", &summary->untried.sites);
	add_list(out, "Not covered or not compared", &summary->not_covered,
		 summary->not_covered.count);
}

void markdown_total(struct text *out, const struct inputs *inputs)
{
	size_t count = inputs_new_findings(inputs), incomplete = 0;

	VEC_EACH(input, &inputs->campaigns)
		incomplete += input->summary.partial || summary_tested_nothing(&input->summary);
	text_format(out, "# sysfault: %zu %sfinding%s in %zu campaigns", count,
		    inputs->campaigns.items[0].summary.compared ? "new " : "", plural(count),
		    inputs->campaigns.count);
	if (incomplete)
		text_format(out, " (%zu incomplete)", incomplete);
	text_add(out, "\n\n");
}
