#include "misconf/config.h"

#include "base/file.h"
#include "base/path.h"
#include "base/root_path.h"
#include "misconf/value.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#define SECTION_SEPARATOR " > "
#define NO_BREAK_SPACE "\xc2\xa0"

struct loader {
	struct config *config;
	bool inside;
	char *server_root; /* Apache's; or NULL */
};

static const char *root_of(const struct loader *loader)
{
	return !loader->inside && loader->config->target->root ? loader->config->target->root : "";
}

/* NULL if its symlinks form a loop. */
static char *on_machine(const struct loader *loader, const char *path)
{
	return *root_of(loader) ? root_path(root_of(loader), path) : xstrdup(path);
}

static const struct target_file *own_file(const struct loader *loader, const char *path)
{
	const struct target *target = loader->config->target;

	VEC_EACH(file, &target->files.list) {
		AUTO_FREE char *own = path_join(target->directory, file->name);

		if (!loader->inside && strcmp(own, path) == 0)
			return file;
	}
	return NULL;
}

static int read_content(const struct loader *loader, struct config_file *file, struct error *err)
{
	const struct target_file *own = own_file(loader, file->path);
	const char *path = file->path;
	AUTO_FREE char *real = on_machine(loader, path);
	AUTO_FD int fd = own || !real ? -1 : open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	text_add(&file->content, own ? text_string(&own->content) : "");
	if (own || (fd >= 0 && fd_read_all(fd, CONFIG_FILE_LIMIT, &file->content) == 0))
		return 0;
	if (errno == EFBIG)
		return error_set(err, "%s: larger than the limit of %zu MB", path,
				 CONFIG_FILE_LIMIT >> 20);
	return error_sys(err, "the configuration file %s", path);
}

static int choose_syntax(const struct target_config *settings, const char *text,
			 struct syntax_options *out, struct error *err)
{
	out->lens = settings->lens;
	out->syntax = out->lens ? SYNTAX_AUGEAS : syntax_guess(settings->file, text);
	if (settings->syntax && syntax_named(settings->syntax, &out->syntax, err) < 0)
		return -1;
	if (out->syntax == SYNTAX_AUGEAS && !out->lens) {
		error_fill(err, EINVAL, "Augeas needs the name of a lens");
		return error_hint(err, "give one, such as Sshd.lns, with --lens");
	}
	if (settings->delimiter && !*settings->delimiter)
		return error_set(err, "the delimiter is empty");
	out->delimiter = settings->delimiter ? settings->delimiter
					     : syntax_default_delimiter(out->syntax, text);
	out->ending = settings->ending ? settings->ending : "";
	if (syntax_ops(out->syntax)->ending)
		out->ending = syntax_ops(out->syntax)->ending;
	/* Pasted from a web page, it looks like a blank, and would spoil each mutant's line. */
	if (strstr(out->delimiter, NO_BREAK_SPACE) || strstr(out->ending, NO_BREAK_SPACE)) {
		error_fill(err, EINVAL,
			   "the delimiter or ending given for it has a no-break space (U+00A0)");
		return error_hint(err, "type a plain blank in --delimiter, in the target's config, "
				       "or in the format of option_list.json");
	}
	return 0;
}

/* The plain files that match an absolute pattern, in the order in which programs read them. */
static void expand(const struct loader *loader, const char *pattern, struct strings *out)
{
	const struct target *target = loader->config->target;
	AUTO_FREE char *on_disk = xformat("%s%s", root_of(loader), pattern);
	glob_t found = { 0 };
	struct stat info;

	VEC_EACH(file, &target->files.list) {
		AUTO_FREE char *own = path_join(target->directory, file->name);

		if (!loader->inside && fnmatch(pattern, own, FNM_PATHNAME) == 0)
			strings_add(out, own);
	}
	glob(on_disk, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = found.gl_pathv[i] + strlen(root_of(loader));
		AUTO_FREE char *real = on_machine(loader, name);

		if (real && stat(real, &info) == 0 && S_ISREG(info.st_mode))
			strings_add(out, name);
	}
	globfree(&found);
	strings_sort(out);
}

/*
 * Programs differ in what a relative name is relative to, so the first directory that has it
 * counts.
 */
static void find_included(const struct loader *loader, struct entry_ref ref, struct strings *out)
{
	const struct config *config = loader->config;
	AUTO_FREE char *name = value_unquoted(ref.entry->value);
	AUTO_FREE char *beside = path_join(ref.file->path, "..");
	AUTO_FREE char *beside_first = path_join(config->files.items[0]->path, "..");
	bool from_first = config_syntax(config)->includes_from_first_file;
	const char *dir_pattern = config_syntax(config)->include_dir_pattern;
	const char *directories[] = { loader->server_root, from_first ? beside_first : beside,
				      beside_first, config->target->directory };
	const char *within = ref.entry->includes != INCLUDES_DIR ? "/*"
			     : dir_pattern			 ? dir_pattern
								 : "/*.conf";

	for (size_t i = 0; i < COUNT_OF(directories) && !out->count && *name; i++) {
		if (!directories[i])
			continue;
		AUTO_FREE char *pattern = path_join(directories[i], name);
		AUTO_FREE char *in_dir = xformat("%s%s", pattern, within);

		expand(loader, pattern, out);
		if (!out->count)
			expand(loader, in_dir, out);
	}
}

static int load_file(struct loader *loader, const char *path, const char *within,
		     struct error *err);

