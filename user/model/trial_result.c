#include "model/trial_result.h"

static const char *const hang_names[] = { NULL, "blocked", "spinning" };
static const char *const role_names[] = { "child", "main" };
static const char *const stage_names[] = { NULL, "check", "start", "workload" };

const struct codec hang_kind_codec = ENUM_CODEC(hang_names);
const struct codec config_stage_codec = ENUM_CODEC(stage_names);
static const struct codec role_codec = ENUM_CODEC(role_names);

static const struct codec_field reply_fields[] = {
	[REPLY_OK] = ALWAYS(struct reply_counts, of[REPLY_OK], "ok"),
	[REPLY_ERROR] = ALWAYS(struct reply_counts, of[REPLY_ERROR], "error_reply"),
	[REPLY_RESET] = ALWAYS(struct reply_counts, of[REPLY_RESET], "reset"),
	[REPLY_REFUSED] = ALWAYS(struct reply_counts, of[REPLY_REFUSED], "refused"),
	[REPLY_NONE] = ALWAYS(struct reply_counts, of[REPLY_NONE], "no_answer"),
	[REPLY_WRONG] = ALWAYS(struct reply_counts, of[REPLY_WRONG], "wrong_reply"),
	[REPLY_COUNT] = { 0 },
};
static const struct codec replies_codec = STRUCT_CODEC(struct reply_counts, reply_fields);

static const struct codec_field exit_fields[] = {
	ALWAYS(struct abnormal_exit, process, "process"),
	ALWAYS_AS(struct abnormal_exit, role, "role", &role_codec),
	ALWAYS(struct abnormal_exit, status, "status"),
	OPTIONAL(struct abnormal_exit, signal, "signal"),
	ALWAYS(struct abnormal_exit, replaced, "replaced"),
	{ 0 },
};
static const struct codec exit_codec = STRUCT_CODEC(struct abnormal_exit, exit_fields);
static const struct codec exits_codec = LIST_CODEC(&exit_codec);

static const struct codec_field outcome_fields[] = {
	ALWAYS(struct fault_outcome, fired, "fired"),
	OPTIONAL(struct fault_outcome, syscall, "syscall"),
	OPTIONAL(struct fault_outcome, path, "path"),
	OPTIONAL(struct fault_outcome, service, "service"),
	OPTIONAL(struct fault_outcome, step, "step"),
	OPTIONAL(struct fault_outcome, lie, "lie"),
	OPTIONAL_AS(struct fault_outcome, fd_kind, "fd", &fd_kind_codec),
	OPTIONAL_AS(struct fault_outcome, stack, "stack", &backtrace_codec),
	{ 0 },
};
static const struct codec outcome_codec = STRUCT_CODEC(struct fault_outcome, outcome_fields);
static const struct codec outcomes_codec = LIST_CODEC(&outcome_codec);

static const struct codec rules_codec = LIST_CODEC(&rule_spec_codec);
static const struct codec_field call_fields[] = {
	OPTIONAL(struct call_result, syscall, "syscall"),
	OPTIONAL(struct call_result, rule, "rule"),
	OPTIONAL_AS(struct call_result, rules, "rules", &rules_codec),
	OPTIONAL(struct call_result, path, "path"),
	OPTIONAL(struct call_result, service, "service"),
	OPTIONAL_AS(struct call_result, fd_kind, "fd", &fd_kind_codec),
	FLAGGED_AS(struct call_result, realism, "realism", &realism_codec, has_realism),
	OPTIONAL(struct call_result, lie, "lie"),
	OPTIONAL(struct call_result, process, "process"),
	OPTIONAL(struct call_result, strace, "strace"),
	OPTIONAL(struct call_result, shell, "shell"),
	OPTIONAL(struct call_result, in_order, "in_order"),
	{ 0 },
};
static const struct codec call_codec = STRUCT_CODEC(struct call_result, call_fields);

static const struct codec_field config_fields[] = {
	ALWAYS(struct config_result, option, "option"),
	OPTIONAL(struct config_result, section, "section"),
	ALWAYS(struct config_result, mutant, "mutant"),
	ALWAYS(struct config_result, generator, "generator"),
	ALWAYS(struct config_result, text, "text"),
	ALWAYS(struct config_result, original, "original"),
	ALWAYS(struct config_result, file, "file"),
	ALWAYS(struct config_result, line, "line"),
	ALWAYS(struct config_result, passed, "passed"),
	ALWAYS(struct config_result, named, "named"),
	OPTIONAL(struct config_result, named_by, "named_by"),
	OPTIONAL_AS(struct config_result, stage, "stage", &config_stage_codec),
	ALWAYS(struct config_result, ended_early, "ended_early"),
	OPTIONAL(struct config_result, outcome, "outcome"),
	OPTIONAL(struct config_result, read_back, "read_back"),
	ALWAYS(struct config_result, new_output, "new_output"),
	OPTIONAL(struct config_result, failed_call, "failed_call"),
	{ 0 },
};
const struct codec config_result_codec = STRUCT_CODEC(struct config_result, config_fields);

static const struct codec_field excerpt_fields[] = {
	ALWAYS(struct excerpt, path, "path"),
	ALWAYS(struct excerpt, first_line, "first_line"),
	ALWAYS(struct excerpt, lines, "lines"),
	{ 0 },
};
static const struct codec excerpt_codec = STRUCT_CODEC(struct excerpt, excerpt_fields);

