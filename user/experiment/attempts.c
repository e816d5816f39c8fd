#include "experiment/attempts.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/quote.h"

#include <inttypes.h>
#include <sys/param.h>

#define QUIET_TIME SECOND /* between the lines about a probe that keeps changing */

static size_t *waiting_in(struct experiment_state *state, int phase)
{
	return phase < 0 ? &state->first_check : &state->phases.items[phase].waiting;
}

void attempts_request(struct experiment_state *state, size_t probe)
{
	const struct probe_request request = { probe, state->phase };

	*waiting_in(state, state->phase) += worker_send(&state->prober, &request, sizeof(request));
}

void attempts_schedule(struct experiment_state *state, uint64_t at_ns)
{
	VEC_EACH(probe, &state->probes)
		probe->next_ns = at_ns;
}

uint64_t attempts_send(struct experiment_state *state)
{
	uint64_t now = state_now(state), next = NEVER;

	for (size_t i = 0; i < state->probes.count; i++) {
		struct probe_state *probe = &state->probes.items[i];
		uint64_t every = state->experiment->probes.items[i].every_ns;

		if (probe->next_ns <= now) {
			attempts_request(state, i);
			probe->next_ns += roundup(now - probe->next_ns + 1, every);
		}
		next = MIN(next, probe->next_ns);
	}
	return next;
}

static bool is_allowed(const struct experiment_state *state, int phase, size_t probe,
		       const struct probe_attempt *attempt)
{
	return phase_allows_failure(&state->experiment->phases.items[phase],
				    state->phases.items[phase].times, probe, attempt->start_ns,
				    attempt->start_ns + attempt->latency_ns);
}

/*
 * A failure belongs to the phase in which its attempt started, unless a later phase's faults met
 * the attempt on its way and explain it better.
 */
static void judge_failure(const struct experiment_state *state, size_t probe,
			  struct probe_attempt *attempt)
{
	const struct experiment_phase *phases = state->experiment->phases.items;
	bool allowed = attempt->phase >= 0 && is_allowed(state, attempt->phase, probe, attempt);

	for (int later = attempt->phase + 1;
	     attempt->phase >= 0 && !allowed && later <= state->phase; later++) {
		uint64_t origin = state->phases.items[later].times.origin_ns;

		if (!phases[later].faults.count || attempt->start_ns + attempt->latency_ns < origin)
			continue;
		allowed = is_allowed(state, later, probe, attempt);
		if (allowed || !phases[attempt->phase].faults.count)
			attempt->phase = later;
	}
	attempt->outcome = allowed ? ATTEMPT_ALLOWED : ATTEMPT_FAILED;
}

static void show_change(struct experiment_state *state, size_t index,
			const struct probe_attempt *attempt)
{
	struct probe_state *probe = &state->probes.items[index];
	const char *name = state->experiment->probes.items[index].name;
	uint64_t now = state_now(state);

	if (attempt->outcome == probe->shown ||
	    (attempt->outcome != ATTEMPT_FAILED && probe->shown_ns &&
	     now < probe->shown_ns + QUIET_TIME))
		return;
	probe->shown = attempt->outcome;
	probe->shown_ns = now;
	if (attempt->outcome == ATTEMPT_OK)
		view_line(&state->view, now, TONE_GOOD, "probe", "%s holds again", name);
	else if (attempt->outcome == ATTEMPT_ALLOWED)
		view_line(&state->view, now, TONE_FAULT, "probe", "%s fails, as it may: %s", name,
			  attempt->error);
	else
		view_line(&state->view, now, TONE_BAD, "probe", "%s fails: %s", name,
			  attempt->error);
}

static void count(struct experiment_state *state, size_t index, const struct probe_attempt *attempt)
{
	struct probe_tally *tally =
		&state->result->phases.items[attempt->phase].probes.items[index];
	const struct experiment_probe *probe = &state->experiment->probes.items[index];
	uint64_t *errors = &state->probes.items[index].errors_in_a_row;

	tally->ok += attempt->outcome == ATTEMPT_OK;
	tally->failed += attempt->outcome != ATTEMPT_OK;
	tally->allowed += attempt->outcome == ATTEMPT_ALLOWED;
	*errors =
		attempt->outcome == ATTEMPT_OK ? 0 : *errors + (attempt->outcome == ATTEMPT_FAILED);
	show_change(state, index, attempt);
	if (probe->abort_after && *errors >= probe->abort_after)
		state_abort(state, "probe %s failed %" PRIu64 " time%s in a row: %s", probe->name,
			    *errors, plural(*errors), attempt->error);
}

static void record(struct experiment_state *state, const struct probe_reply *reply)
{
	size_t probe = reply->request.probe;
	struct probe_attempt *attempt = VEC_ADD(&state->result->probes.items[probe].attempts);

	--*waiting_in(state, reply->request.phase);
	attempt->start_ns = state_time(state, reply->start_ns);
	attempt->latency_ns = reply->end_ns - reply->start_ns;
	attempt->phase = reply->request.phase;
	if (reply->error[0]) {
		attempt->error = quote_string(reply->error);
		judge_failure(state, probe, attempt);
	}
	if (attempt->phase >= 0)
		count(state, probe, attempt);
}

void attempts_receive(struct experiment_state *state)
{
	struct error err;

	for (void *reply = NULL; (reply = worker_receive(&state->workers, &state->prober));
	     free(reply))
		if (!state->result->aborted)
			record(state, reply);
	if (state->prober.socket < 0 && !state->result->aborted) {
		error_fill(&err, ECHILD, "%s has ended, so the probes are not watched",
			   PROBE_PROGRAM);
		state_fail(state, &err);
	}
}
