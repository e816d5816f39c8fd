#include "errorload/load_tree.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/tree.h"
#include "errorload/value_list.h"

#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define KINDS_OF_FILE                                                                              \
	"faults come as a sysfault errorload, a SyscaLLM configuration, a CALL.json with "         \
	"test_values or error_codes, or lines such as inject=read:error=EIO:when=2"

/* Within a tree, a file that holds no faults is skipped, but an invalid rule is an error. */
enum read_result {
	READ_ERROR = -1,
	READ_DONE,
	READ_SKIPPED,
};

struct walk {
	struct faults_sink sink;
	struct strings *warnings;
	size_t usable;
};

DEFINE_AUTO(FTS *, fts_close)

static bool is_json_name(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && strcasecmp(dot, ".json") == 0;
}

static enum read_result skip_file(const char *path, struct error *err)
{
	error_prefix(err, "%s", path);
	return READ_SKIPPED;
}

/* The file's name says which call it is for. Older files also say so in "name". */
static const struct syscall *call_of_list(const char *path, struct json_object *document,
					  struct error *err)
{
	const char *file = path_last(path);
	AUTO_FREE char *stem = xstrndup(file, strcspn(file, "."));
	const struct syscall *call = syscall_named_loosely(stem);

	if (!call)
		call = syscall_named_loosely(json_text(document, "name"));
	if (!call) {
		error_fill(err, EINVAL, "\"%s\" is not a system call", stem);
		error_advise(err, "name the file after its call, as in read.json");
	}
	return call;
}

static bool has_list(struct json_object *document, enum rule_result kind)
{
	return json_member(json_root(document), value_list_key(kind)).value;
}

static enum read_result read_lists(const char *path, struct json_object *document,
				   struct errorload *load, struct strings *warnings,
				   struct error *err)
{
	const struct syscall *call = call_of_list(path, document, err);

	if (!call)
		return skip_file(path, err);
	for (enum rule_result kind = RESULT_ERROR; kind <= RESULT_VALUE; kind++) {
		AUTO(value_list_free) struct value_list list = { 0 };

		if (has_list(document, kind) &&
		    value_list_read(document, call, kind, &list, err) < 0)
			return skip_file(path, err);
		VEC_EACH(value, &list.values)
			*VEC_ADD(&load->values) = *value;
		if (!list.dropped.count)
			continue;
		AUTO_FREE char *which = strings_join(&list.dropped, ", ");

		strings_take(warnings, xformat("%s: dropped as %s: %s", path,
					       kind == RESULT_ERROR ? "unknown errnos"
								    : "out of range (0 to 2^64-1)",
					       which));
	}
	return READ_DONE;
}

static bool is_errorload(struct json_cursor root)
{
	const char *format = json_object_get_string(json_member(root, "format").value);

	if (format)
		return strcasecmp(format, ERRORLOAD_FORMAT) == 0;
	return json_member(root, "syslog_monitor_config").value ||
	       json_member(root, "rules").value || json_member(root, "values").value;
}

static enum read_result read_json(const char *path, const char *text, struct errorload *load,
				  struct strings *warnings, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	if (json_check_size(text, err) < 0) {
		error_prefix(err, "%s", path);
		return READ_ERROR;
	}
	if (value_list_parse(text, &document, err) < 0)
		return skip_file(path, err);
	if (has_list(document, RESULT_ERROR) || has_list(document, RESULT_VALUE))
		return read_lists(path, document, load, warnings, err);
	if (is_errorload(json_root(document)))
		return errorload_from_json(document, path, load, err) < 0 ? READ_ERROR : READ_DONE;
	error_fill(err, EINVAL, "JSON, but not of faults");
	error_advise(err, KINDS_OF_FILE);
	return skip_file(path, err);
}

/* A line may be spelt as on strace's command line. */
static const char *expression_of(const char *line)
{
	line += strspn(line, BLANKS);
	if (after_prefix(line, "-e") || after_prefix(line, "--"))
		line += 2;
	return line + strspn(line, BLANKS);
}

static enum read_result read_lines(const char *path, char *text, struct errorload *load,
				   struct error *err)
{
	for (size_t number = 1; text; number++) {
		char *end = text + strcspn(text, "\r\n");
		const char *line = text;

		text = *end ? end + (after_prefix(end, "\r\n") ? 2 : 1) : NULL;
		*end = '\0';
		line = expression_of(line);
		if (!*line || *line == '#')
			continue;
		AUTO_FREE char *origin = xformat("%s: line %zu", path, number);

		if (ruleset_add(&load->rules, line, SPELLING_LOOSE, origin, err)) {
			*VEC_ADD(&load->groups) =
				(struct rule_group){ .first = load->rules.rules.count - 1,
						     .count = 1 };
		} else if (load->groups.count || strcasestr(line, "inject=") ||
			   strcasestr(line, "fault=") || strcasestr(line, "condition=") ||
			   (text && strcasestr(text, "\ninject="))) {
			return READ_ERROR;
		} else {
			error_fill(err, EINVAL, "neither JSON nor rules");
			error_advise(err, KINDS_OF_FILE);
			return skip_file(origin, err);
		}
	}
	return READ_DONE;
}

static enum read_result read_file(struct walk *walk, const char *path, const char *directory,
				  struct error *err)
{
	AUTO(errorload_free) struct errorload load = { 0 };
	AUTO(text_free) struct text text = { 0 };

