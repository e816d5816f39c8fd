#include "report/sarif.h"

#include "base/path.h"
#include "base/quote.h"
#include "model/place.h"
#include "report/describe.h"
#include "report/escape.h"

#include <ctype.h>
#include <sys/param.h>

#define SCHEMA_URI "https://json.schemastore.org/sarif-2.1.0.json"
#define PROJECT_BASE "PROJECT"
/* GitHub rejects a file with more runs, or with more results in a run. */
#define GITHUB_MAX_RUNS 20
#define GITHUB_MAX_RESULTS 25000
#define MAX_FLOW_STEPS 300 /* it shows 1,000 steps of a result, which has up to three flows */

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

/* What the paths of one result are made from. */
struct sources {
	const char *project; /* the target's directory; may be NULL */
	/* The frames' name for the excerpt's file, and where the campaign found it; or NULL. */
	const char *file, *found_at;
};

static char *uri_of(const char *path)
{
	struct text uri = { 0 };

	text_add(&uri, *path == '/' ? "file://" : "");
	for (const char *c = path; *c; c++)
		text_format(&uri,
			    isalnum((unsigned char)*c) || strchr("/-._~", *c) ? "%c" : "%%%02X",
			    (unsigned char)*c);
	return text_take(&uri);
}

/* NULL unless the path is under the directory. */
static const char *relative_to(const char *path, const char *directory)
{
	const char *rest = strlen(or_empty(directory)) > 1 ? after_prefix(path, directory) : NULL;

	return rest && *rest == '/' ? rest + 1 : NULL;
}

/*
 * Code hosts look for a file under the current directory, or else under the project's. GitHub
 * requires a region, so line 1 stands for a file whose line is unknown.
 */
static void fill_location(struct json_object *location, const char *file, uint64_t line,
			  const char *project)
{
	struct json_object *physical = put_object(location, "physicalLocation");
	struct json_object *artifact = put_object(physical, "artifactLocation");
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *absolute = path_absolute(file);
	const char *in_here = relative_to(absolute, here);
	const char *in_project = in_here ? NULL : relative_to(absolute, project);
	AUTO_FREE char *uri = uri_of(in_here ? in_here : in_project ? in_project : absolute);

	json_put_string(artifact, "uri", uri);
	if (in_project)
		json_put_string(artifact, "uriBaseId", PROJECT_BASE);
	json_put_u64(put_object(physical, "region"), "startLine", line ? line : 1);
}

static void locate_frame(struct json_object *location, const struct frame *frame,
			 const struct sources *sources)
{
	const char *function = or_empty(frame->function), *file = or_empty(frame->file);

	if (sources->found_at && strcmp(file, or_empty(sources->file)) == 0)
		file = sources->found_at;
	if (*file)
		fill_location(location, file, frame->line, sources->project);
	else
		fill_location(location, or_empty(frame->module), 0, NULL);
	if (*function)
		json_put_string(add_object(location, "logicalLocations"), "name", function);
}

/* GitHub ignores `stacks`, and shows a code flow as the path to the result: outermost first. */
static void add_code_flow(struct json_object *result, const char *title,
			  const struct backtrace *backtrace, const struct sources *sources)
{
	struct json_object *flow = add_object(result, "codeFlows");
	struct json_object *thread = add_object(flow, "threadFlows");

	put_message(flow, "message", title);
	for (size_t i = MIN(backtrace->frames.count, MAX_FLOW_STEPS); i-- > 0;) {
		const struct frame *frame = &backtrace->frames.items[i];
		struct json_object *location =
			put_object(add_object(thread, "locations"), "location");
		AUTO_FREE char *text = frame_text(frame);
		AUTO_FREE char *step = i ? xstrdup(text) : xformat("%s: %s", text, title);

		locate_frame(location, frame, sources);
		put_message(location, "message", step);
	}
}

static void add_stack(struct json_object *result, const char *title,
		      const struct backtrace *backtrace, const struct sources *sources)
{
	if (!backtrace->frames.count)
		return;
	struct json_object *stack = add_object(result, "stacks");

	put_message(stack, "message", title);
	VEC_EACH(frame, &backtrace->frames) {
		struct json_object *object = add_object(stack, "frames");

		json_put_string(object, "module", or_empty(frame->module));
		locate_frame(put_object(object, "location"), frame, sources);
	}
	add_code_flow(result, title, backtrace, sources);
}

