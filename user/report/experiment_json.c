#include "model/place.h"
#include "report/experiment_formats.h"
#include "report/group_formats.h"
#include "report/json.h"

static void put_seconds(struct json_object *object, const char *key, uint64_t ns)
{
	json_put(object, key, codec_encode(&seconds_codec, &ns));
}

/* A phase that was not run has every probe too, so that a script can look any of them up. */
static void put_probes(struct json_object *object, const struct experiment_result *result,
		       const struct phase_report *phase)
{
	static const struct probe_tally nothing;
	struct json_object *probes = json_put(object, "probes", json_new_object());

	for (size_t i = 0; i < result->probes.count; i++) {
		const struct probe_tally *tally =
			phase->result->probes.count ? &phase->result->probes.items[i] : &nothing;
		struct json_object *probe = json_put(probes, result->probes.items[i].name,
						     codec_encode(&probe_tally_codec, tally));
		struct json_object *errors = json_put(probe, "errors", json_new_array());

		VEC_EACH(item, &phase->errors.items[i].list) {
			struct json_object *error = json_append(errors, json_new_object());

			json_put_string(error, "error", item->error);
			json_put_u64(error, "count", item->count);
		}
	}
}

static struct json_object *phase_json(const struct experiment_result *experiment,
				      const struct phase_report *phase)
{
	const struct phase_result *result = phase->result;
	struct json_object *object = json_new_object();

	json_put_string(object, "name", result->name);
	json_put_string(object, "state", phase_state_name(result->state));
	json_put_bool(object, "passed", result->state == PHASE_PASSED);
	json_put_strings(object, "reasons", &result->reasons);
	if (phase->suspects.count)
		json_put_location(object, fault_group_place(phase->suspects.items[0].group));
	json_put_u64(object, "fired", phase_fired(result));
	put_seconds(object, "for", result->planned_ns);
	if (result->state != PHASE_NOT_RUN) {
		put_seconds(object, "start", result->start_ns);
		put_seconds(object, "end", result->end_ns);
	}
	if (result->recover_within_ns)
		put_seconds(object, "recover_within", result->recover_within_ns);
	json_put_list(object, "faults", &fault_history_codec, &result->faults);
	put_probes(object, experiment, phase);
	json_put(object, "stacks", groups_json(&phase->groups));
	json_put_strings(object, "not_seen", &phase->not_seen);
	return object;
}

void experiment_json(const struct experiment_report *report, FILE *out)
{
	const struct experiment_result *result = report->result;
	AUTO_JSON struct json_object *json = json_new_document("sysfault-experiment-report", 1);

	json_put_string(json, "name", result->name);
	json_put_bool(json, "passed", result->passed);
	json_put_bool(json, "aborted", result->aborted);
	json_put_string(json, "abort_reason", result->abort_reason);
	json_put_strings(json, "warnings", &result->warnings);
	json_put_string(json, "file", result->file);
	json_put_string(json, "command", result->command);
	json_put_string(json, "started", result->started);
	json_put_string(json, "host", result->host);
	json_put_string(json, "kernel", result->kernel);
	json_put_string(json, "sysfault_version", result->sysfault_version);
	put_seconds(json, "duration", result->duration_ns);

	struct json_object *probes = json_put(json, "probes", json_new_object());
	struct json_object *phases = json_put(json, "phases", json_new_array());

	VEC_EACH(probe, &result->probes) {
		struct json_object *object = json_put(probes, probe->name, json_new_object());

		json_put_string(object, "description", probe->description);
		put_seconds(object, "every", probe->every_ns);
		put_seconds(object, "within", probe->within_ns);
	}
	VEC_EACH(phase, &report->phases)
		json_append(phases, phase_json(result, phase));
	json_put_list(json, "instances", &instance_history_codec, &result->instances);
	print_json(out, json_pretty(json));
}
