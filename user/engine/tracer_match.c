/* The answers that match.h asks for, from a stopped tracee. */
#include "engine/tracee_paths.h"
#include "engine/tracer_state.h"

#include "match.h"

struct stopped_call {
	struct sf_call call; /* first, so that the two can be cast */
	struct tracer *tracer;
	struct tracee *tracee;
};

static struct stopped_call *stopped(struct sf_call *call)
{
	return (struct stopped_call *)call;
}

static __u64 sf_host_count(struct sf_call *call, __u32 binding, enum sf_scope scope)
{
	struct tracee *owner = stopped(call)->tracee;

	if (scope == SF_SCOPE_PROCESS)
		owner = map_get(&stopped(call)->tracer->tracees, owner->pid);
	if (!owner)
		return 0;
	while (owner->counts[scope].count <= binding)
		(void)VEC_ADD(&owner->counts[scope]);
	return ++owner->counts[scope].items[binding];
}

static bool sf_host_paths(UNUSED struct sf_program *program, struct sf_call *call)
{
	call->paths = tracee_match_paths(stopped(call)->tracee, &stopped(call)->tracer->paths);
	return true;
}

static enum sf_fd_kind sf_host_fd_kind(struct sf_call *call, int fd)
{
	return tracee_fd_kind(stopped(call)->tracee, fd);
}

static void sf_host_comm(struct sf_call *call, __u64 comm[2])
{
	struct tracee *tracee = stopped(call)->tracee;

	tracee_read_comm(tracee);
	memcpy(comm, tracee->comm, sizeof(tracee->comm));
}

static __u64 sf_host_word(struct sf_call *call, __u32 place)
{
	return thread_view_word(tracer_view(stopped(call)->tracer, stopped(call)->tracee), place);
}

static __u64 sf_host_site(struct sf_call *call)
{
	return tracer_stack(stopped(call)->tracer, stopped(call)->tracee)->id;
}

static __u64 sf_host_length(struct sf_call *call)
{
	return shorten_length(&stopped(call)->tracee->call);
}

const struct rule *tracer_match(struct tracer *tracer, struct tracee *tracee)
{
	const struct event *event = &tracee->call;
	struct stopped_call here = {
		.call.index = SF_CALL_INDEX(event->abi, event->call->number[event->abi]),
		.tracer = tracer,
		.tracee = tracee,
	};

	if (tracer->engine.program->header.state != SF_ARMED)
		return NULL;
	memcpy(here.call.args, event->args, sizeof(here.call.args));
	int winner = sf_match(tracer->engine.program, &here.call, SF_MAX_RULES);

	return winner == SF_NO_RULE ? NULL : &tracer->job.rules->rules.items[winner];
}