	if (file_read_text(path, JSON_FILE_LIMIT, &text, err) < 0)
		return err->code == EILSEQ ? READ_SKIPPED : READ_ERROR;

	const char *start = text_string(&text);
	enum read_result result = is_json_name(path) || start[strspn(start, BLANKS)] == '{'
					  ? read_json(path, start, &load, walk->warnings, err)
					  : read_lines(path, text.bytes, &load, err);

	if (result == READ_DONE && (load.groups.count || load.values.count)) {
		walk->usable++;
		walk->sink.take(walk->sink.context, directory, &load);
	}
	return result;
}

/* run2 comes before run10. */
static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static char *dir_within(const FTSENT *file, const char *top)
{
	const char *start = file->fts_path + strlen(top);

	start += strspn(start, "/");
	return xstrndup(start, file->fts_level > 1 ? path_last(start) - start - 1 : 0);
}

/* fts takes any entry for one if stat fails on it and lstat does not, whatever the error was. */
static bool is_dangling_link(const FTSENT *entry)
{
	return S_ISLNK(entry->fts_statp->st_mode) && access(entry->fts_accpath, F_OK) < 0 &&
	       (errno == ENOENT || errno == ENOTDIR || errno == ELOOP);
}

static int read_entry(struct walk *walk, const FTSENT *entry, const char *top, struct error *err)
{
	switch (entry->fts_info) {
	case FTS_D:
	case FTS_DP:
	case FTS_DC:
		return 0;
	case FTS_DNR:
	case FTS_ERR:
	case FTS_NS:
		errno = entry->fts_errno;
		return error_sys(err, "%s", entry->fts_path);
	case FTS_SLNONE:
		if (!is_dangling_link(entry))
			return error_code(err, EIO, "cannot tell what kind of file %s is",
					  entry->fts_path);
		break;
	default:
		break;
	}
	if (entry->fts_info != FTS_F) {
		strings_take(walk->warnings, xformat("skipped %s: not a file", entry->fts_path));
		return 0;
	}
	if (strcmp(entry->fts_name, GEN_RECORD_NAME) == 0 ||
	    strcmp(entry->fts_name, SAMPLE_SIZE_NAME) == 0)
		return 0;

	AUTO_FREE char *directory = dir_within(entry, top);
	enum read_result result = read_file(walk, entry->fts_path, directory, err);

	if (result == READ_SKIPPED)
		strings_take(walk->warnings, xformat("skipped %s", err->message));
	return result == READ_ERROR ? -1 : 0;
}

static int read_tree(struct walk *walk, const char *top, struct error *err)
{
	char *const roots[] = { (char *)top, NULL };
	AUTO(fts_close_at) FTS *tree = fts_open(roots, FTS_LOGICAL, compare_entries);

	if (!tree)
		return error_sys(err, "%s", top);
	for (FTSENT *entry = NULL; (entry = fts_read(tree));) {
		if (entry->fts_level > 0 && entry->fts_name[0] == '.')
			fts_set(tree, entry, FTS_SKIP);
		else if (tree_check_listing(tree, entry, err) < 0 ||
			 read_entry(walk, entry, top, err) < 0)
			return -1;
	}
	return errno ? error_sys(err, "%s", top) : 0;
}

int faults_walk(const char *path, struct faults_sink sink, struct strings *warnings,
		struct error *err)
{
	struct walk walk = { sink, warnings, 0 };
	struct stat info;

	if (stat(path, &info) < 0)
		return error_sys(err, "%s", path);
	if (S_ISDIR(info.st_mode) ? read_tree(&walk, path, err) < 0
				  : read_file(&walk, path, "", err) != READ_DONE)
		return -1;
	if (walk.usable)
		return 0;
	error_fill(err, EINVAL, "%s: it holds no usable fault", path);
	return error_hint(err, KINDS_OF_FILE);
}

struct merger {
	struct errorload *load;
	struct map seen; /* hashes of values */
};

static void merge(void *context, const char *directory, struct errorload *file)
{
	struct merger *merger = context;
	struct errorload *load = merger->load;

	VEC_EACH(value, &file->values) {
		if (!map_get(&merger->seen, fault_value_hash(value)))
			*VEC_ADD(&load->values) = *value;
		map_put(&merger->seen, fault_value_hash(value), merger);
	}
	VEC_EACH(group, &file->groups) {
		struct rule_group *copy = VEC_ADD(&load->groups);

		*copy = *group;
		copy->first += load->rules.rules.count;
		copy->has_seed = file->has_seed;
		copy->seed = file->rules.seed;
		if (copy->name)
			copy->name =
				xformat("%s%s%s", directory, *directory ? "/" : "", group->name);
	}
	VEC_EACH(rule, &file->rules.rules)
		*VEC_ADD(&load->rules.rules) = *rule;
	file->rules.rules.count = 0;
	if (file->has_seed) {
		load->has_seed = true;
		load->rules.seed = file->rules.seed;
	}
}

int errorload_read_faults(const char *path, struct errorload *load, struct strings *warnings,
			  struct error *err)
{
	struct merger merger = { .load = load };

	VEC_EACH(value, &load->values)
		map_put(&merger.seen, fault_value_hash(value), &merger);
	int result = faults_walk(path, (struct faults_sink){ merge, &merger }, warnings, err);

	map_free(&merger.seen, NULL);
	return result;
}
