#include "cli/engine_summary.h"
#include "cli/event_log.h"
#include "cli/message.h"
#include "cli/strace_line.h"
#include "engine/summary.h"
#include "session/session.h"

#include <stdio.h>

struct settings {
	struct rule_options rules;
	struct fault_start start;
	enum engine_choice engine;
	const char *events;
	struct strace_options strace;
	bool calls, list;
	struct strings environment, argv;
};

extern const struct command run_command;

static void settings_free(struct settings *settings)
{
	rule_options_free(&settings->rules);
	strings_free(&settings->environment);
	strings_free(&settings->argv);
}

static unsigned wanted_records(const struct settings *settings)
{
	if (settings->calls)
		return SF_RECORD_FAULTS | SF_RECORD_CALLS | SF_RECORD_PROCESSES;
	return settings->events ? SF_RECORD_FAULTS : 0;
}

static void change_environment(const struct strings *changes)
{
	VEC_EACH(change, changes) {
		const char *equals = strchrnul(*change, '=');
		AUTO_FREE char *name = xstrndup(*change, equals - *change);

		if (*equals)
			setenv(name, equals + 1, true);
		else
			unsetenv(name);
	}
}

static int run_with(const struct settings *settings, const struct ruleset *rules,
		    struct strace_line *line, struct error *err)
{
	AUTO(event_log_close) struct event_log log = { 0 };
	struct engine_run engine_run = { .rules = rules,
					 .record = wanted_records(settings),
					 .sink = event_log_sink(&log) };
	AUTO(session_close) struct session session = { 0 };

	if (strace_line_open(line, &engine_run, NULL, err) < 0 ||
	    session_open(&session, settings->engine, &engine_run, err) < 0 ||
	    (settings->events && event_log_open(&log, settings->events, err) < 0) ||
	    call_log_start(&line->log, settings->argv.items, NULL, err) < 0)
		return -1;
	event_log_start(&log);
	if (!line->quiet)
		engine_summary_announce(&session);
	change_environment(&settings->environment);

	bool ran = session_run(&session, settings->argv.items, err) == 0;

	strace_line_finish(line, NULL);
	if (!ran) {
		message_error(err);
	} else if (!line->quiet) {
		engine_summary_warn(session.engine, rules);
		engine_summary_hint_loader(&session);
	}

	struct json_object *summary = engine_summary_json(session.engine, rules);
	int status = wait_status_code(session.wait_status);

	json_put_int(summary, "status", status);
	return event_log_finish(&log, summary, err) < 0 ? -1 : status;
}

static int list_calls(const struct ruleset *rules)
{
	const struct call_set calls = ruleset_calls(rules);

	CALL_SET_EACH(call, &calls)
		puts(call->name);
	return 0;
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { .rules.strace = &settings.strace };
	AUTO(strace_line_close) struct strace_line line = { 0 };

	if (command_parse(&run_command, args, &settings, &settings.argv, err) < 0 ||
	    strace_line_read(&line, &settings.strace, &settings.rules, &settings.engine, err) < 0)
		return -1;
	if (settings.list)
		return list_calls(&settings.rules.load.rules);
	if (!settings.argv.count)
		return command_misuse(&run_command, "no command to run", err);
	if (settings.calls && !settings.events)
		return command_misuse(&run_command, "--calls needs --events FILE", err);

	struct ruleset *rules = rule_options_finish(&settings.rules, err);

	if (!rules)
		return -1;
	rule_options_set_start(rules, settings.start);
	ruleset_resolve_paths(rules);
	return run_with(&settings, rules, &line, err);
}

static int add_variable(void *field, const char *value, struct error *err)
{
	struct strings *changes = field;
	size_t length = strcspn(value, "=");

	if (!length)
		return error_set(err, "\"%s\" has no name", value);
	VEC_EACH(change, changes)
		if (strcspn(*change, "=") == length && strncmp(*change, value, length) == 0 &&
		    strcmp(*change, value) != 0)
			return option_given_twice("one variable", *change, value, err);
	strings_add(changes, value);
	return 0;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 0, "events", "FILE", option_text, AT(events),
	  "Write each fault to FILE as a line of JSON, and a summary as the last line." },
	{ 0, "calls", NULL, option_flag, AT(calls),
	  "Also write every system call, and each process's start, exec and end." },
	{ 0, "list", NULL, option_flag, AT(list),
	  "Only check the rules, and print the system calls that they name." },
	{ 'E', "env", "NAME[=VALUE]", add_variable, AT(environment),
	  "Set a variable in the command's environment, or without a value remove it. May be "
	  "repeated." },
	{ 0 },
};

const struct command run_command = {
	.name = "run",
	.summary = "run a command and fail its system calls",
	.synopsis = "[RULES] [--engine E] [--events FILE] [-o LOG] -- COMMAND...",
	.description =
		"Starts COMMAND with the faults active before its first instruction, and follows "
		"every thread and child until the last has ended. Nothing else on the machine is "
		"affected. There is no sandbox: what the command writes is really written.\n\n"
		"Signals sent to sysfault are passed on to the command. If sysfault ends, however "
		"it does, so does everything that it started.",
	.groups = { { rule_option_rows, AT(rules) },
		    { start_option_rows, AT(start) },
		    { engine_option_rows, AT(engine) },
		    { options, 0 },
		    { strace_option_rows, AT(strace) } },
	.sections = { { "RULES", rule_help },
		      { "CONDITIONS", condition_help },
		      { "CALL LOG", strace_help },
		      { "EXIT STATUS",
			"The command's, or 128 plus the signal that killed it. 127 if it was not "
			"found, 126 if it could not be run, and 125 if sysfault itself failed." },
		      { "EXAMPLES",
			" sysfault run -e inject=read:error=EIO:when=2 -P in -- cksum in\n"
			" sysfault run -e fault=%file:prob=0.1 --start-after loader -- ls\n"
			" sysfault run --condition disk-full:after=1M -- cp in out\n"
			" sysfault run -e inject=write:short=1 -- dd if=in of=out" } },
	.takes_command = true,
	.run = run,
};
