#include "misconf/describe.h"

#include "misconf/generator.h"

static const char *reaction(const struct trial_result *result)
{
	const char *effect = or_empty(result->effect);

	switch (result->verdict) {
	case VERDICT_CRASH:
		return *effect ? effect : "crashes";
	case VERDICT_HANG:
		return *effect ? effect : "hangs";
	case VERDICT_UNDIAGNOSED:
		return *effect ? effect : "fails without naming the culprit";
	case VERDICT_SILENTLY_OVERRIDDEN:
		return "silently uses another value";
	case VERDICT_DIAGNOSED:
		return "names the mistake";
	case VERDICT_NOT_APPLIED:
		return "does not read the file";
	default:
		return "works and says nothing";
	}
}

static char *config_sentence(const char *target_name, const struct trial_result *result)
{
	const char *text = or_empty(result->config.text), *option = or_empty(result->config.option);

	if (!*text)
		return xformat("%s %s when %s is empty", target_name, reaction(result), option);
	if (strstr(text, option))
		return xformat("%s %s when its configuration says \"%s\"", target_name,
			       reaction(result), text);
	return xformat("%s %s when %s is written as \"%s\"", target_name, reaction(result), option,
		       text);
}

static void config_facts(const struct trial_result *result, struct trial_facts *facts)
{
	const struct config_result *config = &result->config;

	facts->subject = config->option;
	facts->fault_name = config->mutant;
	facts->generator = config->generator;
	facts->object = config->text;
	facts->step = config_stage_name(config->stage);
	facts->new_output = config->new_output;
	facts->file = config->file;
	facts->line = config->line;
}

/* The outcome tells apart the findings that share a verdict and an option. */
static void config_signature(const struct trial_result *result, struct signature_parts *parts)
{
	*parts = (struct signature_parts){ .step = result->config.outcome };
}

static void add_edit_for_text(struct details *details, const struct config_result *config,
			      const char *location)
{
	AUTO_FREE char *mutant =
		xformat("%s (%s)", or_empty(config->mutant), or_empty(config->generator));

	detail_append(details_add(details, DETAIL_FAULT, "mutant", NULL), SPAN_PROSE, mutant);
	detail_append(details_add(details, DETAIL_FAULT, "in", NULL), SPAN_CODE, location);
	detail_append(details_add(details, DETAIL_FAULT, "was", NULL), SPAN_CODE, config->original);
}

static void add_edit_for_page(struct details *details, const struct config_result *config,
			      const char *location)
{
	struct detail *row = details_add(details, DETAIL_FAULT, NULL, "The edit");

	detail_append(row, SPAN_CODE, location);
	if (config->original) {
		detail_append(row, SPAN_PROSE,
			      *config->original ? ", which had " : ", which had no value");
		detail_append(row, SPAN_CODE, config->original);
	}
	detail_append(row, SPAN_BLOCK, config->text);

	row = details_add(details, DETAIL_FAULT, NULL, "Kind of mistake");
	detail_append(row, SPAN_CODE, config->mutant);
	detail_append(row, SPAN_PROSE, ", from the generator ");
	detail_append(row, SPAN_PROSE, config->generator);
}

static void config_details(const struct trial_result *result, struct details *details)
{
	const struct config_result *config = &result->config;
	const char *file = or_empty(config->file);
	AUTO_FREE char *location =
		config->line ? xformat("%s:%" PRIu64, file, config->line) : xstrdup(file);

	add_edit_for_text(details, config, location);
	add_edit_for_page(details, config, location);
	detail_append(details_add(details, DETAIL_REACTION, "read back", "Read back"), SPAN_CODE,
		      config->read_back);
	detail_append(details_add(details, DETAIL_REACTION, "failed in", NULL), SPAN_PROSE,
		      config_stage_name(config->stage));
	detail_append(details_add(details, DETAIL_REACTION, "cause", "The call that failed"),
		      SPAN_CODE, config->failed_call);
}

static const char *config_variant(const struct trial_result *result)
{
	return result->config.text;
}

/* What the sandbox provides for some mutants; or NULL. */
static const char *precondition_of(const struct config_result *config)
{
	const char *text = or_empty(config->text), *mutant = or_empty(config->mutant);

	if (strstr(text, FIXTURE_LOCKED))
		return "That path must be one that the program is not allowed to open.";
	if (strstr(text, FIXTURE_EMPTY_DIR))
		return "Create that path as an empty folder.";
	if (strstr(text, FIXTURE_EMPTY_FILE))
		return "Create that path as an empty file.";
	if (strcmp(mutant, "port_occupied") == 0 || strcmp(mutant, "env_port_in_use") == 0)
		return "Another program must hold that port.";
	return NULL;
}

static void config_steps(const struct trial_result *result, struct details *details)
{
	const struct config_result *config = &result->config;
	struct detail *step = details_add(details, DETAIL_FAULT, NULL, NULL);
	AUTO_FREE char *action =
		xformat(config->original ? ", make the setting at line %" PRIu64 " read:"
					 : ", insert this as line %" PRIu64 ":",
			config->line);

	detail_append(step, SPAN_PROSE, "In ");
	detail_append(step, SPAN_CODE, config->file);
	detail_append(step, SPAN_PROSE, action);
	detail_append(step, SPAN_BLOCK, *or_empty(config->text) ? config->text : "\n");

	detail_append(details_add(details, DETAIL_FAULT, NULL, NULL), SPAN_PROSE,
		      precondition_of(config));
}

static const struct campaign_terms config_terms = {
	.subject_kind = SUBJECT_OPTION,
	.subject = "option",
	.site = "option",
	.fault = "mutant",
	.object_heading = "text",
	.each_run_has = "a mistake in its configuration",
	.coverage_note = "Options that the campaign was not told of are not counted.",
};

const struct trial_description_ops config_description = {
	.terms = &config_terms,
	.sentence = config_sentence,
	.facts = config_facts,
	.signature = config_signature,
	.details = config_details,
	.steps = config_steps,
	.variant = config_variant,
};
