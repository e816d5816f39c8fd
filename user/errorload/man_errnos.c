#include "errorload/man_errnos.h"

#include "syscall/names.h"

#include <ctype.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define BETWEEN_WORDS " \t\r\n,.;:()"

/* Pages name the C library's function: fstatat for newfstatat, pread for pread64. */
static char *library_name(const struct syscall *call)
{
	const char *name = call->name + strspn(call->name, "_");

	if (after_prefix(name, "new") || after_prefix(name, "rt_"))
		name += 3;
	return xstrndup(name, strcspn(name, "0123456789"));
}

/* Where `name` stands as a whole word with `tail` behind it, or NULL. */
static const char *find_word(const char *text, const char *name, const char *tail)
{
	for (const char *at = text; *name && (at = strcasestr(at, name)); at++) {
		const char *end = at + strlen(name);

		if ((at == text || !strchr(NAME_LETTERS, at[-1])) && !strspn(end, NAME_LETTERS) &&
		    after_prefix(end, tail))
			return at;
	}
	return NULL;
}

static const char *find_call(const char *text, const struct syscall *call, const char *tail)
{
	AUTO_FREE char *other = library_name(call);
	const char *at = find_word(text, call->name, tail);

	return at ? at : find_word(text, other, tail);
}

static bool has_any_word(const char *text, const char *words)
{
	AUTO(strings_free) struct strings list = { 0 };

	strings_split(&list, words, " ");
	VEC_EACH(word, &list)
		if (find_word(text, *word, ""))
			return true;
	return false;
}

/* The errno whose name starts `text`, or 0. */
static int errno_at(const char *text)
{
	AUTO_FREE char *word = xstrndup(text, strspn(text, NAME_LETTERS));
	struct error ignored;
	int number = 0;

	if (word[0] != 'E' || islower((unsigned char)word[1]) ||
	    errno_parse(word, &number, &ignored) < 0)
		return 0;
	return number <= LAST_PUBLIC_ERRNO ? number : 0;
}

/* The paragraphs of a section, less its heading. */
static void split_paragraphs(const char *page, const char *title, struct strings *out)
{
	AUTO_FREE char *section = page_sections(page, title, false);
	AUTO(text_free) struct text paragraph = { 0 };
	char *rest = section;

	strsep(&rest, "\n");
	for (char *line = NULL; (line = strsep(&rest, "\n"));) {
		bool blank = !line[strspn(line, " \t\r")];

		if (!blank)
			text_format(&paragraph, "%s\n", line);
		if (paragraph.length && (blank || !rest))
			strings_take(out, text_take(&paragraph));
	}
}

/* `rest` follows an entry's errnos. On a shared page, "(fchmodat())" limits it to that call. */
static bool entry_is_for(const char *rest, const struct syscall *call)
{
	const char *end = rest;

	if (*rest != '(')
		return true;
	for (int depth = 0; *end && (depth += (*end == '(') - (*end == ')'));)
		end++;
	AUTO_FREE char *remark = xstrndup(rest + 1, end - rest - 1);

	return !after_prefix(remark + strspn(remark, NAME_LETTERS), "()") ||
	       find_call(remark, call, "()");
}

/* "EAGAIN or EWOULDBLOCK", "ENOBUFS, ENOMEM" */
static void add_entry(const char *at, const struct syscall *call, bool *errnos)
{
	VEC(int) named = { 0 };

	for (; errno_at(at) || after_prefix(at, "or "); at += strspn(at, ", \t\r\n")) {
		*VEC_ADD(&named) = errno_at(at);
		at += strspn(at, NAME_LETTERS);
	}
	if (entry_is_for(at, call))
		VEC_EACH(number, &named)
			errnos[*number] = *number;
	VEC_FREE(&named);
}

/* A page that both share sends readv to read(2), and writev to write(2). */
static bool are_opposites(const struct syscall *a, const struct syscall *b)
{
	return (strstr(a->name, "read") && strstr(b->name, "write")) ||
	       (strstr(a->name, "write") && strstr(b->name, "read"));
}

