#include "misconf/plan.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/suggest.h"
#include "misconf/edit.h"
#include "misconf/mutant.h"

struct planner {
	const struct misconf_settings *settings;
	struct config config;
	struct config_options options;
	uint64_t seed;
	struct json_object *sites, *trials;
	struct strings names; /* of all mutants that were made */
};

static void planner_free(struct planner *planner)
{
	options_free(&planner->options);
	config_free(&planner->config);
	strings_free(&planner->names);
}

/* What goes into the file keeps its bytes, UTF-8 or not. */
static void put_verbatim(struct json_object *object, const char *key, const char *text)
{
	if (text)
		json_put(object, key, xcheck(json_object_new_string(text)));
}

static uint64_t port_in(const char *text)
{
	AUTO_FREE char *bare = value_unquoted(text);
	uint64_t port = 0;

	return parse_decimal(bare, 1, UINT16_MAX, &port, &(struct error){ 0 }) < 0 ? 0 : port;
}

/* A server that is told another port is right to listen there, so its clients follow. */
static void put_new_port(const struct planner *planner, const struct config_option *option,
			 const struct mutant *mutant, struct json_object *spec)
{
	uint64_t port = planner->config.target->port;

	if (port && mutant->part && port_in(mutant->part) &&
	    option->constraints.list.items[mutant->index].type == TYPE_PORT &&
	    port_in(option->parts.texts.items[mutant->index]) == port)
		json_put_u64(spec, "port", port_in(mutant->part));
}

static void add_trial(struct planner *planner, const struct config_option *option,
		      const struct mutant *mutant)
{
	const struct change change = { option_locator(option), mutant->key, mutant->delimiter,
				       mutant->value };
	bool is_set = option_is_set(&planner->config, option);
	AUTO_FREE char *text = edit_render(&planner->config,
					   is_set ? option->ref : (struct entry_ref){ 0 }, &change);
	struct json_object *spec = json_append(planner->trials, json_new_object());

	json_put_u64(spec, "site", json_count(planner->sites) - 1);
	put_verbatim(spec, "option", option->key);
	put_verbatim(spec, "section", option->section);
	put_verbatim(spec, "first_word", option->first_word);
	json_put_string(spec, "mutant", mutant->name);
	json_put_string(spec, "generator", generator_name(mutant->generator));
	json_put_string(spec, "text", text);
	json_put_string(spec, "original", is_set ? option->ref.entry->value : NULL);
	put_verbatim(spec, "key", mutant->key);
	put_verbatim(spec, "delimiter", mutant->delimiter);
	put_verbatim(spec, "value", mutant->value);
	put_verbatim(spec, "part", mutant->part);
	put_new_port(planner, option, mutant, spec);
	if (mutant->busy_port)
		json_put_u64(spec, "busy_port", mutant->busy_port);
	if (!option->read_back)
		json_put_bool(spec, "no_read_back", true);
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
	struct json_object *site = json_append(planner->sites, json_new_object());
	const struct strings *wanted = &planner->settings->mutants;
	AUTO(mutants_free) struct mutants mutants = { 0 };
	size_t before = json_count(planner->trials);

	json_put_string(site, "option", option->key);
	json_put_string(site, "type", option->type ? option->type : "");
	json_put_string(site, "file",
			option->ref.file ? option->ref.file->path
					 : planner->config.target->config.file);
	json_put_string(site, "section",
			option->section && *option->section ? option->section : NULL);
	json_put_string(site, "why", option->omitted);
	if (!option->omitted)
		mutants_make(&params, &mutants);
	VEC_EACH(mutant, &mutants.list) {
		if (wanted->count && !is_among(&planner->names, mutant->name))
			strings_add(&planner->names, mutant->name);
		if (!wanted->count || is_among(wanted, mutant->name))
			add_trial(planner, option, mutant);
	}
	if (json_count(planner->trials) == before)
		json_put_string(site, "omitted", "no_fault");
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

static void check_delimiter(const struct config *config, struct json_object *plan)
{
	if (!config->target->config.delimiter || !config->files.count)
		return;

	const struct config_file *file = config->files.items[0];
	const char *rival =
		syntax_detect_mismatch(&config->syntax_options, file->content.bytes, &file->parsed);

	if (!rival)
		return;
	AUTO_FREE char *warning = xformat(
		"%s has \"%s\" between keys and values, but the delimiter given is \"%s\", so "
		"mutants may be malformed; correct --delimiter, the target's config, or the format "
		"of option_list.json",
		file->path, rival, config->syntax_options.delimiter);

	json_put_string(plan, "warning", warning);
}

int misconf_plan(const struct target *target, const struct misconf_settings *settings,
		 uint64_t seed, struct json_object **out, struct error *err)
{
	AUTO_JSON struct json_object *plan = json_new_object();
	AUTO(planner_free)
	struct planner planner = { .settings = settings,
				   .seed = seed,
				   .sites = json_put(plan, "sites", json_new_array()),
				   .trials = json_put(plan, "trials", json_new_array()) };
	uint64_t digest = HASH_START;

	if (load(&planner, target, err) < 0 ||
	    options_gather(&planner.config, &planner.options, err) < 0 ||
	    check_options(&planner, err) < 0)
		return -1;
	for (size_t i = 0; i < planner.options.list.count; i++)
		if (is_wanted_option(&planner, &planner.options.list.items[i]))
			plan_option(&planner, i);
	if (check_mutants(&planner, err) < 0)
		return -1;
	check_delimiter(&planner.config, plan);
	VEC_EACH(file, &planner.config.files)
		digest = hash_string(digest, (*file)->content.bytes);
	json_put_u64(plan, "digest", digest);
	*out = TAKE(plan);
	return 0;
}
