#include "cli/attach_dry_run.h"

#include "cgroup/instance_watch.h"
#include "cli/dry_run_rows.h"

#include <stdio.h>

static int print_target(struct attach_target *target, enum engine_choice choice,
			const struct ruleset *rules, struct error *err)
{
	AUTO(strings_free) struct strings mechanisms = { 0 };
	struct error fallback_reason = { 0 };

	if (rules->rules.count &&
	    session_predict(target, choice, rules, &mechanisms, &fallback_reason, err) < 0)
		return -1;
	dry_run_target(target->label, target);
	VEC_EACH(rule, &rules->rules) {
		dry_run_row("rule", rule->text);
		if (rule->condition)
			dry_run_row("  means", condition_info(rule->condition)->event);
		VEC_EACH(path, &rule->paths)
			dry_run_row("  on", *path);
		VEC_EACH(path, &rule->except)
			dry_run_row("  except", *path);
		dry_run_row("  by", mechanisms.items[rule - rules->rules.items]);
	}
	if (fallback_reason.message[0])
		dry_run_row("ptrace", fallback_reason.message);
	return 0;
}

/* Paths are resolved for each target anew. All else is borrowed from `rules`. */
static struct ruleset with_own_paths(const struct ruleset *rules)
{
	struct ruleset copy = { .seed = rules->seed, .start = rules->start };

	VEC_EACH(rule, &rules->rules) {
		struct rule *added = VEC_ADD(&copy.rules);

		*added = *rule;
		added->paths = added->except = added->path_globs = added->except_globs =
			(struct strings){ 0 };
		strings_add_all(&added->paths, &rule->paths);
		strings_add_all(&added->except, &rule->except);
	}
	return copy;
}

static void free_own_paths(struct ruleset *copy)
{
	VEC_EACH(rule, &copy->rules) {
		strings_free(&rule->paths);
		strings_free(&rule->except);
		strings_free(&rule->path_globs);
		strings_free(&rule->except_globs);
	}
	VEC_FREE(&copy->rules);
}

/* `instance` is NULL for the one target of the selector. */
static int open_and_print(const struct attach_where *where, const struct attach_instance *instance,
			  enum engine_choice choice, const struct ruleset *rules, struct error *err)
{
	AUTO(attach_target_close) struct attach_target target = { 0 };
	AUTO(free_own_paths) struct ruleset resolved = with_own_paths(rules);

	if ((instance ? attach_instance_open(instance, &target, err)
		      : attach_target_find(&where->selector, &target, err)) < 0 ||
	    attach_resolve_paths(&target, &resolved, err) < 0)
		return -1;
	return print_target(&target, choice, &resolved, err);
}

int attach_dry_run(const struct attach_where *where, enum engine_choice choice,
		   const struct ruleset *rules, struct error *err)
{
	AUTO(attach_instances_free) struct attach_instances instances = { 0 };

	if (!attach_where_is_many(where))
		return open_and_print(where, NULL, choice, rules, err);
	if (attach_instances_list(&where->selector, &instances, err) < 0)
		return -1;
	VEC_EACH(instance, &instances.list) {
		if (instance > instances.list.items)
			putchar('\n');
		if (open_and_print(where, instance, choice, rules, err) < 0)
			return -1;
	}
	*err = instances.why_none;
	return instances.list.count ? 0 : -1;
}
