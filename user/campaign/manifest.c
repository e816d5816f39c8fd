#include "campaign/manifest.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/quote.h"
#include "sandbox/fs_diff.h"

#include <fcntl.h>

static uint64_t hash_strings(uint64_t hash, const struct strings *strings)
{
	VEC_EACH(string, strings)
		hash = hash_string(hash, *string);
	return hash_number(hash, strings->count);
}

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

/* Sites are offsets into the program, so they mean nothing in a rebuilt one. */
static uint64_t hash_program(const struct target *target)
{
	const char *name = target->argv.count ? target->argv.items[0] : "sh";
	AUTO_FREE char *path =
		strchr(name, '/') ? path_join(target->directory, name) : path_find_program(name);
	AUTO_FREE char *real = path && !target->root ? realpath(path, NULL) : NULL;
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

static void put_mutants(struct json_object *identity, struct json_object *plan)
{
	json_put_string(identity, "kind", "misconf");
	json_put_u64(identity, "configuration", json_number(plan, "digest"));
	json_put_u64(identity, "choice of mutants",
		     hash_string(HASH_START, json_line(json_child(plan, "trials"))));
}

struct json_object *manifest_of(const struct campaign_settings *settings)
{
	struct json_object *identity = json_new_object();
	const struct plan_settings *plan = &settings->plan;
	AUTO_FREE char *command = command_of(settings->target);

	json_put_string(identity, "name", settings->target->name);
	json_put_string(identity, "command", command);
	if (settings->mutants)
		put_mutants(identity, settings->mutants);
	json_put(identity, "target", json_object_get(settings->target->document));
	json_put_u64(identity, "program", hash_program(settings->target));
	json_put_string(identity, "--engine", engine_choice_name(settings->engine));
	json_put_string(identity, "--plan", plan->every_call ? "calls" : "sites");
	json_put_u64(identity, "--faults", plan->faults ? hash_faults(plan->faults) : 0);
	json_put_u64(identity, "--sample", plan->sample);
	json_put_u64(identity, "--seed", plan->seed);
	json_put_bool(identity, "--include loader", plan->with_loader);
	json_put_bool(identity, "--include clients", settings->with_clients);
	json_put_u64(identity, "--timeout", settings->limits.time_ns);
	json_put_u64(identity, "--max-memory", settings->limits.memory);
	json_put_u64(identity, "--max-processes", settings->limits.processes);
	json_put_u64(identity, "--max-output", settings->limits.output);
	json_put_u64(identity, "--max-disk", settings->limits.disk);
	return identity;
}

int manifest_check(struct json_object *stored, const struct campaign_settings *settings,
		   struct error *err)
{
	AUTO_JSON struct json_object *identity = manifest_of(settings);

	json_object_object_foreach(identity, key, value) {
		if (strcmp(key, "name") == 0 || json_object_equal(value, json_child(stored, key)))
			continue;
		error_fill(err, EEXIST, "%s holds a campaign of `%s` with a different %s",
			   settings->directory, json_text(stored, "command"), key);
		return error_hint(err, "give another folder with -o, or remove this one");
	}
	return 0;
}

/* A copy of a target's document, without what has no bearing on the output of a stored trial. */
static struct json_object *without_judging(struct json_object *document)
{
	static const char *const keys[] = { "log2annotate", "log2purge", "options",
					    "interval",	    "oracle",	 "check_for_absence",
					    "ignored",	    "running",	 "timeout" };
	struct json_object *copy = NULL;

	xcheck(json_object_deep_copy(document, &copy, NULL) == 0 ? copy : NULL);

	struct json_object *config = json_member(json_root(copy), "config").value;
	struct json_object *scripts = json_child(config, "scripts");

	for (size_t i = 0; config && i < COUNT_OF(keys); i++) {
		json_object_object_del(config, keys[i]);
		for (size_t step = 0; step < json_count(scripts); step++)
			json_object_object_del(json_at(scripts, step), keys[i]);
	}
	return copy;
}

int manifest_adopt_judging(struct json_object *stored, const struct campaign_settings *settings,
			   struct error *err)
{
	AUTO_JSON struct json_object *before = without_judging(json_child(stored, "target"));
	AUTO_JSON struct json_object *now = without_judging(settings->target->document);

	if (!json_child(stored, "kind") || !json_object_equal(before, now)) {
		error_fill(err, EEXIST, "%s holds no configuration campaign of this target",
			   settings->directory);
		return error_hint(err, "only oracles and filters may differ from the stored ones");
	}
	json_put(stored, "target", json_object_get(settings->target->document));
	return 0;
}

int manifest_restore(struct json_object *stored, struct target *target,
		     struct campaign_settings *out, struct error *err)
{
	out->target = target;
	out->with_clients = json_flag(stored, "--include clients");
	out->limits = (struct limits){
		.time_ns = json_number(stored, "--timeout"),
		.memory = json_number(stored, "--max-memory"),
		.processes = json_number(stored, "--max-processes"),
		.output = json_number(stored, "--max-output"),
		.disk = json_number(stored, "--max-disk"),
	};
	if (target_from_json(json_object_get(json_child(stored, "target")), target, err) < 0)
		return error_wrap(err, "the stored target");
	return engine_choice_parse(json_text(stored, "--engine"), &out->engine, err);
}
