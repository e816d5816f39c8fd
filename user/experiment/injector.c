#include "experiment/injector.h"

#include "base/clock.h"
#include "cgroup/pause.h"
#include "cgroup/signal.h"
#include "engine/summary.h"
#include "engine/unfired.h"
#include "live/live.h"
#include "live/totals.h"
#include "session/attach.h"
#include "session/foreground.h"

#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define POLL_INTERVAL (50 * MILLISECOND)
#define AFTERMATH_TIME (1500 * MILLISECOND)

struct injector {
	const struct injector_job *job;
	const struct worker *self;
	struct attachment attachment;
	struct live *live; /* NULL without rules */
	struct pause pause;
	struct injector_start start;
	bool dismissed, signalled;
	struct fault_state {
		bool holds;
		uint64_t fired;
		uint64_t next_kill_ns;
	} faults[PHASE_MAX_FAULTS];
};

#define OWN_FAULTS_EACH(fault, injector)                                                           \
	VEC_EACH(fault, &(injector)->job->phase->faults)                                           \
		if ((fault)->target == (injector)->job->target)

static size_t index_of(const struct injector *injector, const struct experiment_fault *fault)
{
	return fault - injector->job->phase->faults.items;
}

static void tell(const struct injector *injector, struct injector_message message)
{
	message.at_ns = clock_now();
	worker_send(injector->self, &message, sizeof(message));
}

static void tell_news(const struct injector *injector, enum injector_news news, size_t fault)
{
	tell(injector, (struct injector_message){ .news = news,
						  .fault = fault,
						  .fired = injector->faults[fault].fired });
}

static void tell_warning(const struct injector *injector, const char *text)
{
	struct injector_message warning = { .news = INJECTOR_WARNING };

	error_fill(&warning.text, 0, "%s", text);
	tell(injector, warning);
}

/* Keeps the engine working until the deadline. Returns whether the start has come. */
static bool wait_until(struct injector *injector, uint64_t deadline)
{
	struct pollfd socket = { .fd = injector->self->socket, .events = POLLIN };
	const struct loop_event event =
		loop_wait(&injector->attachment.session.loop, &socket, deadline);
	bool has_start = event.kind == LOOP_READY &&
			 recv(socket.fd, &injector->start, sizeof(injector->start), 0) > 0;

	injector->signalled |=
		event.kind == LOOP_SIGNAL && (event.signal == SIGINT || event.signal == SIGTERM ||
					      event.signal == SIGHUP || event.signal == SIGQUIT);
	injector->dismissed |= injector->signalled || (event.kind == LOOP_READY && !has_start);
	return has_start;
}

static uint64_t tick(void *live)
{
	return live_tick(live);
}

static int attach(struct injector *injector, struct error *err)
{
	const struct injector_job *job = injector->job;
	struct ruleset *rules = &job->phase->rules.items[job->target];
	struct attachment *attachment = &injector->attachment;
	const struct live_settings view = {
		.path = job->trace_path, .json = true, .without_rates = true, .rules = rules
	};

	if (attach_instance_open(job->instance, &attachment->target, err) < 0)
		return -1;
	if (!job->trace_path)
		return loop_open(&attachment->session.loop, foreground_signals(), err);
	if (attach_resolve_paths(&attachment->target, rules, err) < 0 ||
	    live_open(&view, &injector->live, err) < 0)
		return -1;
	const struct engine_run run = live_engine_run(injector->live, rules);

	if (attach_open(attachment, job->engine, &run, err) < 0)
		return -1;
	if (engine_is_tracer(attachment->session.engine))
		tell_warning(injector,
			     "ptrace injects, which slows every system call of the target");
	if (attachment->session.no_sampler_reason.message[0]) {
		AUTO_FREE char *text = xformat(NO_SAMPLER_WARNING ": %s",
					       attachment->session.no_sampler_reason.message);

		tell_warning(injector, text);
	}
	live_start(injector->live, attachment->session.engine->stats, attachment->target.root);
	attachment->session.loop.ticker = (struct ticker){ tick, injector->live };
	return 0;
}

