#include "experiment/injections.h"

#include "base/clock.h"
#include "base/file.h"
#include "experiment/folder.h"
#include "experiment/targets.h"

static void injection_free(struct injection *injection)
{
	fd_close(&injection->worker.socket);
	free(injection->identity);
	free(injection->name);
	free(injection->trace_file);
}

static void launch(struct experiment_state *state, size_t target,
		   const struct attach_instance *instance)
{
	const struct experiment_phase *phase = &state->experiment->phases.items[state->phase];
	uint64_t origin = state->phases.items[state->phase].times.origin_ns;
	struct injection *injection = VEC_ADD(&state->injections);
	struct error err = { 0 };

	*injection =
		(struct injection){ .phase = state->phase,
				    .target = target,
				    .identity = xstrdup(instance->identity),
				    .name = xstrdup(instance->name),
				    .from_ns = origin == NEVER ? 0 : state_now(state) - origin };
	if (phase->rules.items[target].rules.count)
		injection->trace_file = xformat(TRACES_FOLDER "/%d-%zu.jsonl", state->phase + 1,
						++state->phases.items[state->phase].traces);

	AUTO_FREE char *path = injection->trace_file
				       ? xformat("%s/%s", state->folder, injection->trace_file)
				       : NULL;
	const struct injector_job job = { phase, target, instance, path, state->engine };

	if (injector_start(&state->workers, &job, &injection->worker, &err) < 0)
		state_fail(state, &err);
}

static struct injection *find(const struct experiment_state *state, size_t target,
			      const char *identity)
{
	VEC_EACH(injection, &state->injections)
		if (injection->phase == state->phase && injection->target == target &&
		    strcmp(injection->identity, identity) == 0)
			return injection;
	return NULL;
}

/*
 * Two tracers cannot share a process, so those of earlier phases and earlier instances must go
 * before another starts. Returns whether they have.
 */
static bool dismiss_stale(struct experiment_state *state)
{
	bool none = true;

	VEC_EACH(injection, &state->injections) {
		const struct target_state *target = &state->targets.items[injection->target];

		if (injection->worker.socket < 0 ||
		    (injection->phase == state->phase &&
		     attach_instances_find(&target->instances, injection->identity)))
			continue;
		worker_dismiss(&injection->worker);
		none = false;
	}
	return none;
}

static void start_ready(struct experiment_state *state)
{
	uint64_t origin = state->phases.items[state->phase].times.origin_ns;

	VEC_EACH(injection, &state->injections) {
		const struct injector_start start = { state->zero_ns + origin, injection->from_ns };

		if (origin == NEVER || injection->stage != INJECTION_READY)
			continue;
		worker_send(&injection->worker, &start, sizeof(start));
		injection->stage = INJECTION_STARTING;
	}
}

bool injections_keep(struct experiment_state *state, enum injection_stage stage)
{
	const struct experiment_phase *phase = &state->experiment->phases.items[state->phase];

	if (!phase->faults.count)
		return true;
	bool may_launch = dismiss_stale(state), reached = true;

	start_ready(state);
	for (size_t target = 0; target < state->targets.count; target++)
		VEC_EACH(instance, &state->targets.items[target].instances.list) {
			const struct injection *injection = find(state, target, instance->identity);

			if (!phase_concerns(phase, target) || state->result->aborted)
				break;
			reached &= injection && injection->stage >= stage;
			if (!injection && may_launch)
				launch(state, target, instance);
		}
	return reached;
}

static void end_span(struct injection *injection, struct phase_result *phase, size_t fault,
		     uint64_t at_ns)
{
	if (injection->spans[fault])
		phase->faults.items[fault].spans.items[injection->spans[fault] - 1].end_ns = at_ns;
	injection->spans[fault] = 0;
}