static void put_locations(struct json_object *result, const struct trial_result *trial,
			  const struct trial_facts *facts, const struct input *input)
{
	struct json_object *location = add_object(result, "locations");
	const struct frame *frame = trial_result_place(trial).frame;
	const struct sources sources = { input->summary.directory, frame ? frame->file : NULL,
					 trial->excerpt.path };
	const struct backtrace *culprit = trial_result_culprit(trial);
	const struct frame *call = backtrace_place(culprit);

	/* In C, a crash is often far from the check that is missing. */
	if (frame && call && call != frame && !frame->language && trial->verdict == VERDICT_CRASH) {
		struct json_object *related = add_object(result, "relatedLocations");

		locate_frame(related, frame, &sources);
		put_message(related, "message", "where it crashed");
		frame = call;
	}
	if (!frame)
		frame = backtrace_nearest(culprit, ORIGIN_OWN);
	if (*or_empty(facts->file))
		fill_location(location, facts->file, facts->line, NULL);
	else if (frame)
		locate_frame(location, frame, &sources);
	else
		fill_location(location, input->path, 0, NULL);
	add_stack(result, "the call that was faulted", &trial->stack, &sources);
	add_stack(result, "where it crashed", &trial->crash_stack, &sources);
	add_stack(result, "where it is stuck", &trial->hang_stack, &sources);
}

static const char *level_of(enum verdict verdict, const struct trial_facts *facts)
{
	if (facts->lie)
		return "note";
	return verdict_severity(verdict) >= verdict_severity(VERDICT_HANG) ? "error" : "warning";
}

static char *message_of(const struct summary_finding *finding)
{
	const char *evidence = or_empty(finding->best.evidence);
	struct text message = { 0 };

	text_format(&message, "%s%s%s.", finding->sentence, *evidence ? ": " : "", evidence);
	if (finding->best.faults.count > 1) {
		AUTO_FREE char *faults = fault_list_text(&finding->best);

		text_format(&message, " Faults: %s.", faults);
	}
	return text_take(&message);
}

static void put_properties(struct json_object *result, const struct summary_finding *finding,
			   const struct trial_facts *facts)
{
	struct json_object *properties = put_object(result, "properties");

	json_put_string(properties, "id", finding->id);
	json_put_string(properties, "evidence", finding->best.evidence);
	json_put_string(properties, "test", finding->best.test);
	json_put_string(properties, "said", facts->said);
	if (facts->has_realism)
		json_put_string(properties, "realism", realism_name(facts->realism));
	if (finding->best.faults.count > 1)
		json_put_strings(properties, "faults", &finding->best.faults);
	json_put_u64(properties, "trials", finding->trials);
	json_put_string(properties, "replay", finding->replay);
	json_put_string(properties, "shell", finding->best.call.shell);
	json_put_string(properties, "strace", finding->best.call.strace);
	json_put(properties, "signature", signature_to_json(&finding->signature));
}

/*
 * GitHub reads only primaryLocationLineHash. A hash of the line would join two findings on one
 * line, and a program without sources has no line, so it is the signature's key and a count.
 */
static void put_fingerprints(struct json_object *result, const struct signature *signature,
			     struct map *uses)
{
	struct json_object *fingerprints = put_object(result, "partialFingerprints");
	uint64_t key = signature_key(signature, MATCH_CODE);
	AUTO_FREE char *plain = xformat("%016" PRIx64, key);
	AUTO_FREE char *counted = xformat("%s:%zu", plain, map_count_up(uses, key));

	json_put_string(fingerprints, "signature/v1", plain);
	json_put_string(fingerprints, "primaryLocationLineHash", counted);
}

