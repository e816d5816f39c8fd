#include "cli/misconf_target.h"

#include "base/path.h"
#include "ceit/import.h"
#include "ceit/options.h"
#include "misconf/mutant.h"

static int read_base(const struct misconf_request *request, const struct target_source *source,
		     struct json_object **out, unsigned *generators, struct error *err)
{
	AUTO(target_free) struct target target = { 0 };

	if (request->ceit) {
		if (ceit_read_dir(request->ceit, !source->skip_install_check, out, generators,
				  err) < 0)
			return -1;
		VEC_EACH(name, &source->writable) {
			AUTO_FREE char *path = path_absolute(*name);

			json_append(json_child(*out, "writable"), json_new_string(path));
		}
		return 0;
	}
	if (target_load(source, &target, err) < 0)
		return -1;
	if (options_check(target.config.options, err) < 0)
		return error_wrap(err, "target %s", source->name);
	*out = json_object_get(target.document);
	return 0;
}

/* In whatever letter case the document has the key. Takes ownership of `value`; NULL removes it. */
static void replace(struct json_object *object, const char *key, struct json_object *value)
{
	AUTO_FREE char *spelled = xstrdup(key);

	json_object_object_foreach(object, name, old) {
		(void)old;
		if (strcasecmp(name, key) == 0)
			memcpy(spelled, name, strlen(key) + 1);
	}
	json_object_object_del(object, spelled);
	if (value)
		json_put(object, key, value);
}

static int override(const struct misconf_request *request, struct json_object *document,
		    struct error *err)
{
	struct json_object *config = json_member(json_root(document), "config").value;
	/* A name within an image is not this machine's. */
	bool in_image = json_member(json_root(document), "root").value ||
			json_member(json_root(document), "image").value;
	AUTO_FREE char *file = request->file && !in_image ? path_absolute(request->file) : NULL;
	const char *const texts[][2] = {
		{ "file", file ? file : request->file },
		{ "syntax", request->lens ? "augeas" : request->syntax },
		{ "delimiter", request->delimiter },
		{ "lens", request->lens },
		{ "section", request->section },
	};
	AUTO_JSON struct json_object *list = NULL;

	if (!config && !request->file) {
		error_fill(err, EINVAL, "the target names no configuration file");
		return error_hint(err, "give one with --config, or add \"config\" to the target");
	}
	if (!config)
		config = json_put(document, "config", json_new_object());
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (texts[i][1])
			replace(config, texts[i][0], xcheck(json_object_new_string(texts[i][1])));
	if (request->options && ceit_read_any_list(request->options, &list, err) < 0)
		return -1;
	if (request->options || request->infer)
		replace(config, "options", TAKE(list));
	return 0;
}

int misconf_target_load(const struct misconf_request *request, const struct target_source *source,
			struct target *out, unsigned *generators, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	*generators = 0;
	if (read_base(request, source, &document, generators, err) < 0 ||
	    override(request, document, err) < 0)
		return -1;
	if (!*generators)
		*generators = ALL_GENERATORS;
	return target_from_json(TAKE(document), out, err);
}
