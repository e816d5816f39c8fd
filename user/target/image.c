#include "target/image.h"

#include "base/json_write.h"
#include "base/number.h"
#include "base/path.h"
#include "image/cache.h"
#include "image/container_files.h"
#include "image/digest.h"
#include "image/image.h"
#include "syscall/names.h"
#include "target/step.h"

#define SETTINGS "image_settings"
#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static void remove_member(struct json_object *object, const char *key)
{
	const char *spelled = json_member(json_root(object), key).slot.key;

	if (spelled)
		json_object_object_del(object, spelled);
}

/* In place of the member, however its key is spelled. */
static void put_text(struct json_object *object, const char *key, const char *text)
{
	remove_member(object, key);
	json_put(object, key, xcheck(json_object_new_string(text)));
}

/* 0 unless exactly one TCP port is exposed. The keys are like "80/tcp", "53/udp" or "80". */
static uint64_t only_port(struct json_object *exposed)
{
	uint64_t only = 0;

	if (!json_object_is_type(exposed, json_type_object))
		return 0;
	json_object_object_foreach(exposed, key, unused) {
		AUTO_FREE char *digits = xstrndup(key, strcspn(key, "/"));
		uint64_t port = 0;

		(void)unused;
		if (strchr(key, '/') && !has_suffix(key, "/tcp"))
			continue;
		if (parse_decimal(digits, 1, UINT16_MAX, &port, &(struct error){ 0 }) < 0 ||
		    (only && only != port))
			return 0;
		only = port;
	}
	return only;
}

static void store_settings(struct json_object *object, const struct image *image)
{
	static const char *const kept[][2] = {
		{ "Entrypoint", "entrypoint" },
		{ "Cmd", "command" },
		{ "Env", "env" },
		{ "User", "user" },
		{ "WorkingDir", "folder" },
		{ "StopSignal", "stop_signal" },
	};
	AUTO_JSON struct json_object *document = json_parse_leniently(text_string(&image->config));
	struct json_object *config = json_child(document, "config"), *settings = json_new_object();
	uint64_t port = only_port(json_child(config, "ExposedPorts"));

	for (size_t i = 0; i < COUNT_OF(kept); i++)
		if (*json_text(config, kept[i][0]))
			json_put(settings, kept[i][1],
				 json_object_get(json_child(config, kept[i][0])));
	if (port)
		json_put_u64(settings, "port", port);
	put_text(object, "image_id", image->id);
	remove_member(object, SETTINGS);
	json_put(object, SETTINGS, settings);
}

static int read_id(struct json_cursor object, const char **out, struct error *err)
{
	struct json_cursor id = json_member(object, "image_id");

	if (json_get_string(id, out, err) < 0)
		return -1;
	if (!*out || digest_digits(*out))
		return 0;
	error_fill(err, EINVAL, "\"%s\" is not an image's whole id", *out);
	error_advise(err, "give \"" DIGEST_PREFIX "\" and 64 hexadecimal digits");
	return json_error_at(id, err);
}

static int check_alone(struct json_cursor object, struct json_cursor image, struct error *err)
{
	if (!*json_object_get_string(image.value)) {
		error_fill(err, EINVAL, "the name is empty");
		error_advise(err, "give a local image, or an archive's file");
	} else if (json_member(object, "root").value) {
		error_fill(err, EINVAL, "image and root exclude each other");
		error_advise(err, "remove one of them");
	} else {
		return 0;
	}
	return json_error_at(image, err);
}

int target_image_load(struct json_cursor object, const char *directory, image_log *log,
		      struct error *err)
{
	struct json_cursor cursor = json_member(object, "image");
	const char *given = NULL, *given_id = NULL;

	if (json_get_string(cursor, &given, err) < 0)
		return -1;
	if (!given)
		return 0;
	if (check_alone(object, cursor, err) < 0 || read_id(object, &given_id, err) < 0)
		return -1;

	AUTO_FREE char *name = image_name_resolve(given, directory);
	AUTO_FREE char *id = given_id ? xformat(DIGEST_PREFIX "%s", digest_digits(given_id)) : NULL;
	AUTO(image_free) struct image image = { 0 };

	if (image_get(&(struct image_request){ name, id, log }, &image, err) < 0) {
		if (!cursor.origin.line)
			return error_wrap(err, "image %s", given);
		error_prefix(err, "%s", given);
		return json_error_at(cursor, err);
	}
	put_text(object.value, "image", name);
	store_settings(object.value, &image);
	return 0;
}