static int switch_fault(struct injector *injector, const struct experiment_fault *fault, bool on,
			struct error *err)
{
	size_t index = index_of(injector, fault);
	struct fault_state *state = &injector->faults[index];

	if (fault_uses_engine(fault))
		engine_pause_rule(injector->attachment.session.engine, fault->rule, !on);
	if (state->holds == on)
		return 0;
	if (fault->kind == EXPERIMENT_PAUSE && !on)
		pause_end(&injector->pause);
	if (fault->kind == EXPERIMENT_PAUSE && on) {
		if (pause_begin(&injector->attachment.target, &injector->pause, err) < 0)
			return -1;
		state->fired++;
	}
	state->holds = on;
	tell_news(injector, on ? INJECTOR_FAULT_BEGAN : INJECTOR_FAULT_ENDED, index);
	return 0;
}

static int kill_target(struct injector *injector, const struct experiment_fault *fault,
		       struct error *err)
{
	size_t index = index_of(injector, fault);

	if (attach_target_signal(&injector->attachment.target, fault->signal, err) < 0)
		return -1;
	injector->faults[index].fired++;
	tell_news(injector, INJECTOR_FAULT_BEGAN, index);
	return 0;
}

/* Brings the faults to where they should be at that time of the phase. */
static int advance(struct injector *injector, uint64_t now_ns, struct error *err)
{
	OWN_FAULTS_EACH(fault, injector)
	{
		struct fault_state *state = &injector->faults[index_of(injector, fault)];
		bool is_due = fault->start_ns <= now_ns && now_ns < fault->end_ns;

		if (fault->kind != EXPERIMENT_KILL) {
			if (is_due != state->holds &&
			    switch_fault(injector, fault, is_due, err) < 0)
				return -1;
		} else if (state->next_kill_ns <= now_ns) {
			state->next_kill_ns = fault_next_change(fault, now_ns + 1);
			if (kill_target(injector, fault, err) < 0)
				return -1;
		}
	}
	return 0;
}

static uint64_t next_change(const struct injector *injector, uint64_t now_ns)
{
	uint64_t next = MIN(injector->job->phase->duration_ns, now_ns + POLL_INTERVAL);

	OWN_FAULTS_EACH(fault, injector)
	next = MIN(next, fault_next_change(fault, now_ns + 1));
	return next;
}

static void tell_counts(struct injector *injector, bool are_final)
{
	const struct engine *engine = injector->attachment.session.engine;

	OWN_FAULTS_EACH(fault, injector)
	{
		struct injector_message count = { .news = INJECTOR_FAULT_COUNT,
						  .fault = index_of(injector, fault) };

		if (!fault_uses_engine(fault))
			continue;
		AUTO_FREE char *why =
			are_final ? explain_unfired_rule(engine, injector->attachment.rules,
							 fault->rule)
				  : NULL;

		count.fired = engine_rule_counts(engine, fault->rule).fired;
		if (why)
			error_fill(&count.text, 0, "%s", why);
		if (why || count.fired != injector->faults[count.fault].fired)
			tell(injector, count);
		injector->faults[count.fault].fired = count.fired;
	}
}

static bool has_target(const struct injector *injector)
{
	return attach_target_state(&injector->attachment.target) == ATTACH_TARGET_RUNNING;
}

static uint64_t phase_time(const struct injector *injector)
{
	return clock_now() - injector->start.origin_ns;
}

/* Arms the engine with every rule paused, so that `advance` alone decides which hold. */
static int begin(struct injector *injector, struct error *err)
{
	OWN_FAULTS_EACH(fault, injector)
	{
		injector->faults[index_of(injector, fault)].next_kill_ns =
			fault_next_change(fault, injector->start.from_ns);
		if (switch_fault(injector, fault, false, err) < 0)
			return -1;
	}
	if (injector->live)
		attach_arm(&injector->attachment);
	return 0;
}

