#include "report/html_card.h"

#include "model/place.h"
#include "report/describe.h"
#include "report/escape.h"
#include "report/html_stack.h"
#include "report/new_output.h"

#define SHOWN_OUTPUT 3000 /* bytes at the end of each stream */

static bool lacks_lines(const struct backtrace *stack)
{
	const struct frame *frame = backtrace_place(stack);

	return frame && !frame->file && !frame->debug_package;
}

static void write_timeline_entry(FILE *out, const struct timeline_entry *entry)
{
	const struct frame *own = backtrace_place(&entry->stack);
	AUTO_FREE char *place = own ? frame_text(own) : xstrdup("its stack");

	escape_print(out, "<li class=\"%s%s\"><span class=\"operation\">%s</span>",
		     !entry->syscall ? "fault" : op_fate_codec.names[entry->fate],
		     entry->blamed ? " blamed" : "", entry->text);
	if (fate_text(entry->fate))
		escape_print(out, " <span class=\"tag\">%s</span>", fate_text(entry->fate));
	if (entry->blamed)
		fputs(" <span class=\"tag strong\">to blame</span>", out);
	if (entry->stack.frames.count) {
		escape_print(out, "<details%s><summary>%s</summary>", entry->blamed ? " open" : "",
			     place);
		html_stack(out, NULL, &entry->stack);
		fputs("</details>", out);
	}
	fputs("</li>\n", out);
}

static void write_timeline(FILE *out, const struct trial_result *result)
{
	fputs("<div class=\"stacks\"><h4>What happened to the files</h4>\n<ol "
	      "class=\"timeline\">\n",
	      out);
	VEC_EACH(entry, &result->data.timeline)
		write_timeline_entry(out, entry);
	fputs("</ol>\n", out);
	if (result->fault_kind == FAULT_CALL)
		html_stack(out, "The call that was faulted", &result->stack);
	fputs("</div>\n", out);
}

static void write_stacks(FILE *out, const struct trial_result *result)
{
	if (!result->stack.frames.count && !result->crash_stack.frames.count &&
	    !result->hang_stack.frames.count)
		return;
	fputs("<div class=\"stacks\">\n", out);
	html_stack(out, "The call that was faulted", &result->stack);
	html_stack(out, "Where it crashed", &result->crash_stack);
	html_stack(out, "Where it is stuck", &result->hang_stack);
	if (lacks_lines(&result->stack))
		fputs("<small>Source lines appear where debug information is installed.</small>\n",
		      out);
	fputs("</div>\n", out);
}

/* Writes nothing if the text is NULL or empty. */
static void write_prose(FILE *out, const char *title, const char *text)
{
	if (text && *text)
		escape_print(out, "<dt>%s</dt><dd>%s</dd>\n", title, text);
}

static void write_span(FILE *out, const struct detail_span *span)
{
	switch (span->style) {
	case SPAN_PROSE:
		escape_print(out, "%s", span->text);
		break;
	case SPAN_CODE:
		escape_print(out, "<code>%s</code>", span->text);
		break;
	case SPAN_BLOCK:
		escape_print(out, "<pre class=\"added\">%s</pre>", span->text);
		break;
	}
}

static void write_details(FILE *out, const struct details *details, enum detail_topic topic)
{
	VEC_EACH(row, &details->rows) {
		if (row->topic != topic || !row->title || !row->spans.count)
			continue;
		escape_print(out, "<dt>%s</dt><dd>", row->title);
		VEC_EACH(span, &row->spans)
			write_span(out, span);
		fputs("</dd>\n", out);
	}
}

static void write_requests(FILE *out, const struct reply_counts *requests)
{
	AUTO(strings_free) struct strings parts = { 0 };

	for (enum reply reply = 0; reply < REPLY_COUNT; reply++)
		if (requests->of[reply])
			strings_take(&parts, xformat("%" PRIu64 " %s", requests->of[reply],
						     reply_name(reply)));

	AUTO_FREE char *text = strings_join(&parts, ", ");

	for (char *c = strchr(text, '_'); c; c = strchr(c, '_'))
		*c = ' ';
	write_prose(out, "Requests", text);
}

static void write_new_output(FILE *out, const struct trial_result *result,
			     const struct new_output *output)
{
	if (!output->has_any && result->was_run)
		write_prose(out, "New output", "no message that the golden run lacks");
	if (!output->lines.count)
		return;
	fputs("<dt>New output</dt><dd>", out);
	VEC_EACH(line, &output->lines)
		escape_print(out, "<pre class=\"added\">%s</pre>\n", *line);
	fputs("</dd>\n", out);
}

