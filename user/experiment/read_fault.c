#include "experiment/read_fault.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/pattern.h"
#include "engine/compile.h"
#include "experiment/read_values.h"
#include "syscall/names.h"

#include <signal.h>
#include <sys/param.h>

#define MIN_KILL_INTERVAL (100 * MILLISECOND)

#define COMMON_KEYS "target", "after", "for"

static int read_target(struct json_cursor cursor, const struct strings *targets, size_t *out,
		       struct error *err)
{
	const char *name = NULL;

	if (!cursor.value && targets->count == 1)
		return 0;
	if (json_require(cursor, err) < 0 || json_get_string(cursor, &name, err) < 0)
		return -1;
	return find_name(cursor, name, targets, "target", out, err);
}

static int read_times(struct json_cursor cursor, uint64_t phase_ns, struct experiment_fault *fault,
		      struct error *err)
{
	struct json_cursor after = json_member(cursor, "after"),
			   length = json_member(cursor, "for");
	uint64_t length_ns = 0;

	if (read_time(after, 0, NEVER / 2, &fault->start_ns, err) < 0 ||
	    read_time(length, MILLISECOND, NEVER / 2, &length_ns, err) < 0)
		return -1;
	fault->end_ns = length_ns ? fault->start_ns + length_ns : phase_ns;
	if (fault->start_ns < phase_ns && fault->end_ns <= phase_ns)
		return 0;
	return refuse_at(fault->start_ns < phase_ns ? length : after,
			 "lengthen the phase; no fault outlasts its phase", err,
			 "the phase ends after %s", duration_label(phase_ns).text);
}

/* The prefix that the command line's option stands for may be left out. */
static int parse_rule(struct json_cursor cursor, enum experiment_fault_kind kind, struct rule *rule,
		      struct error *err)
{
	const char *typed = NULL;

	if (json_get_string(cursor, &typed, err) < 0)
		return -1;
	bool is_whole = string_matches(typed, "(?i)^\\s*(inject|fault|condition)\\s*=");
	AUTO_FREE char *text = xformat("%s%s",
				       is_whole			 ? ""
				       : kind == EXPERIMENT_RULE ? "inject="
								 : "condition=",
				       typed);

	if (rule_parse(text, SPELLING_LOOSE, rule, err) < 0)
		return json_error_at(cursor, err);
	rule->origin = xstrdup(cursor.path);
	return 0;
}

static int read_paths(struct json_cursor cursor, struct strings *out, struct error *err)
{
	if (json_get_strings(cursor, out, err) < 0)
		return -1;
	VEC_EACH(path, out)
		if (**path != '/')
			return refuse_at(cursor, "give it as the target sees it, from /", err,
					 "\"%s\" is not an absolute path", *path);
	return 0;
}

static int read_rule(struct json_cursor cursor, struct experiment_phase *phase,
		     struct experiment_fault *fault, struct error *err)
{
	static const char *const keys[] = { COMMON_KEYS, "rule",   "condition", "path",
					    "paths",	 "except", NULL };
	struct json_cursor text = json_member(cursor, experiment_fault_kind_name(fault->kind));
	struct json_cursor path = json_member(cursor, "path"), paths = json_member(cursor, "paths");
	struct ruleset *rules = &phase->rules.items[fault->target];
	struct rule *rule = VEC_ADD(&rules->rules);
	AUTO(strings_free) struct strings only = { 0 }, except = { 0 };

	fault->rule = rules->rules.count - 1;
	if (json_expect_keys(cursor, keys, err) < 0 ||
	    parse_rule(text, fault->kind, rule, err) < 0 || read_paths(path, &only, err) < 0 ||
	    read_paths(paths, &only, err) < 0 ||
	    read_paths(json_member(cursor, "except"), &except, err) < 0)
		return -1;
	ruleset_add_paths(rules, fault->rule, &only, &except);
	if (rule->paths.count != only.count || rule->except.count != except.count)
		return refuse_at(path.value    ? path
				 : paths.value ? paths
					       : json_member(cursor, "except"),
				 "remove it; peer= and local= narrow the conditions of a peer", err,
				 "this condition does not concern files");
	if (compile_check(rules, err) < 0)
		return json_error_at(text, err);
	rule->paused = fault->start_ns > 0;
	if (rule->duration_ns)
		fault->end_ns = MIN(fault->end_ns, fault->start_ns + rule->duration_ns);

