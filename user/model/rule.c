#include "model/rule.h"

#include "model/path_glob.h"
#include "syscall/names.h"

static const char *const fd_kind_names[] = {
	[SF_FD_FILE] = "file",
	[SF_FD_SOCKET] = "socket",
	[SF_FD_PIPE] = "pipe",
	[SF_FD_OTHER] = "other",
};

void rule_free(struct rule *rule)
{
	free(rule->text);
	free(rule->origin);
	site_key_free(&rule->site);
	strings_free(&rule->paths);
	strings_free(&rule->except);
	strings_free(&rule->path_globs);
	strings_free(&rule->except_globs);
	VEC_EACH(poke, &rule->pokes)
		text_free(&poke->bytes);
	VEC_FREE(&rule->pokes);
}

bool rule_has_endpoints(const struct rule *rule)
{
	return rule->endpoints[SF_END_PEER].given || rule->endpoints[SF_END_LOCAL].given;
}

static void add_tails(const struct strings *paths, bool resolved, struct strings *tails)
{
	VEC_EACH(path, paths) {
		AUTO(text_free) struct text directory = { 0 };
		const char *tail =
			resolved ? glob_split(*path, &directory) : glob_typed_tail(*path);

		if (tail && *tail)
			strings_add(tails, tail);
	}
}

/* The parts of the rule's patterns that start at a component with a wildcard. */
static struct strings glob_tails(const struct rule *rule)
{
	struct strings tails = { 0 };
	bool resolved = rule->paths_resolved;

	add_tails(resolved ? &rule->path_globs : &rule->paths, resolved, &tails);
	add_tails(resolved ? &rule->except_globs : &rule->except, resolved, &tails);
	return tails;
}

static bool compares_names(const struct rule *rule)
{
	if (!rule->paths.count && !rule->path_globs.count && !rule->except.count &&
	    !rule->except_globs.count)
		return false;
	CALL_SET_EACH(call, &rule->calls)
		if (syscall_find_arg(call, "p") >= 0)
			return true;
	return false;
}

unsigned rule_features(const struct rule *rule)
{
	AUTO(strings_free) struct strings tails = glob_tails(rule);

	return (compares_names(rule) ? SF_FEATURE_NAMES : 0) |
	       (rule_has_endpoints(rule) ? SF_FEATURE_SOCKETS : 0) |
	       (tails.count ? SF_FEATURE_GLOBS : 0) |
	       (rule->condition ? SF_FEATURE_CONDITIONS : 0) |
	       (rule->exact_paths ? SF_FEATURE_EXACT_PATHS : 0);
}

static bool has_long_glob(const struct rule *rule)
{
	AUTO(strings_free) struct strings tails = glob_tails(rule);
	struct sf_glob compiled;

	VEC_EACH(tail, &tails)
		if (strlen(*tail) > SF_GLOB_LENGTH && !glob_compile(*tail, &compiled))
			return true;
	return false;
}

const char *rule_needs_ptrace(const struct rule *rule)
{
	if (condition_info(rule->condition)->needs_ptrace || rule->allowance)
		return condition_info(rule->condition)->beyond_ebpf;
	if (rule->reset)
		return "reset";
	if (rule->delayed)
		return "a delay";
	if (rule->pokes.count)
		return "a poke";
	if (rule->short_length)
		return "short=";
	if (rule->after)
		return "after";
	if (rule->replacement_call)
		return "syscall=";
	/* With a signal pending, the kernel would restart the call; ptrace can prevent that. */
	if (rule->signal && errno_asks_restart(errno_of_result(rule->result)))
		return "signal= with one of the kernel's restart codes";
	if (rule->has_site && !rule->site.layouts.count)
		return "a site= without its layouts";
	if (has_long_glob(rule))
		return "a path pattern this long";
	return NULL;
}

const char *rule_prefers_ptrace(const struct rule *rule)
{
	return rule_needs_ptrace(rule) ? NULL : condition_info(rule->condition)->beyond_ebpf;
}

struct rule_action rule_action(const struct rule *rule, uint64_t draw)
{
	struct rule_action action = { rule->result_kind, rule->after, rule->result,
				      .short_length = rule->short_length };

	for (int stop = 0; stop < CALL_STOP_COUNT; stop++)
		action.delay_ns[stop] = rule->delay_ns[stop] +
					sf_mix(draw, stop) % (rule->delay_spread_ns[stop] + 1);
	return action;
}

char *rule_display_text(const char *text)
{
	const char *site = strstr(text, ":site=");

	if (!site)
		return xstrdup(text);
	const char *layouts = site + 1 + strcspn(site + 1, "/:");

	return xformat("%.*s%s", (int)(layouts - text), text, strchrnul(layouts, ':'));
}

const char *fd_kind_name(enum sf_fd_kind kind)
{
	return fd_kind_names[kind];
}

enum sf_fd_kind fd_kind_named(const char *name)
{
	for (size_t kind = 0; kind < COUNT_OF(fd_kind_names); kind++)
		if (fd_kind_names[kind] && strcasecmp(name, fd_kind_names[kind]) == 0)
			return kind;
	return SF_FD_NONE;
}