static int follow_include(struct loader *loader, struct entry_ref ref, struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };
	AUTO_FREE char *within = config_syntax(loader->config)->has_section_headers
					 ? xstrdup("")
					 : config_section_path(ref.file, ref.entry->section);

	find_included(loader, ref, &paths);
	VEC_EACH(path, &paths)
		if (load_file(loader, *path, within, err) < 0)
			return -1;
	return 0;
}

static int take_entries(struct loader *loader, const struct config_file *file, struct error *err)
{
	struct config *config = loader->config;

	VEC_EACH(entry, &file->parsed.entries) {
		struct entry_ref ref = { file, entry };

		if (!entry->commented && strcasecmp(entry->key, "ServerRoot") == 0) {
			AUTO_FREE char *name = value_unquoted(entry->value);

			free(loader->server_root);
			loader->server_root = path_join(config->target->directory, name);
		}
		if (!entry->includes)
			*VEC_ADD(&config->refs) = ref;
		else if (follow_include(loader, ref, err) < 0)
			return -1;
	}
	return 0;
}

static int load_file(struct loader *loader, const char *path, const char *within, struct error *err)
{
	struct config *config = loader->config;

	VEC_EACH(known, &config->files)
		if (strcmp((*known)->path, path) == 0)
			return 0;
	if (config->files.count == CONFIG_MAX_FILES)
		return error_set(err, "%s: more than %d files are included", path,
				 CONFIG_MAX_FILES);

	struct config_file *file = *VEC_ADD(&config->files) = NEW(struct config_file);

	file->path = xstrdup(path);
	file->within = xstrdup(within);
	if (read_content(loader, file, err) < 0)
		return -1;
	if ((config->files.count == 1 && choose_syntax(&config->target->config, file->content.bytes,
						       &config->syntax_options, err) < 0) ||
	    syntax_parse(&config->syntax_options, file->content.bytes, file->content.length,
			 &file->parsed, err) < 0)
		return error_wrap(err, "%s", path);
	return take_entries(loader, file, err);
}

int config_load(const struct target *target, bool inside, struct config *out, struct error *err)
{
	AUTO_FREE char *path = path_join(target->directory, target->config.file);
	AUTO(strings_free) struct strings paths = { 0 };
	struct loader loader = { out, inside, NULL };
	int result = 0;

	out->target = target;
	if (target->image.name && target->config.lens) {
		error_fill(err, EINVAL,
			   "a lens cannot be used on an image, whose sandbox lacks this machine's "
			   "Augeas");
		return error_hint(err, "give one of the built-in syntaxes with --syntax");
	}
	if (strchr(path_last(path), '*'))
		expand(&loader, path, &paths);
	if (!paths.count)
		strings_add(&paths, path);
	for (size_t i = 0; i < paths.count && result == 0; i++)
		result = load_file(&loader, paths.items[i], "", err);
	free(loader.server_root);
	return result;
}

int config_without_file(const struct target *target, struct config *out, struct error *err)
{
	out->target = target;
	return choose_syntax(&target->config, "", &out->syntax_options, err);
}

void config_free(struct config *config)
{
	VEC_EACH(file, &config->files) {
		free((*file)->path);
		free((*file)->within);
		text_free(&(*file)->content);
		parsed_config_free(&(*file)->parsed);
		free(*file);
	}
	VEC_FREE(&config->files);
	VEC_FREE(&config->refs);
}

char *config_section_path(const struct config_file *file, size_t section)
{
	char *path = xstrdup("");

	for (;; section = file->parsed.sections.items[section].parent) {
		const char *name =
			section ? file->parsed.sections.items[section].name : file->within;
		AUTO_FREE char *inner = path;

		path = xformat("%s%s%s", name, *name && *inner ? SECTION_SEPARATOR : "", inner);
		if (!section)
			return path;
	}
}

bool config_section_matches(const char *path, const char *wanted)
{
	size_t length = strlen(wanted);

	if (!*path || !length)
		return !*path && (!length || strcasecmp(wanted, "main") == 0);
	for (const char *at = path; at;) {
		const char *next = strstr(at, SECTION_SEPARATOR);

		/* "location" names "location /x" too. */
		if (strncasecmp(at, wanted, length) == 0 &&
		    (!at[length] || (at[length] == ' ' && !strstr(at + length, SECTION_SEPARATOR))))
			return true;
		at = next ? next + strlen(SECTION_SEPARATOR) : NULL;
	}
	return false;
}

static bool entry_matches(const struct config *config, struct entry_ref ref,
			  const struct locator *locator)
{
	if (!syntax_same_key(config->syntax_options.syntax, ref.entry->key, locator->key))
		return false;
	AUTO_FREE char *path = config_section_path(ref.file, ref.entry->section);

	return !locator->section || config_section_matches(path, locator->section);
}

static int match_score(struct entry_ref ref, const struct locator *locator)
{
	const char *value = ref.entry->value, *word = locator->first_word;
	bool same_word = word && strncasecmp(value, word, strlen(word)) == 0 &&
			 strchr(" \t", value[strlen(word)]);

	return 1 + !ref.entry->commented * 4 + same_word * 2 +
	       (!ref.entry->section && !*ref.file->within);
}

struct entry_ref config_find(const struct config *config, const struct locator *locator)
{
	struct entry_ref best = { 0 };
	int max = 0;

	VEC_EACH(ref, &config->refs) {
		int found = entry_matches(config, *ref, locator) ? match_score(*ref, locator) : 0;

		/* The last setting wins; but of the comments, the first tends to be the default. */
		if (found > max || (found && found == max && !ref->entry->commented)) {
			best = *ref;
			max = found;
		}
	}
	return best;
}
