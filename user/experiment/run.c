#include "experiment/run.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/file.h"
#include "experiment/attempts.h"
#include "experiment/folder.h"
#include "experiment/injections.h"
#include "experiment/new_result.h"
#include "experiment/prober.h"
#include "experiment/targets.h"
#include "syscall/names.h"

#include <inttypes.h>
#include <sys/param.h>

#define WORKER_TIMEOUT (120 * SECOND) /* loading eBPF takes long under emulation */
#define ABORT_TIMEOUT (5 * SECOND)    /* a thread in uninterruptible sleep delays a tracer */
#define TOLERANT_CHECKS 3	      /* before the start, for a probe with max_errors */

static void show_verdict(struct experiment_state *state, const struct phase_result *phase)
{
	uint64_t fired = phase_fired(phase), now = state_now(state);

	if (phase->state == PHASE_PASSED && fired)
		view_line(&state->view, now, TONE_GOOD, "passed", "%s, with %" PRIu64 " fault%s",
			  phase->name, fired, plural(fired));
	else if (phase->state == PHASE_PASSED)
		view_line(&state->view, now, TONE_GOOD, "passed", "%s", phase->name);
	VEC_EACH(reason, &phase->reasons)
		view_line(&state->view, now, TONE_BAD, "failed", "%s: %s", phase->name, *reason);
}

static void judge_next(struct experiment_state *state)
{
	size_t index = state->judged++;

	phase_judge(state->experiment, index, state->phases.items[index].times, state->result);
	show_verdict(state, &state->result->phases.items[index]);
}

static bool can_judge_next(const struct experiment_state *state)
{
	return state->judged < state->phases.count &&
	       state->result->phases.items[state->judged].end_ns &&
	       !state->phases.items[state->judged].waiting;
}

/* Waits for one event, until `deadline` at most, and records whatever has arrived. */
static void step(struct experiment_state *state, uint64_t deadline)
{
	uint64_t attempt = state->result->aborted ? NEVER : attempts_send(state);
	uint64_t redraw = view_refresh(&state->view, state->result, state->phase, state_now(state));
	int signal =
		workers_wait(&state->workers, state->zero_ns + MIN(deadline, MIN(attempt, redraw)));

	if (signal)
		state_abort(state, "interrupted by %s", signal_label(signal).text);
	attempts_receive(state);
	targets_receive(state);
	injections_receive(state);
	while (can_judge_next(state))
		judge_next(state);
}

/* One step of a wait for the workers that began at `since_ns`. Returns whether to go on. */
static bool step_for(struct experiment_state *state, uint64_t since_ns, uint64_t timeout_ns,
		     const char *what)
{
	struct error err = { 0 };

	if (state_now(state) > since_ns + timeout_ns) {
		error_fill(&err, ETIMEDOUT, "%s took more than %s", what,
			   duration_label(timeout_ns).text);
		state_fail(state, &err);
	}
	if (!state->result->aborted)
		step(state, NEVER);
	return !state->result->aborted;
}

#define AWAIT(state, condition, timeout_ns, what)                                                  \
	for (uint64_t since_ns = state_now(state);                                                 \
	     !(condition) && step_for(state, since_ns, timeout_ns, what);)

static uint64_t attempts_timeout(const struct experiment_state *state)
{
	uint64_t longest = 0;

	VEC_EACH(probe, &state->experiment->probes)
		longest = MAX(longest, probe->probe.within_ns);
	return longest + WORKER_TIMEOUT;
}

/* Makes another attempt, or aborts, unless the probe has held. Returns whether it has. */
static bool check_probe(struct experiment_state *state, size_t index)
{
	const struct experiment_probe *probe = &state->experiment->probes.items[index];
	const struct probe_history *history = &state->result->probes.items[index];
	size_t made = history->attempts.count;
	bool tolerant = probe->thresholds.max_errors || probe->thresholds.max_error_percent > 0;

	if (made && history->attempts.items[made - 1].outcome == ATTEMPT_OK)
		return true;
	if (made < (tolerant ? TOLERANT_CHECKS : 1))
		attempts_request(state, index);
	else
		state_abort(state,
			    "not started, since probe %s does not hold without any fault: %s",
			    probe->name, history->attempts.items[made - 1].error);
	return false;
}

static void check_probes(struct experiment_state *state)
{
	for (bool held = false; !held && !state->result->aborted;) {
		held = true;
		for (size_t i = 0; i < state->probes.count; i++)
			held &= check_probe(state, i);
		AWAIT(state, !state->first_check, attempts_timeout(state), "checking the probes");
	}
}

/* What `report` finds if sysfault is killed from now on. */
static void save_unfinished(struct experiment_state *state)
{
	struct experiment_result unfinished = *state->result;
	char reason[] = "sysfault was killed, or is still running; this is what it had saved";
	struct error err = { 0 };

	unfinished.aborted = true;
	unfinished.abort_reason = reason;
	unfinished.duration_ns = state_now(state);
	if (experiment_result_save(&unfinished, state->folder, &err) < 0)
		state_fail(state, &err);
}