static int hold(struct injector *injector, struct error *err)
{
	uint64_t now_ns = phase_time(injector);

	if (begin(injector, err) < 0 || advance(injector, now_ns, err) < 0)
		return -1;
	tell_news(injector, INJECTOR_STARTED, 0);
	for (;;) {
		wait_until(injector, injector->start.origin_ns + next_change(injector, now_ns));
		now_ns = phase_time(injector);
		if (injector->dismissed || now_ns >= injector->job->phase->duration_ns ||
		    !has_target(injector))
			return 0;
		if (advance(injector, now_ns, err) < 0)
			return -1;
		tell_counts(injector, false);
	}
}

static void warn_of_losses(const struct injector *injector)
{
	AUTO(strings_free)
	struct strings losses = engine_describe_losses(injector->attachment.session.engine,
						       injector->attachment.rules);

	VEC_EACH(loss, &losses)
		tell_warning(injector, *loss);
}

static void end_faults(struct injector *injector)
{
	pause_end(&injector->pause);
	if (injector->live) {
		attach_disarm(&injector->attachment);
		tell_counts(injector, true);
		warn_of_losses(injector);
	}
	for (size_t i = 0; i < PHASE_MAX_FAULTS; i++)
		if (injector->faults[i].holds)
			tell_news(injector, INJECTOR_FAULT_ENDED, i);
	tell_news(injector, INJECTOR_DONE, 0);
}

/* Goes on observing for a moment, unless that would keep the target under ptrace. */
static int finish_trace(struct injector *injector, struct error *err)
{
	struct attachment *attachment = &injector->attachment;
	struct session *session = &attachment->session;
	const char *ended = attach_end_name(!has_target(injector) ? END_EXITED
					    : injector->dismissed ? END_SIGNAL
								  : END_DURATION);
	uint64_t deadline = clock_now() + AFTERMATH_TIME;

	if (engine_is_tracer(session->engine))
		attach_detach(attachment);
	session_flush(session);
	live_faults_ended(injector->live, ended);
	while (!injector->dismissed && (attachment->attached || session->recorder) &&
	       !live_has_seen_enough(injector->live) && has_target(injector) &&
	       clock_now() < deadline)
		wait_until(injector, clock_now() + POLL_INTERVAL);
	attach_detach(attachment);
	session_flush(session);

	AUTO(trace_totals_free) struct trace_totals totals = trace_totals_of(session);

	totals.ended = ended;
	return live_finish(
		injector->live,
		&(struct target_exit){ .exited = !has_target(injector), .wait_status = -1 },
		&totals, err);
}

static int work(struct injector *injector, struct error *err)
{
	if (attach(injector, err) < 0)
		return -1;
	tell_news(injector, INJECTOR_READY, 0);
	while (!injector->dismissed && !wait_until(injector, NEVER))
		;
	const struct engine *engine = injector->attachment.session.engine;
	int result = injector->dismissed ? 0 : hold(injector, err);

	/* A target that ends while it gets a fault is no failure of the experiment's. */
	if (!has_target(injector))
		result = 0;
	else if (injector->signalled || (injector->live && engine_packet_losses(engine).relay_died))
		result = error_set(
			err, "a signal to one of sysfault's processes ended the faults on %s early",
			injector->job->instance->name);
	if (result < 0)
		tell(injector, (struct injector_message){ .news = INJECTOR_FAILED, .text = *err });
	end_faults(injector);
	return injector->live ? finish_trace(injector, err) : 0;
}

int injector_start(struct workers *workers, const struct injector_job *job, struct worker *out,
		   struct error *err)
{
	int forked = worker_fork(workers, "injector", out, err);

	if (forked <= 0)
		return forked;
	struct injector injector = { .job = job, .self = out };
	struct injector_message failure = { .news = INJECTOR_FAILED };
	int result = work(&injector, &failure.text);

	attach_close(&injector.attachment);
	if (result < 0 && (injector.start.origin_ns || attach_instance_is_running(job->instance)))
		tell(&injector, failure);
	else if (result < 0)
		tell_news(&injector, INJECTOR_DONE, 0);
	_exit(0);
}
