#include "errorload/man_page.h"

#include "base/file.h"
#include "base/path.h"
#include "errorload/man_roff.h"

#include <ctype.h>
#include <zlib.h>

#define PAGE_LIMIT ((size_t)1 << 20)
#define DEFAULT_DIRS "/usr/local/share/man:/usr/share/man"

DEFINE_AUTO(gzFile, gzclose)

int man_pages_open(struct man_pages *man_pages, const char *directory, struct error *err)
{
	const char *search = getenv("MANPATH");

	if (!directory) {
		strings_split(&man_pages->directories, search ? search : "", ":");
		strings_split(&man_pages->directories, DEFAULT_DIRS, ":");
		return 0;
	}
	AUTO_FD int fd = open(directory, O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_sys(err, "the directory of manual pages %s", directory);
	strings_add(&man_pages->directories, directory);
	return 0;
}

void man_pages_close(struct man_pages *man_pages)
{
	strings_free(&man_pages->directories);
	map_free(&man_pages->pages, free);
}

/* Reads DIRECTORY/NAME or DIRECTORY/NAME.gz. NULL if neither exists, or after setting `error`. */
static char *read_source(struct man_pages *man_pages, const char *directory, const char *name)
{
	AUTO_FREE char *path = xformat("%s/%s", directory, name);
	AUTO(gzclose_at) gzFile file = gzopen(path, "re");
	AUTO(text_free) struct text source = { 0 };
	char buffer[16384];
	int got = 0;

	if (!file && (errno == ENOENT || errno == ENOTDIR)) {
		AUTO_FREE char *packed = xformat("%s.gz", name);

		return has_suffix(name, ".gz") ? NULL : read_source(man_pages, directory, packed);
	}
	if (!file) {
		error_fill_errno(&man_pages->error, "cannot read %s", path);
		return NULL;
	}
	while (source.length <= PAGE_LIMIT && (got = gzread(file, buffer, sizeof(buffer))) > 0)
		text_append(&source, buffer, got);
	const char *problem = gzerror(file, &got);

	if (got != Z_OK)
		error_fill(&man_pages->error, EIO, "cannot read %s", problem);
	else if (source.length > PAGE_LIMIT)
		error_fill(&man_pages->error, EFBIG, "%s is larger than the limit of 1 MB", path);
	else
		return text_take(&source);
	return NULL;
}

/* A page that is shared is a link, or else says ".so man2/OTHER.2". */
static char *read_roff(struct man_pages *man_pages, const char *directory, const char *name)
{
	AUTO_FREE char *source = read_source(man_pages, directory, name);
	const char *include = source ? strstr(source, ".so ") : NULL;

	if (include && (include == source || include[-1] == '\n')) {
		AUTO_FREE char *other = xstrndup(include + 4, strcspn(include + 4, " \r\n"));

		free(source);
		source = read_source(man_pages, directory, path_last(other));
	}
	return source ? roff_to_text(source) : NULL;
}

static char *find_page(struct man_pages *man_pages, const char *call)
{
	AUTO_FREE char *roff = xformat("%s.2", call);
	AUTO_FREE char *printed = xformat("%s.txt", call);

	VEC_EACH(directory, &man_pages->directories) {
		AUTO_FREE char *section = xformat("%s/man2", *directory);
		char *page = NULL;

		if ((page = read_roff(man_pages, section, roff)) ||
		    (page = read_roff(man_pages, *directory, roff)) ||
		    (page = read_source(man_pages, *directory, printed)))
			return page;
	}
	return xstrdup("");
}

/* The calls that Linux never had share one page, which says only that. */
static bool is_placeholder(const char *page)
{
	return strstr(page, "- unimplemented system calls");
}

const char *man_pages_get(struct man_pages *man_pages, const struct syscall *call)
{
	char *page = map_get(&man_pages->pages, (uintptr_t)call);

	if (!page) {
		page = find_page(man_pages, call->name);
		if (is_placeholder(page))
			page[0] = '\0';
		map_put(&man_pages->pages, (uintptr_t)call, page);
	}
	return *page ? page : NULL;
}

int man_pages_check(const struct man_pages *man_pages, struct error *err)
{
	if (!man_pages->error.code)
		return 0;
	*err = man_pages->error;
	return -1;
}

static bool is_titled(const char *heading, const char *titles)
{
	size_t length = strcspn(heading, "\r\n");

	for (const char *at = titles; *(at += strspn(at, ", ")); at += strcspn(at, ","))
		if (strcspn(at, ",") == length && strncasecmp(at, heading, length) == 0)
			return true;
	return false;
}

char *page_sections(const char *page, const char *titles, bool others)
{
	struct text out = { 0 };
	bool wanted = others;

	for (size_t length = 0; *page; page += length) {
		length = strcspn(page, "\n");
		length += page[length] == '\n';
		if (isupper((unsigned char)*page))
			wanted = is_titled(page, titles) != others;
		if (wanted)
			text_append(&out, page, length);
	}
	return text_take(&out);
}
