#include "report/markdown_bug.h"

#include "base/quote.h"
#include "model/place.h"
#include "model/stack_rows.h"
#include "report/describe.h"
#include "report/markdown_steps.h"
#include "report/markdown_text.h"
#include "report/new_output.h"

#define TAB_WIDTH 4

static void add_faults(struct text *out, const struct trial_result *result,
		       const struct trial_facts *facts)
{
	for (size_t i = 0; i < result->faults.count && i < MARKDOWN_MAX_ITEMS; i++) {
		AUTO_FREE char *fault = fault_with_hits(result, i);

		markdown_code_item(out, "The fault, in sysfault's terms", fault);
	}
	if (facts->has_realism)
		markdown_item(out, "How realistic that is", realism_meaning(facts->realism));
	markdown_item(out, "Why it is not realistic", facts->lie);
}

static void add_timeline(struct text *out, const struct data_report *data)
{
	AUTO(strings_free) struct strings lines = { 0 };

	VEC_EACH(entry, &data->timeline) {
		const struct frame *place = backtrace_place(&entry->stack);
		AUTO_FREE char *frame = place ? frame_text(place) : NULL;
		struct text line = { 0 };

		text_format(&line, "%zu. %s", lines.count + 1, entry->text);
		if (frame)
			text_format(&line, ", at %s", frame);
		if (fate_text(entry->fate))
			text_format(&line, " [%s]", fate_text(entry->fate));
		text_add(&line, entry->blamed ? " <- to blame" : "");
		strings_take(&lines, text_take(&line));
	}
	if (lines.count)
		text_add(out, "The operations on files, in order:\n\n");
	markdown_lines(out, &lines);
}

static void add_what_happens(struct text *out, const struct summary *summary,
			     const struct summary_finding *finding)
{
	const struct trial_result *best = &finding->best;
	const struct trial_description_ops *ops = description_of(best);
	AUTO(details_free) struct details details = describe_details(ops, best);
	struct trial_facts facts = describe_facts(ops, best);
	AUTO(new_output_free) struct new_output output = new_output_of(best, &facts);
	AUTO_FREE char *systems = file_systems_text(&best->data);
	AUTO_FREE char *trials = finding_trials_text(finding);

	text_format(out,
		    "### What happens\n\n%s The fault injection tool sysfault found this by "
		    "comparing with golden runs, which have no fault.\n\n",
		    verdict_term(best->verdict).meaning);
	markdown_code_item(out, "Command", summary->command);
	markdown_item(out, "Test", best->test);
	markdown_item(out, "Workload", best->workload);
	if (lists_faults(best, &details))
		add_faults(out, best, &facts);
	markdown_item(out, "Result", *or_empty(best->evidence) ? best->evidence : best->effect);
	markdown_item(out, "After the fault", output.aftermath);
	markdown_item(out, "Happens on", systems);
	markdown_details(out, &details, DETAIL_REACTION);
	markdown_item(out, "Seen in", trials);
	text_add(out, "\n");
	add_timeline(out, &best->data);
	if (output.lines.count)
		text_add(out, "Output that a run without the fault does not have:\n\n");
	markdown_lines(out, &output.lines);
}

static void add_expectation(struct text *out, const struct trial_result *result)
{
	text_format(out, "### What was expected\n\n%s\n\n",
		    or_empty(verdict_expectation(result->verdict)));
	if (!result->data.cure)
		return;
	text_add(out, "A way to fix it: ");
	markdown_prose(out, result->data.cure);
	text_add(out, "\n\n");
}

static void add_excerpt(struct text *out, const struct trial_result *result)
{
	const struct frame *place = trial_result_place(result).frame;
	AUTO(strings_free) struct strings lines = { 0 };
	uint64_t number = result->excerpt.first_line;

	VEC_EACH(source, &result->excerpt.lines) {
		struct text line = { 0 };

		text_format(&line, "%c %4" PRIu64 "  ", place && number == place->line ? '>' : ' ',
			    number);
		for (const char *c = *source; *c; c++)
			text_format(&line, "%*c", *c == '\t' ? TAB_WIDTH : 1,
				    *c == '\t' ? ' ' : *c);
		strings_take(&lines, text_take(&line));
		number++;
	}
	markdown_lines(out, &lines);
}

static void add_where(struct text *out, const struct trial_result *result)
{
	AUTO_FREE char *place = place_text(result);
	const struct backtrace *culprit = trial_result_culprit(result);

	if (!trial_result_place(result).stack && !result->hang_stack.frames.count)
		return;
	text_add(out, "### Where\n\n");
	markdown_code(out, place);
	text_add(out, place ? "\n\n" : "");
	add_excerpt(out, result);
	markdown_stack(out, "The stack of the crash", &result->crash_stack);
	markdown_stack(out, "The stack where it is stuck", &result->hang_stack);
	markdown_stack(out,
		       culprit == &result->stack ? "The stack of the call that got the fault"
						 : "The stack of the operation to blame",
		       culprit);
}

static void add_versions(struct text *out, const struct origin *origin,
			 const struct trial_result *result)
{
	AUTO_FREE char *kernel = origin->kernel ? xformat("Linux %s on %s", origin->kernel,
							  or_empty(origin->architecture))
						: NULL;
	AUTO_FREE char *tool = origin->sysfault ? xformat("sysfault %s on %s", origin->sysfault,
							  or_empty(origin->date))
						: NULL;

	text_add(out, "### Versions\n\n- **Program and libraries:** ");
	if (!result->versions.count)
		text_add(out, "not recorded");
	for (size_t i = 0; i < result->versions.count && i < MARKDOWN_MAX_ITEMS; i++) {
		text_add(out, i ? ", " : "");
		markdown_code(out, result->versions.items[i]);
	}
	text_add(out, "\n");
	markdown_code_item(out, "C library", origin->libc);
	markdown_code_item(out, "Kernel", kernel);
	markdown_code_item(out, "Distribution", origin->distribution);
	markdown_code_item(out, "Found by", tool);
}

static void add_services(struct text *out, const struct services *services)
{
	if (!services->list.count)
		return;
	text_add(out, "The program needs these services to be running:\n\n");
	VEC_EACH(service, &services->list) {
		AUTO_FREE char *command = quote_command(&service->argv);

		text_add(out, "- ");
		markdown_prose(out, service->name);
		text_add(out, ": ");
		markdown_code(out, command);
		if (service->image.name) {
			text_add(out, " in the image ");
			markdown_code(out, service->image.name);
		}
		text_add(out, "\n");
	}
	text_add(out, "\n");
}

void markdown_bug_report(struct text *out, const struct summary *summary, const struct setup *setup,
			 const struct summary_finding *finding)
{
	text_add(out, "## ");
	markdown_prose(out, finding->sentence);
	text_add(out, "\n\n");
	add_what_happens(out, summary, finding);
	add_expectation(out, &finding->best);
	markdown_steps(out, summary, setup, finding);
	add_services(out, &setup->target.services);
	add_where(out, &finding->best);
	add_versions(out, &summary->origin, &finding->best);
}
