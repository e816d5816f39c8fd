#include "target/source.h"

#include "base/document.h"
#include "base/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "model/path_glob.h"
#include "target/capture_check.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
	const char *name, *json;
} built_in[] = {
#include "targets.inc"
};

void target_list_built_in(struct strings *names)
{
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		strings_add(names, built_in[i].name);
}

static int error_unknown_name(const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	AUTO(text_free) struct text known = { 0 };

	text_add(&known, "give a YAML or JSON file, or one of");
	for (size_t i = 0; i < COUNT_OF(built_in); i++) {
		suggestion_offer(&nearest, built_in[i].name);
		text_format(&known, " %s", built_in[i].name);
	}
	error_fill(err, ENOENT, "%s is neither a file nor a built-in target", name);
	return suggestion_hint(&nearest, known.bytes, err);
}

static int read_named(const char *name, struct json_object **out, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (strcasecmp(name, built_in[i].name) == 0)
			return json_parse(built_in[i].json, out, err);
	if (access(name, F_OK) < 0 && errno == ENOENT)
		return error_unknown_name(name, err);
	return document_read_file(name, out, err);
}

/* Not json_new_string: names and arguments must keep their bytes, UTF-8 or not. */
static struct json_object *verbatim(const char *text)
{
	return xcheck(json_object_new_string(text));
}

static struct json_object *describe_command(const struct strings *argv)
{
	struct json_object *document = json_new_document(TARGET_FORMAT, TARGET_VERSION);
	struct json_object *start =
		argv->count ? json_put(document, "start", json_new_array()) : NULL;

	VEC_EACH(word, argv)
		json_append(start, verbatim(*word));
	return document;
}

/* The format allows just one of the keys that differ only in case. */
static void replace(struct json_object *document, const char *key, struct json_object *value)
{
	json_object_object_foreach(document, name, old) {
		(void)old;
		if (strcasecmp(name, key) == 0)
			key = name;
	}
	json_put(document, key, value);
}

static void put_path(struct json_object *document, const char *key, const char *base,
		     const char *name)
{
	AUTO_FREE char *path = path_join(base, name);

	replace(document, key, verbatim(path));
}

static void add_paths(struct json_object *array, const char *base, const struct strings *names)
{
	VEC_EACH(name, names) {
		AUTO_FREE char *path = path_join(base, *name);

		json_append(array, verbatim(path));
	}
}

static void add_globs(struct json_object *array, const char *base, const struct strings *globs)
{
	VEC_EACH(glob, globs) {
		AUTO_FREE char *absolute = glob_join(base, *glob);

		json_append(array, verbatim(absolute));
	}
}

static void add_data_checks(struct json_object *document, const struct strings *commands)
{
	struct json_object *own = json_member(json_root(document), "data_check").value;
	struct json_object *all = json_new_array();

	if (own && !json_object_is_type(own, json_type_array))
		json_append(all, json_object_get(own));
	for (size_t i = 0; i < json_length(json_root(own)); i++)
		json_append(all, json_object_get(json_at(own, i)));
	VEC_EACH(command, commands)
		json_append(all, verbatim(*command));
	replace(document, "data_check", all);
}

/* `base` is where their folders start, and `directory` is the target's. */
static void resolve_services(const struct services *services, const char *base,
			     const char *directory, struct json_object *document)
{
	struct json_object *list = json_member(json_root(document), "services").value;

	VEC_EACH(service, &services->list) {
		struct json_object *object = json_at(list, service - services->list.items);
		AUTO_FREE char *folder = path_join(service->image.name ? "/" : base,
						   service->directory ? service->directory : ".");
		/* The target could no longer write its own files. */
		bool would_cover = path_is_under(directory, folder) || strcmp(folder, "/tmp") == 0;

		if (!service->image.name || json_member(json_root(object), "folder").value)
			put_path(object, "folder", "/", folder);
		replace(object, "share",
			json_object_new_boolean(service->is_shared && !would_cover));
		if (service->socket)
			put_path(object, "socket", folder, service->socket);
	}
}

/* Where a target file's relative names start. */
static char *directory_beside(const struct target_source *source)
{
	AUTO_FREE char *file = path_absolute(source->name ? source->name : "none");

	return path_join(file, "..");
}

static int load_images(const struct target_source *source, struct json_object *document,
		       struct error *err)
{
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *beside = directory_beside(source);

	/* Reading the target reports that. */
	if (!json_object_is_type(document, json_type_object))
		return 0;
	if (source->image)
		target_image_replace(document, source->image);
	if (source->image_id)
		replace(document, "image_id", verbatim(source->image_id));
	if (target_image_load(json_root(document), source->image ? here : beside, source->log,
			      err) < 0)
		return -1;
	return services_load_images(document, beside, false, source->log, err);
}