static void add_result(struct json_object *run, const struct summary_finding *finding,
		       const struct input *input, struct map *fingerprint_uses)
{
	const struct trial_result *best = &finding->best;
	struct trial_facts facts = describe_facts(description_of(best), best);
	struct json_object *result = add_object(run, "results");
	AUTO_FREE char *message = message_of(finding);

	json_put_string(result, "ruleId", verdict_name(best->verdict));
	json_put_string(result, "level", level_of(best->verdict, &facts));
	put_message(result, "message", message);
	put_locations(result, best, &facts, input);
	put_fingerprints(result, &finding->signature, fingerprint_uses);
	if (input->summary.compared)
		json_put_string(result, "baselineState", finding->known ? "unchanged" : "new");
	put_properties(result, finding, &facts);
}

static void put_tool(struct json_object *run)
{
	struct json_object *driver = put_object(put_object(run, "tool"), "driver");

	json_put_string(driver, "name", "sysfault");
	json_put_string(driver, "version", SYSFAULT_VERSION);
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		if (!verdict_is_finding(verdict_at(i), true))
			continue;
		struct json_object *rule = add_object(driver, "rules");
		struct term term = verdict_term(verdict_at(i));
		AUTO_FREE char *help = xformat("%s Expected: %s For the commands that reproduce "
					       "it, run: sysfault report DIR --format markdown",
					       term.meaning, verdict_expectation(verdict_at(i)));

		json_put_string(rule, "id", term.name);
		put_message(rule, "shortDescription", term.title);
		put_message(rule, "fullDescription", term.meaning);
		put_message(rule, "help", help);
	}
}

static void add_notification(struct json_object *invocation, const char *level, const char *text)
{
	struct json_object *notification = add_object(invocation, "toolExecutionNotifications");

	json_put_string(notification, "level", level);
	put_message(notification, "message", text);
}

static void add_invocation(struct json_object *run, const struct summary *summary)
{
	struct json_object *invocation = add_object(run, "invocations");

	json_put_bool(invocation, "executionSuccessful",
		      !summary->partial && !summary_tested_nothing(summary));
	if (summary_tested_nothing(summary))
		add_notification(invocation, "error", "no fault fired, so nothing was tested");
	if (summary->findings.count > GITHUB_MAX_RESULTS)
		add_notification(invocation, "warning",
				 "only the worst findings are listed, since GitHub takes no more");
	if (summary->partial) {
		AUTO_FREE char *why = xformat("partial: %s", summary->partial);

		add_notification(invocation, "warning", why);
	}
	VEC_EACH(trial, &summary->errors.list) {
		AUTO_FREE char *fault = rule_display_text(trial->fault);
		AUTO_FREE char *why = xformat("trial %" PRIu64 " (%s) could not be run: %s",
					      trial->id, fault, trial->reason);

		add_notification(invocation, "error", why);
	}
}

static void put_project(struct json_object *run, const char *directory)
{
	if (!directory || *directory != '/' || !directory[1])
		return;
	AUTO_FREE char *path = xformat("%s/", directory);
	AUTO_FREE char *uri = uri_of(path);

	json_put_string(put_object(put_object(run, "originalUriBaseIds"), PROJECT_BASE), "uri",
			uri);
}

static void add_run(struct json_object *log, const struct input *input)
{
	struct json_object *run = add_object(log, "runs");
	AUTO_FREE char *category = xformat("sysfault/%s/", input->label);
	struct map fingerprint_uses = { 0 };

	add_invocation(run, &input->summary);
	put_tool(run);
	json_put_string(put_object(run, "automationDetails"), "id", category);
	put_project(run, input->summary.directory);
	json_put(run, "results", json_new_array());
	for (size_t i = 0; i < MIN(input->summary.findings.count, GITHUB_MAX_RESULTS); i++)
		add_result(run, &input->summary.findings.items[i], input, &fingerprint_uses);
	map_free(&fingerprint_uses, NULL);
}

int sarif_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	AUTO_JSON struct json_object *log = json_new_object();

	json_put_string(log, "$schema", SCHEMA_URI);
	json_put_string(log, "version", "2.1.0");
	VEC_EACH(input, &inputs->campaigns)
		add_run(log, input);
	if (inputs->campaigns.count > GITHUB_MAX_RUNS)
		strings_take(&inputs->warnings,
			     xformat("GitHub rejects a SARIF file of more than %d campaigns; merge "
				     "shards first, or write several files",
				     GITHUB_MAX_RUNS));
	escape_json(out, json_pretty(log));
	fputc('\n', out);
	return 0;
}
