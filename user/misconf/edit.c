#include "misconf/edit.h"

static bool is_set(struct entry_ref ref)
{
	return ref.entry && !ref.entry->commented;
}

/* The delimiter that the entry has in the file, or else the configuration's. */
static char *delimiter_of(const struct config *config, struct entry_ref ref)
{
	const struct entry *entry = is_set(ref) ? ref.entry : NULL;

	if (!entry || !config_syntax(config)->has_delimiter ||
	    entry->key_bytes.end == entry->value_bytes.start)
		return xstrdup(config->syntax_options.delimiter);
	return xstrndup(ref.file->content.bytes + entry->key_bytes.end,
			entry->value_bytes.start - entry->key_bytes.end);
}

static struct setting_text setting_of(const struct config *config, struct entry_ref ref,
				      const struct change *change, const char *delimiter)
{
	const struct entry *entry = is_set(ref) ? ref.entry : NULL;
	const char *key = entry ? entry->key : change->locator.key;

	return (struct setting_text){
		.key = change->key ? change->key : key,
		.delimiter = change->delimiter ? change->delimiter : delimiter,
		.value = change->value,
		.ending = config->syntax_options.ending,
		.key_changed = change->key,
	};
}

char *edit_render(const struct config *config, struct entry_ref ref, const struct change *change)
{
	AUTO_FREE char *delimiter = delimiter_of(config, ref);
	const struct setting_text setting = setting_of(config, ref, change, delimiter);

	return config_syntax(config)->format(&setting);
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
	AUTO_FREE char *delimiter = delimiter_of(config, ref);
	const struct setting_text setting = setting_of(config, ref, change, delimiter);
	struct splice *splice = VEC_ADD(&out->list);

	*splice = (struct splice){ .file = ref.file, .line = ref.entry->line };
	splice->insert = config_syntax(config)->replace(ref.entry, &setting, &splice->cut);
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
	if (config_syntax(config)->has_section_headers)
		insert(config, first, first->content.length, change->locator.section, change, out);
}

int edit_plan(const struct config *config, const struct change *change, struct splices *out,
	      struct error *err)
{
	const struct config_file *first = config->files.items[0];
	struct entry_ref ref = config_find(config, &change->locator);

	if (config_syntax(config)->independent_files)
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
