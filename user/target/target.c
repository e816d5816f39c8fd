#include "target/target.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/path.h"
#include "model/event.h"
#include "target/environment.h"
#include "target/step.h"

#define DEFAULT_GRACE (2 * SECOND)

/* Calls `read_one` for each member of an object whose keys are the user's own. */
static int read_members(struct json_cursor object, struct target *target,
			int (*read_one)(const char *, struct json_cursor, struct target *,
					struct error *),
			struct error *err)
{
	if (!object.value)
		return 0;
	if (json_expect(object, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(object.value, key, value) {
		struct json_cursor member = json_member(object, key);

		member.value = value;
		if (json_require(member, err) < 0 || read_one(key, member, target, err) < 0)
			return -1;
	}
	return 0;
}

static int read_workload(const char *name, struct json_cursor cursor, struct target *target,
			 struct error *err)
{
	struct workload *workload = VEC_ADD(&target->workloads);

	workload->name = name;
	return steps_read(cursor, &workload->steps, err);
}

static int read_need(UNUSED const char *program, struct json_cursor package,
		     UNUSED struct target *target, struct error *err)
{
	return json_expect(package, json_type_string, err);
}

static int read_environment(struct json_cursor root, struct target *out, struct error *err)
{
	if (json_get_string(json_member(root, "root"), &out->root, err) < 0 ||
	    json_get_string(json_member(root, "folder"), &out->directory, err) < 0 ||
	    json_get_string(json_member(root, "user"), &out->user, err) < 0 ||
	    json_get_string(json_member(root, "stdin"), &out->input, err) < 0 ||
	    json_get_strings(json_member(root, "writable"), &out->writable, err) < 0 ||
	    json_get_strings(json_member(root, "ignore"), &out->ignore, err) < 0 ||
	    json_get_strings(json_member(root, "keep"), &out->keep, err) < 0 ||
	    json_get_strings(json_member(root, "logs"), &out->logs, err) < 0 ||
	    read_members(json_member(root, "needs"), out, read_need, err) < 0 ||
	    environment_read(json_member(root, "env"), &out->environment, err) < 0)
		return -1;
	return target_files_read(json_member(root, "files"), &out->files, err);
}

static int read_image(struct json_cursor root, struct target *out, struct error *err)
{
	const struct target_image *image = &out->image;

	if (target_image_read(root, &out->image, &out->argv, err) < 0)
		return -1;
	out->root = image->root;
	out->directory = image->directory;
	out->user = image->user;
	out->port = image->port;
	return 0;
}

static int read_phases(struct json_cursor root, struct target *out, struct error *err)
{
	struct json_cursor grace = json_member(root, "grace"),
			   single = json_member(root, "workload");

	out->grace_ns = DEFAULT_GRACE;
	if (grace.value &&
	    parse_duration(json_object_get_string(grace.value), SECOND, &out->grace_ns, err) < 0)
		return json_error_at(grace, err);
	if (target_config_read(json_member(root, "config"), &out->config, err) < 0 ||
	    (!out->config.scripts.count && !out->image.name &&
	     command_read(json_member(root, "start"), &out->argv, err) < 0) ||
	    steps_read(json_member(root, "prepare"), &out->prepare, err) < 0 ||
	    json_get_u64(json_member(root, "status"), 0, UINT8_MAX, &out->status, err) < 0 ||
	    json_get_u64(json_member(root, "port"), 1, UINT16_MAX, &out->port, err) < 0 ||
	    services_read(json_member(root, "services"), out->port, &out->services, err) < 0 ||
	    steps_read(json_member(root, "setup"), &out->setup, err) < 0 ||
	    steps_read(json_member(root, "ready"), &out->ready, err) < 0 ||
	    steps_read(json_member(root, "checks"), &out->checks, err) < 0 ||
	    steps_read(json_member(root, "stop"), &out->stop, err) < 0 ||
	    steps_read(json_member(root, "after_restart"), &out->after_restart, err) < 0 ||
	    steps_read(json_member(root, "data_check"), &out->data_check, err) < 0 ||
	    json_get_bool(json_member(root, "durable"), &out->durable, err) < 0 ||
	    read_members(json_member(root, "workloads"), out, read_workload, err) < 0)
		return -1;
	if (single.value && out->workloads.count) {
		error_fill(err, EINVAL, "workload and workloads exclude each other");
		error_advise(err, "give it a name, and move it into \"workloads\"");
		return json_error_at(single, err);
	}
	return out->workloads.count ? 0 : read_workload("", single, out, err);
}

static bool has_step_named(const struct target *target, const char *name)
{
	VEC_EACH(workload, &target->workloads)
		VEC_EACH(step, &workload->steps.list)
			if (step->name && strcmp(step->name, name) == 0)
				return true;
	return false;
}

static int check_step(const struct target *target, const struct step *step,
		      struct json_cursor cursor, struct error *err)
{
	if (!target->port && (step->kind == STEP_SEND ||
			      (step->kind == STEP_HTTP && !steps_have_http(&target->ready)))) {
		error_fill(err, EINVAL, "%s needs the target's \"port\"",
			   step->send ? "send" : "http");
		error_advise(err, "add the port that the server listens on");
		return json_error_at(cursor, err);
	}
	if (!step->of || has_step_named(target, step->of))
		return 0;
	error_fill(err, EINVAL, "no step of a workload has the name \"%s\"", step->of);
	error_advise(err, "give that step a \"name\"");
	return json_error_at(json_member(cursor, "of"), err);
}

static int check_steps(const struct target *target, const struct steps *steps,
		       struct json_cursor cursor, struct error *err)
{
	bool for_any = steps == &target->setup || steps == &target->prepare ||
		       steps == &target->config.check || steps == &target->checks ||
		       steps == &target->after_restart || steps == &target->data_check;

	if (steps->list.count && !for_any && !target_is_server(target)) {
		error_fill(err, EINVAL, "only a server has this");
		error_advise(err, "add \"ready\": a step that passes once it is up");
		return json_error_at(cursor, err);
	}
	for (size_t i = 0; i < steps->list.count; i++)
		if (check_step(target, &steps->list.items[i],
			       json_length(cursor) ? json_item(cursor, i) : cursor, err) < 0)
			return -1;
	return 0;
}

const char *display_path(const struct target *target, const char *path)
{
	if (strcmp(path, "/stdout") == 0 || strcmp(path, "/stderr") == 0)
		return strcmp(path, "/stdout") == 0 ? "standard output" : "standard error";
	if (!path_is_under(path, target->directory) || strcmp(target->directory, "/") == 0)
		return path;
	return strcmp(path, target->directory) == 0 ? "." : path + strlen(target->directory) + 1;
}

size_t target_config_workload(const struct target *target)
{
	size_t index = 0;

	while (target->config.workload && index < target->workloads.count &&
	       strcmp(target->workloads.items[index].name, target->config.workload) != 0)
		index++;
	return index;
}

static int check_whole(const struct target *target, struct error *err)
{
	struct json_cursor root = json_root(target->document), config = json_member(root, "config");
	struct json_cursor named = json_member(root, "workloads"),
			   single = json_member(root, "workload");

	VEC_EACH(workload, &target->workloads)
		if (check_steps(target, &workload->steps,
				single.value ? single : json_member(named, workload->name),
				err) < 0)
			return -1;
	if (target_config_workload(target) == target->workloads.count) {
		error_fill(err, EINVAL, "there is no workload \"%s\"", target->config.workload);
		error_advise(err, "give one of the keys of \"workloads\"");
		return json_error_at(json_member(config, "workload"), err);
	}
	if (check_steps(target, &target->setup, json_member(root, "setup"), err) < 0 ||
	    check_steps(target, &target->prepare, json_member(root, "prepare"), err) < 0 ||
	    check_steps(target, &target->config.check, json_member(config, "check"), err) < 0 ||
	    check_steps(target, &target->config.read_back, json_member(config, "read_back"), err) <
		    0 ||
	    check_steps(target, &target->ready, json_member(root, "ready"), err) < 0 ||
	    check_steps(target, &target->checks, json_member(root, "checks"), err) < 0 ||
	    check_steps(target, &target->data_check, json_member(root, "data_check"), err) < 0 ||
	    check_steps(target, &target->stop, json_member(root, "stop"), err) < 0)
		return -1;
	return check_steps(target, &target->after_restart, json_member(root, "after_restart"), err);
}

int target_from_json(struct json_object *document, struct target *out, struct error *err)
{
	static const char *const keys[] = {
		"$schema",  "format",	 "version", "name",	"note",		  "needs",
		"root",	    "folder",	 "stdin",   "writable", "ignore",	  "logs",
		"env",	    "files",	 "setup",   "start",	"port",		  "ready",
		"workload", "workloads", "checks",  "grace",	"stop",		  "after_restart",
		"status",   "prepare",	 "config",  "user",	"durable",	  "data_check",
		"keep",	    "services",	 "image",   "image_id", "image_settings", "entrypoint",
		NULL,
	};
	struct json_cursor root = json_root(document);

	out->document = document;
	if (json_expect_format(root, TARGET_FORMAT, TARGET_VERSION, err) < 0 ||
	    json_expect_keys(root, keys, err) < 0 ||
	    json_get_string(json_member(root, "name"), &out->name, err) < 0 ||
	    read_image(root, out, err) < 0 || read_environment(root, out, err) < 0 ||
	    read_phases(root, out, err) < 0)
		return -1;
	if (!out->name)
		out->name = out->image.label;
	if (!out->name)
		out->name = out->argv.count ? path_last(out->argv.items[0]) : "scripts";
	return check_whole(out, err);
}

void target_free(struct target *target)
{
	struct strings *lists[] = { &target->writable,	  &target->ignore, &target->logs,
				    &target->environment, &target->argv,   &target->keep };
	struct steps *scripts[] = { &target->setup,	&target->ready,		&target->checks,
				    &target->stop,	&target->after_restart, &target->prepare,
				    &target->data_check };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		strings_free(lists[i]);
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		steps_free(scripts[i]);
	VEC_EACH(workload, &target->workloads)
		steps_free(&workload->steps);
	VEC_FREE(&target->workloads);
	target_files_free(&target->files);
	target_image_free(&target->image);
	services_free(&target->services);
	target_config_free(&target->config);
	json_object_put(target->document);
	*target = (struct target){ 0 };
}

bool target_succeeded(const struct target *target, int wait_status)
{
	return (uint64_t)wait_status_code(wait_status) == target->status;
}
