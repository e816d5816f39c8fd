#include "misconf/option.h"

#include "base/map.h"
#include "misconf/edit.h"

#include <ctype.h>

#define MAX_INFERRED_PARTS 5

static void option_free(struct config_option *option)
{
	free(option->key);
	free(option->type);
	free(option->section);
	free(option->first_word);
	free(option->omitted);
	parts_free(&option->parts);
	constraints_free(&option->constraints);
}

void options_free(struct config_options *options)
{
	VEC_EACH(option, &options->list)
		option_free(option);
	VEC_FREE(&options->list);
}

bool option_is_set(const struct config *config, const struct config_option *option)
{
	return option->ref.entry && !option->ref.entry->commented && !config->target->config.append;
}

/* One text is cut into as many parts as there are types. Returns whether that came out even. */
static bool take_value(struct config_option *option, const char *value)
{
	size_t wanted = option->constraints.list.count;
	struct parts parts = { 0 };

	if (wanted != 1)
		value_split(value, &parts);
	if (wanted == 1 || (!wanted && parts.texts.count > MAX_INFERRED_PARTS)) {
		parts_free(&parts);
		parts_add(&parts, value);
	}
	if (wanted && parts.texts.count != wanted) {
		parts_free(&parts);
		return false;
	}
	parts_free(&option->parts);
	option->parts = parts;
	return true;
}

static int read_value(struct json_cursor cursor, struct config_option *option, struct error *err)
{
	AUTO(strings_free) struct strings texts = { 0 };
	size_t wanted = option->constraints.list.count;

	if (json_object_is_type(cursor.value, json_type_int))
		strings_add(&texts, json_object_get_string(cursor.value));
	else if (json_get_strings(cursor, &texts, err) < 0)
		return -1;
	if (!texts.count || (!json_length(cursor) && take_value(option, texts.items[0])))
		return 0;
	VEC_EACH(text, &texts)
		parts_add(&option->parts, *text);
	if (!wanted || wanted == texts.count)
		return 0;
	error_fill(err, EINVAL, "the constraint is for %zu part%s, which the value does not have",
		   wanted, plural(wanted));
	return json_error_at(cursor, err);
}

static int read_option(struct json_cursor cursor, struct config_option *option, struct error *err)
{
	static const char *const keys[] = { "key",	 "type", "value", "section",
					    "read_back", "note", NULL };
	const char *key = NULL, *type = NULL, *section = NULL;
	bool is_bare = json_is_text(cursor);
	struct json_cursor key_cursor = is_bare ? cursor : json_member(cursor, "key");

	option->read_back = true;
	if ((!is_bare && json_expect_keys(cursor, keys, err) < 0) ||
	    json_require(key_cursor, err) < 0 || json_get_string(key_cursor, &key, err) < 0 ||
	    json_get_string(json_member(cursor, "type"), &type, err) < 0 ||
	    json_get_string(json_member(cursor, "section"), &section, err) < 0 ||
	    json_get_bool(json_member(cursor, "read_back"), &option->read_back, err) < 0)
		return -1;
	if (!key || !*key || isspace((unsigned char)*key) ||
	    isspace((unsigned char)key[strlen(key) - 1])) {
		error_fill(err, EINVAL, "the key is empty, or starts or ends with a blank");
		return json_error_at(key_cursor, err);
	}
	option->key = xstrdup(key);
	option->type = type ? xstrdup(type) : NULL;
	option->section = section ? xstrdup(section) : NULL;
	if (type && constraints_parse(type, &option->constraints, err) < 0)
		return error_wrap(err, "%s (%s)", cursor.path, key);
	return read_value(json_member(cursor, "value"), option, err);
}

int option_check(struct json_cursor entry, struct error *err)
{
	AUTO(option_free) struct config_option option = { 0 };

	return read_option(entry, &option, err);
}

int options_check(struct json_cursor list, struct error *err)
{
	for (size_t i = 0; i < json_length(list); i++)
		if (option_check(json_item(list, i), err) < 0)
			return -1;
	return 0;
}

static void infer_type(struct config_option *option)
{
	AUTO(strings_free) struct strings types = { 0 };

	for (size_t i = 0; i < option->parts.texts.count; i++) {
		bool is_port = strcmp(option->parts.separators.items[i], ":") == 0;

		strings_add(&types,
			    is_port ? "PORT"
				    : value_infer_type(option->key, option->parts.texts.items[i]));
	}
	option->type = strings_join(&types, "|");
	constraints_parse(option->type, &option->constraints, &(struct error){ 0 });
}

static void check_editable(const struct config *config, struct config_option *option)
{
	const struct change change = { .locator = option_locator(option), .value = "" };
	AUTO(splices_free) struct splices splices = { 0 };
	struct error err;

	if (config->files.count && edit_plan(config, &change, &splices, &err) < 0)
		option->omitted = xstrdup(err.message);
}

/* The value that the file sets wins over the list's, and that over one in a comment. */
static void bind_option(const struct config *config, struct config_option *option)
{
	const char *section = config->target->config.section;

	if (!option->section && section)
		option->section = xstrdup(section);
	if (option->parts.texts.count > 1)
		option->first_word = xstrdup(option->parts.texts.items[0]);

	const struct locator locator = option_locator(option);

	option->ref = config_find(config, &locator);
	if (option->ref.entry &&
	    (!option->parts.texts.count ||
	     (option_is_set(config, option) && !config_syntax(config)->independent_files)))
		take_value(option, option->ref.entry->value);
	if (!option->parts.texts.count) {
		option->omitted = xstrdup("neither the list nor the file has a value that fits it");
		return;
	}
	if (!option->type)
		infer_type(option);
	check_editable(config, option);
}

static bool is_data_section(const struct config *config, const char *section)
{
	for (const char *const *name = config_syntax(config)->data_sections; name && *name; name++)
		if (config_section_matches(section, *name))
			return true;
	return false;
}

static void infer_options(const struct config *config, struct config_options *out)
{
	const char *only = config->target->config.section;
	struct map seen = { 0 };

	VEC_EACH(ref, &config->refs) {
		AUTO_FREE char *section = config_section_path(ref->file, ref->entry->section);
		const struct locator locator = { ref->entry->key, section, NULL };

		if (is_data_section(config, section) ||
		    (only && !config_section_matches(section, only)))
			continue;

		struct entry_ref found = config_find(config, &locator);

		if (!found.entry || map_get(&seen, (uintptr_t)found.entry))
			continue;
		map_put(&seen, (uintptr_t)found.entry, &seen);

		struct config_option *option = VEC_ADD(&out->list);

		*option = (struct config_option){ .key = xstrdup(found.entry->key),
						  .section = TAKE(section),
						  .read_back = true };
		bind_option(config, option);
	}
	map_free(&seen, NULL);
}

int options_gather(const struct config *config, struct config_options *out, struct error *err)
{
	struct json_cursor list = config->target->config.options;

	if (!list.value)
		infer_options(config, out);
	for (size_t i = 0; i < json_length(list); i++) {
		struct config_option *option = VEC_ADD(&out->list);

		if (read_option(json_item(list, i), option, err) < 0)
			return -1;
		bind_option(config, option);
	}
	if (out->list.count)
		return 0;
	if (list.value)
		return error_set(err, "the list of options is empty");
	error_fill(err, EINVAL, "%s: no option was found in it", config->target->config.file);
	return error_hint(err, "name its syntax with --syntax, or give a list with --options");
}
