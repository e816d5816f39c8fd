#include "report/sarif.h"

#include "base/path.h"
#include "base/quote.h"
#include "report/escape.h"
#include "report/glossary.h"
#include "report/known.h"
#include "report/signature.h"
#include "report/stacks.h"

#include <ctype.h>

#define SCHEMA_URI "https://json.schemastore.org/sarif-2.1.0.json"

static struct json_object *put_object(struct json_object *parent, const char *key)
{
	return json_put(parent, key, json_new_object());
}

static struct json_object *add_object(struct json_object *parent, const char *list)
{
	if (!json_child(parent, list))
		json_put(parent, list, json_new_array());
	return json_append(json_child(parent, list), json_new_object());
}

/* In a message, brackets would make a link and braces a placeholder. */
static void put_message(struct json_object *parent, const char *key, const char *text)
{
	AUTO_FREE char *printable = quote_string(text);
	AUTO(text_free) struct text escaped = { 0 };

	for (const char *c = printable; *c; c++) {
		if (strchr("\\[]", *c))
			text_add(&escaped, "\\");
		else if (strchr("{}", *c))
			text_append(&escaped, c, 1);
		text_append(&escaped, c, 1);
	}
	json_put_string(put_object(parent, key), "text", text_string(&escaped));
}

/* Relative for a file under the current folder, which is where code hosts look for it. */
static char *uri_of(const char *path)
{
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *absolute = path_absolute(path);
	const char *rest = strlen(here) > 1 ? after_prefix(absolute, here) : NULL;
	bool is_inside = rest && *rest == '/';
	struct text uri = { 0 };

	text_add(&uri, is_inside ? "" : "file://");
	for (const char *c = is_inside ? rest + 1 : absolute; *c; c++)
		text_format(&uri,
			    isalnum((unsigned char)*c) || strchr("/-._~", *c) ? "%c" : "%%%02X",
			    (unsigned char)*c);
	return text_take(&uri);
}

static void fill_location(struct json_object *location, const char *file, uint64_t line)
{
	struct json_object *physical = put_object(location, "physicalLocation");
	AUTO_FREE char *uri = uri_of(file);

	json_put_string(put_object(physical, "artifactLocation"), "uri", uri);
	if (line)
		json_put_u64(put_object(physical, "region"), "startLine", line);
}

static void locate_frame(struct json_object *location, struct json_object *frame)
{
	const char *function = json_text(frame, "function");

	if (*json_text(frame, "file"))
		fill_location(location, json_text(frame, "file"), json_number(frame, "line"));
	else
		fill_location(location, json_text(frame, "module"), 0);
	if (*function)
		json_put_string(add_object(location, "logicalLocations"), "name", function);
}

static void put_location(struct json_object *result, struct json_object *finding,
			 const struct input *input)
{
	struct json_object *location = add_object(result, "locations");
	struct json_object *frame = stack_own_frame(json_child(finding, "stack"));

	if (*json_text(finding, "file"))
		fill_location(location, json_text(finding, "file"), json_number(finding, "line"));
	else if (frame)
		locate_frame(location, frame);
	else
		fill_location(location, input->path, 0);
}

static void add_stack(struct json_object *result, const char *title, struct json_object *frames)
{
	if (!json_count(frames))
		return;
	struct json_object *stack = add_object(result, "stacks");

	put_message(stack, "message", title);
	for (size_t i = 0; i < json_count(frames); i++) {
		struct json_object *frame = add_object(stack, "frames");

		json_put_string(frame, "module", json_text(json_at(frames, i), "module"));
		locate_frame(put_object(frame, "location"), json_at(frames, i));
	}
}

static const char *level_of(struct json_object *finding)
{
	if (json_child(finding, "lie"))
		return "note";
	return verdict_severity(verdict_named(json_text(finding, "verdict"))) >=
			       verdict_severity(VERDICT_HANG)
		       ? "error"
		       : "warning";
}

static void add_result(struct json_object *run, struct json_object *finding,
		       const struct input *input)
{
	static const char *const kept[] = { "id",     "evidence", "said",   "realism",
					    "trials", "replay",	  "strace", "signature" };
	struct json_object *result = add_object(run, "results");
	const char *evidence = json_text(finding, "evidence");
	AUTO_FREE char *message =
		xformat("%s%s%s.", json_text(finding, "summary"), *evidence ? ": " : "", evidence);
	AUTO_FREE char *fingerprint = xformat(
		"%016" PRIx64, signature_key(json_child(finding, "signature"), LIKE_IN_CODE));

	json_put_string(result, "ruleId", json_text(finding, "verdict"));
	json_put_string(result, "level", level_of(finding));
	put_message(result, "message", message);
	put_location(result, finding, input);
	add_stack(result, "the call that was faulted", json_child(finding, "stack"));
	add_stack(result, "where it crashed", json_child(finding, "crash_stack"));
	add_stack(result, "where it is stuck", json_child(finding, "hang_stack"));
	json_put_string(put_object(result, "partialFingerprints"), "signature/v1", fingerprint);
	if (json_child(finding, "standing"))
		json_put_string(result, "baselineState",
				finding_is_known(finding) ? "unchanged" : "new");

	struct json_object *properties = put_object(result, "properties");

	for (size_t i = 0; i < COUNT_OF(kept); i++)
		if (json_child(finding, kept[i]))
			json_put(properties, kept[i],
				 json_object_get(json_child(finding, kept[i])));
}

static void put_tool(struct json_object *run)
{
	struct json_object *driver = put_object(put_object(run, "tool"), "driver");

	json_put_string(driver, "name", "sysfault");
	json_put_string(driver, "version", SYSFAULT_VERSION);
	for (size_t place = 0; place < VERDICT_COUNT; place++) {
		if (!verdict_severity(verdict_at(place)))
			continue;
		struct json_object *rule = add_object(driver, "rules");
		struct term term = verdict_term(verdict_at(place));

		json_put_string(rule, "id", term.name);
		put_message(rule, "shortDescription", term.title);
		put_message(rule, "fullDescription", term.meaning);
	}
}

static void add_run(struct json_object *log, const struct input *input)
{
	struct json_object *run = add_object(log, "runs"),
			   *findings = json_child(input->summary, "findings");
	struct json_object *invocation = add_object(run, "invocations");
	AUTO_FREE char *category = xformat("sysfault/%s/", input->label);

	put_tool(run);
	json_put_string(put_object(run, "automationDetails"), "id", category);
	json_put_bool(invocation, "executionSuccessful", json_flag(input->summary, "complete"));
	if (!json_flag(input->summary, "complete")) {
		AUTO_FREE char *why = xformat("partial: %s", json_text(input->summary, "partial"));

		put_message(add_object(invocation, "toolExecutionNotifications"), "message", why);
	}
	json_put(run, "results", json_new_array());
	for (size_t i = 0; i < json_count(findings); i++)
		add_result(run, json_at(findings, i), input);
}

int sarif_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	AUTO_JSON struct json_object *log = json_new_object();

	json_put_string(log, "$schema", SCHEMA_URI);
	json_put_string(log, "version", "2.1.0");
	VEC_EACH(input, &inputs->campaigns)
		add_run(log, input);
	escape_json(out, json_pretty(log));
	fputc('\n', out);
	return 0;
}
