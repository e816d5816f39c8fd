#include "misconf/plan.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/sampler.h"
#include "base/suggest.h"
#include "misconf/edit.h"
#include "misconf/mutant.h"

static const struct codec_field site_fields[] = {
	ALWAYS(struct option_site, option, "option"),
	ALWAYS(struct option_site, type, "type"),
	OPTIONAL(struct option_site, file, "file"),
	OPTIONAL(struct option_site, section, "section"),
	OPTIONAL(struct option_site, why, "why"),
	{ 0 },
};
const struct codec option_site_codec = STRUCT_CODEC(struct option_site, site_fields);

struct planner {
	const struct misconf_settings *settings;
	struct config config;
	struct config_options options;
	uint64_t seed;
	struct misconf_plan *out;
	struct strings names; /* of all mutants that were made */
};

static void planner_free(struct planner *planner)
{
	options_free(&planner->options);
	config_free(&planner->config);
	strings_free(&planner->names);
}

static uint64_t port_in(const char *text)
{
	AUTO_FREE char *bare = value_unquoted(text);
	uint64_t port = 0;

	return parse_decimal(bare, 1, UINT16_MAX, &port, &(struct error){ 0 }) < 0 ? 0 : port;
}

/* A server that is told another port is right to listen there, so its clients follow. */
static uint64_t new_port(const struct planner *planner, const struct config_option *option,
			 const struct mutant *mutant)
{
	uint64_t port = planner->config.target->port;

	if (port && mutant->part &&
	    option->constraints.list.items[mutant->index].type == TYPE_PORT &&
	    port_in(option->parts.texts.items[mutant->index]) == port)
		return port_in(mutant->part);
	return 0;
}

static void add_trial(struct planner *planner, const struct config_option *option,
		      const struct mutant *mutant)
{
	const struct change change = { option_locator(option), mutant->key, mutant->delimiter,
				       mutant->value };
	bool is_set = option_is_set(&planner->config, option);
	struct trial_spec *spec = VEC_ADD(&planner->out->trials.list);
	struct fault *fault = VEC_ADD(&spec->faults);

	spec->source = xstrdup(CONFIG_SOURCE);
	spec->has_site = true;
	spec->site = planner->out->sites.count - 1;
	fault->kind = FAULT_CONFIG;
	fault->config = (struct config_fault){
		.option = xstrdup(option->key),
		.section = copy_or_null(option->section),
		.first_word = copy_or_null(option->first_word),
		.mutant = xstrdup(mutant->name),
		.generator = xstrdup(generator_name(mutant->generator)),
		.text = edit_render(&planner->config,
				    is_set ? option->ref : (struct entry_ref){ 0 }, &change),
		.original = is_set ? copy_or_null(option->ref.entry->value) : NULL,
		.key = copy_or_null(mutant->key),
		.delimiter = copy_or_null(mutant->delimiter),
		.value = copy_or_null(mutant->value),
		.part = copy_or_null(mutant->part),
		.port = new_port(planner, option, mutant),
		.busy_port = mutant->busy_port,
		.no_read_back = !option->read_back,
	};
}

static bool is_wanted_option(const struct planner *planner, const struct config_option *option)
{
	VEC_EACH(key, &planner->settings->options)
		if (syntax_same_key(planner->config.syntax_options.syntax, *key, option->key))
			return true;
	return !planner->settings->options.count;
}

static bool is_among(const struct strings *names, const char *name)
{
	VEC_EACH(known, names)
		if (strcasecmp(*known, name) == 0)
			return true;
	return false;
}

static const struct config_option *neighbour_of(const struct config_options *options, size_t index)
{
	size_t other = index ? index - 1 : 1;

	return other < options->list.count && options->list.items[other].parts.texts.count
		       ? &options->list.items[other]
		       : NULL;
}

static void plan_option(struct planner *planner, size_t index)
{
	const struct config_option *option = &planner->options.list.items[index];
	const struct mutate_params params = { &planner->config.syntax_options, option,
					      neighbour_of(&planner->options, index),
					      planner->settings->generators, planner->seed };
	struct option_site *site = VEC_ADD(&planner->out->sites);
	const struct strings *wanted = &planner->settings->mutants;
	AUTO(mutants_free) struct mutants mutants = { 0 };
	size_t before = planner->out->trials.list.count;

	*site = (struct option_site){
		.option = xstrdup(option->key),
		.type = xstrdup(or_empty(option->type)),
		.file = copy_or_null(option->ref.file ? option->ref.file->path
						      : planner->config.target->config.file),
		.section = *or_empty(option->section) ? xstrdup(option->section) : NULL,
		.why = copy_or_null(option->omitted),
	};
	if (!option->omitted)
		mutants_make(&params, &mutants);
	VEC_EACH(mutant, &mutants.list) {
		if (wanted->count && !is_among(&planner->names, mutant->name))
			strings_add(&planner->names, mutant->name);
		if (!wanted->count || is_among(wanted, mutant->name))
			add_trial(planner, option, mutant);
	}
	site->has_trials = planner->out->trials.list.count > before;
}

