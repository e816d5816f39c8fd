#include "ptrace/conditions.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "profile/profile.h"
#include "profile/runtime_calls.h"
#include "ptrace/connection.h"
#include "ptrace/disk_conditions.h"
#include "ptrace/memory_condition.h"
#include "ptrace/paths.h"
#include "ptrace/peer_conditions.h"

#include <sys/param.h>

void conditions_load(struct tracer *tracer)
{
	VEC_EACH(rule, &tracer->run.rules->rules)
		if (rule->condition)
			tracer->condition_count = rule - tracer->run.rules->rules.items + 1;
	if (tracer->condition_count)
		tracer->conditions = xcalloc(tracer->condition_count, sizeof(*tracer->conditions));
}

static bool is_runtimes_own(struct tracer *tracer, const struct tracee *tracee)
{
	struct event call = tracee->call;
	AUTO_FREE char *path = tracee_first_path(tracee);
	AUTO_FREE char *directory = path_absolute(".");
	bool changes_file = condition_test(CONDITION_DISK_FULL, call.call) == SF_TEST_GROWS_FILE;

	call.path = path;
	call.stack = tracer_stack(tracer, tracee);
	/* An event loop's accept has no file and no frames of the source, but is the program's. */
	return is_runtime_call(&call,
			       !path	      ? TRAIT_TCP
			       : changes_file ? TRAIT_WRITTEN
					      : 0,
			       directory);
}

bool condition_meet(struct tracer *tracer, struct tracee *tracee, size_t index, enum sf_test test)
{
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	enum condition_subject subject = condition_info(rule->condition)->subject;

	if (rule->spares_runtime && is_runtimes_own(tracer, tracee))
		return false;
	tracee->call.action = rule_action(rule, tracer_draw(tracer, index));
	if (subject == SUBJECT_OF_DISK)
		return disk_condition_meet(tracer, tracee, index, test);
	if (subject == SUBJECT_OF_PEER)
		return peer_condition_meet(tracer, tracee, index);
	return rule->condition != CONDITION_NO_MEMORY || memory_condition_meet(tracee, test);
}

/* Keeps the call from overtaking bytes that wait in the send queue. */
static void order_call(const struct tracer *tracer, struct tracee *tracee)
{
	const struct event *call = &tracee->call;

	tracee->awaited_socket = 0;
	if (!tracer->sends.sends.count || !condition_test(CONDITION_PEER_SLOW, call->call) ||
	    (call->action.result_kind != RESULT_REAL && !call->action.after))
		return;
	AUTO_FD int copy = socket_of_call(call);

	if (send_queue_has(&tracer->sends, socket_inode(copy)))
		tracee->awaited_socket = socket_inode(copy);
}

void conditions_enter(const struct tracer *tracer, struct tracee *tracee)
{
	order_call(tracer, tracee);
	peer_conditions_enter(tracer, tracee);
}

void conditions_return(struct tracer *tracer, struct tracee *tracee)
{
	const struct meter *meter = &tracee->meter;
	uint64_t moved = MAX(tracee->call.result, 0);

	if (meter->total)
		*meter->total += moved - MIN(moved, meter->uncounted) - meter->counted;
	if (tracee->edits_statfs)
		disk_condition_return(tracee);
	peer_conditions_return(tracer, tracee);
}

uint64_t conditions_poll(struct tracer *tracer)
{
	if (!tracer->conditions)
		return NEVER;
	bool ended = tracer->engine.program->header.state != SF_ARMED;
	uint64_t change = peer_conditions_poll(tracer);
	uint64_t send = send_queue_flush(&tracer->sends, ended ? NEVER : clock_now());

	return MIN(change, send);
}

void conditions_close(struct tracer *tracer)
{
	if (!tracer->conditions)
		return;
	engine_disarm(&tracer->engine);
	peer_conditions_poll(tracer);
	send_queue_close(&tracer->sends);
	for (size_t i = 0; i < tracer->condition_count; i++)
		map_free(&tracer->conditions[i].sockets, free);
	free(TAKE(tracer->conditions));
}
