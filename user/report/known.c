#include "report/known.h"

#include "base/text.h"
#include "report/glossary.h"
#include "report/signature.h"
#include "report/summary.h"

#include <ctype.h>
#include <sys/stat.h>

static struct json_object *known_entry(struct json_object *finding)
{
	struct json_object *entry = json_new_object();

	json_put_string(entry, "summary", json_text(finding, "summary"));
	if (json_child(finding, "note"))
		json_put_string(entry, "note", json_text(finding, "note"));
	json_put(entry, "signature", json_object_get(json_child(finding, "signature")));
	return entry;
}

void known_collect(struct json_object *summary, struct json_object *entries)
{
	struct json_object *lists[] = { json_child(summary, "findings"),
					json_child(summary, "unseen") };

	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (size_t i = 0; i < json_count(lists[list]); i++)
			json_append(entries, known_entry(json_at(lists[list], i)));
}

/* One of sysfault's own words may be typed in any case, and with blanks around it. */
static int read_text(struct json_cursor from, const char *key, bool is_word, struct json_object *to,
		     struct error *err)
{
	const char *text = NULL;

	if (json_get_string(json_member(from, key), &text, err) < 0)
		return -1;
	if (!text || !is_word) {
		json_put_string(to, key, text);
		return 0;
	}
	AUTO(text_free) struct text word = { 0 };

	for (; *text; text++)
		if (*text != ' ')
			text_format(&word, "%c", tolower((unsigned char)*text));
	json_put_string(to, key, text_string(&word));
	return 0;
}

static int read_functions(struct json_cursor from, const char *key, struct json_object *to,
			  struct error *err)
{
	AUTO(strings_free) struct strings functions = { 0 };

	if (json_get_strings(json_member(from, key), &functions, err) < 0)
		return -1;
	if (functions.count)
		json_put_strings(to, key, &functions);
	return 0;
}

static int read_signature(struct json_cursor from, struct json_object *to, struct error *err)
{
	static const char *const keys[] = { "verdict", "syscall",     "option",	  "path", "fd",
					    "step",    "called_from", "crash_in", NULL };

	if (json_require(from, err) < 0 || json_expect_keys(from, keys, err) < 0 ||
	    json_require(json_member(from, "verdict"), err) < 0 ||
	    read_text(from, "verdict", true, to, err) < 0 ||
	    read_text(from, "syscall", true, to, err) < 0 ||
	    read_text(from, "option", false, to, err) < 0 ||
	    read_text(from, "path", false, to, err) < 0 ||
	    read_text(from, "fd", true, to, err) < 0 ||
	    read_text(from, "step", false, to, err) < 0 ||
	    read_functions(from, "called_from", to, err) < 0 ||
	    read_functions(from, "crash_in", to, err) < 0)
		return -1;
	if (!verdict_severity(verdict_named(json_text(to, "verdict"))))
		error_fill(err, EINVAL, "\"%s\" is not the verdict of a finding",
			   json_text(to, "verdict"));
	else if (!json_child(to, "syscall") == !json_child(to, "option"))
		error_fill(err, EINVAL, "it needs either \"syscall\" or \"option\"");
	else
		return 0;
	return json_error_at(from, err);
}

static int expect_format(struct json_cursor root, struct error *err)
{
	if (strcmp(json_text(root.value, "format"), REPORT_FORMAT) == 0)
		return json_expect_format(root, REPORT_FORMAT, REPORT_VERSION, err);
	return json_expect_format(root, KNOWN_FORMAT, KNOWN_VERSION, err);
}

int known_from_json(struct json_object *document, struct json_object **out, struct error *err)
{
	struct json_cursor root = json_root(document), findings = json_member(root, "findings");
	AUTO_JSON struct json_object *known = json_new_array();

	if (json_expect(root, json_type_object, err) < 0 || expect_format(root, err) < 0 ||
	    json_require(findings, err) < 0 || json_expect(findings, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(findings); i++) {
		struct json_cursor finding = json_item(findings, i);
		struct json_object *entry = json_append(known, json_new_object());

		if (json_expect(finding, json_type_object, err) < 0 ||
		    read_text(finding, "summary", false, entry, err) < 0 ||
		    read_text(finding, "note", false, entry, err) < 0 ||
		    read_signature(json_member(finding, "signature"),
				   json_put(entry, "signature", json_new_object()), err) < 0)
			return -1;
		if (!json_child(entry, "summary"))
			json_put_string(entry, "summary",
					json_line(json_child(entry, "signature")));
	}
	*out = TAKE(known);
	return 0;
}

static int read_document(const char *path, struct json_object **out, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	struct stat info;

	if (stat(path, &info) < 0 || !S_ISDIR(info.st_mode))
		return json_read_file(path, out, err);
	return store_open_snapshot(path, &store, err) < 0 ? -1
							  : summary_make(store, path, out, err);
}

int known_read(const char *path, struct json_object **out, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	if (read_document(path, &document, err) == 0) {
		if (known_from_json(document, out, err) == 0)
			return 0;
		error_prefix(err, "%s", path);
	}
	if (!err->hint[0])
		error_advise(err, "give a campaign's folder, or the file that "
				  "`sysfault report DIR --format known` writes");
	return error_wrap(err, "--known");
}

/* A finding that is absent is fixed only if the campaign looked for it. */
static bool looked_for(struct json_object *summary, struct json_object *signature)
{
	bool is_option = json_child(signature, "option");
	struct json_object *covered =
		json_child(json_child(summary, "coverage"),
			   json_text(signature, is_option ? "option" : "syscall"));

	if (!json_flag(summary, "complete") || json_number(summary, "sample"))
		return false;
	/* A call that the program no longer makes cannot fail. */
	return covered ? summary_tested(covered) > 0 : !is_option && summary_tested(summary) > 0;
}

void known_apply(struct json_object *known, struct json_object *summary)
{
	struct json_object *findings = json_child(summary, "findings");
	struct json_object *fixed = json_put(summary, "fixed", json_new_array());
	struct json_object *unseen = json_put(summary, "unseen", json_new_array());
	AUTO_FREE size_t *partners = signature_pair(findings, known);
	AUTO_FREE bool *seen = xcalloc(json_count(known), sizeof(*seen));
	size_t fresh = 0;

	for (size_t i = 0; i < json_count(findings); i++) {
		struct json_object *old = json_at(known, partners[i]);

		json_put_string(json_at(findings, i), "standing", old ? "known" : "new");
		if (json_child(old, "note"))
			json_put_string(json_at(findings, i), "note", json_text(old, "note"));
		if (old)
			seen[partners[i]] = true;
		fresh += !old;
	}
	json_put_u64(summary, "new", fresh);
	for (size_t i = 0; i < json_count(known); i++) {
		struct json_object *signature = json_child(json_at(known, i), "signature");

		/* One file may serve both kinds of campaign. */
		if (seen[i] || !json_child(signature, "option") == summary_is_misconf(summary))
			continue;
		json_append(looked_for(summary, signature) ? fixed : unseen,
			    known_entry(json_at(known, i)));
	}
}

bool finding_is_known(struct json_object *finding)
{
	return strcmp(json_text(finding, "standing"), "known") == 0;
}
