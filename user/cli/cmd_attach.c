#include "cli/attach_dry_run.h"
#include "cli/event_log.h"
#include "cli/follow.h"
#include "cli/message.h"
#include "cli/strace_line.h"
#include "engine/summary.h"

struct settings {
	struct attach_where where;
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
	pids_free(&settings->where.selector.pids);
	rule_options_free(&settings->rules);
	strings_free(&settings->operands);
}

static int attach_with(const struct settings *settings, struct ruleset *rules,
		       struct strace_line *line, struct error *err)
{
	const struct attach_where *where = &settings->where;
	struct follow_worker *worker = where->worker;
	const char *events = worker ? worker->output_path : settings->events;
	AUTO(event_log_close) struct event_log log = { .nonblocking = true };
	struct engine_run engine_run = { .rules = rules,
					 .record = settings->events ? SF_RECORD_FAULTS : 0,
					 .sink = event_log_sink(&log) };
	AUTO(attach_close) struct attachment attachment = { 0 };

	if (attach_find_target(where, rules, &attachment.target, err) < 0)
		return -1;
	/* Open the file first: opening a named pipe blocks, and would block a seized target too. */
	if ((events && event_log_open(&log, events, err) < 0) ||
	    strace_line_open(line, &engine_run, attachment.target.root, err) < 0 ||
	    attach_open(&attachment, settings->engine, &engine_run, err) < 0 ||
	    call_log_start(&line->log, NULL, &where->selector.pids, err) < 0 ||
	    attach_get_ready(where, &attachment, line->quiet, err) < 0)
		return -1;
	event_log_start(&log);
	if (worker)
		log.start_ns = worker->clock->start_ns;
	if (line->has_log)
		attachment.session.loop.ticker = (struct ticker){ call_log_tick, &line->log };
	attach_arm_and_report(where, &attachment);
	/* Scripts wait for these words of strace. */
	for (size_t i = 0;
	     line->asks_for_log && !line->quiet && i < settings->where.selector.pids.list.count;
	     i++)
		message("Process %d attached", settings->where.selector.pids.list.items[i]);

	enum attach_end end = attach_wait_and_report(where, &attachment, settings->duration);
	const struct engine *engine = attachment.session.engine;

	attach_detach(&attachment);
	if (worker)
		follow_worker_disarmed(worker);
	strace_line_finish(line, attachment.target.root);
	if (!line->quiet)
		attach_warn(where, &attachment);

	uint64_t fired = engine_fired_total(engine, rules);
	struct json_object *summary = engine_summary_json(engine, rules);

	if (!worker)
		message("detached after %" PRIu64 " fault%s", fired, plural(fired));
	json_put_string(summary, "ended", attach_end_name(end));
	return event_log_finish(&log, summary, err);
}

struct attach_work {
	struct settings *settings;
	struct strace_line *line;
};

static int attach_in_worker(void *context, struct follow_worker *worker, struct error *err)
{
	const struct attach_work *work = context;

	work->settings->where.worker = worker;
	return attach_with(work->settings, worker->rules, work->line, err);
}

static int attach_many(struct settings *settings, struct ruleset *rules, struct strace_line *line,
		       struct error *err)
{
	struct attach_work work = { settings, line };
	const struct follow_settings follow = { .selector = &settings->where.selector,
						.rules = rules,
						.follows = settings->where.follows,
						.duration = settings->duration,
						.quiet = line->quiet,
						.format = FOLLOW_EVENTS,
						.path = settings->events,
						.work = attach_in_worker,
						.context = &work };

	if (!line->has_log)
		return follow_run(&follow, err);
	error_fill(err, EINVAL,
		   "the call log is for one target, so it does not go with --label, "
		   "--service or --follow");
	return error_hint(err, "use --events, or `sysfault trace`");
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
	if (selector_count(&settings.where.selector) != 1)
		return command_misuse(&attach_command, "give one of " WHERE_OPTIONS, err);
	if (attach_where_check(&settings.where, err) < 0)
		return -1;

	struct ruleset *rules = rule_options_finish(&settings.rules, err);

	if (!rules)
		return -1;
	if (!rules->rules.count && !settings.dry_run && !line.has_log)
		return command_misuse(&attach_command,
				      "no rules; `sysfault trace` observes without any", err);
	if (settings.dry_run)
		return attach_dry_run(&settings.where, settings.engine, rules, err);
	if (attach_where_is_many(&settings.where))
		return attach_many(&settings, rules, &line, err);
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
		"target exits, at Ctrl-C, and when sysfault is killed. The target keeps running. "
		"With --follow, neither an exit nor count= ends sysfault, and each instance counts "
		"its own calls.",
	.groups = { { where_option_rows, AT(where) },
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
			" sysfault attach --label app=shop --follow --condition disk-full -P "
			"/data\n"
			" sysfault attach --unit nginx -e fault=accept4:error=EMFILE:count=5" } },
	.run = run,
};
