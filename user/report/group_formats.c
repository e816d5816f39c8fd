#include "report/group_formats.h"

#include "base/duration.h"
#include "model/place.h"
#include "model/rule.h"
#include "report/escape.h"
#include "report/html_stack.h"
#include "report/json.h"
#include "report/text_rows.h"

#define NO_REACTION "not recorded; a fault in a retry belongs to the fault before it"

static char *when_text(const struct fault_group *group)
{
	struct duration_label first = duration_label(group->first_ns),
			      last = duration_label(group->last_ns);

	if (strcmp(first.text, last.text) == 0)
		return xformat("at %s", first.text);
	return xformat("from %s to %s", first.text, last.text);
}

static char *operands_text(const struct fault_group *group)
{
	AUTO_FREE char *list = strings_join(&group->operands, ", ");

	return xformat("%s%s", list, group->more_operands ? " and more" : "");
}

static void add_group(struct text *out, const struct fault_group *group, size_t number)
{
	const struct frame *frame = fault_group_place(group);
	AUTO_FREE char *call = fault_group_call_text(group);
	AUTO_FREE char *count = fault_group_count_text(group);
	AUTO_FREE char *when = when_text(group);
	AUTO_FREE char *headline = xformat("%s%s%s, %s %s", or_empty(group->target),
					   group->target ? ": " : "", call, count, when);
	AUTO_FREE char *label = xformat("stack %zu", number);
	AUTO_FREE char *place = frame ? frame_text(frame) : NULL;
	AUTO_FREE char *rule = rule_display_text(group->rule);

	text_add(out, "\n");
	text_row(out, label, headline);
	text_row(out, "at", place);
	VEC_EACH(reaction, &group->reactions) {
		AUTO_FREE char *text = reaction_text(reaction);

		text_row(out, reaction == group->reactions.items ? "then" : "", text);
	}
	text_row(out, "then", group->reactions.count ? NULL : NO_REACTION);
	text_row(out, "fault", rule);
	text_stack(out, "frames", &group->stack);
	text_row(out, "frames", group->stack.frames.count ? NULL : "not recorded");
}

void groups_text(struct text *out, const struct fault_groups *groups, size_t limit)
{
	for (size_t i = 0; i < groups->list.count && i < limit; i++)
		add_group(out, &groups->list.items[i], i + 1);
	if (groups->list.count > limit)
		text_format(out, "\n   ... and %zu more, which --format json lists\n",
			    groups->list.count - limit);
}

static void write_headline(FILE *out, const struct fault_group *group, const char *id,
			   size_t number)
{
	const struct reaction *worst = group->reactions.items;
	const struct frame *frame = fault_group_place(group);
	AUTO_FREE char *place = frame ? frame_text(frame) : NULL;
	AUTO_FREE char *call = fault_group_call_text(group);
	AUTO_FREE char *count = fault_group_count_text(group);
	AUTO_FREE char *outcome = xstrdup(worst ? worst->outcome : "not recorded");

	for (char *line = outcome; (line = strchr(line, '_'));)
		*line = ' ';
	escape_print(out,
		     "<summary><a class=\"place\" href=\"#%s\" title=\"Link to this stack\">%zu</a>"
		     "<span class=\"verdict %s\">%s</span><span class=\"sentence\">%s "
		     "<code>%s</code></span><span class=\"tags\">",
		     id, number,
		     !worst			  ? "neutral"
		     : reaction_is_serious(worst) ? "warm"
						  : "cool",
		     outcome,
		     place			 ? place
		     : group->stack.frames.count ? "The runtime's own code"
						 : "No stack",
		     call);
	if (group->target)
		escape_print(out, "<span class=\"tag\">%s</span>", group->target);
	escape_print(out, "<span class=\"tag\">%s</span></span></summary>\n", count);
}

