#include "session/attach.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/process.h"
#include "base/process_path.h"
#include "session/detach_guard.h"

#include <sys/param.h>

#define POLL_INTERVAL (100 * MILLISECOND)
#define COUNT_INTERVAL (10 * MILLISECOND)
#define SETTLE_PATIENCE (3 * SECOND) /* a thread in uninterruptible sleep may never stop */

static int anchor_inside(const struct attach_target *subject, const char *root,
			 struct strings *paths, struct error *err)
{
	AUTO(strings_free) struct strings typed = *paths;

	*paths = (struct strings){ 0 };
	VEC_EACH(path, &typed) {
		if (**path != '/') {
			error_fill(err, EINVAL,
				   "%s: %s has its own files, so the path must be absolute", *path,
				   subject->label);
			return error_hint(err, "give it as the target sees it");
		}
		AUTO_FREE char *clean = path_join("/", *path);
		AUTO_FREE char *real = process_resolve_path(subject->pid, clean);

		strings_take(paths, path_join(root, clean + 1));
		if (real && strings_find(paths, real) < 0)
			strings_add(paths, real);
	}
	return 0;
}

int attach_anchor_paths(const struct attach_target *subject, struct ruleset *rules,
			struct error *err)
{
	AUTO_FREE char *root = subject->pid ? process_link(subject->pid, "root") : NULL;

	if (!root || (!subject->root && strcmp(root, "/") == 0)) {
		ruleset_resolve_paths(rules);
		return 0;
	}
	VEC_EACH(rule, &rules->rules)
		if (anchor_inside(subject, root, &rule->paths, err) < 0 ||
		    anchor_inside(subject, root, &rule->except, err) < 0)
			return -1;
	return 0;
}

/* Ctrl-Z is not heeded: a tracer that stood still would stop its target too. */
static void wait_until(struct attachment *attachment, uint64_t deadline)
{
	struct loop_event wake = loop_wait(&attachment->session.loop, NULL, deadline);
	int signal = wake.kind == LOOP_SIGNAL ? wake.signal : 0;
	struct sigaction action = { 0 };

	if (signal == SIGHUP)
		sigaction(signal, NULL, &action);
	if (signal == KEEPER_ORPHANED || (signal == SIGHUP && action.sa_handler != SIG_IGN))
		attachment->hurried = true;
	attachment->stop_asked |= signal == SIGINT || signal == SIGTERM;
}

static void settle(struct attachment *attachment)
{
	uint64_t deadline = clock_now() + SETTLE_PATIENCE;

	while (!engine_is_idle(attachment->session.engine) && clock_now() < deadline)
		wait_until(attachment, clock_now() + MILLISECOND);
}

int attach_open(struct attachment *attachment, enum engine_choice choice,
		const struct engine_run *run, struct error *err)
{
	struct session *session = &attachment->session;

	session->subject = &attachment->subject;
	attachment->rules = run->rules;
	attachment->was_empty = !attachment->subject.pid;
	if (session_open(session, choice, run, err) < 0)
		return -1;
	attachment->attached = true;
	for (size_t i = 0; i < session->loop.engine_count; i++) {
		struct engine *engine = session->loop.engines[i];

		if (engine_attach(engine, session->subject, err) < 0)
			return error_wrap(err, "%s", attachment->subject.label);
	}
	settle(attachment);
	return 0;
}

void attach_fire(struct attachment *attachment)
{
	attachment->faulting = true;
	if (!attachment->hurried && !attachment->stop_asked)
		engine_arm(attachment->session.engine);
}

static bool attach_target_has_news(struct attachment *attachment, enum attach_end *news)
{
	if (clock_now() < attachment->next_poll_ns)
		return false;
	enum attach_target_state state = attach_target_state(&attachment->subject);
	bool was_empty = attachment->was_empty;

	attachment->next_poll_ns = clock_now() + POLL_INTERVAL;
	attachment->was_empty = state == SUBJECT_EMPTY;
	if (state == SUBJECT_EMPTY)
		*news = END_EMPTY;
	else
		*news = state == SUBJECT_GONE ? END_EXITED : END_RECREATED;
	return state == SUBJECT_EMPTY ? !was_empty : state != SUBJECT_RUNNING;
}

enum attach_end attach_wait(struct attachment *attachment, uint64_t deadline)
{
	const struct engine *engine = attachment->session.engine;
	enum attach_end news = END_EXITED;
	bool counts = attachment->faulting && attachment->rules->rules.count &&
		      attachment->rules->rules.items[0].max_faults;

	while (!attachment->stop_asked && !attachment->hurried) {
		if (attach_target_has_news(attachment, &news))
			return news;
		/* A delay that is under way is part of its fault. */
		if (counts && engine_counts_reached(engine, attachment->rules) &&
		    engine_is_idle(engine))
			return END_COUNT;
		uint64_t now = clock_now(), soon = counts ? now + COUNT_INTERVAL : NEVER;

		if (now >= deadline)
			return END_DURATION;
		wait_until(attachment, MIN(MIN(deadline, soon), attachment->next_poll_ns));
	}
	attachment->stop_asked = false;
	return END_SIGNAL;
}

void attach_release(struct attachment *attachment)
{
	struct engine *engine = attachment->session.engine;

	if (!attachment->attached)
		return;
	attachment->attached = attachment->faulting = false;
	engine_disarm_sync(engine);
	engine_detach(engine);
	settle(attachment);
	session_flush(&attachment->session);
}

void attach_cease(struct attachment *attachment)
{
	attachment->faulting = false;
	engine_disarm_sync(attachment->session.engine);
	if (attachment->session.recorder)
		attach_release(attachment);
}

void attach_close(struct attachment *attachment)
{
	attach_release(attachment);
	session_close(&attachment->session);
	attach_target_close(&attachment->subject);
}

const char *attach_end_name(enum attach_end end)
{
	static const char *const names[] = {
		[END_DURATION] = "duration", [END_COUNT] = "count",	    [END_SIGNAL] = "signal",
		[END_EXITED] = "exited",     [END_RECREATED] = "recreated", [END_EMPTY] = "empty",
	};

	return names[end];
}
