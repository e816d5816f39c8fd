#include "base/clock.h"
#include "cli/attach_options.h"
#include "cli/engine_summary.h"
#include "cli/follow.h"
#include "cli/message.h"
#include "cli/rule_options.h"
#include "live/totals.h"

#include <unistd.h>

#define RECOVERY_DEFAULT (3 * SECOND)
#define RECOVERY_STEP (50 * MILLISECOND)

struct settings {
	struct attach_where where;
	struct rule_options rules;
	struct fault_start start;
	enum engine_choice engine;
	const char *output;
	uint64_t duration, recovery;
	bool json, no_rates;
	struct strings argv;
};

/* A spawned command has no attachment, so this ticker disarms its rules. */
struct command_ticker {
	struct live *live;
	struct engine *engine;
	const struct ruleset *rules;
	uint64_t deadline;
	bool disarmed;
};

extern const struct command trace_command;

static void settings_free(struct settings *settings)
{
	pids_free(&settings->where.selector.pids);
	rule_options_free(&settings->rules);
	strings_free(&settings->argv);
}

/* The time until the faults end, or 0 for no limit. --duration counts from their start. */
static uint64_t time_to_end(const struct settings *settings)
{
	return settings->duration ? settings->start.delay_ns + settings->duration : 0;
}

static uint64_t tick_command(void *context)
{
	struct command_ticker *state = context;
	bool late = clock_now() >= state->deadline;

	if (!state->disarmed && (late || engine_counts_reached(state->engine, state->rules)) &&
	    (late || engine_is_idle(state->engine))) {
		state->disarmed = true;
		engine_disarm_sync(state->engine);
		live_faults_ended(state->live, attach_end_name(late ? END_DURATION : END_COUNT));
	}
	return live_tick(state->live);
}

static int trace_child(const struct settings *settings, struct ruleset *rules, struct live *live,
		       struct error *err)
{
	const struct engine_run engine_run = live_engine_run(live, rules);
	AUTO(session_close) struct session session = { 0 };

	ruleset_resolve_paths(rules);
	rule_options_warn_of_folder(&settings->rules, NULL, false);
	if (session_open(&session, settings->engine, &engine_run, err) < 0)
		return -1;
	engine_summary_announce(&session);
	/* Standard output is reserved for the trace, which has its own descriptor by now. */
	if (!settings->output)
		dup2(STDERR_FILENO, STDOUT_FILENO);

	struct command_ticker state = { live, session.engine, rules,
					settings->duration ? clock_now() + time_to_end(settings)
							   : NEVER,
					false };

	live_start(live, session.engine->stats, NULL);
	session.loop.ticker = (struct ticker){ tick_command, &state };
	bool ran = session_run(&session, settings->argv.items, err) == 0;
	AUTO(trace_totals_free) struct trace_totals totals = trace_totals_of(&session);
	int status = wait_status_code(session.wait_status);

	if (!ran)
		message_error(err);
	totals.status = status;
	if (live_finish(live, &(struct target_exit){ true, session.wait_status }, &totals, err) < 0)
		return -1;
	if (ran) {
		engine_summary_warn(session.engine, rules);
		engine_summary_hint_loader(&session);
	}
	return status;
}

struct attach_ticker {
	struct live *live;
	struct attachment *attachment;
};

static uint64_t tick_attached(void *context)
{
	struct attach_ticker *state = context;

	state->attachment->exit_now |= !live_has_reader(state->live);
	return live_tick(state->live);
}

/* Returns whether the target is still there. */
static bool await_recovery(struct attachment *attachment, struct live *live, uint64_t timeout)
{
	for (uint64_t deadline = clock_now() + timeout;
	     clock_now() < deadline && !live_has_seen_enough(live);)
		if (attach_wait(attachment, clock_now() + RECOVERY_STEP) != END_DURATION)
			break;
	return attach_target_state(&attachment->target) == ATTACH_TARGET_RUNNING;
}

static int trace_attached(const struct settings *settings, struct ruleset *rules, struct live *live,
			  struct error *err)
{
	const struct engine_run engine_run = live_engine_run(live, rules);
	AUTO(attach_close) struct attachment attachment = { 0 };
	struct session *session = &attachment.session;
	struct attach_ticker state = { live, &attachment };
	const struct attach_where *where = &settings->where;
	struct follow_worker *worker = where->worker;

	if (attach_find_target(where, rules, &attachment.target, err) < 0 ||
	    attach_open(&attachment, settings->engine, &engine_run, err) < 0)
		return -1;
	if (!worker || worker->is_first)
		rule_options_warn_of_folder(&settings->rules, attachment.target.root, false);
	if (attach_get_ready(where, &attachment, false, err) < 0)
		return -1;
	live_start(live, session->engine->stats, attachment.target.root);
	if (worker)
		live_join(live, worker->instance->name, worker->clock->start_ns,
			  &worker->clock->fault_ids);
	attach_arm_and_report(where, &attachment);
	session->loop.ticker = (struct ticker){ tick_attached, &state };

