#include "model/experiment_result.h"

#include "base/atomic_file.h"
#include "base/file.h"

#define RESULT_FILE_LIMIT ((size_t)256 << 20)

static const char *const outcome_names[] = {
	[ATTEMPT_OK] = "ok",
	[ATTEMPT_FAILED] = "failed",
	[ATTEMPT_ALLOWED] = "allowed",
};
static const char *const kind_names[] = {
	[EXPERIMENT_RULE] = "rule",
	[EXPERIMENT_CONDITION] = "condition",
	[EXPERIMENT_KILL] = "kill",
	[EXPERIMENT_PAUSE] = "pause",
};
static const char *const state_names[] = {
	[PHASE_NOT_RUN] = "not_run",
	[PHASE_ABORTED] = "aborted",
	[PHASE_PASSED] = "passed",
	[PHASE_FAILED] = "failed",
};
static const struct codec outcome_codec = ENUM_CODEC(outcome_names);
static const struct codec kind_codec = ENUM_CODEC(kind_names);
static const struct codec state_codec = ENUM_CODEC(state_names);

static const struct codec_field probe_attempt_fields[] = {
	ALWAYS_AS(struct probe_attempt, start_ns, "start", &seconds_codec),
	ALWAYS_AS(struct probe_attempt, latency_ns, "latency", &seconds_codec),
	ALWAYS(struct probe_attempt, phase, "phase"),
	OPTIONAL_AS(struct probe_attempt, outcome, "outcome", &outcome_codec),
	OPTIONAL(struct probe_attempt, error, "error"),
	{ 0 },
};
static const struct codec probe_attempt_codec =
	STRUCT_CODEC(struct probe_attempt, probe_attempt_fields);
static const struct codec probe_attempt_list = LIST_CODEC(&probe_attempt_codec);

static const struct codec_field probe_history_fields[] = {
	ALWAYS(struct probe_history, name, "name"),
	ALWAYS(struct probe_history, description, "description"),
	ALWAYS_AS(struct probe_history, every_ns, "every", &seconds_codec),
	ALWAYS_AS(struct probe_history, within_ns, "within", &seconds_codec),
	ALWAYS_AS(struct probe_history, attempts, "attempts", &probe_attempt_list),
	{ 0 },
};
static const struct codec probe_history_codec =
	STRUCT_CODEC(struct probe_history, probe_history_fields);
static const struct codec probe_history_list = LIST_CODEC(&probe_history_codec);

static const struct codec_field probe_tally_fields[] = {
	ALWAYS(struct probe_tally, ok, "ok"),
	ALWAYS(struct probe_tally, failed, "failed"),
	ALWAYS(struct probe_tally, allowed, "allowed"),
	ALWAYS_AS(struct probe_tally, p50_ns, "p50", &seconds_codec),
	ALWAYS_AS(struct probe_tally, p95_ns, "p95", &seconds_codec),
	ALWAYS_AS(struct probe_tally, p99_ns, "p99", &seconds_codec),
	ALWAYS_AS(struct probe_tally, max_ns, "max", &seconds_codec),
	OPTIONAL(struct probe_tally, may_fail, "may_fail"),
	OPTIONAL(struct probe_tally, must_fail, "must_fail"),
	FLAGGED_AS(struct probe_tally, recovery_ns, "recovered_after", &seconds_codec, recovered),
	ALWAYS(struct probe_tally, passed, "passed"),
	OPTIONAL(struct probe_tally, reason, "reason"),
	{ 0 },
};
const struct codec probe_tally_codec = STRUCT_CODEC(struct probe_tally, probe_tally_fields);
static const struct codec probe_tally_list = LIST_CODEC(&probe_tally_codec);

static const struct codec_field fault_span_fields[] = {
	ALWAYS(struct fault_span, instance, "instance"),
	ALWAYS_AS(struct fault_span, start_ns, "start", &seconds_codec),
	ALWAYS_AS(struct fault_span, end_ns, "end", &seconds_codec),
	{ 0 },
};
static const struct codec fault_span_codec = STRUCT_CODEC(struct fault_span, fault_span_fields);
static const struct codec fault_span_list = LIST_CODEC(&fault_span_codec);

static const struct codec_field fault_history_fields[] = {
	ALWAYS_AS(struct fault_history, kind, "kind", &kind_codec),
	ALWAYS(struct fault_history, target, "target"),
	ALWAYS(struct fault_history, text, "text"),
	ALWAYS(struct fault_history, fired, "fired"),
	OPTIONAL(struct fault_history, unfired_reason, "unfired_reason"),
	ALWAYS_AS(struct fault_history, spans, "spans", &fault_span_list),
	{ 0 },
};
const struct codec fault_history_codec = STRUCT_CODEC(struct fault_history, fault_history_fields);
static const struct codec fault_history_list = LIST_CODEC(&fault_history_codec);

static const struct codec_field saved_trace_fields[] = {
	ALWAYS(struct saved_trace, file, "file"),
	ALWAYS(struct saved_trace, target, "target"),
	ALWAYS(struct saved_trace, instance, "instance"),
	ALWAYS_AS(struct saved_trace, start_ns, "start", &seconds_codec),
	{ 0 },
};
static const struct codec saved_trace_codec = STRUCT_CODEC(struct saved_trace, saved_trace_fields);
static const struct codec saved_trace_list = LIST_CODEC(&saved_trace_codec);