void target_image_replace(struct json_object *object, const char *name)
{
	remove_member(object, "image_id");
	if (!name)
		return;
	remove_member(object, "root");
	put_text(object, "image", name);
}

int target_image_provide(const struct target_image *image, image_log *log, struct error *err)
{
	AUTO(image_free) struct image found = { 0 };

	if (image->name &&
	    image_get(&(struct image_request){ image->name, image->id, log }, &found, err) < 0)
		return error_wrap(err, "image %s", image->name);
	return 0;
}

static void add_file_names(struct strings *out, const struct strings *argv)
{
	AUTO(strings_free) struct strings words = { 0 };

	VEC_EACH(argument, argv)
		strings_split(&words, *argument, " \t\n;&'\"");
	VEC_EACH(word, &words)
		strings_add(out, path_last(*word));
}

/* As with `docker run`, "start" replaces the command, and another entry point drops it. */
static int read_command(struct json_cursor object, struct target_image *out, struct strings *argv,
			struct error *err)
{
	struct json_cursor settings = json_member(object, SETTINGS),
			   start = json_member(object, "start"),
			   own = json_member(object, "entrypoint");
	AUTO(strings_free) struct strings command = { 0 };

	if (json_get_strings(own.value ? own : json_member(settings, "entrypoint"), argv, err) < 0)
		return -1;
	if (argv->count == 1 && !*argv->items[0])
		strings_free(argv);
	if (!own.value && !start.value &&
	    json_get_strings(json_member(settings, "command"), argv, err) < 0)
		return -1;
	if (!own.value)
		add_file_names(&out->launchers, argv);
	if (start.value && command_read(start, &command, err) < 0)
		return -1;
	strings_add_all(argv, &command);
	if (argv->count)
		return 0;
	error_fill(err, EINVAL, "the image %s has no command to run", out->name);
	error_advise(err, "give one after --, or as \"start\" in a target");
	return *object.path ? json_error_at(object, err) : -1;
}

static char *label_of(const char *name)
{
	const char *last = path_last(name);
	size_t length = strcspn(last, ":@");
	const char *ending = strstr(last, ".tar");

	if (digest_digits(name))
		return xstrndup(digest_digits(name), 12);
	return xstrndup(last, ending && ending > last && ending < last + length
				      ? (size_t)(ending - last)
				      : length);
}

static int refuse_without_image(struct json_cursor object, struct error *err)
{
	static const char *const keys[] = { "image_id", "entrypoint", SETTINGS };

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (!json_member(object, keys[i]).value)
			continue;
		error_fill(err, EINVAL, "it applies only to an image");
		error_advise(err, "name one with --image or \"image\"");
		return json_error_at(json_member(object, keys[i]), err);
	}
	return 0;
}

int target_image_read(struct json_cursor object, struct target_image *out, struct strings *argv,
		      struct error *err)
{
	struct json_cursor settings = json_member(object, SETTINGS);
	const char *stop_signal = "", *directory = "/";

	if (json_get_string(json_member(object, "image"), &out->name, err) < 0)
		return -1;
	if (!out->name)
		return refuse_without_image(object, err);
	strings_add_argv(&out->environment,
			 (char *[]){ "PATH=" DEFAULT_PATH, "HOSTNAME=" IMAGE_HOST_NAME, NULL });
	if (json_require(json_member(object, "image_id"), err) < 0 ||
	    read_id(object, &out->id, err) < 0 ||
	    json_get_string(json_member(settings, "folder"), &directory, err) < 0 ||
	    json_get_string(json_member(settings, "user"), &out->user, err) < 0 ||
	    json_get_string(json_member(settings, "stop_signal"), &stop_signal, err) < 0 ||
	    json_get_u64(json_member(settings, "port"), 1, UINT16_MAX, &out->port, err) < 0 ||
	    json_get_strings(json_member(settings, "env"), &out->environment, err) < 0)
		return -1;
	if (signal_parse(stop_signal, &out->stop_signal, &(struct error){ 0 }) < 0)
		out->stop_signal = 0;
	out->directory = path_join("/", directory);
	out->root = image_cache_root(out->id);
	out->label = label_of(out->name);
	return read_command(object, out, argv, err);
}

void target_image_free(struct target_image *image)
{
	free(image->root);
	free(image->label);
	free(image->directory);
	strings_free(&image->environment);
	strings_free(&image->launchers);
}