	enum attach_end end = attach_wait_and_report(where, &attachment, time_to_end(settings));
	struct target_exit target_exit = { .exited = end == END_EXITED || end == END_RECREATED,
					   .wait_status = -1 };

	attach_disarm(&attachment);
	session_flush(session);
	live_faults_ended(live, attach_end_name(end));
	if (worker)
		follow_worker_disarmed(worker);
	if (!target_exit.exited)
		target_exit.exited = !await_recovery(&attachment, live, settings->recovery);
	attach_detach(&attachment);
	session_flush(session);

	AUTO(trace_totals_free) struct trace_totals totals = trace_totals_of(session);

	totals.ended = attach_end_name(end);
	if (live_finish(live, &target_exit, &totals, err) < 0)
		return -1;
	if (worker && !settings->json)
		follow_worker_write_summary(worker, totals.event_log_summary);
	attach_warn(where, &attachment);
	return 0;
}

static int trace_in_worker(void *context, struct follow_worker *worker, struct error *err)
{
	struct settings *settings = context;
	AUTO(live_free_at) struct live *live = NULL;
	const struct live_settings view = { .path = worker->output_path,
					    .json = settings->json,
					    .without_rates = settings->no_rates,
					    .rules = worker->rules };

	settings->where.worker = worker;
	if (live_open(&view, &live, err) < 0)
		return -1;
	return trace_attached(settings, worker->rules, live, err);
}

static int trace_many(struct settings *settings, struct ruleset *rules, struct error *err)
{
	const struct follow_settings follow = {
		.selector = &settings->where.selector,
		.rules = rules,
		.follows = settings->where.follows,
		.duration = time_to_end(settings),
		.format = settings->json ? FOLLOW_TRACE_JSON : FOLLOW_TRACE_TEXT,
		.path = settings->output,
		.work = trace_in_worker,
		.context = settings,
	};

	return follow_run(&follow, err);
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { .recovery = RECOVERY_DEFAULT };
	AUTO(live_free_at) struct live *live = NULL;

	if (command_parse(&trace_command, args, &settings, &settings.argv, err) < 0)
		return -1;
	if (selector_count(&settings.where.selector) + !!settings.argv.count != 1)
		return command_misuse(&trace_command, "give one of " WHERE_OPTIONS ", or a command",
				      err);
	if (attach_where_check(&settings.where, err) < 0)
		return -1;

	struct ruleset *rules = rule_options_finish(&settings.rules, err);
	const struct live_settings view = { .path = settings.output,
					    .json = settings.json,
					    .without_rates = settings.no_rates,
					    .owns_terminal = !settings.argv.count,
					    .rules = rules };

	if (!rules)
		return -1;
	rules->start = settings.start;
	if (settings.argv.count)
		rule_options_set_start(rules, settings.start);
	if (attach_where_is_many(&settings.where))
		return trace_many(&settings, rules, err);
	if (live_open(&view, &live, err) < 0)
		return -1;
	return (settings.argv.count ? trace_child : trace_attached)(&settings, rules, live, err);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 0, "json", NULL, option_flag, AT(json), "Write JSON Lines." },
	{ 'o', "output", "FILE", option_text, AT(output),
	  "Write the trace to FILE. Without this, a command's standard output goes to standard "
	  "error." },
	{ 0, "no-rates", NULL, option_flag, AT(no_rates),
	  "If every rule acts on packets, leave out the rates and the errors, which slow each call "
	  "of the target." },
	{ 0, "duration", "T", option_duration, AT(duration),
	  "End the faults T after they start, such as 30s." },
	{ 0, "recovery", "T", option_duration, AT(recovery),
	  "How long to wait for a running target to recover once the faults have ended (default: "
	  "3s)." },
	{ 0 },
};

const struct command trace_command = {
	.name = "trace",
	.summary = "show live what faults do to a program",
	.synopsis = "[RULES] [--json] (WHERE | -- COMMAND...)",
	.description =
		"Shows each fault with its file or address and its stack, and then what the thread "
		"did next: retried, went on regardless, logged, closed, exited, crashed or began "
		"to spin. Also shows the errors that came by themselves, the rate of each call, "
		"and at the end whether the target recovered. With no rules it only observes.\n\n"
		"On a running target, Ctrl-C ends the faults, and a second one ends the wait for "
		"recovery.",
	.groups = { { where_option_rows, AT(where) },
		    { rule_option_rows, AT(rules) },
		    { start_option_rows, AT(start) },
		    { engine_option_rows, AT(engine) },
		    { options, 0 } },
	.sections = { { "RULES", rule_help },
		      { "CONDITIONS", condition_help },
		      { "EXIT STATUS",
			"As for `run` with a command, and as for `attach` without." },
		      { "EXAMPLES",
			" sysfault trace --container db\n"
			" sysfault trace --container db -e fault=fsync:error=EIO --duration 5s\n"
			" sysfault trace -e inject=read:error=EIO -P in -- cksum in" } },
	.takes_command = true,
	.run = run,
};
