#include "campaign/reproducer.h"

#include "base/path.h"
#include "base/quote.h"
#include "syscall/names.h"

#define STRACE_MAX_CALLS 65534

static bool repeats(struct trial *trial, struct run_spec play, enum verdict verdict)
{
	struct error ignored;

	return trial_play(trial, play, false, &ignored) == 0 && trial->judgement.verdict == verdict;
}

/* strace knows no sites, so it is told the call's number in its thread. */
static char *strace_expression(const struct rule *rule, const char *call, uint64_t number,
			       uint64_t fired)
{
	struct text text = { 0 };

	text_format(&text, "inject=%s:", call);
	if (rule->result_kind == RESULT_ERROR)
		text_format(&text, "error=%s", errno_label((int)-rule->result).text);
	else
		text_format(&text, "retval=%" PRIu64, (uint64_t)rule->result);
	text_format(&text, ":when=%" PRIu64, number);
	if (fired > 1)
		text_format(&text, rule->last == UINT64_MAX ? "+" : "..%" PRIu64,
			    number + fired - 1);
	return text_take(&text);
}

static void build_strace(const struct target *target, const char *call, const char *path,
			 const char *expression, struct strings *argv)
{
	/* With -D the server keeps its pid, and so gets the signals that are meant for it. */
	strings_add_argv(argv, (char *[]){ "strace", target_is_server(target) ? "-Df" : "-f",
					   "-qqq", "-o", "/dev/null", "-e", NULL });
	strings_take(argv, xformat("trace=%s", call));
	if (path) {
		strings_add(argv, "-P");
		strings_add(argv, path);
	}
	strings_add(argv, "-e");
	strings_add(argv, expression);
}

static char *command_line(const struct target *target, struct strings *argv)
{
	struct text line = { 0 };

	strings_add_all(argv, &target->argv);

	AUTO_FREE char *command = quote_command(argv);

	text_add(&line, command);
	if (target->input) {
		text_add(&line, " < ");
		quote_shell(&line, display_path(target, target->input));
	}
	return text_take(&line);
}

/* `path` is for -P, or NULL. */
static bool try_strace(struct trial *trial, struct json_object *fault, const char *path,
		       struct json_object *record)
{
	const struct target *target = trial->runner->setup->target;
	const struct rule *rule = &trial->rules.rules.items[json_number(fault, "rule")];
	uint64_t number = json_number(fault, path ? "on_path" : "in_thread");
	const char *call = json_text(fault, "syscall");
	AUTO_FREE char *expression =
		strace_expression(rule, call, number, json_number(record, "fired"));
	AUTO(strings_free) struct strings argv = { 0 };

	if (rule->result_kind == RESULT_REAL || number > STRACE_MAX_CALLS)
		return false;
	build_strace(target, call, path, expression, &argv);
	if (!repeats(trial, (struct run_spec){ .watch = WATCH_NOTHING, .prefix = &argv },
		     verdict_named(json_text(record, "verdict"))) ||
	    strcmp(trial->judgement.effect, json_text(record, "effect")) != 0)
		return false;

	AUTO_FREE char *line = command_line(target, &argv);

	json_put_string(record, "strace", line);
	return true;
}

void evidence_gather(struct trial *trial, struct json_object *record)
{
	const struct target *target = trial->runner->setup->target;
	AUTO_FREE char *strace = target->root ? NULL : path_find_program("strace");

	if (!repeats(trial, (struct run_spec){ .watch = WATCH_STORY },
		     verdict_named(json_text(record, "verdict"))))
		return;
	AUTO_JSON struct json_object *fault =
		json_object_get(json_child(trial->run.details, "fault"));
	const char *path = json_text(fault, "path");

	trial_put_stacks(trial, record);
	json_put_string(record, "process", json_text(fault, "process"));
	if (!strace || !fault)
		return;
	/* A count on one file holds on other machines too. The output streams have no name to give.
	 */
	if (!*path || after_prefix(display_path(target, path), "standard ") ||
	    !try_strace(trial, fault, display_path(target, path), record))
		try_strace(trial, fault, NULL, record);
}
