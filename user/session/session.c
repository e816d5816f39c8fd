#include "session/session.h"

#include "session/detach_guard.h"
#include "session/foreground.h"
#include "session/select.h"

#include <sched.h>
#include <sys/wait.h>

static const struct cgroup *cgroup_of(const struct session *session)
{
	return session->cgroup.group.path ? &session->cgroup.group : NULL;
}

static bool has_spare_core(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) == 0 && CPU_COUNT(&cores) > 1;
}

/* ptrace could record too, but only by stopping the target at every call. */
static int open_recorder(struct session *session, struct engine_request request,
			 struct engine_run *run, struct error *err)
{
	struct engine_run recording = *run;
	struct error ignored;

	recording.record &= ~SF_RECORD_FAULTS;
	request.run = &recording;
	if (!run->rules->rules.count ||
	    engine_open_recorder(&request, &session->recorder, &ignored) < 0) {
		run->record |= SF_RECORD_CALLS;
		return 0;
	}
	run->record &= ~SF_RECORD_PROCESSES;
	engine_set_recorder(session->engine, session->recorder);
	loop_add(&session->loop, session->recorder);
	return engine_load(session->recorder, &recording, err);
}

/* The faults do not depend on it, so a failure only leaves the trace without their stacks. */
static void open_sampler(struct session *session, struct engine_request request)
{
	const struct engine_run run = { .rules = session->rules,
					.record = SF_RECORD_SOCKETS | SF_RECORD_PROCESSES,
					.sink = request.run->sink,
					.sampled_engine = session->engine };
	AUTO(engine_close_at) struct engine *sampler = NULL;

	request.run = &run;
	if (engine_open_sampler(&request, &sampler, &session->no_sampler_reason) < 0 ||
	    engine_load(sampler, &run, &session->no_sampler_reason) < 0)
		return;
	session->sampler = TAKE(sampler);
	loop_add(&session->loop, session->sampler);
}

/*
 * The cgroup that eBPF filters on. ptrace follows a command by itself, and starts faster without
 * one.
 */
static const struct cgroup *cgroup_for_ebpf(struct session *session, bool for_ebpf,
					    struct error *no_cgroup)
{
	if (!session->target) {
		if (for_ebpf)
			temporary_cgroup_make(NULL, &session->cgroup, no_cgroup);
		return cgroup_of(session);
	}
	error_fill(no_cgroup, EOPNOTSUPP, "the target has one only in a v1 hierarchy");
	error_advise(no_cgroup, "use --engine ptrace, or auto");
	return session->target->is_v1 ? NULL : &session->target->cgroup;
}

int session_open(struct session *session, enum engine_choice choice, const struct engine_run *run,
		 struct error *err)
{
	struct engine_run own = *run;
	struct error no_cgroup = { 0 };

	if (loop_open(&session->loop, foreground_signals(), err) < 0)
		return -1;
	session->choice = choice;
	session->rules = run->rules;
	session->loop.may_spin = has_spare_core();

	bool for_ebpf = choice != ENGINE_PTRACE || run->record & SF_RECORD_STATS;
	const struct engine_request request = { choice, run,
						cgroup_for_ebpf(session, for_ebpf, &no_cgroup),
						&no_cgroup, .target = session->target };

	if (engine_choose(&request, &session->engine, &session->fallback_reason, err) < 0)
		return -1;
	bool traces = engine_is_tracer(session->engine);

	if (traces && session->target && detach_guard_fork(&session->target->parent_pid, err) < 0)
		return -1;
	if (traces && run->record & SF_RECORD_STATS &&
	    open_recorder(session, request, &own, err) < 0)
		return -1;
	if (engine_load(session->engine, &own, err) < 0)
		return -1;
	loop_add(&session->loop, session->engine);
	if (run->record & SF_RECORD_STATS && session->engine->packets)
		open_sampler(session, request);
	return 0;
}

int session_predict(struct attach_target *target, enum engine_choice choice,
		    const struct ruleset *rules, struct strings *mechanisms,
		    struct error *fallback_reason, struct error *err)
{
	struct session session = { .target = target };
	struct error no_cgroup = { 0 };
	const struct engine_request request = { choice,
						&(struct engine_run){ .rules = rules },
						cgroup_for_ebpf(&session, true, &no_cgroup),
						&no_cgroup,
						target,
						.dry_run = true };
	AUTO(engine_close_at) struct engine *engine = NULL;

	if (engine_choose(&request, &engine, fallback_reason, err) < 0)
		return -1;
	for (size_t i = 0; i < rules->rules.count; i++)
		strings_add(mechanisms, engine_rule_mechanism(engine, i));
	return 0;
}

void session_flush(struct session *session)
{
	for (size_t i = 0; i < session->loop.engine_count; i++)
		engine_flush(session->loop.engines[i]);
}

void session_finish_samples(struct session *session)
{
	if (session->sampler)
		engine_detach(session->sampler);
}

int session_run(struct session *session, char *const *argv, struct error *err)
{
	const struct spawn spawn = { argv, session->engine, cgroup_of(session), NULL, NULL };
	struct child child;

	session->wait_status = W_EXITCODE(EXIT_SYSFAULT, 0);
	engine_delay_start(session->engine, session->rules->start.delay_ns);
	if (spawn_start(&session->loop, &spawn, &child, err) < 0)
		return -1;
	session->wait_status = foreground_wait(&session->loop, child.pid);
	engine_disarm_sync(session->engine);
	session_flush(session);
	session_finish_samples(session);
	return spawn_finish(&child, argv[0], err);
}

void session_close(struct session *session)
{
	if (session->sampler)
		engine_close(TAKE(session->sampler));
	if (session->engine)
		engine_close(TAKE(session->engine));
	if (session->recorder)
		engine_close(TAKE(session->recorder));
	temporary_cgroup_remove(&session->cgroup);
	if (!session->target)
		foreground_reap();
	loop_close(&session->loop);
}
