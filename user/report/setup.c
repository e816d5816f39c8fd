#include "report/setup.h"

#include "base/path.h"
#include "base/quote.h"
#include "model/input_files.h"
#include "store/settings.h"
#include "target/source.h"

static void add_option(struct strings *argv, const char *option, const char *value)
{
	if (!value)
		return;
	strings_add(argv, option);
	strings_add(argv, value);
}

static void add_number(struct strings *argv, const char *option, uint64_t number)
{
	AUTO_FREE char *value = number ? xformat("%" PRIu64, number) : NULL;

	add_option(argv, option, value);
}

static void add_paths(struct strings *argv, const char *option, const struct target *target,
		      const struct strings *paths)
{
	VEC_EACH(path, paths)
		add_option(argv, option, display_path(target, *path));
}

static void add_plan_options(struct strings *argv, const struct manifest *manifest,
			     const struct target *target)
{
	add_option(argv, "--kinds", manifest->kinds);
	add_option(argv, "--plan", strcmp(or_empty(manifest->plan), "calls") == 0 ? "calls" : NULL);
	add_number(argv, "--depth", manifest->depth);
	add_number(argv, "--sample", manifest->sample);
	add_number(argv, "--seed", manifest->seed);
	add_paths(argv, "-P", target, &manifest->paths);
	add_paths(argv, "--except", target, &manifest->except);
	add_option(argv, "--include", manifest->with_loader ? "loader" : NULL);
	add_option(argv, "--include", manifest->with_runtime ? "runtime" : NULL);
	add_option(argv, "--include", manifest->with_clients ? "clients" : NULL);
	if (target->durable)
		strings_add(argv, "--durable");
}

static bool is_built_in(const struct target *target)
{
	const struct target_source source = { target->name, .durable = target->durable,
					      .skip_install_check = true };
	AUTO(strings_free) struct strings names = { 0 };
	AUTO(target_free) struct target built_in = { 0 };

	target_list_built_in(&names);
	return !target->image.name && strings_find(&names, target->name) >= 0 &&
	       target_load(&source, &built_in, &(struct error){ 0 }) == 0 &&
	       json_object_equal(built_in.document, target->document);
}

/* Whether options and a command can say all that the target does, apart from its steps. */
static bool is_command(const struct target *target)
{
	static const char *const keys[] = {
		"format",     "version",  "start",    "folder",		"stdin",
		"status",     "durable",  "writable", "ignore",		"keep",
		"data_check", "image",	  "image_id", "image_settings", "port",
		"ready",      "workload", "checks",   "after_restart",	NULL
	};
	struct json_object *checks = json_child(target->document, "data_check");

	for (size_t i = 0; i < json_count(checks); i++)
		if (!json_object_is_type(json_at(checks, i), json_type_string))
			return false;
	if (target->image.name && json_member(json_root(target->document), "folder").value)
		return false;
	return json_count(checks) == target->data_check.list.count &&
	       json_expect_keys(json_root(target->document), keys, &(struct error){ 0 }) == 0;
}

static void add_command(struct strings *argv, const struct target *target)
{
	struct json_object *checks = json_child(target->document, "data_check");
	AUTO(strings_free) struct strings command = { 0 };

	add_option(argv, "--stdin", target->input ? display_path(target, target->input) : NULL);
	add_number(argv, "--status", target->status);
	add_paths(argv, "--writable", target, &target->writable);
	add_paths(argv, "--ignore", target, &target->ignore);
	add_paths(argv, "--keep", target, &target->keep);
	for (size_t i = 0; i < json_count(checks); i++)
		add_option(argv, "--check", json_string_at(checks, i));
	add_option(argv, "--image", target->image.name);
	add_option(argv, "--image-id", target->image.id);
	/* Not the target's argv, which starts with an image's entry point. */
	if (command_read(json_member(json_root(target->document), "start"), &command,
			 &(struct error){ 0 }) < 0)
		return;
	strings_add(argv, "--");
	strings_add_all(argv, &command);
}

static void write_campaign(const struct manifest *manifest, struct setup *setup)
{
	const struct target *target = &setup->target;
	AUTO(strings_free) struct strings argv = { 0 };

	strings_add_argv(&argv, (char *[]){ "sysfault", "campaign", "-o", "sysfault-out", NULL });
	add_plan_options(&argv, manifest, target);
	if (is_command(target) && http_options_spell(target, &argv)) {
		add_command(&argv, target);
	} else if (is_built_in(target)) {
		add_option(&argv, "--target", target->name);
	} else {
		add_option(&argv, "--target", SETUP_TARGET_FILE);
		setup->target_file = xstrdup(json_pretty(target->document));
	}
	setup->campaign = quote_command(&argv);
}

static void list_files(const struct input_files *inputs, struct setup *setup)
{
	/* An image brings its files along. */
	if (setup->target.image.name)
		return;
	VEC_EACH(file, &inputs->list) {
		const char *name = display_path(&setup->target, file->path);

		if (file->use == INPUT_READ && file->type == INPUT_REGULAR && *name != '/')
			strings_take(&setup->files, xformat("%s (%" PRIu64 " byte%s)", name,
							    file->size, plural(file->size)));
	}
}

int setup_load(const struct input *input, struct setup *out, struct error *err)
{
	AUTO(manifest_free) struct manifest manifest = { 0 };
	AUTO(input_files_free) struct input_files inputs = { 0 };

	if (!input->store)
		return 0;
	if (store_manifest(input->store, &manifest, err) < 0 ||
	    store_get(input->store, SETTING_INPUTS, &input_files_codec, &inputs, err) < 0)
		return -1;
	if (!manifest.target)
		return 0;
	if (target_from_json(json_object_get(manifest.target), &out->target, err) < 0)
		return error_wrap(err, "%s: the stored target", input->path);
	list_files(&inputs, out);
	/* Of errorloads and of mutants, the manifest has only a hash. */
	if (!manifest.faults && !manifest.kind)
		write_campaign(&manifest, out);
	return 0;
}

void setup_free(struct setup *setup)
{
	target_free(&setup->target);
	free(setup->campaign);
	free(setup->target_file);
	strings_free(&setup->files);
}
