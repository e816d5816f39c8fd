#include "campaign/manifest.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/quote.h"
#include "sandbox/fs_diff.h"
#include "sources/registry.h"
#include "store/read.h"

#include <fcntl.h>

static uint64_t hash_faults(const struct errorload *load)
{
	uint64_t hash = hash_number(HASH_START, load->rules.seed);

	VEC_EACH(rule, &load->rules.rules)
		hash = hash_strings(hash_strings(hash_string(hash, rule->text), &rule->paths),
				    &rule->except);
	VEC_EACH(group, &load->groups)
		hash = hash_number(hash, group->count);
	VEC_EACH(value, &load->values)
		hash = hash_number(hash_number(hash_string(hash, value->call->name), value->kind),
				   value->result);
	return hash;
}

static const char *program_name(const struct target *target)
{
	return target->argv.count ? target->argv.items[0] : "sh";
}

char *manifest_program_path(const struct target *target)
{
	const char *name = program_name(target);
	AUTO_FREE char *path =
		strchr(name, '/') ? path_join(target->directory, name) : path_find_program(name);

	return path && !target->root ? realpath(path, NULL) : NULL;
}

/* Sites are offsets into the program, so they mean nothing in a rebuilt one. */
static uint64_t hash_program(const struct target *target)
{
	AUTO_FREE char *real = manifest_program_path(target);
	AUTO(artifact_free) struct artifact program = { 0 };

	if (real)
		fs_diff_read_file(AT_FDCWD, real, 0, &program);
	return program.hash;
}

static char *command_of(const struct target *target)
{
	AUTO(strings_free) struct strings scripts = { 0 };

	VEC_EACH(step, &target->config.scripts)
		strings_add(&scripts, step->script);
	return scripts.count ? strings_join(&scripts, "; ") : quote_command(&target->argv);
}

/* NULL if they are the kinds that the plan has anyway. */
static char *kinds_text(const struct plan_options *plan)
{
	const struct plan_options by_default = { .faults = plan->faults,
						 .every_call = plan->every_call };
	struct text text = { 0 };

	for (enum fault_kind kind = 0;
	     kind < FAULT_KIND_COUNT && plan_kinds(plan) != plan_kinds(&by_default); kind++)
		if (plan_has_kind(plan, kind))
			text_format(&text, "%s%s", text.length ? "," : "",
				    fault_kind_codec.names[kind]);
	return text.bytes;
}

/* 0 if it is the depth that the plan has anyway. */
static uint64_t stated_depth(const struct plan_options *plan)
{
	struct plan_options by_default = *plan;

	by_default.depth = 0;
	return plan->depth == plan_depth(&by_default) ? 0 : plan->depth;
}

struct manifest manifest_of(const struct campaign_settings *settings)
{
	const struct plan_options *plan = &settings->plan;
	struct manifest manifest = {
		.name = xstrdup(settings->target->name),
		.command = command_of(settings->target),
		.kind = strcmp(settings->kind, CAMPAIGN_SYSCALLS) == 0 ? NULL
								       : xstrdup(settings->kind),
		.target = json_object_get(settings->target->document),
		.program = hash_program(settings->target),
		.engine = xstrdup(engine_choice_name(settings->engine)),
		.plan = xstrdup(plan->every_call ? "calls" : "sites"),
		.kinds = kinds_text(plan),
		.depth = stated_depth(plan),
		.faults = plan->faults ? hash_faults(plan->faults) : 0,
		.sample = plan->sample,
		.seed = plan->seed,
		.with_loader = plan->with_loader,
		.with_runtime = plan->with_runtime,
		.with_clients = settings->with_clients,
		.timeout_ns = settings->limits.time_ns,
		.max_memory = settings->limits.memory,
		.max_processes = settings->limits.processes,
		.max_output = settings->limits.output,
		.max_disk = settings->limits.disk,
	};

	strings_add_all(&manifest.paths, &plan->paths);
	strings_add_all(&manifest.except, &plan->except);
	SOURCES_EACH(source, settings->kind)
		if (source->identify)
			source->identify(plan, &manifest);
	return manifest;
}

/* Fails if a service has another image than in the stored target. */
static int check_service_images(struct json_object *stored, const struct services *services,
				const char *directory, struct error *err)
{
	struct json_object *list = json_child(stored, "services");

	for (size_t i = 0; i < json_count(list) && i < services->list.count; i++) {
		const struct service *service = &services->list.items[i];
		const char *earlier = json_text(json_at(list, i), "image_id");

		if (!service->image.id || !*earlier || strcmp(service->image.id, earlier) == 0)
			continue;
		error_fill(err, EEXIST,
			   "%s holds a campaign in which the service \"%s\" had another image",
			   directory, service->name);
		return error_hint(err,
				  "give --fresh to start over, another directory with -o, or the "
				  "service \"image_id\": \"%s\" to go on with the earlier image",
				  earlier);
	}
	return 0;
}