static int check_options(const struct planner *planner, struct error *err)
{
	VEC_EACH(key, &planner->settings->options) {
		struct suggestion nearest = { .typed = *key };
		bool found = false;

		VEC_EACH(option, &planner->options.list) {
			found |= syntax_same_key(planner->config.syntax_options.syntax, *key,
						 option->key);
			suggestion_offer(&nearest, option->key);
		}
		if (found)
			continue;
		error_fill(err, ENOENT, "--option: there is no option \"%s\"", *key);
		return suggestion_hint(&nearest, "--list shows them", err);
	}
	return 0;
}

static int check_mutants(const struct planner *planner, struct error *err)
{
	VEC_EACH(name, &planner->settings->mutants) {
		struct suggestion nearest = { .typed = *name };

		if (is_among(&planner->names, *name))
			continue;
		VEC_EACH(known, &planner->names)
			suggestion_offer(&nearest, *known);
		error_fill(err, ENOENT, "--mutant: no mutant has the name \"%s\"", *name);
		return suggestion_hint(&nearest, "--list shows them", err);
	}
	return 0;
}

static int load(struct planner *planner, const struct target *target, struct error *err)
{
	if (config_load(target, false, &planner->config, err) == 0)
		return 0;
	if (!planner->settings->file_optional || (err->code != ENOENT && err->code != EACCES))
		return -1;
	config_free(&planner->config);
	return config_without_file(target, &planner->config, err);
}

static void check_delimiter(const struct config *config, struct misconf_plan *plan)
{
	if (!config->target->config.delimiter || !config->files.count)
		return;

	const struct config_file *file = config->files.items[0];
	const char *found =
		syntax_detect_mismatch(&config->syntax_options, file->content.bytes, &file->parsed);

	if (!found)
		return;
	plan->warning = xformat(
		"%s has \"%s\" between keys and values, but the delimiter given is \"%s\", so "
		"mutants may be malformed; correct --delimiter, the target's config, or the format "
		"of option_list.json",
		file->path, found, config->syntax_options.delimiter);
}

int misconf_plan(const struct target *target, const struct misconf_settings *settings,
		 uint64_t seed, struct misconf_plan *out, struct error *err)
{
	AUTO(planner_free)
	struct planner planner = { .settings = settings, .seed = seed, .out = out };

	if (load(&planner, target, err) < 0 ||
	    options_gather(&planner.config, &planner.options, err) < 0 ||
	    check_options(&planner, err) < 0)
		return -1;
	for (size_t i = 0; i < planner.options.list.count; i++)
		if (is_wanted_option(&planner, &planner.options.list.items[i]))
			plan_option(&planner, i);
	if (check_mutants(&planner, err) < 0)
		return -1;
	check_delimiter(&planner.config, out);
	out->digest = HASH_START;
	VEC_EACH(file, &planner.config.files)
		out->digest = hash_string(out->digest, (*file)->content.bytes);
	return 0;
}

static void move_trial(struct trial_spec *spec, struct trial_specs *to)
{
	*VEC_ADD(&to->list) = *spec;
	*spec = (struct trial_spec){ 0 };
}

void misconf_plan_sample(struct misconf_plan *plan, uint64_t count, uint64_t seed)
{
	AUTO(sampler_free) struct sampler sampler = { 0 };
	struct trial_specs kept = { 0 };

	if (!count || count >= plan->trials.list.count)
		return;
	sampler_start(&sampler, plan->trials.list.count, count, seed);
	for (uint64_t index = 0; sampler_next(&sampler, &index);)
		move_trial(&plan->trials.list.items[index], &kept);
	VEC_EACH(spec, &plan->trials.list)
		if (spec->source)
			subject_counts_add(&plan->undrawn, trial_spec_subject(spec), 1);
	trial_specs_free(&plan->trials);
	plan->trials = kept;
}

/* Parsers catch most nonsense, so the well-formed mistakes find the most. */
static bool is_promising(const struct trial_spec *spec)
{
	const char *generator = spec->faults.items[0].config.generator;

	return strcmp(generator, generator_name(GENERATOR_BOUNDARY)) == 0 ||
	       strcmp(generator, generator_name(GENERATOR_ENVIRONMENT)) == 0;
}

void misconf_plan_prioritize(struct misconf_plan *plan)
{
	struct trial_specs ordered = { 0 };

	VEC_EACH(spec, &plan->trials.list)
		if (is_promising(spec))
			move_trial(spec, &ordered);
	VEC_EACH(spec, &plan->trials.list)
		if (spec->source)
			move_trial(spec, &ordered);
	trial_specs_free(&plan->trials);
	plan->trials = ordered;
}

void misconf_plan_free(struct misconf_plan *plan)
{
	VEC_EACH(site, &plan->sites)
		codec_free(&option_site_codec, site);
	VEC_FREE(&plan->sites);
	trial_specs_free(&plan->trials);
	subject_counts_free(&plan->undrawn);
	free(TAKE(plan->warning));
}
