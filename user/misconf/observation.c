#include "misconf/observation.h"

#include "judge/new_lines.h"
#include "syscall/names.h"

#include <sys/wait.h>

static const struct codec_field fields[] = {
	OPTIONAL(struct misconf_observation, fired, "fired"),
	OPTIONAL(struct misconf_observation, file, "file"),
	OPTIONAL(struct misconf_observation, line, "line"),
	OPTIONAL_AS(struct misconf_observation, steps, "steps", &step_outputs_codec),
	FLAGGED_AS(struct misconf_observation, verdict, "trouble", &verdict_codec, crashed_or_hung),
	OPTIONAL(struct misconf_observation, effect, "effect"),
	OPTIONAL(struct misconf_observation, evidence, "evidence"),
	OPTIONAL_AS(struct misconf_observation, stage, "stage", &config_stage_codec),
	OPTIONAL(struct misconf_observation, failure, "failure"),
	OPTIONAL(struct misconf_observation, read_back, "read_back"),
	OPTIONAL(struct misconf_observation, ended_early, "ended_early"),
	{ 0 },
};
const struct codec misconf_observation_codec = STRUCT_CODEC(struct misconf_observation, fields);

static const struct step_output *step_of(const struct run_result *run, size_t index)
{
	return step_output_at(&((const struct config_run_data *)run->extension)->steps, index);
}

/* Only a script's oracle needs the lines that the golden runs have too. */
static char *only_new_lines(const struct judge_input *input)
{
	AUTO(line_diff_free) struct line_diff diff = { 0 };
	struct text text = { 0 };

	VEC_EACH(golden, &input->golden->runs)
		line_diff_add_golden(&diff, NULL, or_empty(step_of(golden, 0)->log));
	line_diff_add_trial(&diff, NULL, or_empty(step_of(input->run, 0)->log));
	VEC_EACH(line, &diff.fresh)
		text_format(&text, "%s\n", line->shown);
	return text_take(&text);
}

/* Does nothing without `evidence`, or if a crash or a hang is recorded already. */
static void set_verdict(struct misconf_observation *out, enum verdict verdict, const char *effect,
			const char *evidence)
{
	if (!evidence || out->crashed_or_hung)
		return;
	out->crashed_or_hung = true;
	out->verdict = verdict;
	out->effect = xstrdup(effect);
	out->evidence = xstrdup(evidence);
}

static void set_crash(struct misconf_observation *out, const struct process_exit *crashed)
{
	AUTO_FREE char *effect =
		xformat("crashes with %s", signal_label(WTERMSIG(crashed->wait_status)).text);
	AUTO_FREE char *evidence = xformat("the process %s died", crashed->comm);

	set_verdict(out, VERDICT_CRASH, effect, evidence);
}

/* CeitInspector's observers. Its files mark steps wrongly, so the golden runs decide. */
static void observe_script(const struct judge_input *input, size_t index,
			   struct misconf_observation *out)
{
	const struct step_output *step = step_of(input->run, index);
	AUTO_FREE char *evidence =
		xformat("step %zu had not ended when its time was up", index + 1);
	bool always_alive = true, never_alive = true, always_others = true;

	VEC_EACH(golden, &input->golden->runs) {
		always_alive &= step_of(golden, index)->alive;
		never_alive &= !step_of(golden, index)->alive;
		always_others &= step_of(golden, index)->others;
	}
	if (step->late && never_alive)
		set_verdict(out, VERDICT_HANG, "hangs", evidence);
	if (input->target->config.scripts.items[index].running &&
	    ((!step->alive && always_alive) || (!step->others && always_others)))
		out->ended_early = true;
}

static const char *no_exit_effect(const struct target *target, const struct config_run_data *data)
{
	if (!target_is_server(target) || target->config.scripts.count)
		return "hangs";
	return data->failure ? "fails, and then does not stop" : "answers, but then does not stop";
}

struct misconf_observation misconf_observe(const struct judge_input *input,
					   const struct process_exit *crashed)
{
	const struct config_run_data *data = input->run->extension;
	const struct run_stats *stats = &input->run->stats;
	struct misconf_observation out = {
		.fired = run_result_fired(input->run),
		.file = copy_or_null(data->file),
		.line = data->line,
		.stage = data->stage,
		.failure = copy_or_null(data->failure),
		.ended_early = stats->exited_early,
	};

	strings_add_all(&out.read_back, &data->read_back);
	if (crashed)
		set_crash(&out, crashed);
	set_verdict(&out, VERDICT_HANG, "runs away", symptom_text(stats, SYMPTOM_LIMIT));
	set_verdict(&out, VERDICT_HANG, "never answers", symptom_text(stats, SYMPTOM_NO_REPLY));
	set_verdict(&out, VERDICT_HANG, no_exit_effect(input->target, data),
		    symptom_text(stats, SYMPTOM_NO_EXIT));
	if (!input->target->config.scripts.count) {
		VEC_ADD(&out.steps.list)->log = only_new_lines(input);
		return out;
	}
	codec_copy(&step_outputs_codec, &data->steps, &out.steps);
	for (size_t i = 0; i < data->steps.list.count; i++)
		observe_script(input, i, &out);
	return out;
}

void misconf_observation_free(struct misconf_observation *observation)
{
	codec_free(&misconf_observation_codec, observation);
}