static void record_fault(struct experiment_state *state, struct injection *injection,
			 const struct injector_message *message)
{
	struct phase_result *phase = &state->result->phases.items[injection->phase];
	struct fault_history *fault = &phase->faults.items[message->fault];
	uint64_t at_ns = state_time(state, message->at_ns);

	fault->fired += message->fired - injection->fired[message->fault];
	injection->fired[message->fault] = message->fired;
	if (message->text.message[0] && !fault->unfired_reason)
		fault->unfired_reason = xstrdup(message->text.message);
	if (message->news == INJECTOR_FAULT_BEGAN) {
		*VEC_ADD(&fault->spans) =
			(struct fault_span){ xstrdup(injection->name), at_ns, at_ns };
		if (fault->kind != EXPERIMENT_KILL)
			injection->spans[message->fault] = fault->spans.count;
		view_line(&state->view, at_ns, TONE_FAULT, "fault", "%s: %s", injection->name,
			  fault->text);
	} else if (message->news == INJECTOR_FAULT_ENDED) {
		end_span(injection, phase, message->fault, at_ns);
		view_line(&state->view, at_ns, TONE_PLAIN, "end", "%s: %s", injection->name,
			  fault->text);
	}
}

static void fail(struct experiment_state *state, struct injection *injection, struct error err)
{
	injection->stage = INJECTION_DONE;
	/* A signal that aborted the experiment may have reached all of its processes. */
	if (state->result->aborted && !state->failed) {
		state_warn(state, "%s", err.message);
		return;
	}
	target_error(state->experiment, injection->target, &err);
	state_fail(state, &err);
}

static void record(struct experiment_state *state, struct injection *injection,
		   const struct injector_message *message)
{
	struct phase_result *phase = &state->result->phases.items[injection->phase];
	const char *target = state->experiment->targets.items[injection->target].name;

	switch (message->news) {
	case INJECTOR_READY:
		injection->stage = INJECTION_READY;
		if (injection->trace_file)
			*VEC_ADD(&phase->traces) = (struct saved_trace){
				.file = TAKE(injection->trace_file),
				.target = xstrdup(target),
				.instance = xstrdup(injection->name),
				.start_ns = state_time(state, message->at_ns),
			};
		break;
	case INJECTOR_STARTED:
		injection->stage = INJECTION_HOLDING;
		break;
	case INJECTOR_DONE:
		injection->stage = INJECTION_DONE;
		break;
	case INJECTOR_WARNING:
		state_warn(state, "%s, on %s: %s", phase->name, target, message->text.message);
		break;
	case INJECTOR_FAILED:
		fail(state, injection, message->text);
		break;
	default:
		record_fault(state, injection, message);
	}
}

static void receive(struct experiment_state *state, struct injection *injection)
{
	struct phase_result *phase = &state->result->phases.items[injection->phase];
	struct error err = { 0 };

	for (void *message = NULL; (message = worker_receive(&state->workers, &injection->worker));
	     free(message))
		record(state, injection, message);
	if (injection->worker.socket >= 0 || injection->stage == INJECTION_DONE)
		return;
	for (size_t i = 0; i < phase->faults.count; i++)
		end_span(injection, phase, i, state_now(state));
	error_fill(&err, ECHILD, "the process that injects into %s has died", injection->name);
	fail(state, injection, err);
}

void injections_receive(struct experiment_state *state)
{
	size_t kept = 0;

	VEC_EACH(injection, &state->injections)
		receive(state, injection);
	VEC_EACH(injection, &state->injections)
		if (injection->worker.socket < 0 && injection->phase != state->phase)
			injection_free(injection);
		else
			state->injections.items[kept++] = *injection;
	state->injections.count = kept;
}

void injections_end(struct experiment_state *state)
{
	VEC_EACH(injection, &state->injections)
		if (injection->stage <= INJECTION_READY)
			worker_dismiss(&injection->worker);
}

bool injections_are_done(const struct experiment_state *state)
{
	VEC_EACH(injection, &state->injections)
		if (injection->stage != INJECTION_DONE)
			return false;
	return true;
}

bool injections_have_exited(const struct experiment_state *state)
{
	VEC_EACH(injection, &state->injections)
		if (injection->worker.socket >= 0)
			return false;
	return true;
}

void injections_free(struct experiment_state *state)
{
	VEC_EACH(injection, &state->injections)
		injection_free(injection);
	VEC_FREE(&state->injections);
}
