#include "misconf/run_data.h"

static const struct codec_field step_fields[] = {
	OPTIONAL(struct step_output, alive, "alive"),
	OPTIONAL(struct step_output, late, "late"),
	OPTIONAL(struct step_output, others, "others"),
	OPTIONAL(struct step_output, console, "console"),
	OPTIONAL(struct step_output, log, "log"),
	{ 0 },
};
static const struct codec step_codec = STRUCT_CODEC(struct step_output, step_fields);
const struct codec step_outputs_codec = LIST_CODEC(&step_codec);

static const struct codec_field data_fields[] = {
	OPTIONAL(struct config_run_data, file, "file"),
	OPTIONAL(struct config_run_data, line, "line"),
	OPTIONAL_AS(struct config_run_data, steps, "steps", &step_outputs_codec),
	OPTIONAL_AS(struct config_run_data, stage, "stage", &config_stage_codec),
	OPTIONAL(struct config_run_data, failure, "failure"),
	OPTIONAL(struct config_run_data, deadlocked, "deadlocked"),
	OPTIONAL(struct config_run_data, read_back, "read_back"),
	OPTIONAL(struct config_run_data, data_bytes, "data_bytes"),
	OPTIONAL(struct config_run_data, failed_calls, "failed_calls"),
	{ 0 },
};
const struct codec config_run_data_codec = STRUCT_CODEC(struct config_run_data, data_fields);

const struct step_output *step_output_at(const struct step_outputs *steps, size_t index)
{
	static const struct step_output empty;

	return index < steps->list.count ? &steps->list.items[index] : &empty;
}