	AUTO_FREE char *shown = rule_display_text(rule->text);
	AUTO_FREE char *listed = strings_join(&rule->paths, ", ");

	fault->kind = rule->condition ? EXPERIMENT_CONDITION : EXPERIMENT_RULE;
	fault->text = xformat("%s%s%s", rule->condition ? strchr(shown, '=') + 1 : shown,
			      rule->paths.count ? " on " : "", listed);
	return 0;
}

static bool is_true(struct json_cursor cursor)
{
	return string_matches(json_object_get_string(cursor.value), "(?i)^(true|yes)\\z");
}

static int read_kill(struct json_cursor cursor, struct experiment_fault *fault, struct error *err)
{
	static const char *const keys[] = { COMMON_KEYS, "kill", "every", NULL };
	struct json_cursor signal = json_member(cursor, "kill"),
			   length = json_member(cursor, "for");
	const char *name = json_object_get_string(signal.value);

	fault->signal = SIGKILL;
	if (json_expect_keys(cursor, keys, err) < 0 ||
	    read_time(json_member(cursor, "every"), MIN_KILL_INTERVAL, NEVER / 2, &fault->every_ns,
		      err) < 0)
		return -1;
	if (!is_true(signal) && (signal_parse(name, &fault->signal, err) < 0 || !fault->signal))
		return refuse_at(signal, "give true for SIGKILL, or a signal such as TERM", err,
				 "\"%s\" is not a signal", name);
	if (fault->signal == SIGSTOP || fault->signal == SIGTSTP || fault->signal == SIGTTIN ||
	    fault->signal == SIGTTOU)
		return refuse_at(signal, "use \"pause: true\", which ends with the phase", err,
				 "%s would leave the target stopped", name);
	if (length.value && !fault->every_ns)
		return refuse_at(length, "add \"every\" to repeat the kill for that long", err,
				 "one kill takes no time");
	fault->text = xformat("kill %s%s%s", signal_label(fault->signal).text,
			      fault->every_ns ? " every " : "",
			      fault->every_ns ? duration_label(fault->every_ns).text : "");
	return 0;
}

static int read_pause(struct json_cursor cursor, const struct experiment_phase *phase,
		      struct experiment_fault *fault, struct error *err)
{
	static const char *const keys[] = { COMMON_KEYS, "pause", NULL };
	struct json_cursor pause = json_member(cursor, "pause");
	uint64_t length_ns = 0;

	if (json_expect_keys(cursor, keys, err) < 0)
		return -1;
	if (!is_true(pause)) {
		if (read_time(pause, MILLISECOND, fault->end_ns - fault->start_ns, &length_ns,
			      err) < 0)
			return error_hint(err, "give true, or a time that ends within the phase");
		fault->end_ns = fault->start_ns + length_ns;
	}
	fault->text = xstrdup("pause");
	for (const struct experiment_fault *other = phase->faults.items; other < fault; other++)
		if (other->kind == EXPERIMENT_PAUSE && other->target == fault->target &&
		    other->start_ns <= fault->end_ns && fault->start_ns <= other->end_ns)
			return refuse_at(pause,
					 "leave time between them with \"after\" and \"for\"", err,
					 "it overlaps another pause of the same target");
	return 0;
}

int read_fault(struct json_cursor cursor, const struct strings *targets,
	       struct experiment_phase *phase, struct error *err)
{
	static const char *const all_keys[] = { COMMON_KEYS, "rule", "condition", "kill",
						"pause",     "path", "paths",	  "every",
						"except",    NULL };
	static const char *const kinds[] = { [EXPERIMENT_RULE] = "rule",
					     [EXPERIMENT_CONDITION] = "condition",
					     [EXPERIMENT_KILL] = "kill",
					     [EXPERIMENT_PAUSE] = "pause",
					     NULL };
	struct experiment_fault *fault = VEC_ADD(&phase->faults);
	size_t kind = 0;

	if (json_expect_keys(cursor, all_keys, err) < 0 ||
	    read_choice(cursor, kinds, &kind, err) < 0 ||
	    read_target(json_member(cursor, "target"), targets, &fault->target, err) < 0 ||
	    read_times(cursor, phase->duration_ns, fault, err) < 0)
		return -1;
	fault->kind = (enum experiment_fault_kind)kind;
	if (fault_uses_engine(fault))
		return read_rule(cursor, phase, fault, err);
	return kind == EXPERIMENT_KILL ? read_kill(cursor, fault, err)
				       : read_pause(cursor, phase, fault, err);
}
