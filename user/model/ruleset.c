#include "model/ruleset.h"

#include "base/path.h"
#include "model/path_glob.h"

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
		enum condition condition = set->rules.items[i].condition;

		/* One command line may have a full disk under a path, and a peer that is down. */
		if (condition && condition != CONDITION_NO_DESCRIPTORS &&
		    condition_info(condition)->subject != SUBJECT_OF_DISK)
			continue;
		strings_add_all(&set->rules.items[i].paths, paths);
		strings_add_all(&set->rules.items[i].except, except);
	}
}

/* Only the directories before a pattern's first wildcard can be resolved. */
static void resolve_glob(const char *typed, struct strings *globs, path_resolver *resolve,
			 const void *context)
{
	const char *tail = glob_typed_tail(typed);

	if (!tail)
		return;
	AUTO_FREE char *head = xstrndup(typed, tail - typed);
	AUTO(strings_free) struct strings directories = { 0 };

	resolve(context, head, &directories);
	VEC_EACH(directory, &directories)
		strings_take(globs, glob_join(*directory, tail));
}

static void resolve_paths(struct strings *paths, struct strings *globs, path_resolver *resolve,
			  const void *context)
{
	AUTO(strings_free) struct strings typed = *paths;

	*paths = (struct strings){ 0 };
	VEC_EACH(path, &typed) {
		resolve(context, *path, paths);
		resolve_glob(*path, globs, resolve, context);
	}
}

/* A disk has every file but the kernel's own, unless -P names those. */
static void limit_to_disks(struct rule *rule)
{
	static const char *const others[] = { "/proc", "/sys", "/dev" };

	for (size_t i = 0; i < COUNT_OF(others); i++) {
		bool named = false;

		VEC_EACH(path, &rule->paths) {
			AUTO_FREE char *absolute = path_absolute(*path);

			named |= path_is_under(absolute, others[i]);
		}
		if (!named)
			strings_add(&rule->except, others[i]);
	}
	if (!rule->paths.count)
		strings_add(&rule->paths, "/");
}

void ruleset_resolve_paths_with(struct ruleset *set, path_resolver *resolve, const void *context)
{
	VEC_EACH(rule, &set->rules) {
		if (rule->paths_resolved)
			continue;
		if (rule->condition &&
		    condition_info(rule->condition)->subject == SUBJECT_OF_DISK &&
		    !rule_limits_io(rule))
			limit_to_disks(rule);
		resolve_paths(&rule->paths, &rule->path_globs, resolve, context);
		resolve_paths(&rule->except, &rule->except_globs, resolve, context);
		rule->paths_resolved = true;
	}
}

static void resolve_here(UNUSED const void *context, const char *typed, struct strings *out)
{
	AUTO_FREE char *written = path_absolute(typed);
	AUTO_FREE char *real = path_resolve(written);

	strings_add(out, written);
	if (strcmp(written, real) != 0)
		strings_add(out, real);
}

void ruleset_resolve_paths(struct ruleset *set)
{
	ruleset_resolve_paths_with(set, resolve_here, NULL);
}

void paths_to_globs(const struct strings *typed, struct strings *globs)
{
	AUTO(strings_free) struct strings plain = { 0 };

	if (typed)
		strings_add_all(&plain, typed);
	resolve_paths(&plain, globs, resolve_here, NULL);
	VEC_EACH(path, &plain)
		strings_take(globs, glob_quote(*path));
}

unsigned ruleset_features(const struct ruleset *set)
{
	unsigned features = (set->start.after_loader ? SF_FEATURE_LOADER : 0) |
			    (set->start.delay_ns ? SF_FEATURE_DELAY : 0);

	VEC_EACH(rule, &set->rules)
		features |= rule_features(rule);
	return features;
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
