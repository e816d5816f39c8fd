#include "image/layout.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/optional.h"
#include "base/root_path.h"
#include "image/digest.h"

#include <sys/stat.h>

#ifdef __x86_64__
#define ARCHITECTURE "amd64"
#define OLDER_ARCHITECTURE "386"
#define BASE_VARIANT "v1"
#else
#define ARCHITECTURE "arm64"
#define OLDER_ARCHITECTURE "arm"
#define BASE_VARIANT "v8"
#endif

#define MAX_MANIFESTS 1000

/* How well an image suits this machine. */
enum fit {
	FIT_NONE,
	FIT_OLDER,
	FIT_VARIANT,
	FIT_EXACT
};

struct search {
	const char *directory, *tag;
	size_t manifests;
	struct layout_image *best;
	enum fit best_fit;
	bool is_tied;
	struct strings names, platforms; /* of what is there, for errors */
	struct error first_missing;
};

static void search_free(struct search *search)
{
	strings_free(&search->names);
	strings_free(&search->platforms);
}

void layout_image_free(struct layout_image *image)
{
	free(image->id);
	text_free(&image->config);
	strings_free(&image->layers);
	strings_free(&image->digests);
	*image = (struct layout_image){ 0 };
}

static int read_member(const struct search *search, const char *name, struct text *text,
		       struct json_object **out, struct error *err)
{
	AUTO_FREE char *path = root_path(search->directory, name);
	struct stat info;

	if (!path || stat(path, &info) < 0 || !S_ISREG(info.st_mode))
		return error_code(err, ENOENT, "%s is missing from it", name);
	if (file_read_text(path, LAYOUT_MAX_JSON, text, err) < 0)
		return -1;
	return json_parse(text_string(text), out, err) < 0 ? error_wrap(err, "%s", name) : 0;
}

static char *blob_name(struct json_object *descriptor)
{
	const char *digest = json_text(descriptor, "digest");
	size_t length = strcspn(digest, ":");

	return xformat("blobs/%.*s/%s", (int)length, digest, digest + length + !!digest[length]);
}

static void add_once(struct strings *list, const char *text)
{
	if (*text && strings_find(list, text) < 0)
		strings_add(list, text);
}

/* An index's platforms and an image's configuration have the same keys. */
static enum fit fit_of(struct search *search, struct json_object *platform)
{
	const char *system = json_text(platform, "os"), *variant = json_text(platform, "variant");
	const char *architecture = json_text(platform, "architecture");
	AUTO_FREE char *name = xformat("%s/%s", system, architecture);

	if (*architecture && strcmp(architecture, "unknown") != 0)
		add_once(&search->platforms, name);
	if (*system && strcmp(system, "linux") != 0)
		return FIT_NONE;
	if (*architecture && strcmp(architecture, ARCHITECTURE) != 0)
		return strcmp(architecture, OLDER_ARCHITECTURE) == 0 ? FIT_OLDER : FIT_NONE;
	return !*variant || strcmp(variant, BASE_VARIANT) == 0 ? FIT_EXACT : FIT_VARIANT;
}

/* Takes over the layers of `image` if it is the best so far. */
static int offer(struct search *search, const char *config_name, enum fit limit,
		 struct layout_image *image, struct error *err)
{
	AUTO_JSON struct json_object *config = NULL;

	if (read_member(search, config_name, &image->config, &config, err) < 0)
		return -1;

	enum fit fit = fit_of(search, config);
	struct json_cursor digests =
		json_member(json_member(json_root(config), "rootfs"), "diff_ids");

	fit = fit < limit ? fit : limit;
	if (fit == FIT_NONE || fit < search->best_fit)
		return 0;
	if (json_get_strings(digests, &image->digests, err) < 0)
		return error_wrap(err, "%s", config_name);
	if (image->digests.count != image->layers.count)
		return error_code(
			err, EILSEQ, "it has %zu layer%s, where its configuration has %zu",
			image->layers.count, plural(image->layers.count), image->digests.count);
	image->id = digest_of(image->config.bytes, image->config.length);
	if (fit == search->best_fit) {
		search->is_tied |= strcmp(image->id, search->best->id) != 0;
		return 0;
	}
	layout_image_free(search->best);
	*search->best = *image;
	*image = (struct layout_image){ 0 };
	search->best_fit = fit;
	search->is_tied = false;
	return 0;
}

/* "app:1", "app" and "1" all name docker.io/library/app:1. */
static bool note_name(struct search *search, const char *name)
{
	AUTO_FREE char *whole = xformat("/%s", name);
	AUTO_FREE char *as_name = xformat("/%s", or_empty(search->tag));
	AUTO_FREE char *as_repository = xformat("%s:", as_name);
	AUTO_FREE char *as_tag = xformat(":%s", or_empty(search->tag));

	add_once(&search->names, name);
	return !search->tag || has_suffix(whole, as_name) || has_suffix(whole, as_tag) ||
	       strstr(whole, as_repository);
}

