#include "errorload/errorload.h"

#include "base/hash.h"
#include "base/number.h"
#include "syscall/names.h"

struct reader {
	const char *path;
	struct errorload *load;
	const char *prefix; /* what the key of a rule stands for */
};

static int read_rule(const struct reader *reader, struct json_cursor cursor, struct error *err)
{
	struct ruleset *rules = &reader->load->rules;
	const char *text = "";

	if (json_require(cursor, err) < 0 || json_get_string(cursor, &text, err) < 0)
		return -1;
	AUTO_FREE char *whole = xformat("%s%s", reader->prefix, text);
	struct rule *rule = ruleset_add(rules, whole, SPELLING_LOOSE, cursor.path, err);

	if (!rule)
		return -1;
	free(rule->origin);
	rule->origin = xformat("%s: %s", reader->path, cursor.path);
	return 0;
}

/* One rule, or a list of them, as one group. */
static int read_group(const struct reader *reader, struct json_cursor rules,
		      struct json_cursor name, struct error *err)
{
	struct errorload *load = reader->load;
	size_t first = load->rules.rules.count;
	const char *id = NULL;

	if (json_get_string(name, &id, err) < 0)
		return -1;
	if (!json_object_is_type(rules.value, json_type_array) && read_rule(reader, rules, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(rules); i++)
		if (read_rule(reader, json_item(rules, i), err) < 0)
			return -1;
	if (load->rules.rules.count > first)
		*VEC_ADD(&load->groups) =
			(struct rule_group){ .name = id ? xstrdup(id) : NULL,
					     .first = first,
					     .count = load->rules.rules.count - first };
	return 0;
}

/* "paths" and "except" of `object` apply to the rules from `first` on. */
static int read_path_filters(const struct reader *reader, struct json_cursor object, size_t first,
			     struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };
	AUTO(strings_free) struct strings except = { 0 };

	if (json_get_strings(json_member(object, "paths"), &paths, err) < 0 ||
	    json_get_strings(json_member(object, "except"), &except, err) < 0)
		return -1;
	if (strings_find(&paths, "") >= 0 || strings_find(&except, "") >= 0) {
		error_fill(err, EINVAL, "a path is empty");
		return json_error_at(object, err);
	}
	ruleset_add_paths(&reader->load->rules, first, &paths, &except);
	return 0;
}

static int read_entry(const struct reader *reader, struct json_cursor entry, struct error *err)
{
	static const char *const keys[] = { "id",     "rule", "condition",  "paths",
					    "except", "note", "documented", NULL };
	const struct reader of_conditions = { reader->path, reader->load, "condition=" };
	struct json_cursor mark = json_member(entry, "documented");
	struct json_cursor condition = json_member(entry, "condition");
	struct errorload *load = reader->load;
	size_t first = load->rules.rules.count;
	bool documented = false;

	if (!json_object_is_type(entry.value, json_type_object))
		return read_group(reader, entry, json_root(NULL), err);
	if (condition.value && json_member(entry, "rule").value) {
		error_fill(err, EINVAL, "it has both \"rule\" and \"condition\"");
		error_advise(err, "list the condition among the rules, as \"condition=NAME\"");
		return json_error_at(entry, err);
	}
	if (json_expect_keys(entry, keys, err) < 0 || json_get_bool(mark, &documented, err) < 0 ||
	    read_group(condition.value ? &of_conditions : reader,
		       condition.value ? condition : json_member(entry, "rule"),
		       json_member(entry, "id"), err) < 0)
		return -1;
	if (mark.value && load->rules.rules.count > first)
		load->groups.items[load->groups.count - 1].documented =
			documented ? DOCUMENTED_YES : DOCUMENTED_NO;
	return read_path_filters(reader, entry, first, err);
}

/* A name or a number, in a string or not. */
static int read_value(struct json_cursor cursor, struct fault_value *value, struct error *err)
{
	uint64_t word = 0;
	int number = 0;

	if (json_require(cursor, err) < 0)
		return -1;
	const char *text = json_object_get_string(cursor.value);

	if ((value->kind == RESULT_ERROR ? errno_parse(text, &number, err)
					 : parse_word(text, &word, err)) < 0)
		return json_error_at(cursor, err);
	value->result = value->kind == RESULT_ERROR ? -number : (int64_t)word;
	return 0;
}

