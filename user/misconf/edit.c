#include "misconf/edit.h"

static bool is_set(struct entry_ref ref)
{
	return ref.entry && !ref.entry->commented;
}

static char *xml_escaped(const char *text)
{
	struct text out = { 0 };

	for (; *text; text++) {
		const char *entity = *text == '<'   ? "&lt;"
				     : *text == '>' ? "&gt;"
				     : *text == '&' ? "&amp;"
						    : NULL;

		text_append(&out, entity ? entity : text, entity ? strlen(entity) : 1);
	}
	return text_take(&out);
}

static char *bytes_between(struct entry_ref ref, size_t start, size_t end)
{
	return xstrndup(ref.file->content.bytes + start, end - start);
}

/* From the key's first byte to the value's last. */
static char *format_setting(const struct config *config, struct entry_ref ref,
			    const struct change *change)
{
	const struct entry *entry = is_set(ref) ? ref.entry : NULL;
	AUTO_FREE char *own =
		entry ? bytes_between(ref, entry->key_bytes.end, entry->value_bytes.start) : NULL;
	const char *delimiter = own && *own ? own : config->syntax_options.delimiter;

	return xformat("%s%s%s",
		       change->key ? change->key
		       : entry	   ? entry->key
				   : change->locator.key,
		       change->delimiter ? change->delimiter : delimiter, change->value);
}

char *edit_render(const struct config *config, struct entry_ref ref, const struct change *change)
{
	if (config->syntax_options.syntax == SYNTAX_AUGEAS)
		return xstrdup(change->value);
	if (config->syntax_options.syntax == SYNTAX_XML) {
		AUTO_FREE char *key = xml_escaped(change->key ? change->key : change->locator.key);
		AUTO_FREE char *value = xml_escaped(change->value);

		return xformat("<property><name>%s</name><value>%s</value></property>", key, value);
	}
	AUTO_FREE char *line = format_setting(config, ref, change);

	return xformat("%s%s", line, config->syntax_options.ending);
}

static size_t count_lines(const char *bytes, size_t length)
{
	size_t lines = 0;

	for (size_t i = 0; i < length; i++)
		lines += bytes[i] == '\n';
	return lines;
}

static void replace(const struct config *config, struct entry_ref ref, const struct change *change,
		    struct splices *out)
{
	const struct entry *entry = ref.entry;
	struct splice *splice = VEC_ADD(&out->list);

	*splice = (struct splice){ ref.file, entry->value_bytes, NULL, entry->line };
	if (config->syntax_options.syntax == SYNTAX_AUGEAS) {
		splice->insert = xstrdup(change->value);
	} else if (config->syntax_options.syntax != SYNTAX_XML) {
		splice->cut.start = entry->key_bytes.start;
		splice->insert = format_setting(config, ref, change);
	} else if (change->key) {
		splice->cut = entry->key_bytes;
		splice->insert = xml_escaped(change->key);
	} else {
		AUTO_FREE char *value = xml_escaped(change->value);

		splice->insert = xformat(entry->no_element ? "<value>%s</value>" : "%s", value);
	}
}

/* `header` is a line that goes first, or NULL. */
static void insert(const struct config *config, const struct config_file *file, size_t at,
		   const char *header, const struct change *change, struct splices *out)
{
	const char *bytes = file->content.bytes, *first_end = strchr(bytes, '\n');
	const char *newline =
		first_end && first_end > bytes && first_end[-1] == '\r' ? "\r\n" : "\n";
	AUTO_FREE char *line = edit_render(config, (struct entry_ref){ 0 }, change);
	bool at_start = at == 0 || (at == 3 && after_prefix(bytes, "\xef\xbb\xbf"));
	struct text text = { 0 };

	if (!at_start && bytes[at - 1] != '\n')
		text_add(&text, newline);
	if (header)
		text_format(&text, "[%s]%s", header, newline);

	size_t number = 1 + count_lines(bytes, at) + count_lines(text_string(&text), text.length);

	text_format(&text, "%s%s", line, newline);
	*VEC_ADD(&out->list) = (struct splice){ file, { at, at }, text_take(&text), number };
}

/* Into the first section of the file that fits, or into each. Returns whether there was one. */
static bool insert_in_sections(const struct config *config, const struct config_file *file,
			       bool each, const struct change *change, struct splices *out)
{
	const char *wanted = change->locator.section ? change->locator.section : "";
	size_t before = out->list.count;

	for (size_t i = 0; i < file->parsed.sections.count && (each || out->list.count == before);
	     i++) {
		AUTO_FREE char *path = config_section_path(file, i);
		size_t at = file->parsed.sections.items[i].last_line;

		if (at != SIZE_MAX && config_section_matches(path, wanted))
			insert(config, file, at, NULL, change, out);
	}
	return out->list.count > before;
}

static int compare_splices(const void *a, const void *b)
{
	const struct splice *first = a, *second = b;
	int by_file = strcmp(first->file->path, second->file->path);

	return by_file ? by_file
		       : (first->cut.start > second->cut.start) -
				 (first->cut.start < second->cut.start);
}

/* Each file is a configuration of its own. */
static void edit_every_file(const struct config *config, const struct change *change,
			    struct splices *out)
{
	VEC_EACH(file, &config->files) {
		size_t before = out->list.count;

		VEC_EACH(entry, &(*file)->parsed.entries)
			if (!entry->commented && strcmp(entry->key, change->locator.key) == 0)
				replace(config, (struct entry_ref){ *file, entry }, change, out);
		if (out->list.count == before)
			insert_in_sections(config, *file, true, change, out);
	}
	VEC_SORT(&out->list, compare_splices);
}

static void add_option(const struct config *config, struct entry_ref comment,
		       const struct change *change, struct splices *out)
{
	const struct config_file *first = config->files.items[0];

	if (comment.entry && comment.entry->next_line != SIZE_MAX) {
		insert(config, comment.file, comment.entry->next_line, NULL, change, out);
		return;
	}
	VEC_EACH(file, &config->files)
		if (insert_in_sections(config, *file, false, change, out))
			return;
	if (config->syntax_options.syntax == SYNTAX_INI)
		insert(config, first, first->content.length, change->locator.section, change, out);
}

int edit_plan(const struct config *config, const struct change *change, struct splices *out,
	      struct error *err)
{
	const struct config_file *first = config->files.items[0];
	struct entry_ref ref = config_find(config, &change->locator);

	if (config->syntax_options.syntax == SYNTAX_NGINX_TESTS)
		edit_every_file(config, change, out);
	else if (config->target->config.append)
		insert(config, first, first->content.length, NULL, change, out);
	else if (is_set(ref))
		replace(config, ref, change, out);
	else
		add_option(config, ref, change, out);
	if (out->list.count)
		return 0;
	if (change->locator.section && *change->locator.section)
		return error_set(err, "the configuration has no section \"%s\" to add it to",
				 change->locator.section);
	return error_set(err, "it is not in the file, and cannot be added");
}

void edit_apply(const struct config_file *file, const struct splices *splices, struct text *out)
{
	size_t at = 0;

	VEC_EACH(splice, &splices->list) {
		if (splice->file != file)
			continue;
		text_append(out, file->content.bytes + at, splice->cut.start - at);
		text_add(out, splice->insert);
		at = splice->cut.end;
	}
	text_append(out, file->content.bytes + at, file->content.length - at);
}

void splices_free(struct splices *splices)
{
	VEC_EACH(splice, &splices->list)
		free(splice->insert);
	VEC_FREE(&splices->list);
}