static const struct codec_field phase_result_fields[] = {
	ALWAYS(struct phase_result, name, "name"),
	ALWAYS_AS(struct phase_result, state, "state", &state_codec),
	ALWAYS(struct phase_result, reasons, "reasons"),
	ALWAYS_AS(struct phase_result, planned_ns, "for", &seconds_codec),
	ALWAYS_AS(struct phase_result, start_ns, "start", &seconds_codec),
	ALWAYS_AS(struct phase_result, end_ns, "end", &seconds_codec),
	OPTIONAL_AS(struct phase_result, recover_within_ns, "recover_within", &seconds_codec),
	ALWAYS_AS(struct phase_result, faults, "faults", &fault_history_list),
	ALWAYS_AS(struct phase_result, probes, "probes", &probe_tally_list),
	ALWAYS_AS(struct phase_result, traces, "traces", &saved_trace_list),
	{ 0 },
};
static const struct codec phase_result_codec =
	STRUCT_CODEC(struct phase_result, phase_result_fields);
static const struct codec phase_result_list = LIST_CODEC(&phase_result_codec);

static const struct codec_field instance_history_fields[] = {
	ALWAYS(struct instance_history, target, "target"),
	ALWAYS(struct instance_history, name, "name"),
	ALWAYS_AS(struct instance_history, start_ns, "start", &seconds_codec),
	FLAGGED_AS(struct instance_history, end_ns, "end", &seconds_codec, ended),
	{ 0 },
};
const struct codec instance_history_codec =
	STRUCT_CODEC(struct instance_history, instance_history_fields);
static const struct codec instance_history_list = LIST_CODEC(&instance_history_codec);

static const struct codec_field experiment_result_fields[] = {
	ALWAYS(struct experiment_result, name, "name"),
	ALWAYS(struct experiment_result, file, "file"),
	ALWAYS(struct experiment_result, command, "command"),
	ALWAYS(struct experiment_result, started, "started"),
	ALWAYS(struct experiment_result, host, "host"),
	ALWAYS(struct experiment_result, kernel, "kernel"),
	ALWAYS(struct experiment_result, sysfault_version, "sysfault_version"),
	ALWAYS_AS(struct experiment_result, duration_ns, "duration", &seconds_codec),
	ALWAYS(struct experiment_result, passed, "passed"),
	ALWAYS(struct experiment_result, aborted, "aborted"),
	OPTIONAL(struct experiment_result, abort_reason, "abort_reason"),
	ALWAYS(struct experiment_result, warnings, "warnings"),
	ALWAYS_AS(struct experiment_result, phases, "phases", &phase_result_list),
	ALWAYS_AS(struct experiment_result, instances, "instances", &instance_history_list),
	ALWAYS_AS(struct experiment_result, probes, "probes", &probe_history_list),
	{ 0 },
};
static const struct codec experiment_result_codec =
	STRUCT_CODEC(struct experiment_result, experiment_result_fields);

uint64_t phase_fired(const struct phase_result *phase)
{
	uint64_t fired = 0;

	VEC_EACH(fault, &phase->faults)
		fired += fault->fired;
	return fired;
}

const char *phase_state_name(enum phase_state state)
{
	return state_names[state];
}

const char *experiment_fault_kind_name(enum experiment_fault_kind kind)
{
	return kind_names[kind];
}

int experiment_result_save(const struct experiment_result *result, const char *folder,
			   struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" EXPERIMENT_RESULT_FILE, folder);
	AUTO_JSON struct json_object *json =
		json_new_document(EXPERIMENT_RESULT_FORMAT, EXPERIMENT_RESULT_VERSION);

	codec_encode_into(&experiment_result_codec, result, json);
	const char *text = json_line(json);

	return file_replace(path, text, strlen(text), err);
}

/* Whether a report can follow every index and use every name. */
static bool is_whole(const struct experiment_result *result)
{
	bool whole = result->name && result->phases.count;

	VEC_EACH(probe, &result->probes) {
		whole &= probe->name && probe->description;
		VEC_EACH(attempt, &probe->attempts)
			whole &= attempt->phase >= -1 && attempt->phase < (int)result->phases.count;
	}
	VEC_EACH(phase, &result->phases) {
		whole &= phase->name &&
			 (!phase->probes.count || phase->probes.count == result->probes.count);
		VEC_EACH(fault, &phase->faults) {
			whole &= fault->target && fault->text;
			VEC_EACH(span, &fault->spans)
				whole &= span->instance != NULL;
		}
		VEC_EACH(trace, &phase->traces)
			whole &= trace->file && trace->target && trace->instance;
	}
	VEC_EACH(instance, &result->instances)
		whole &= instance->target && instance->name;
	return whole;
}

int experiment_result_load(const char *folder, struct experiment_result *out, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" EXPERIMENT_RESULT_FILE, folder);
	AUTO(text_free) struct text text = { 0 };
	AUTO_JSON struct json_object *json = NULL;

	if (file_read_text(path, RESULT_FILE_LIMIT, &text, err) < 0)
		return -1;
	if (json_parse(text_string(&text), &json, err) < 0 ||
	    json_expect_format(json_root(json), EXPERIMENT_RESULT_FORMAT, EXPERIMENT_RESULT_VERSION,
			       err) < 0)
		return error_wrap(err, "%s", path);
	codec_decode(&experiment_result_codec, json, out);
	if (is_whole(out))
		return 0;
	error_fill(err, EINVAL, "%s: parts of it are missing", path);
	return error_hint(err, "restore the file, or run the experiment again");
}

void experiment_result_free(struct experiment_result *result)
{
	codec_free(&experiment_result_codec, result);
}
