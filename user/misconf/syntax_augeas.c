/* Any other format, through an Augeas lens. Augeas only locates: lenses reject wrong values. */
#include "misconf/parser.h"
#include "misconf/syntax_ops.h"

#include <augeas.h>
#include <dlfcn.h>

#define LIBRARY "libaugeas.so.0"
#define TREE "/tree"
#define ERROR_NODE "/augeas/text" TREE "/error"

/*
 * Loaded only when needed: with the libraries behind it, it would slow the start of each command.
 */
struct library {
	augeas *handle;
	__typeof__(aug_init) *init;
	__typeof__(aug_set) *set;
	__typeof__(aug_get) *get;
	__typeof__(aug_text_store) *text_store;
	__typeof__(aug_match) *match;
	__typeof__(aug_span) *span;
	__typeof__(aug_close) *close;
};

static int library_open(struct library *library, struct error *err)
{
	void *code = dlopen(LIBRARY, RTLD_NOW);

	if (!code) {
		error_fill(err, ENOENT, "a lens needs Augeas: %s", dlerror());
		return error_hint(err, "apt-get install libaugeas0");
	}
	*library = (struct library){
		.init = dlsym(code, "aug_init"),
		.set = dlsym(code, "aug_set"),
		.get = dlsym(code, "aug_get"),
		.text_store = dlsym(code, "aug_text_store"),
		.match = dlsym(code, "aug_match"),
		.span = dlsym(code, "aug_span"),
		.close = dlsym(code, "aug_close"),
	};
	library->handle =
		library->init("/", NULL, AUG_NO_LOAD | AUG_NO_MODL_AUTOLOAD | AUG_ENABLE_SPAN);
	return library->handle ? 0 : error_set(err, "Augeas cannot start");
}

static void library_close(struct library *library)
{
	if (library->handle)
		library->close(library->handle);
}

static int explain_failure(const struct library *library, const char *lens, struct error *err)
{
	const char *line = NULL;

	if (library->get(library->handle, ERROR_NODE "/line", &line) == 1 && line)
		return error_set(err, "line %s: the lens %s does not accept it", line, lens);
	error_fill(err, ENOENT, "Augeas has no lens %s", lens);
	return error_hint(err, "name a module of /usr/share/augeas/lenses/dist, such as Sshd.lns");
}

/* The key is the node's path, since labels need not be unique. */
static void add_node(struct parser *parser, const struct library *library, const char *path)
{
	unsigned label[2] = { 0 }, value[2] = { 0 }, whole[2] = { 0 };
	const char *text = NULL;

	if (library->get(library->handle, path, &text) != 1 || !text || strstr(path, "/#comment") ||
	    library->span(library->handle, path, NULL, &label[0], &label[1], &value[0], &value[1],
			  &whole[0], &whole[1]) < 0 ||
	    value[0] >= value[1] || value[1] > parser->length - parser->start)
		return;

	struct range bytes = { parser->start + value[0], parser->start + value[1] };
	struct entry *entry = parser_add(parser, (struct range){ bytes.start, bytes.start }, bytes);

	free(entry->key);
	entry->key = xstrdup(path + strlen(TREE "/"));
}

static int parse_augeas(struct parser *parser, struct error *err)
{
	AUTO(library_close) struct library library = { 0 };
	const char *name = parser->syntax_options->lens;
	AUTO_FREE char *lens = xformat("%s%s", name, strchr(name, '.') ? "" : ".lns");
	AUTO_FREE char **paths = NULL;

	parser->out->sections.items[0].last_line = SIZE_MAX;
	if (library_open(&library, err) < 0)
		return -1;
	library.set(library.handle, "/text", parser->text + parser->start);
	if (library.text_store(library.handle, lens, "/text", TREE) < 0)
		return explain_failure(&library, lens, err);

	int count = library.match(library.handle, TREE "//*", &paths);

	for (int i = 0; i < count; i++) {
		add_node(parser, &library, paths[i]);
		free(paths[i]);
	}
	return 0;
}

static char *format_value(const struct setting_text *setting)
{
	return xstrdup(setting->value);
}

static char *replace_value(const struct entry *entry, const struct setting_text *setting,
			   struct range *cut)
{
	*cut = entry->value_bytes;
	return format_value(setting);
}

const struct syntax_ops syntax_augeas = {
	.name = "augeas",
	.parse = parse_augeas,
	.same_key = same_key_exactly,
	.format = format_value,
	.replace = replace_value,
	.default_delimiter = " ",
};
