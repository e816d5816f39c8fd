#include "report/html_card.h"

#include "base/path.h"
#include "model/rule.h"
#include "report/describe.h"
#include "report/escape.h"
#include "report/glossary.h"
#include "report/stacks.h"

#include <inttypes.h>

#define SHOWN_FRAMES 40
#define SHOWN_LINES 12
#define SHOWN_OUTPUT 3000 /* bytes at the end of each stream */

static void write_frame(FILE *out, struct json_object *frame, bool is_culprit)
{
	const char *function = json_text(frame, "function"), *file = json_text(frame, "file");
	AUTO_FREE char *place =
		*file ? xformat("%s:%" PRIu64, path_last(file), json_number(frame, "line"))
		      : xformat("%s+0x%" PRIx64, path_last(json_text(frame, "module")),
				json_number(frame, "offset"));

	escape_print(out, "<li%s><b>%s</b> <span title=\"%s\">%s</span></li>\n",
		     is_culprit		   ? " class=culprit"
		     : frame_is_own(frame) ? ""
					   : " class=library",
		     *function ? function : "?", *file ? file : json_text(frame, "module"), place);
}

static void write_stack(FILE *out, const char *title, struct json_object *stack)
{
	size_t depth = stack_depth_shown(stack);

	if (!depth)
		return;
	escape_print(out, "<h4>%s</h4>\n<ol class=\"stack\">\n", title);
	for (size_t i = 0; i < depth && i < SHOWN_FRAMES; i++)
		write_frame(out, json_at(stack, i), json_at(stack, i) == stack_own_frame(stack));
	if (depth > SHOWN_FRAMES)
		escape_print(out, "<li class=library>and %zu more</li>\n", depth - SHOWN_FRAMES);
	fputs("</ol>\n", out);
}

static bool lacks_lines(struct json_object *stack)
{
	struct json_object *frame = stack_own_frame(stack);

	return frame && !json_child(frame, "file");
}

static void write_stacks(FILE *out, struct json_object *finding)
{
	if (!json_count(json_child(finding, "stack")) && !json_child(finding, "crash_stack") &&
	    !json_child(finding, "hang_stack"))
		return;
	fputs("<div class=\"stacks\">\n", out);
	write_stack(out, "The call that was faulted", json_child(finding, "stack"));
	write_stack(out, "Where it crashed", json_child(finding, "crash_stack"));
	write_stack(out, "Where it is stuck", json_child(finding, "hang_stack"));
	if (lacks_lines(json_child(finding, "stack")))
		fputs("<small>Source lines appear where debug information is installed.</small>\n",
		      out);
	fputs("</div>\n", out);
}

/* These two write nothing if the text is empty. */
static void write_prose(FILE *out, const char *title, const char *text)
{
	if (*text)
		escape_print(out, "<dt>%s</dt><dd>%s</dd>\n", title, text);
}

static void write_code(FILE *out, const char *title, const char *text)
{
	if (*text)
		escape_print(out, "<dt>%s</dt><dd><code>%s</code></dd>\n", title, text);
}

static void write_requests(FILE *out, struct json_object *requests)
{
	AUTO(strings_free) struct strings parts = { 0 };

	if (!json_object_is_type(requests, json_type_object))
		return;
	json_object_object_foreach(requests, reply, count)
		if (json_object_get_uint64(count))
			strings_take(&parts, xformat("%" PRIu64 " %s",
						     json_object_get_uint64(count), reply));

	AUTO_FREE char *text = strings_join(&parts, ", ");

	for (char *c = strchr(text, '_'); c; c = strchr(c, '_'))
		*c = ' ';
	write_prose(out, "Requests", text);
}

static void write_new_output(FILE *out, struct json_object *finding)
{
	struct json_object *lines = json_child(finding, "new_output");
	size_t count = json_count(lines);

	if (!count && !*json_text(finding, "said")) {
		if (json_child(finding, "replay"))
			write_prose(out, "New output", "no message that the golden run lacks");
		return;
	}
	fputs("<dt>New output</dt><dd><pre class=\"added\">", out);
	if (!count)
		escape_print(out, "%s", json_text(finding, "said"));
	for (size_t i = 0; i < count && i < SHOWN_LINES; i++)
		escape_print(out, "%s\n", json_string_at(lines, i));
	if (count > SHOWN_LINES)
		escape_print(out, "<i>and %zu more lines</i>", count - SHOWN_LINES);
	fputs("</pre></dd>\n", out);
}

