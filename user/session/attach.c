#include "session/attach.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/process.h"
#include "base/process_path.h"
#include "session/detach_guard.h"

#include <sys/param.h>

#define POLL_INTERVAL (100 * MILLISECOND)
#define COUNT_POLL_INTERVAL (10 * MILLISECOND)
#define IDLE_TIMEOUT (3 * SECOND) /* a thread in uninterruptible sleep may never stop */

static int check_absolute(const struct attach_target *target, const struct strings *paths,
			  struct error *err)
{
	VEC_EACH(path, paths) {
		if (**path != '/') {
			error_fill(err, EINVAL,
				   "%s: %s has its own files, so the path must be absolute", *path,
				   target->label);
			return error_hint(err, "give it as the target sees it");
		}
	}
	return 0;
}

struct target_files {
	pid_t pid;
	const char *root;
};

static void resolve_inside(const void *context, const char *typed, struct strings *out)
{
	const struct target_files *files = context;
	AUTO_FREE char *clean = path_join("/", typed);
	AUTO_FREE char *real = process_resolve_path(files->pid, clean);

	strings_take(out, path_join(files->root, clean + 1));
	if (real && strings_find(out, real) < 0)
		strings_add(out, real);
}

int attach_resolve_paths(const struct attach_target *target, struct ruleset *rules,
			 struct error *err)
{
	AUTO_FREE char *root = target->pid ? process_link(target->pid, "root") : NULL;

	if (!root || (!target->root && strcmp(root, "/") == 0)) {
		ruleset_resolve_paths(rules);
		return 0;
	}
	VEC_EACH(rule, &rules->rules)
		if (check_absolute(target, &rule->paths, err) < 0 ||
		    check_absolute(target, &rule->except, err) < 0)
			return -1;
	ruleset_resolve_paths_with(rules, resolve_inside,
				   &(struct target_files){ target->pid, root });
	return 0;
}

/* Ctrl-Z is ignored: a stopped tracer would stop its target too. */
static void wait_until(struct attachment *attachment, uint64_t deadline)
{
	struct loop_event event = loop_wait(&attachment->session.loop, NULL, deadline);
	int signal = event.kind == LOOP_SIGNAL ? event.signal : 0;
	struct sigaction action = { 0 };

	if (signal == SIGHUP)
		sigaction(signal, NULL, &action);
	if (signal == DETACH_GUARD_SIGNAL || (signal == SIGHUP && action.sa_handler != SIG_IGN))
		attachment->exit_now = true;
	attachment->stop_requested |= signal == SIGINT || signal == SIGTERM;
}

static void wait_until_idle(struct attachment *attachment)
{
	uint64_t deadline = clock_now() + IDLE_TIMEOUT;

	while (!engine_is_idle(attachment->session.engine) && clock_now() < deadline)
		wait_until(attachment, clock_now() + MILLISECOND);
}

int attach_open(struct attachment *attachment, enum engine_choice choice,
		const struct engine_run *run, struct error *err)
{
	struct session *session = &attachment->session;

	session->target = &attachment->target;
	attachment->rules = run->rules;
	attachment->was_empty = !attachment->target.pid;
	if (session_open(session, choice, run, err) < 0)
		return -1;
	attachment->attached = true;
	for (size_t i = 0; i < session->loop.engine_count; i++) {
		struct engine *engine = session->loop.engines[i];

		if (engine_attach(engine, session->target, err) < 0)
			return error_wrap(err, "%s", attachment->target.label);
	}
	wait_until_idle(attachment);
	return 0;
}

void attach_arm(struct attachment *attachment)
{
	attachment->armed = true;
	engine_delay_start(attachment->session.engine, attachment->rules->start.delay_ns);
	if (!attachment->exit_now && !attachment->stop_requested)
		engine_arm(attachment->session.engine);
}

static bool target_state_changed(struct attachment *attachment, enum attach_end *reason)
{
	if (clock_now() < attachment->next_poll_ns)
		return false;
	enum attach_target_state state = attach_target_state(&attachment->target);
	bool was_empty = attachment->was_empty;

	attachment->next_poll_ns = clock_now() + POLL_INTERVAL;
	attachment->was_empty = state == ATTACH_TARGET_EMPTY;
	if (state == ATTACH_TARGET_EMPTY)
		*reason = END_EMPTY;
	else
		*reason = state == ATTACH_TARGET_GONE ? END_EXITED : END_RECREATED;
	return state == ATTACH_TARGET_EMPTY ? !was_empty : state != ATTACH_TARGET_RUNNING;
}

enum attach_end attach_wait(struct attachment *attachment, uint64_t deadline)
{
	const struct engine *engine = attachment->session.engine;
	enum attach_end reason = END_EXITED;
	bool counts = attachment->armed && attachment->rules->rules.count &&
		      attachment->rules->rules.items[0].max_faults;

	while (!attachment->stop_requested && !attachment->exit_now) {
		if (target_state_changed(attachment, &reason))
			return reason;
		/* A delay that is under way is part of its fault. */
		if (counts && engine_counts_reached(engine, attachment->rules) &&
		    engine_is_idle(engine))
			return END_COUNT;
		uint64_t now = clock_now(), soon = counts ? now + COUNT_POLL_INTERVAL : NEVER;

		if (now >= deadline)
			return END_DURATION;
		wait_until(attachment, MIN(MIN(deadline, soon), attachment->next_poll_ns));
	}
	attachment->stop_requested = false;
	return END_SIGNAL;
}

static void detach_injector(struct attachment *attachment)
{
	struct engine *engine = attachment->session.engine;

	if (!attachment->attached)
		return;
	attachment->attached = attachment->armed = false;
	engine_disarm_sync(engine);
	engine_detach(engine);
	wait_until_idle(attachment);
	session_flush(&attachment->session);
}

void attach_detach(struct attachment *attachment)
{
	detach_injector(attachment);
	session_finish_samples(&attachment->session);
}

void attach_disarm(struct attachment *attachment)
{
	attachment->armed = false;
	engine_disarm_sync(attachment->session.engine);
	if (attachment->session.recorder)
		detach_injector(attachment);
}

void attach_close(struct attachment *attachment)
{
	attach_detach(attachment);
	session_close(&attachment->session);
	attach_target_close(&attachment->target);
}

const char *attach_end_name(enum attach_end end)
{
	static const char *const names[] = {
		[END_DURATION] = "duration", [END_COUNT] = "count",	    [END_SIGNAL] = "signal",
		[END_EXITED] = "exited",     [END_RECREATED] = "recreated", [END_EMPTY] = "empty",
	};

	return names[end];
}