static void begin_phase(struct experiment_state *state)
{
	const struct experiment_phase *phase = &state->experiment->phases.items[++state->phase];
	struct phase_result *result = &state->result->phases.items[state->phase];

	result->state = PHASE_ABORTED;
	result->start_ns = state_now(state);
	VEC_ADD(&state->phases)->times = (struct phase_times){ result->start_ns, NEVER };
	VEC_EACH(expected, &phase->expectations)
		*VEC_ADD(&result->probes) =
			(struct probe_tally){ .may_fail = expected->may_fail,
					      .must_fail = expected->must_fail };
	view_line(&state->view, result->start_ns, TONE_PLAIN, "phase", "%s, for %s", phase->name,
		  duration_label(phase->duration_ns).text);
	result->end_ns = result->start_ns;
	save_unfinished(state);
	result->end_ns = 0;
}

/* The phase's time starts once every target is attached, so that its faults begin together. */
static void run_phase(struct experiment_state *state)
{
	begin_phase(state);

	struct phase_result *result = &state->result->phases.items[state->phase];
	struct phase_times *times = &state->phases.items[state->phase].times;

	AWAIT(state, injections_keep(state, INJECTION_READY), WORKER_TIMEOUT, "attaching");
	times->origin_ns = state_now(state);
	AWAIT(state, injections_keep(state, INJECTION_HOLDING), WORKER_TIMEOUT, "injecting");
	attempts_schedule(state, state_now(state));
	do {
		injections_keep(state, INJECTION_HOLDING);
		step(state, times->origin_ns + result->planned_ns);
	} while (!state->result->aborted &&
		 state_now(state) < times->origin_ns + result->planned_ns);
	injections_end(state);
	AWAIT(state, injections_are_done(state), WORKER_TIMEOUT, "ending the faults");
	if (!state->result->aborted) {
		result->end_ns = state_now(state);
		result->state = PHASE_PASSED;
	}
}

static void finish(struct experiment_state *state)
{
	struct experiment_result *result = state->result;

	attempts_schedule(state, NEVER);
	while (can_judge_next(state))
		judge_next(state);
	AWAIT(state, state->judged == state->phases.count && injections_have_exited(state),
	      attempts_timeout(state), "waiting for the last attempts");

	uint64_t deadline = state_now(state) + ABORT_TIMEOUT;

	while (!injections_have_exited(state) && state_now(state) < deadline)
		step(state, deadline);
	if (!injections_are_done(state))
		state_warn(state,
			   "a target has not let its tracer go yet, but gets no more faults");
	result->duration_ns = state_now(state);
	while (state->judged < state->phases.count) {
		struct phase_result *phase = &result->phases.items[state->judged];

		phase->state = PHASE_ABORTED;
		if (!phase->end_ns)
			phase->end_ns = result->duration_ns;
		judge_next(state);
	}
	result->passed = !result->aborted;
	VEC_EACH(phase, &result->phases)
		result->passed &= phase->state == PHASE_PASSED;
}

static void state_free(struct experiment_state *state)
{
	injections_free(state);
	targets_free(state);
	fd_close(&state->prober.socket);
	VEC_FREE(&state->probes);
	VEC_FREE(&state->phases);
	workers_close(&state->workers);
	view_close(&state->view);
}

static int start_workers(struct experiment_state *state, struct error *err)
{
	VEC_EACH(probe, &state->experiment->probes)
		VEC_ADD(&state->probes)->next_ns = NEVER;
	if (workers_open(&state->workers, err) < 0 ||
	    prober_start(&state->workers, state->experiment, &state->prober, err) < 0 ||
	    targets_watch(state, err) < 0)
		return -1;
	AWAIT(state, targets_are_listed(state), WORKER_TIMEOUT, "finding the targets");
	*err = state->failure;
	return state->failed ? -1 : 0;
}

int experiment_run(const struct experiment *experiment, const struct experiment_settings *settings,
		   struct experiment_result *result, bool *saved, struct error *err)
{
	AUTO(state_free)
	struct experiment_state state = { .experiment = experiment,
					  .folder = settings->folder,
					  .engine = settings->engine,
					  .result = result,
					  .zero_ns = clock_now(),
					  .phase = -1,
					  .prober.socket = -1 };

	*result = new_result(experiment, settings->command);
	view_open(&state.view);
	if (start_workers(&state, err) < 0)
		return -1;
	AUTO_FD int lock = folder_prepare(settings->folder, err);

	if (lock < 0)
		return -1;
	check_probes(&state);
	while (!result->aborted && state.phases.count < experiment->phases.count)
		run_phase(&state);
	finish(&state);
	*saved = experiment_result_save(result, settings->folder, err) == 0;
	if (state.failed)
		*err = state.failure;
	return *saved && !state.failed ? 0 : -1;
}
