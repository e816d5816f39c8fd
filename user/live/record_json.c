#include "live/record_json.h"

#include "base/clock.h"
#include "base/codec.h"
#include "base/hash.h"
#include "model/place.h"
#include "syscall/names.h"

#define MAX_CACHED_BACKTRACES 256

static const char *const recovery_states[] = {
	[RECOVERY_UNKNOWN] = "unknown",
	[RECOVERY_RECOVERED] = "recovered",
	[RECOVERY_NOT_RECOVERED] = "not_recovered",
};

static struct json_object *new_record(const char *type, uint64_t time_ns)
{
	struct json_object *object = json_new_object();

	json_put_string(object, "type", type);
	json_put_real(object, "time", clock_seconds(time_ns), 6);
	return object;
}

static struct json_object *encode_event(const struct event *event, uint64_t time_ns)
{
	struct json_object *object = event_to_json(event, event->time_ns - time_ns);
	int fd;

	if (trace_event_descriptor(event, &fd))
		json_put_int(object, "descriptor", fd);
	return object;
}

static void release_json(void *json)
{
	json_object_put(json);
}

void record_encoder_free(struct record_encoder *encoder)
{
	map_free(&encoder->backtraces, release_json);
}

static struct json_object *encode_backtrace(struct record_encoder *encoder,
					    const struct backtrace *backtrace)
{
	uint64_t key = HASH_START;

	/* A stack's id omits the modules' directories. An interpreted offset is in its function. */
	VEC_EACH(frame, &backtrace->frames) {
		key = hash_number(hash_string(key, frame->module), frame->offset);
		key = hash_number(hash_string(key, or_empty(frame->function)), frame->line);
	}
	struct json_object *json = map_get(&encoder->backtraces, key);

	if (!json) {
		if (encoder->backtraces.count >= MAX_CACHED_BACKTRACES)
			record_encoder_free(encoder);
		json = codec_encode(&backtrace_codec, backtrace);
		/* Caches the printed text too. */
		json_object_set_serializer(json, json_object_userdata_to_json_string,
					   xstrdup(json_line(json)), json_object_free_userdata);
		map_put(&encoder->backtraces, key, json);
	}
	return json_object_get(json);
}

static struct json_object *encode_fault(struct record_encoder *encoder,
					const struct trace_fault *fault, uint64_t time_ns)
{
	struct json_object *object = encode_event(fault->event, time_ns);

	json_put_u64(object, "id", fault->id);
	if (!fault->backtrace)
		return object;
	const char *unsupported = fault->event->stack->unsupported;

	/* The interpreter's own code would pass for the user's. */
	if (unsupported)
		json_put_string(object, "no_source_frames", unsupported);
	else
		json_put_location(object, backtrace_place(fault->backtrace));
	json_put(object, "stack", encode_backtrace(encoder, fault->backtrace));
	return object;
}

static void put_aftermath(struct json_object *object, const struct trace_aftermath *aftermath)
{
	const struct fault_ref *fault = aftermath->fault;

	json_put_u64(object, "fault", fault->id);
	json_put_string(object, "syscall", fault->call->name);
	if (fault->error)
		json_put_string(object, "errno", errno_label(fault->error).text);
	json_put_string(object, "path", fault->path);
	json_put_int(object, "pid", fault->pid);
	json_put_int(object, "tid", fault->tid);
	codec_encode_into(&aftermath_summary_codec, aftermath->summary, object);
}

static void put_calls(struct json_object *object, const struct call_rates *calls)
{
	struct json_object *array = json_put(object, "calls", json_new_array());

	VEC_EACH(rate, &calls->rates) {
		struct json_object *item = json_append(array, json_new_object());

		json_put_string(item, "syscall", rate->call->name);
		if (rate->abi != ABI_64)
			json_put_string(item, "abi", abi_name(rate->abi));
		json_put_u64(item, "calls", rate->calls);
		json_put_real(item, "per_second", rate->per_second, 1);
		json_put_u64(item, "errors", rate->errors);
		json_put_u64(item, "waits", rate->waits);
		json_put_u64(item, "faults", rate->faults);
	}
}

static void put_recovery(struct json_object *object, const struct recovery_result *recovery)
{
	json_put_string(object, "state", recovery_states[recovery->state]);
	json_put_string(object, "why", text_string(&recovery->reason));
	json_put_u64(object, "crashes", recovery->crashes);
}

static void put_summary(struct json_object *object, const struct trace_summary *summary)
{
	const struct trace_totals *totals = summary->totals;

	/* First, because the recording engine's "lost" replaces the injecting engine's. */
	json_object_object_foreach(totals->event_log_summary, key, value) {
		json_put(object, key, json_object_get(value));
	}
	json_put_u64(object, "fired", totals->fired);
	json_put_u64(object, "lost", totals->lost);
	json_put_string(object, "recorder", totals->recorder);
	if (totals->ended)
		json_put_string(object, "ended", totals->ended);
	else
		json_put_int(object, "status", totals->status);
	json_put_u64(object, "dropped", summary->dropped);

	struct json_object *outcomes = json_put(object, "outcomes", json_new_object());

	VEC_EACH(item, &summary->outcomes->counts)
		json_put_u64(outcomes, item->outcome, item->count);
	put_calls(object, summary->calls);
}

static struct json_object *encode(struct record_encoder *encoder, const struct trace_record *record)
{
	struct json_object *object = NULL;

	switch (record->type) {
	case TRACE_FAULT:
		return encode_fault(encoder, &record->fault, record->time_ns);
	case TRACE_ERROR:
	case TRACE_PROCESS:
		return encode_event(record->event, record->time_ns);
	case TRACE_AFTERMATH:
		object = new_record("aftermath", record->time_ns);
		put_aftermath(object, &record->aftermath);
		break;
	case TRACE_RATES:
		object = new_record("rates", record->time_ns);
		json_put_real(object, "seconds", clock_seconds(record->rates.interval_ns), 3);
		put_calls(object, record->rates.calls);
		break;
	case TRACE_HIDDEN: /* JSON output has every fault */
		break;
	case TRACE_FAULTS_ENDED:
		object = new_record("faults_ended", record->time_ns);
		json_put_string(object, "ended", record->end_reason);
		break;
	case TRACE_RECOVERY:
		object = new_record("recovery", record->time_ns);
		put_recovery(object, record->recovery);
		break;
	case TRACE_SUMMARY:
		object = new_record("summary", record->time_ns);
		put_summary(object, &record->summary);
		break;
	}
	return object;
}

void record_to_json(struct record_encoder *encoder, const struct trace_record *record,
		    struct text *out)
{
	AUTO_JSON struct json_object *object = encode(encoder, record);

	if (!object)
		return;
	text_add(out, json_line(object));
	text_add(out, "\n");
}
