#include "model/ruleset.h"

#include "base/path.h"

struct rule *ruleset_add(struct ruleset *set, const char *text, enum rule_spelling spelling,
			 const char *origin, struct error *err)
{
	struct rule rule = { 0 };

	if (rule_parse(text, spelling, &rule, err) < 0) {
		rule_free(&rule);
		error_prefix(err, "%s", origin);
		return NULL;
	}
	rule.origin = xstrdup(origin);

	struct rule *added = VEC_ADD(&set->rules);

	*added = rule;
	return added;
}

void ruleset_add_paths(struct ruleset *set, size_t first, const struct strings *paths,
		       const struct strings *except)
{
	for (size_t i = first; i < set->rules.count; i++) {
		strings_add_all(&set->rules.items[i].paths, paths);
		strings_add_all(&set->rules.items[i].except, except);
	}
}

static void resolve_paths(struct strings *paths)
{
	struct strings resolved = { 0 };

	VEC_EACH(path, paths) {
		AUTO_FREE char *written = path_absolute(*path);
		AUTO_FREE char *real = path_resolve(written);

		strings_add(&resolved, written);
		if (strcmp(written, real) != 0)
			strings_add(&resolved, real);
	}
	strings_free(paths);
	*paths = resolved;
}

void ruleset_resolve_paths(struct ruleset *set)
{
	VEC_EACH(rule, &set->rules) {
		resolve_paths(&rule->paths);
		resolve_paths(&rule->except);
	}
}

struct call_set ruleset_calls(const struct ruleset *set)
{
	struct call_set calls = { 0 };

	VEC_EACH(rule, &set->rules)
		call_set_join(&calls, &rule->calls);
	return calls;
}

void ruleset_free(struct ruleset *set)
{
	VEC_EACH(rule, &set->rules)
		rule_free(rule);
	VEC_FREE(&set->rules);
}
