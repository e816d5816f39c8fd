#include "ptrace/conditions.h"

#include "base/clock.h"
#include "base/file.h"
#include "ptrace/connection.h"
#include "ptrace/disk_conditions.h"
#include "ptrace/memory_condition.h"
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

bool condition_meet(struct tracer *tracer, struct tracee *tracee, size_t index, enum sf_test test)
{
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	enum condition_subject subject = condition_info(rule->condition)->subject;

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