/* The document of a target that was read, with the options added and no relative directory left. */
static struct json_object *resolve_document(const struct target *read,
					    const struct target_source *source)
{
	/* With an image, the options name its files. */
	AUTO_FREE char *here =
		read->image.name ? path_join("/", read->directory) : path_absolute(".");
	AUTO_FREE char *beside = directory_beside(source);
	AUTO_FREE char *directory =
		read->root	  ? path_join("/", read->directory ? read->directory : "/")
		: read->directory ? path_join(beside, read->directory)
				  : xstrdup(here);
	struct json_object *document = json_copy(read->document), *writable = json_new_array(),
			   *ignore = json_new_array();

	if (!read->image.name || json_member(json_root(document), "folder").value)
		put_path(document, "folder", "/", directory);
	if (read->root && !read->image.name)
		put_path(document, "root", beside, read->root);
	resolve_services(&read->services, read->root ? beside : directory, directory, document);
	if (source->input)
		put_path(document, "stdin", here, source->input);
	if (source->status)
		replace(document, "status", json_object_new_uint64(source->status));
	if (source->durable)
		replace(document, "durable", json_object_new_boolean(true));
	if (source->data_checks.count)
		add_data_checks(document, &source->data_checks);
	add_paths(writable, directory, &read->writable);
	add_paths(writable, here, &source->writable);
	replace(document, "writable", writable);
	add_paths(ignore, directory, &read->ignore);
	add_paths(ignore, directory, &read->logs);
	add_paths(ignore, here, &source->ignore);
	replace(document, "ignore", ignore);
	if (read->keep.count || source->keep.count) {
		struct json_object *keep = json_new_array();

		add_globs(keep, directory, &read->keep);
		add_globs(keep, read->root ? directory : here, &source->keep);
		replace(document, "keep", keep);
	}
	return document;
}

void target_extend_path(void)
{
	const char *path = getenv("PATH");
	AUTO_FREE char *longer = xformat("%s:/usr/sbin:/sbin", path ? path : "/usr/bin:/bin");

	setenv("PATH", longer, true);
}

static int check_needs(const struct target *target, struct error *err)
{
	struct json_object *needs = json_member(json_root(target->document), "needs").value;

	if (!needs || target->root)
		return 0;
	json_object_object_foreach(needs, program, package) {
		AUTO_FREE char *found = path_find_program(program);

		if (found)
			continue;
		error_fill(err, ENOENT, "it needs %s, which is not installed", program);
		return error_hint(err, "apt-get install %s", json_object_get_string(package));
	}
	return 0;
}

/* Only the targets that are made from CeitInspector's directories have these. */
static int check_start(const struct target *target, struct error *err)
{
	if (!target->config.scripts.count)
		return 0;
	error_fill(err, EINVAL, "config.scripts cannot stand in a target file");
	return error_hint(err, "give CeitInspector's directory with --ceit");
}

static int check_files(const struct target *target, const char *input, struct error *err)
{
	struct stat info;

	if (target->root && (stat(target->root, &info) < 0 || !S_ISDIR(info.st_mode))) {
		error_fill(err, ENOENT, "root: %s is not a directory", target->root);
		return error_hint(err, "for a container image, use \"image\" in place of \"root\"");
	}
	if (input && !target->root && stat(input, &info) < 0)
		return error_sys(err, "--stdin %s", input);
	if (input && !target->root && !S_ISREG(info.st_mode))
		return error_set(
			err, "--stdin %s: every trial reads it anew, so it must be a plain file",
			input);
	return 0;
}

/* What "prepare" leaves is saved by packing the working directory. */
static int check_prepare(const struct target *target, struct error *err)
{
	if (!target->prepare.list.count || strcmp(target->directory, "/") != 0)
		return 0;
	error_fill(err, EINVAL, "the working directory is /, which is too much to save");
	error_advise(err, "give another with \"folder\", or move the steps to \"setup\"");
	return json_error_at(json_member(json_root(target->document), "prepare"), err);
}

/* Nothing would be left to compare, and every trial would pass. */
static int check_keep(const struct target *target, struct error *err)
{
	VEC_EACH(glob, &target->keep) {
		if (!glob_covers(*glob, target->directory))
			continue;
		error_fill(err, EINVAL, "--keep %s covers the whole working directory", *glob);
		return error_hint(err, "kept files are not compared; name just those that are no "
				       "result, as in '*.gcda'");
	}
	return 0;
}

int target_load(const struct target_source *source, struct target *out, struct error *err)
{
	AUTO(target_free) struct target read = { 0 };
	AUTO_JSON struct json_object *document =
		source->name ? NULL : describe_command(&source->argv);

	if (source->name && read_named(source->name, &document, err) < 0)
		return -1;
	if (http_options_apply(&source->http, document, err) < 0 ||
	    load_images(source, document, err) < 0 ||
	    target_from_json(TAKE(document), &read, err) < 0 || check_start(&read, err) < 0 ||
	    captures_check(&read, err) < 0 ||
	    target_from_json(resolve_document(&read, source), out, err) < 0 ||
	    (!source->skip_install_check && check_needs(out, err) < 0) ||
	    check_files(out, source->input, err) < 0 || check_keep(out, err) < 0 ||
	    check_prepare(out, err) < 0)
		return source->name ? error_wrap(err, "target %s", source->name) : -1;
	if (source->log && !source->name && !source->argv.count && out->image.port &&
	    !target_is_server(out))
		source->log("the image exposes port %" PRIu64
			    ", but runs as a command that has to end; for a "
			    "server, give --http PATH or a target with \"ready\"",
			    out->image.port);
	return 0;
}

void target_source_free(struct target_source *source)
{
	strings_free(&source->argv);
	http_options_free(&source->http);
	strings_free(&source->writable);
	strings_free(&source->ignore);
	strings_free(&source->keep);
	strings_free(&source->data_checks);
}