static void write_difference(FILE *out, struct json_object *finding)
{
	const char *evidence = json_text(finding, "evidence");
	struct term term = verdict_term(verdict_named(json_text(finding, "verdict")));

	write_prose(out, "What it did next",
		    json_text(json_child(finding, "aftermath"), "summary"));
	write_prose(out, "Unlike the golden run", *evidence ? evidence : term.meaning);
	write_code(out, "Read back", json_text(finding, "read_back"));
	write_code(out, "The call that failed", json_text(finding, "failed_call"));
	write_new_output(out, finding);
	write_requests(out, json_child(finding, "requests"));
}

static void write_fault(FILE *out, struct json_object *finding)
{
	AUTO_FREE char *rule = rule_display_text(json_text(finding, "rule"));
	const char *realism = json_text(finding, "realism"), *lie = json_text(finding, "lie");

	if (*realism)
		escape_print(
			out,
			"<dt>How realistic</dt><dd class=\"realism\"><b>%s.</b> %s%s%s.</dd>\n",
			realism_named(realism) == REALISM_LIE ? "a lie" : realism,
			realism_meaning(realism_named(realism)), *lie ? ": " : "", lie);
	write_code(out, "The fault", rule);
}

static void write_mutant(FILE *out, struct json_object *finding)
{
	AUTO_FREE char *place = sentence_place(finding);

	escape_print(out, "<dt>The edit</dt><dd><code>%s</code>", place);
	if (json_child(finding, "original"))
		escape_print(out, ", which had <code>%s</code>", json_text(finding, "original"));
	escape_print(out,
		     "<pre class=\"added\">%s</pre></dd>\n<dt>Kind of mistake</dt>"
		     "<dd><code>%s</code>, from the generator %s</dd>\n",
		     json_text(finding, "text"), json_text(finding, "mutant"),
		     json_text(finding, "generator"));
}

static void write_other_mutants(FILE *out, struct json_object *finding)
{
	struct json_object *others = json_child(finding, "other_mutants");
	uint64_t trials = json_number(finding, "trials");

	if (!json_count(others))
		return;
	fputs("<dt>Also with</dt><dd><pre>", out);
	for (size_t i = 0; i < json_count(others); i++)
		escape_print(out, "%s\n", json_text(json_at(others, i), "text"));
	if (trials > json_count(others) + 1)
		fprintf(out, "... and %" PRIu64 " more\n", trials - json_count(others) - 1);
	fputs("</pre></dd>\n", out);
}

static void write_command(FILE *out, const char *title, const char *command)
{
	if (*command)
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

void html_card(FILE *out, struct json_object *finding)
{
	AUTO_FREE char *seen = sentence_sightings(finding);

	fputs("<div class=\"card\">\n", out);
	write_stacks(out, finding);
	fputs("<dl>\n", out);
	write_prose(out, "Accepted because", json_text(finding, "note"));
	if (trial_is_misconf(finding))
		write_mutant(out, finding);
	write_difference(out, finding);
	if (!trial_is_misconf(finding))
		write_fault(out, finding);
	write_other_mutants(out, finding);
	escape_print(
		out,
		"<dt>Seen in</dt><dd><a href=\"#trials\" data-finding=\"%s\">%s</a></dd>\n</dl>\n",
		json_text(finding, "id"), seen);
	write_command(out, "Repeat it", json_text(finding, "replay"));
	write_command(out, "With strace", json_text(finding, "strace"));
	if (json_child(finding, "strace") && json_child(finding, "requests"))
		fputs("<small>strace only starts the server; send it the requests "
		      "yourself.</small>\n",
		      out);
	write_output(out, "standard output", json_text(finding, "stdout"));
	write_output(out, "standard error", json_text(finding, "stderr"));
	fputs("</div>\n", out);
}
