#include "report/known_list.h"

#include "report/versions.h"

#include <ctype.h>

static const char *const subject_keys[SUBJECT_KIND_COUNT] = {
	[SUBJECT_SYSCALL] = "syscall",
	[SUBJECT_OPTION] = "option",
};

void known_list_add(struct known_list *list, const char *sentence, const char *note,
		    const struct signature *signature)
{
	*VEC_ADD(&list->entries) = (struct known_entry){ xstrdup(sentence), copy_or_null(note),
							 signature_copy(signature) };
}

struct signature_list known_list_signatures(const struct known_list *list)
{
	struct signature_list signatures = { 0 };

	VEC_EACH(entry, &list->entries)
		*VEC_ADD(&signatures.signatures) = &entry->signature;
	return signatures;
}

void known_list_free(struct known_list *list)
{
	VEC_EACH(entry, &list->entries) {
		free(entry->sentence);
		free(entry->note);
		signature_free(&entry->signature);
	}
	VEC_FREE(&list->entries);
}

struct json_object *signature_to_json(const struct signature *signature)
{
	struct json_object *object = json_new_object();

	json_put_string(object, "verdict", verdict_name(signature->verdict));
	json_put_string(object, subject_keys[signature->subject_kind], signature->subject);
	json_put_string(object, "path", signature->path);
	json_put_string(object, "fd", signature->fd);
	json_put_string(object, "step", signature->step);
	if (signature->called_from.count)
		json_put_strings(object, "called_from", &signature->called_from);
	if (signature->crash_in.count)
		json_put_strings(object, "crash_in", &signature->crash_in);
	if (signature->language)
		json_put_string(object, "language", language_codec.names[signature->language]);
	if (signature->kind != FAULT_CALL)
		json_put_string(object, "fault_kind", fault_kind_codec.names[signature->kind]);
	if (signature->depth)
		json_put_u64(object, "depth", signature->depth);
	return object;
}

struct json_object *known_list_to_json(const struct known_list *list)
{
	struct json_object *array = json_new_array();

	VEC_EACH(entry, &list->entries) {
		struct json_object *object = json_append(array, json_new_object());

		json_put_string(object, "summary", entry->sentence);
		json_put_string(object, "note", entry->note);
		json_put(object, "signature", signature_to_json(&entry->signature));
	}
	return array;
}

/* Sets `*out` to a new string, or to NULL if the key is absent. */
static int read_string(struct json_cursor object, const char *key, char **out, struct error *err)
{
	const char *text = NULL;

	if (json_get_string(json_member(object, key), &text, err) < 0)
		return -1;
	*out = copy_or_null(text);
	return 0;
}

/* The same for a keyword, which may be typed in any case and with spaces. */
static int read_keyword(struct json_cursor object, const char *key, char **out, struct error *err)
{
	size_t length = 0;

	if (read_string(object, key, out, err) < 0)
		return -1;
	if (!*out)
		return 0;
	for (const char *c = *out; *c; c++)
		if (*c != ' ')
			(*out)[length++] = (char)tolower((unsigned char)*c);
	(*out)[length] = '\0';
	return 0;
}

static int read_kind(struct json_cursor object, enum fault_kind *out, struct error *err)
{
	AUTO_FREE char *name = NULL;

	if (read_keyword(object, "fault_kind", &name, err) < 0)
		return -1;
	for (*out = 0; name && *out < FAULT_KIND_COUNT; ++*out)
		if (strcmp(name, fault_kind_codec.names[*out]) == 0)
			return 0;
	*out = FAULT_CALL;
	if (!name)
		return 0;
	error_fill(err, EINVAL, "\"%s\" is no kind of fault", name);
	error_advise(err, "give condition or alloc, or leave \"fault_kind\" out");
	return json_error_at(object, err);
}