static int read_value_list(const struct reader *reader, struct json_cursor list,
			   struct fault_value value, struct error *err)
{
	if (json_expect(list, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(list); i++) {
		if (read_value(json_item(list, i), &value, err) < 0)
			return -1;
		*VEC_ADD(&reader->load->values) = value;
	}
	return 0;
}

static int read_values(const struct reader *reader, struct json_cursor entry, struct error *err)
{
	static const char *const keys[] = { "syscall", "errors", "retvals", "note", NULL };
	struct json_cursor name = json_member(entry, "syscall");
	const char *text = "";

	if (json_expect_keys(entry, keys, err) < 0 || json_require(name, err) < 0 ||
	    json_get_string(name, &text, err) < 0)
		return -1;
	const struct syscall *call = syscall_named_loosely(text);

	if (!call) {
		syscall_error_unknown(text, err);
		return json_error_at(name, err);
	}
	if (read_value_list(reader, json_member(entry, "errors"),
			    (struct fault_value){ call, RESULT_ERROR, 0 }, err) < 0)
		return -1;
	return read_value_list(reader, json_member(entry, "retvals"),
			       (struct fault_value){ call, RESULT_VALUE, 0 }, err);
}

static int read_each(const struct reader *reader, struct json_cursor list,
		     int (*read_one)(const struct reader *, struct json_cursor, struct error *),
		     struct error *err)
{
	if (json_expect(list, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(list); i++)
		if (read_one(reader, json_item(list, i), err) < 0)
			return -1;
	return 0;
}

static int read_own(const struct reader *reader, struct json_cursor root, struct error *err)
{
	static const char *const keys[] = { "$schema", "format", "version", "note",   "seed",
					    "paths",   "except", "rules",   "values", NULL };
	struct json_cursor seed = json_member(root, "seed");
	struct errorload *load = reader->load;
	size_t first = load->rules.rules.count;

	if (json_expect_format(root, ERRORLOAD_FORMAT, ERRORLOAD_VERSION, err) < 0 ||
	    json_expect_keys(root, keys, err) < 0 ||
	    json_get_u64(seed, 0, UINT64_MAX, &load->rules.seed, err) < 0 ||
	    read_each(reader, json_member(root, "rules"), read_entry, err) < 0 ||
	    read_each(reader, json_member(root, "values"), read_values, err) < 0)
		return -1;
	load->has_seed |= seed.value != NULL;
	return read_path_filters(reader, root, first, err);
}

/* Its other keys name files in SyscaLLM's container, and are left alone. */
static int read_syscallm(const struct reader *reader, struct json_cursor config, struct error *err)
{
	if (json_expect(config, json_type_object, err) < 0)
		return -1;
	return read_group(reader, json_member(config, "faults"), json_member(config, "id"), err);
}

int errorload_from_json(struct json_object *document, const char *path, struct errorload *load,
			struct error *err)
{
	const struct reader reader = { path, load, "" };
	struct json_cursor root = json_root(document);
	struct json_cursor config = json_member(root, "syslog_monitor_config");

	if ((config.value ? read_syscallm(&reader, config, err) : read_own(&reader, root, err)) < 0)
		return error_wrap(err, "%s", path);
	return 0;
}

int errorload_read(const char *path, struct errorload *load, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	if (json_read_file(path, &document, err) < 0)
		return -1;
	return errorload_from_json(document, path, load, err);
}

void errorload_free(struct errorload *load)
{
	ruleset_free(&load->rules);
	VEC_EACH(group, &load->groups)
		free(group->name);
	VEC_FREE(&load->groups);
	VEC_FREE(&load->values);
}

uint64_t fault_value_hash(const struct fault_value *value)
{
	uint64_t hash = hash_string(HASH_START, value->call->name);

	return hash_number(hash_number(hash, value->kind), (uint64_t)value->result);
}