static const struct codec_field record_fields[] = {
	ALWAYS(struct trial_result, id, "id"),
	OPTIONAL(struct trial_result, name, "name"),
	ALWAYS_AS(struct trial_result, verdict, "verdict", &verdict_codec),
	FLAGGED_AS(struct trial_result, first_verdict, "first_verdict", &verdict_codec,
		   has_first_verdict),
	FLAGGED(struct trial_result, fired, "fired", was_run),
	OPTIONAL_AS(struct trial_result, call, NULL, &call_codec),
	OPTIONAL_AS(struct trial_result, config, NULL, &config_result_codec),
	OPTIONAL(struct trial_result, source, "source"),
	OPTIONAL(struct trial_result, parent, "parent"),
	ALWAYS_AS(struct trial_result, fault_kind, "fault_kind", &fault_kind_codec),
	ALWAYS(struct trial_result, faults, "faults"),
	OPTIONAL_AS(struct trial_result, hits, "hits", &outcomes_codec),
	OPTIONAL(struct trial_result, workload, "workload"),
	OPTIONAL(struct trial_result, step, "step"),
	OPTIONAL(struct trial_result, engine, "engine"),
	OPTIONAL(struct trial_result, test, "test"),
	OPTIONAL(struct trial_result, effect, "effect"),
	OPTIONAL(struct trial_result, evidence, "evidence"),
	OPTIONAL(struct trial_result, said, "said"),
	OPTIONAL(struct trial_result, key_lines, "key_lines"),
	OPTIONAL(struct trial_result, warned, "warned"),
	OPTIONAL(struct trial_result, only_message, "only_message"),
	FLAGGED(struct trial_result, status, "status", exited),
	OPTIONAL_AS(struct trial_result, duration_ns, "duration", &seconds_codec),
	FLAGGED_AS(struct trial_result, requests, "requests", &replies_codec, is_server),
	OPTIONAL_AS(struct trial_result, exits, "deaths", &exits_codec),
	OPTIONAL_AS(struct trial_result, stack, "stack", &backtrace_codec),
	OPTIONAL_AS(struct trial_result, aftermath, "aftermath", &aftermath_summary_codec),
	OPTIONAL_AS(struct trial_result, crash_stack, "crash_stack", &backtrace_codec),
	OPTIONAL_AS(struct trial_result, hang, "hang", &hang_kind_codec),
	OPTIONAL_AS(struct trial_result, hang_stack, "hang_stack", &backtrace_codec),
	OPTIONAL_AS(struct trial_result, excerpt, "excerpt", &excerpt_codec),
	OPTIONAL(struct trial_result, versions, "versions"),
	OPTIONAL_AS(struct trial_result, data, "data", &data_report_codec),
	OPTIONAL(struct trial_result, durable, "durable"),
	OPTIONAL(struct trial_result, not_covered, "not_covered"),
	OPTIONAL(struct trial_result, error_sites, "error_sites"),
	{ 0 },
};
const struct codec trial_record_codec = STRUCT_CODEC(struct trial_result, record_fields);

static const struct codec_field other_fields[] = {
	OPTIONAL(struct trial_result, out, "stdout"),
	OPTIONAL(struct trial_result, err, "stderr"),
	OPTIONAL(struct trial_result, finding, "finding"),
	OPTIONAL(struct trial_result, confirmed, "confirmed"),
	OPTIONAL(struct trial_result, observation, "observation"),
	OPTIONAL(struct trial_result, simpler_code, "simpler_code"),
	OPTIONAL(struct trial_result, simpler_file, "simpler_file"),
	{ 0 },
};

static const struct codec_field *all_other_fields(UNUSED const void *result)
{
	return other_fields;
}

const struct codec trial_result_codec = { CODEC_STRUCT, sizeof(struct trial_result),
					  .fields = record_fields, .variant = all_other_fields };

const char *reply_name(enum reply reply)
{
	return reply_fields[reply].key;
}

const char *config_stage_name(enum config_stage stage)
{
	return stage_names[stage];
}

bool trial_result_is_finding(const struct trial_result *result)
{
	return verdict_is_finding(result->verdict, result->durable);
}

const struct backtrace *trial_result_culprit(const struct trial_result *result)
{
	const struct timeline_entry *blamed = data_report_blamed(&result->data);

	return blamed && blamed->stack.frames.count ? &blamed->stack : &result->stack;
}

void trial_result_fill_defaults(struct trial_result *result)
{
	if (result->source)
		return;
	result->fault_kind = result->config.option ? FAULT_CONFIG : FAULT_CALL;
	result->source = xstrdup(fault_kind_codec.names[result->fault_kind]);
	VEC_EACH(rule, &result->call.rules)
		strings_add(&result->faults, or_empty(rule->text));
	if (!result->faults.count && (result->call.rule || result->config.text))
		strings_add(&result->faults,
			    result->call.rule ? result->call.rule : result->config.text);
}

void trial_result_clear_verdict(struct trial_result *result)
{
	result->verdict = 0;
	free(TAKE(result->effect));
	free(TAKE(result->evidence));
	free(TAKE(result->said));
	strings_free(&result->key_lines);
}

void trial_result_free(struct trial_result *result)
{
	codec_free(&trial_result_codec, result);
}
