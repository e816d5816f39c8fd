#include "base/process.h"
#include "base/quote.h"
#include "cli/attach_options.h"
#include "cli/engine_summary.h"
#include "cli/event_log.h"
#include "cli/message.h"
#include "cli/strace_line.h"

#include <stdio.h>

struct settings {
	struct attach_selector selector;
	struct rule_options rules;
	enum engine_choice engine;
	struct strace_options strace;
	const char *events;
	uint64_t duration;
	bool dry_run;
	struct strings operands;
};

extern const struct command attach_command;

static void settings_free(struct settings *settings)
{
	pids_free(&settings->selector.pids);
	rule_options_free(&settings->rules);
	strings_free(&settings->operands);
}

static void print_row(const char *label, const char *text)
{
	AUTO_FREE char *printable = quote_string(text);

	printf("%-8s %s\n", label, printable);
}

static void print_process(pid_t pid)
{
	AUTO(text_free) struct text status = { 0 }, name = { 0 };

	if (process_read(pid, "status", &status) < 0 || process_read(pid, "comm", &name) < 0)
		return;
	long inner = process_status_number(&status, "NSpid");
	long threads = process_status_number(&status, "Threads");
	AUTO_FREE char *inside = inner > 0 && inner != pid ? xformat(" (%ld inside)", inner) : NULL;
	AUTO_FREE char *row =
		xformat("%d%s %.*s, %ld thread%s", pid, inside ? inside : "", (int)name.length - 1,
			text_string(&name), threads, plural(threads));

	print_row("process", row);
}

static int print_dry_run(struct attach_target *target, enum engine_choice choice,
			 const struct ruleset *rules, struct error *err)
{
	AUTO(pids_free) struct pids pids = { 0 };
	AUTO(strings_free) struct strings mechanisms = { 0 };
	struct error fallback_reason = { 0 };

	if (rules->rules.count &&
	    session_predict(target, choice, rules, &mechanisms, &fallback_reason, err) < 0)
		return -1;
	print_row("target", target->label);
	if (target->cgroup.path)
		print_row("cgroup", target->cgroup.path);
	attach_target_processes(target, -1, &pids);
	VEC_EACH(pid, &pids.list)
		print_process(*pid);
	if (pids.unseen)
		printf("%-8s %zu more, outside this PID namespace\n", "process", pids.unseen);
	VEC_EACH(rule, &rules->rules) {
		print_row("rule", rule->text);
		if (rule->condition)
			print_row("  means", condition_info(rule->condition)->event);
		VEC_EACH(path, &rule->paths)
			print_row("  on", *path);
		VEC_EACH(path, &rule->except)
			print_row("  except", *path);
		print_row("  by", mechanisms.items[rule - rules->rules.items]);
	}
	if (fallback_reason.message[0])
		print_row("ptrace", fallback_reason.message);
	return 0;
}

static int attach_with(const struct settings *settings, struct ruleset *rules,
		       struct strace_line *line, struct error *err)
{
	AUTO(event_log_close) struct event_log log = { .nonblocking = true };
	struct engine_run engine_run = { .rules = rules,
					 .record = settings->events ? SF_RECORD_FAULTS : 0,
					 .sink = event_log_sink(&log) };
	AUTO(attach_close) struct attachment attachment = { 0 };

	if (attach_find_target(&settings->selector, rules, &attachment.target, err) < 0)
		return -1;
	if (settings->dry_run)
		return print_dry_run(&attachment.target, settings->engine, rules, err);
	/* Open the file first: opening a named pipe blocks, and would block a seized target too. */
	if ((settings->events && event_log_open(&log, settings->events, err) < 0) ||
	    strace_line_open(line, &engine_run, attachment.target.root, err) < 0 ||
	    attach_open(&attachment, settings->engine, &engine_run, err) < 0 ||
	    call_log_start(&line->log, NULL, &settings->selector.pids, err) < 0)
		return -1;
	event_log_start(&log);
	if (line->has_log)
		attachment.session.loop.ticker = (struct ticker){ call_log_tick, &line->log };
	attach_arm_and_report(&attachment, line->quiet);
	/* Scripts wait for these words of strace. */
	for (size_t i = 0;
	     line->asks_for_log && !line->quiet && i < settings->selector.pids.list.count; i++)
		message("Process %d attached", settings->selector.pids.list.items[i]);

	enum attach_end end = attach_wait_and_report(&attachment, settings->duration);
	const struct engine *engine = attachment.session.engine;

	attach_detach(&attachment);
	strace_line_finish(line, attachment.target.root);
	if (!line->quiet)
		engine_summary_warn(engine, rules);

	uint64_t fired = engine_fired_total(engine, rules);
	struct json_object *summary = engine_summary_json(engine, rules);

	message("detached after %" PRIu64 " fault%s", fired, plural(fired));
	json_put_string(summary, "ended", attach_end_name(end));
	return event_log_finish(&log, summary, err);
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { .rules.strace = &settings.strace };
	AUTO(strace_line_close)
	struct strace_line line = { .settings.destination.nonblocking = true };

	if (command_parse(&attach_command, args, &settings, &settings.operands, err) < 0 ||
	    strace_line_read(&line, &settings.strace, &settings.rules, &settings.engine, err) < 0)
		return -1;
	if (settings.operands.count)
		return command_misuse(&attach_command, "it takes no operands", err);
	if (selector_count(&settings.selector) != 1)
		return command_misuse(&attach_command,
				      "give one of --container, --unit, --cgroup and --pid", err);

	struct ruleset *rules = rule_options_finish(&settings.rules, err);

	if (!rules)
		return -1;
	if (!rules->rules.count && !settings.dry_run && !line.has_log)
		return command_misuse(&attach_command,
				      "no rules; `sysfault trace` observes without any", err);
	return attach_with(&settings, rules, &line, err);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 0, "duration", "T", option_duration, AT(duration),
	  "End the faults after T, such as 30s." },
	{ 0, "events", "FILE", option_text, AT(events),
	  "Write each fault to FILE as a line of JSON, and a summary as the last line." },
	{ 0, "dry-run", NULL, option_flag, AT(dry_run),
	  "Only list the processes, rules and paths that would be hit, and the mechanism that "
	  "would carry each rule." },
	{ 0 },
};

const struct command attach_command = {
	.name = "attach",
	.summary = "fail the system calls of a running container, unit or process",
	.synopsis = "WHERE RULES [--engine E] [--events FILE] [-o LOG] [--duration T]",
	.description =
		"Injects into all that runs in the target now or starts there later, and says "
		"\"armed\" once the faults are active. Nothing is needed inside a container, and "
		"-P "
		"means its own paths. The root cgroup and pid 1 are refused.\n\n"
		"The faults end at --duration, when every rule has reached its count=, when the "
		"target exits, at Ctrl-C, and when sysfault is killed. The target keeps running.",
	.groups = { { selector_option_rows, AT(selector) },
		    { rule_option_rows, AT(rules) },
		    { engine_option_rows, AT(engine) },
		    { options, 0 },
		    { strace_option_rows, AT(strace) } },
	.sections = { { "RULES", rule_help },
		      { "CONDITIONS", condition_help },
		      { "CALL LOG", strace_help },
		      { "EXIT STATUS", "0 once it has detached. 125 if it could not attach; then "
				       "nothing is left." },
		      { "EXAMPLES",
			" sysfault attach --container db --condition disk-full -P /data\n"
			" sysfault attach --container shop --condition peer-down:peer=:5432\n"
			" sysfault attach --unit nginx -e fault=accept4:error=EMFILE:count=5" } },
	.run = run,
};