int manifest_check(struct store *store, const char *directory,
		   const struct campaign_settings *settings, struct error *err)
{
	AUTO(manifest_free) struct manifest wanted = manifest_of(settings);
	AUTO(manifest_free) struct manifest stored = { 0 };

	if (store_manifest(store, &stored, err) < 0)
		return -1;
	const char *difference = manifest_difference(&stored, &wanted);

	if (!difference)
		return 0;
	if (check_service_images(stored.target, &settings->target->services, directory, err) < 0)
		return -1;
	error_fill(err, EEXIST, "%s holds a campaign of `%s` with a different %s", directory,
		   or_empty(stored.command), difference);
	const char *earlier_image = json_text(stored.target, "image_id"),
		   *image = settings->target->image.id;

	if (image && *earlier_image && strcmp(image, earlier_image) != 0) {
		error_fill(
			err, EEXIST,
			"%s holds a campaign of another image: %s has changed from %.19s to %.19s",
			directory, settings->target->image.name, earlier_image, image);
		return error_hint(err,
				  "give --fresh to start over, another directory with -o, or "
				  "--image-id %s to go on with the earlier image",
				  earlier_image);
	}
	if (strcmp(difference, "program") == 0)
		error_fill(err, EEXIST,
			   "%s holds a campaign of `%s` with a different program: %s has changed",
			   directory, or_empty(stored.command), program_name(settings->target));
	else if (strcmp(difference, "configuration") == 0)
		error_fill(err, EEXIST,
			   "%s holds a campaign of `%s` with a different configuration: %s or a "
			   "file that it includes has changed",
			   directory, or_empty(stored.command),
			   or_empty(settings->target->config.file));
	return error_hint(
		err,
		"give --fresh to discard its results and start over, or another directory with -o");
}

bool manifest_program_changed(const struct manifest *stored, const struct target *target)
{
	return target->argv.count && stored->program != hash_program(target);
}

/* A copy of a target's document, without what has no bearing on the output of a stored trial. */
static struct json_object *without_filters(struct json_object *document)
{
	static const char *const keys[] = { "log2annotate", "log2purge", "options",
					    "interval",	    "oracle",	 "check_for_absence",
					    "ignored",	    "running",	 "timeout" };
	struct json_object *copy = json_copy(document);
	struct json_object *config = json_member(json_root(copy), "config").value;
	struct json_object *scripts = json_child(config, "scripts");

	for (size_t i = 0; config && i < COUNT_OF(keys); i++) {
		json_object_object_del(config, keys[i]);
		for (size_t step = 0; step < json_count(scripts); step++)
			json_object_object_del(json_at(scripts, step), keys[i]);
	}
	return copy;
}

int manifest_update_filters(struct manifest *stored, const struct campaign_settings *settings,
			    struct error *err)
{
	AUTO_JSON struct json_object *before =
		stored->target ? without_filters(stored->target) : NULL;
	AUTO_JSON struct json_object *now = without_filters(settings->target->document);

	if (strcmp(manifest_kind(stored), settings->kind) != 0 || !json_object_equal(before, now)) {
		error_fill(err, EEXIST, "%s holds no configuration campaign of this target",
			   settings->directory);
		return error_hint(err, "only oracles and filters may differ from the stored ones");
	}
	json_object_put(stored->target);
	stored->target = json_object_get(settings->target->document);
	return 0;
}

int manifest_restore(const struct manifest *stored, struct target *target,
		     struct campaign_settings *out, struct error *err)
{
	out->kind = manifest_kind(stored);
	out->target = target;
	out->with_clients = stored->with_clients;
	out->limits = (struct limits){
		.time_ns = stored->timeout_ns,
		.memory = stored->max_memory,
		.processes = stored->max_processes,
		.output = stored->max_output,
		.disk = stored->max_disk,
	};
	if (target_from_json(json_object_get(stored->target), target, err) < 0)
		return error_wrap(err, "the stored target");
	if (target_image_provide(&target->image, out->log, err) < 0)
		return -1;
	VEC_EACH(service, &target->services.list)
		if (target_image_provide(&service->image, out->log, err) < 0)
			return -1;
	return engine_choice_parse(or_empty(stored->engine), &out->engine, err);
}
