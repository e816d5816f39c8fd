#include "base/quote.h"
#include "campaign/replay.h"
#include "cli/target_options.h"
#include "report/json.h"
#include "report/text.h"

struct settings {
	const char *engine, *extract;
	bool as_json, debug;
};

extern const struct command replay_command;

static void print_output(const char *label, const char *text)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, or_empty(text), "\n");
	VEC_EACH(line, &lines) {
		AUTO_FREE char *printable = quote_string(*line);

		printf("%s: %s\n", label, printable);
	}
}

/* The program writes to files in the sandbox, so gdb has shown none of its output. */
static int end_debugging(const struct replay *replay, struct error *err)
{
	print_output("stdout", replay->result.out);
	print_output("stderr", replay->result.err);
	fflush(stdout);
	if (replay_check_triggered(replay, err) < 0)
		return -1;
	return replay->result.fired ? 0 : error_set(err, "no fault fired, so gdb was not started");
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings operands = { 0 };
	AUTO(replay_free) struct replay replay = { 0 };
	enum engine_choice engine = ENGINE_AUTO;
	struct settings settings = { 0 };

	if (command_parse(&replay_command, args, &settings, &operands, err) < 0 ||
	    (settings.engine && engine_choice_parse(settings.engine, &engine, err) < 0))
		return -1;
	if (operands.count == 1) {
		command_misuse(&replay_command, "give a campaign's directory and a trial's id",
			       err);
		return error_hint(err, "quote a finding's number, as in '#3': a shell takes a bare "
				       "# for the start of a comment");
	}
	if (settings.debug && (settings.engine || settings.extract || settings.as_json))
		return command_misuse(&replay_command,
				      "--debug goes with none of --engine, --extract and --json",
				      err);
	if (operands.count != 2)
		return command_misuse(&replay_command,
				      "give a campaign's directory and a trial's id", err);
	target_extend_path();
	if (campaign_replay(operands.items[0], operands.items[1],
			    (struct replay_options){ settings.engine ? &engine : NULL,
						     settings.extract, settings.debug },
			    &replay, err) < 0)
		return status_of_failure(err, "");
	if (settings.debug)
		return end_debugging(&replay, err);
	if (settings.as_json)
		json_report_trial(stdout, &replay.result);
	else
		text_report_replay(stdout, replay.target_name, &replay.result,
				   replay.stored.verdict);
	fflush(stdout);
	return replay_check_triggered(&replay, err) < 0 ? -1
							: trial_result_is_finding(&replay.result);
}

static const struct option_row options[] = {
	{ 0, "engine", "E", option_text, offsetof(struct settings, engine),
	  "In place of the campaign's." },
	{ 0, "extract", "DIR", option_text, offsetof(struct settings, extract),
	  "Write the working directory, as the fault leaves it, to DIR, which must be new or "
	  "empty." },
	{ 0, "debug", NULL, option_flag, offsetof(struct settings, debug),
	  "Start gdb on the program, stopped where its last fault first fails a call. No further "
	  "call is failed, and there is no timeout." },
	{ 0, "json", NULL, option_flag, offsetof(struct settings, as_json),
	  "Print the trial as `sysfault report --format jsonl` does." },
	{ 0 },
};

const struct command replay_command = {
	.name = "replay",
	.summary = "repeat one trial of a campaign",
	.synopsis = "[OPTION]... DIR ID",
	.description = "Runs the trial again in the sandbox, judges it against fresh golden runs, "
		       "and prints the verdict and the target's output. ID is a trial's id, a "
		       "finding's id, a finding's number in the report, as '#3', or the id that "
		       "the rule had in its errorload. The campaign's "
		       "directory does not change.",
	.groups = { { options, 0 } },
	.sections = { { "EXIT STATUS",
			"1 if the verdict is a finding, and 0 if it is not. 125 if sysfault itself "
			"or a golden run failed, or if a fault that fired in the campaign did not "
			"fire again, as after a rebuild; `sysfault recheck` is for that. With "
			"--debug, 0 once gdb has ended." } },
	.run = run,
};