static int read_language(struct json_cursor object, enum language *out, struct error *err)
{
	AUTO_FREE char *name = NULL;

	if (read_keyword(object, "language", &name, err) < 0)
		return -1;
	for (*out = 0; *out < language_codec.name_count; ++*out)
		if (!name || strcmp(name, language_codec.names[*out]) == 0)
			return 0;
	error_fill(err, EINVAL, "\"%s\" is no language that sysfault reads", name);
	error_advise(err, "give go, rust, python, java, javascript or shell");
	return json_error_at(object, err);
}

static int read_signature(struct json_cursor object, struct signature *out, struct error *err)
{
	static const char *const keys[] = { "verdict",	  "syscall", "option",	    "path",
					    "fd",	  "step",    "called_from", "crash_in",
					    "fault_kind", "depth",   "language",    NULL };
	AUTO_FREE char *verdict = NULL;
	AUTO_FREE char *syscall = NULL;
	AUTO_FREE char *option = NULL;

	if (json_require(object, err) < 0 || json_expect_keys(object, keys, err) < 0 ||
	    json_require(json_member(object, "verdict"), err) < 0 ||
	    read_keyword(object, "verdict", &verdict, err) < 0 ||
	    read_keyword(object, "syscall", &syscall, err) < 0 ||
	    read_string(object, "option", &option, err) < 0 ||
	    read_string(object, "path", &out->path, err) < 0 ||
	    read_keyword(object, "fd", &out->fd, err) < 0 ||
	    read_string(object, "step", &out->step, err) < 0 ||
	    json_get_strings(json_member(object, "called_from"), &out->called_from, err) < 0 ||
	    json_get_strings(json_member(object, "crash_in"), &out->crash_in, err) < 0 ||
	    read_language(object, &out->language, err) < 0 ||
	    read_kind(object, &out->kind, err) < 0 ||
	    json_get_u64(json_member(object, "depth"), 1, UINT64_MAX, &out->depth, err) < 0)
		return -1;
	if (!verdict_parse(or_empty(verdict), &out->verdict) ||
	    !verdict_is_finding(out->verdict, true)) {
		error_fill(err, EINVAL, "\"%s\" is not the verdict of a finding",
			   or_empty(verdict));
		return json_error_at(object, err);
	}
	if (!syscall == !option) {
		error_fill(err, EINVAL, "it needs either \"syscall\" or \"option\"");
		return json_error_at(object, err);
	}
	out->subject_kind = syscall ? SUBJECT_SYSCALL : SUBJECT_OPTION;
	out->subject = xstrdup(syscall ? syscall : option);
	return 0;
}

static int read_entry(struct json_cursor object, struct known_entry *out, struct error *err)
{
	if (json_expect(object, json_type_object, err) < 0 ||
	    read_string(object, "summary", &out->sentence, err) < 0 ||
	    read_string(object, "note", &out->note, err) < 0 ||
	    read_signature(json_member(object, "signature"), &out->signature, err) < 0)
		return -1;
	if (!out->sentence) {
		AUTO_JSON struct json_object *signature = signature_to_json(&out->signature);

		out->sentence = xstrdup(json_line(signature));
	}
	return 0;
}

static int expect_format(struct json_cursor root, struct error *err)
{
	if (strcmp(json_text(root.value, "format"), REPORT_FORMAT) == 0)
		return json_expect_format(root, REPORT_FORMAT, REPORT_VERSION, err);
	return json_expect_format(root, KNOWN_FORMAT, KNOWN_VERSION, err);
}

int known_list_parse(struct json_object *document, struct known_list *out, struct error *err)
{
	struct json_cursor root = json_root(document), findings = json_member(root, "findings");

	if (json_expect(root, json_type_object, err) < 0 || expect_format(root, err) < 0 ||
	    json_require(findings, err) < 0 || json_expect(findings, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(findings); i++)
		if (read_entry(json_item(findings, i), VEC_ADD(&out->entries), err) < 0)
			return -1;
	return 0;
}