static void write_card(FILE *out, const struct fault_group *group)
{
	AUTO_FREE char *rule = rule_display_text(group->rule);
	AUTO_FREE char *operands = operands_text(group);
	AUTO_FREE char *when = when_text(group);

	fputs("<div class=\"card\">\n<div class=\"stacks\">\n", out);
	html_stack(out, "The call that met the fault", &group->stack);
	if (!group->stack.frames.count)
		fputs("<h4>No stack was recorded for these faults.</h4>\n", out);
	fputs("</div>\n<dl>\n<dt>What it did next</dt>\n", out);
	VEC_EACH(reaction, &group->reactions) {
		AUTO_FREE char *text = reaction_text(reaction);

		escape_print(out, "<dd class=\"reaction\">%s</dd>\n", text);
	}
	if (!group->reactions.count)
		fputs("<dd>" NO_REACTION "</dd>\n", out);
	escape_print(out, "<dt>The fault</dt><dd><code>%s</code></dd>\n", rule);
	if (*operands)
		escape_print(out, "<dt>On</dt><dd><code>%s</code></dd>\n", operands);
	escape_print(out, "<dt>When</dt><dd>%s", when);
	if (group->comm)
		escape_print(out, ", first in the thread <code>%s</code>", group->comm);
	fputs("</dd>\n</dl>\n</div>\n", out);
}

void groups_html(FILE *out, const struct fault_groups *groups, const char *anchor, bool open_first)
{
	for (size_t i = 0; i < groups->list.count && i < GROUPS_ON_PAGE; i++) {
		AUTO_FREE char *id = xformat("%s-%zu", anchor, i + 1);

		escape_print(out, "<details class=\"finding\" id=\"%s\"%s>\n", id,
			     open_first && !i ? " open" : "");
		write_headline(out, &groups->list.items[i], id, i + 1);
		write_card(out, &groups->list.items[i]);
		fputs("</details>\n", out);
	}
	if (groups->list.count > GROUPS_ON_PAGE)
		escape_print(out, "<p>And %zu more, which <code>--format json</code> lists.</p>\n",
			     groups->list.count - GROUPS_ON_PAGE);
}

static const struct codec_field reaction_fields[] = {
	ALWAYS(struct reaction, outcome, "outcome"),
	ALWAYS(struct reaction, count, "count"),
	ALWAYS(struct reaction, summary, "summary"),
	OPTIONAL(struct reaction, wait_ms, "longest_wait_ms"),
	{ 0 },
};
static const struct codec reaction_codec = STRUCT_CODEC(struct reaction, reaction_fields);
static const struct codec reaction_list = LIST_CODEC(&reaction_codec);

static const struct codec_field group_fields[] = {
	OPTIONAL(struct fault_group, target, "target"),
	ALWAYS(struct fault_group, rule, "rule"),
	ALWAYS(struct fault_group, syscall, "syscall"),
	OPTIONAL(struct fault_group, error, "errno"),
	OPTIONAL(struct fault_group, comm, "comm"),
	ALWAYS(struct fault_group, operands, "on"),
	ALWAYS(struct fault_group, sampled, "sampled"),
	ALWAYS_AS(struct fault_group, first_ns, "first", &seconds_codec),
	ALWAYS_AS(struct fault_group, last_ns, "last", &seconds_codec),
	ALWAYS_AS(struct fault_group, reactions, "then", &reaction_list),
	ALWAYS_AS(struct fault_group, stack, "stack", &backtrace_codec),
	{ 0 },
};
static const struct codec group_codec = STRUCT_CODEC(struct fault_group, group_fields);

struct json_object *groups_json(const struct fault_groups *groups)
{
	struct json_object *array = json_new_array();

	VEC_EACH(group, &groups->list) {
		struct json_object *object = json_append(array, json_new_object());
		const struct frame *place = fault_group_place(group);
		enum code_origin origin = place ? frame_origin(place) : ORIGIN_RUNTIME;

		json_put_u64(object, "count", group->times_ns.count);
		json_put_location(object, place);
		if (group->stack.frames.count)
			json_put(object, "origin", codec_encode(&code_origin_codec, &origin));
		codec_encode_into(&group_codec, group, object);
	}
	return array;
}
