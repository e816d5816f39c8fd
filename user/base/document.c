#include "base/document.h"

#include "base/file.h"
#include "base/yaml_read.h"

static bool is_json(const char *name, const char *text)
{
	if (has_suffix(name, ".yaml") || has_suffix(name, ".yml"))
		return false;
	return has_suffix(name, ".json") || text[strspn(text, " \t\r\n")] == '{';
}

static void drop_extensions(struct json_object *document)
{
	if (!json_object_is_type(document, json_type_object))
		return;
	json_object_object_foreach(document, key, value) {
		(void)value;
		if (after_prefix(key, "x-"))
			json_object_object_del(document, key);
	}
}

int document_parse(const char *name, const char *text, struct json_object **out, struct error *err)
{
	bool json = is_json(name, text);

	if ((json ? json_parse : yaml_parse)(text, out, err) < 0)
		return error_wrap(err, "%s", name);
	if (json)
		json_origins_find(text, *out);
	drop_extensions(*out);
	return 0;
}

int document_read_file(const char *path, struct json_object **out, struct error *err)
{
	AUTO(text_free) struct text text = { 0 };

	if (file_read_text(path, JSON_FILE_LIMIT, &text, err) < 0)
		return -1;
	return document_parse(path, text_string(&text), out, err);
}