static void write_realism(FILE *out, const struct trial_facts *facts)
{
	if (facts->has_realism)
		escape_print(
			out,
			"<dt>How realistic</dt><dd class=\"realism\"><b>%s.</b> %s%s%s.</dd>\n",
			facts->realism == REALISM_LIE ? "a lie" : realism_name(facts->realism),
			realism_meaning(facts->realism), facts->lie ? ": " : "",
			or_empty(facts->lie));
}

static void write_faults(FILE *out, const struct trial_result *result)
{
	bool several = result->faults.count > 1;

	fputs(several ? "<dt>The faults</dt><dd><ol class=\"faults\">" : "<dt>The fault</dt><dd>",
	      out);
	for (size_t i = 0; i < result->faults.count; i++) {
		AUTO_FREE char *fault = describe_fault(description_of(result), result, i);
		AUTO_FREE char *hits = fault_hits_text(result, i);
		const struct frame *own = i < result->hits.count
						  ? backtrace_place(&result->hits.items[i].stack)
						  : NULL;
		AUTO_FREE char *place = own ? frame_text(own) : NULL;

		fputs(several ? "<li>" : "", out);
		escape_print(out, "<code>%s</code>", fault);
		if (*hits)
			escape_print(out, " (%s)", hits);
		if (place)
			escape_print(out, " at <code>%s</code>", place);
		fputs(several ? "</li>" : "", out);
	}
	fputs(several ? "</ol></dd>\n" : "</dd>\n", out);
}

static void write_trial(FILE *out, const struct trial_result *result)
{
	const struct trial_description_ops *ops = description_of(result);
	AUTO(details_free) struct details details = describe_details(ops, result);
	struct trial_facts facts = describe_facts(ops, result);
	AUTO(new_output_free) struct new_output output = new_output_of(result, &facts);
	AUTO_FREE char *systems = file_systems_text(&result->data);

	write_prose(out, "In the test", result->test);
	write_prose(out, "The cure", result->data.cure);
	write_prose(out, "Happens on", systems);
	write_details(out, &details, DETAIL_FAULT);
	write_prose(out, "What it did next", output.aftermath);
	write_prose(out, "Unlike the golden run",
		    *or_empty(result->evidence) ? result->evidence
						: verdict_term(result->verdict).meaning);
	write_details(out, &details, DETAIL_REACTION);
	write_new_output(out, result, &output);
	write_requests(out, &result->requests);
	write_realism(out, &facts);
	if (lists_faults(result, &details))
		write_faults(out, result);
}

static void write_variants(FILE *out, const struct summary_finding *finding)
{
	size_t shown = finding->variants.count;

	if (!shown)
		return;
	fputs("<dt>Also with</dt><dd><pre>", out);
	VEC_EACH(variant, &finding->variants)
		escape_print(out, "%s\n", variant->text);
	if (finding->trials > shown + 1)
		fprintf(out, "... and %" PRIu64 " more\n", finding->trials - shown - 1);
	fputs("</pre></dd>\n", out);
}

static void write_command(FILE *out, const char *title, const char *command)
{
	if (command && *command)
		escape_print(out, "<div class=\"command\"><h4>%s</h4><code>%s</code></div>\n",
			     title, command);
}

static void write_output(FILE *out, const char *title, const char *text)
{
	size_t length = strlen(text);
	const char *tail = length > SHOWN_OUTPUT ? text + length - SHOWN_OUTPUT : text;

	if (!length)
		return;
	if (tail > text && strchr(tail, '\n') && strchr(tail, '\n')[1])
		tail = strchr(tail, '\n') + 1;
	escape_print(out, "<details class=\"output\"><summary>%s %s</summary><pre>",
		     tail > text ? "The end of its" : "Its", title);
	escape_lines(out, tail);
	fputs("</pre></details>\n", out);
}

void html_card(FILE *out, const struct summary_finding *finding)
{
	const struct trial_result *best = &finding->best;
	AUTO_FREE char *trials = finding_trials_text(finding);

	fputs("<div class=\"card\">\n", out);
	write_command(out, "Repeat it", finding->replay);
	html_excerpt(out, best);
	if (best->data.timeline.count)
		write_timeline(out, best);
	else
		write_stacks(out, best);
	fputs("<dl>\n", out);
	write_prose(out, "Accepted because", finding->note);
	write_trial(out, best);
	write_variants(out, finding);
	escape_print(
		out,
		"<dt>Seen in</dt><dd><a href=\"#trials\" data-finding=\"%s\">%s</a></dd>\n</dl>\n",
		finding->id, trials);
	write_command(out, "With only a shell", best->call.shell);
	write_command(out, "With strace", best->call.strace);
	if (best->call.strace && best->is_server)
		fputs("<small>strace only starts the server; send it the requests "
		      "yourself.</small>\n",
		      out);
	write_output(out, "standard output", or_empty(best->out));
	write_output(out, "standard error", or_empty(best->err));
	fputs("</div>\n", out);
}