/* Prose names errnos too, and may say "the errors are as for read(2)". */
static void add_prose(const char *at, const struct syscall *call, bool *errnos,
		      struct call_set *refer)
{
	bool may_refer = has_any_word(at, "error errors fail as");

	for (size_t length = 0; *(at += strspn(at, BETWEEN_WORDS)); at += length) {
		length = strcspn(at, BETWEEN_WORDS);
		AUTO_FREE char *word = xstrndup(at, length);
		const struct syscall *other = syscall_named(word);
		int number = errno_at(word);

		errnos[number] = number;
		may_refer &= strcasecmp(word, "see") != 0;
		if (may_refer && other && after_prefix(at + length, "(2)") &&
		    !are_opposites(call, other))
			call_set_add(refer, other);
	}
}

static void add_errors(const char *page, const struct syscall *call, bool *errnos,
		       struct call_set *refer)
{
	AUTO(strings_free) struct strings paragraphs = { 0 };
	size_t margin = SIZE_MAX; /* deeper paragraphs only explain an entry */

	split_paragraphs(page, "ERRORS", &paragraphs);
	VEC_EACH(paragraph, &paragraphs) {
		const char *text = *paragraph;

		if (strspn(text, " ") < 4) /* a subheading */
			text = strchr(text, '\n') + 1;
		size_t indent = strspn(text, " ");

		if (errno_at(text + indent))
			add_entry(text + indent, call, errnos);
		else if (indent <= margin)
			add_prose(text, call, errnos, refer);
		if (*text && indent < margin)
			margin = indent;
	}
}

/* Judges by the first sentence on success that names the call, or else by the very first. */
static bool returns_only_zero(const char *page, const struct syscall *call)
{
	AUTO_FREE char *section = page_sections(page, "RETURN VALUE", false);
	AUTO(strings_free) struct strings sentences = { 0 };

	strings_split(&sentences, section, ".;");
	const char *chosen = sentences.count ? sentences.items[0] : "";

	VEC_EACH(sentence, &sentences) {
		if (find_call(*sentence, call, "()") &&
		    has_any_word(*sentence, "success successful successfully nonnegative")) {
			chosen = *sentence;
			break;
		}
	}
	return has_any_word(chosen, "zero 0") &&
	       !has_any_word(chosen, "number descriptor nonnegative positive pointer address ID "
				     "PID identifier size length count");
}

static uint64_t limit_of_type(const char *page, const struct syscall *call)
{
	AUTO_FREE char *synopsis = page_sections(page, "SYNOPSIS", false);
	AUTO_FREE char *constant = xformat("SYS_%s", call->name);
	const char *name = find_word(synopsis, constant, "");

	if (!name && !(name = find_call(synopsis, call, "(")))
		return INT64_MAX;
	const char *start = memrchr(synopsis, '\n', name - synopsis);
	AUTO_FREE char *type = start ? xstrndup(start, name - start) : xstrdup("");

	if (has_any_word(type, "uid_t gid_t mode_t unsigned"))
		return UINT32_MAX;
	return has_any_word(type, "int pid_t mqd_t key_serial_t") ? INT32_MAX : INT64_MAX;
}

struct documented_results documented_results_of(struct man_pages *man_pages,
						const struct syscall *call)
{
	const char *page = man_pages_get(man_pages, call);
	struct documented_results results = { .has_page = page };
	struct call_set referred = { 0 }, further = { 0 };

	if (!page)
		return results;
	add_errors(page, call, results.errnos, &referred);
	CALL_SET_EACH(other, &referred)
		if (man_pages_get(man_pages, other))
			add_errors(man_pages_get(man_pages, other), other, results.errnos,
				   &further);
	results.max = returns_only_zero(page, call) ? 0 : limit_of_type(page, call);
	return results;
}

enum documented documented_classify(const struct documented_results *results,
				    const struct fault_value *value)
{
	bool allowed = value->kind == RESULT_ERROR ? -value->result <= LAST_PUBLIC_ERRNO &&
							     results->errnos[-value->result]
						   : (uint64_t)value->result <= results->max;

	if (!results->has_page)
		return DOCUMENTED_UNKNOWN;
	return allowed ? DOCUMENTED_YES : DOCUMENTED_NO;
}