static bool is_named(struct search *search, struct json_object *descriptor)
{
	struct json_object *annotations = json_child(descriptor, "annotations");
	const char *full = json_text(annotations, "io.containerd.image.name");

	return note_name(
		search, *full ? full : json_text(annotations, "org.opencontainers.image.ref.name"));
}

static int search_index(struct search *search, struct json_object *index, bool is_top,
			struct error *err);

static int search_descriptor(struct search *search, struct json_object *descriptor,
			     struct error *err)
{
	AUTO_FREE char *name = blob_name(descriptor);
	AUTO(text_free) struct text text = { 0 };
	AUTO_JSON struct json_object *manifest = NULL;
	AUTO(layout_image_free) struct layout_image image = { 0 };
	enum fit fit = fit_of(search, json_child(descriptor, "platform"));

	if (fit == FIT_NONE || *json_text(descriptor, "artifactType"))
		return 0;
	if (++search->manifests > MAX_MANIFESTS)
		return error_code(err, EILSEQ, "it has more than %d manifests", MAX_MANIFESTS);
	if (read_member(search, name, &text, &manifest, err) < 0)
		return -1;
	if (json_child(manifest, "manifests"))
		return search_index(search, manifest, false, err);

	struct json_object *layers = json_child(manifest, "layers");
	AUTO_FREE char *config = blob_name(json_child(manifest, "config"));

	for (size_t i = 0; i < json_count(layers); i++)
		strings_take(&image.layers, blob_name(json_at(layers, i)));
	return offer(search, config, fit, &image, err);
}

static int search_index(struct search *search, struct json_object *index, bool is_top,
			struct error *err)
{
	struct json_object *descriptors = json_child(index, "manifests");

	for (size_t i = 0; i < json_count(descriptors); i++) {
		struct json_object *descriptor = json_at(descriptors, i);

		if ((is_top && !is_named(search, descriptor)) ||
		    search_descriptor(search, descriptor, err) == 0)
			continue;
		/* Docker saves the whole index, but only the platforms that it has pulled. */
		if (err->code != ENOENT)
			return -1;
		if (!search->first_missing.code)
			search->first_missing = *err;
	}
	return 0;
}

static int search_docker_list(struct search *search, struct json_object *list, struct error *err)
{
	for (size_t i = 0; i < json_count(list); i++) {
		AUTO(layout_image_free) struct layout_image image = { 0 };
		struct json_object *entry = json_at(list, i), *tags = json_child(entry, "RepoTags"),
				   *layers = json_child(entry, "Layers");
		bool is_wanted = !search->tag;

		for (size_t k = 0; k < json_count(tags); k++)
			is_wanted |= note_name(search, json_string_at(tags, k));
		for (size_t k = 0; k < json_count(layers); k++)
			strings_add(&image.layers, json_string_at(layers, k));
		if (is_wanted &&
		    offer(search, json_text(entry, "Config"), FIT_EXACT, &image, err) < 0)
			return -1;
	}
	return 0;
}

static int explain_choice(const struct search *search, struct error *err)
{
	AUTO_FREE char *names = strings_join(&search->names, ", ");
	AUTO_FREE char *platforms = strings_join(&search->platforms, ", ");

	if (search->is_tied) {
		error_fill(err, EINVAL, "it holds several images%s%s", *names ? ": " : "", names);
		return error_hint(err, "choose one with FILE:NAME, or save it alone");
	}
	if (search->first_missing.code)
		return error_code(err, EILSEQ, "%s", search->first_missing.message);
	if (*platforms) {
		error_fill(err, ENOEXEC, "it is for %s, and this machine is linux/" ARCHITECTURE,
			   platforms);
		return error_hint(err, "build or pull it with --platform linux/" ARCHITECTURE);
	}
	if (!search->tag)
		return error_code(err, EILSEQ, "it lists no image");
	error_fill(err, ENOENT, "it holds no image named %s", search->tag);
	return error_hint(err, "%s%s", *names ? "it has " : "leave the name out", names);
}

int layout_choose(const char *directory, const char *tag, struct layout_image *out,
		  struct error *err)
{
	AUTO(search_free) struct search search = { directory, tag, .best = out };
	AUTO(text_free) struct text text = { 0 };
	AUTO_JSON struct json_object *top = NULL;

	if (read_member(&search, "index.json", &text, &top, err) == 0) {
		if (search_index(&search, top, true, err) < 0)
			return -1;
	} else if (err->code == ENOENT &&
		   read_member(&search, "manifest.json", &text, &top, err) == 0) {
		if (search_docker_list(&search, top, err) < 0)
			return -1;
	} else if (err->code == ENOENT) {
		error_fill(err, EINVAL,
			   "it is no image: it has neither index.json nor manifest.json");
		return error_hint(err, "save one with `docker save` or `podman save`; for a plain "
				       "tree of files, use \"root\" in a target");
	} else {
		return -1;
	}
	return search.best_fit && !search.is_tied ? 0 : explain_choice(&search, err);
}
