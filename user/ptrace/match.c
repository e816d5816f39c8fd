#include "ptrace/match.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "engine/compile.h"
#include "engine/socket.h"
#include "ptrace/conditions.h"
#include "ptrace/paths.h"

#include "stats.h"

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
	call->paths = tracee_match_paths(stopped(call)->tracee, &stopped(call)->tracer->paths,
					 call->ignored_args);
	return true;
}

static enum sf_fd_kind sf_host_fd_kind(struct sf_call *call, int fd)
{
	return tracee_fd_kind(stopped(call)->tracee, fd);
}

static int sf_host_socket(struct sf_call *call, int fd, struct sf_socket *out)
{
	const struct tracee *tracee = stopped(call)->tracee;

	/* Closing a copy of a file could flush it. */
	if (tracee_fd_kind(tracee, fd) != SF_FD_SOCKET)
		return 0;
	AUTO_FD int copy = process_copy_fd(tracee->pid, fd);

	return copy < 0 ? -1 : socket_read_ends(copy, out);
}

static bool sf_host_read(struct sf_call *call, __u64 address, void *out, __u32 size)
{
	return memory_read(stopped(call)->tracee->tid, address, out, size) == size;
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

static bool sf_host_is_at_site(struct sf_call *call, __u64 id)
{
	return tracer_is_at_site(stopped(call)->tracer, stopped(call)->tracee, id);
}

static __u64 sf_host_length(struct sf_call *call)
{
	return short_io_length(&stopped(call)->tracee->call);
}

static __u64 sf_host_now(void)
{
	return clock_now();
}

static bool sf_host_meets(UNUSED struct sf_program *program, struct sf_call *call, __u32 rule,
			  enum sf_test test)
{
	return condition_meet(stopped(call)->tracer, stopped(call)->tracee, rule, test);
}

static struct stopped_call call_of(struct tracer *tracer, struct tracee *tracee)
{
	struct stopped_call here = {
		.call.index = compile_call_index(&tracee->call),
		.tracer = tracer,
		.tracee = tracee,
	};

	memcpy(here.call.args, tracee->call.args, sizeof(here.call.args));
	return here;
}

void tracer_count_fault(struct tracer *tracer, struct tracee *tracee)
{
	/* The thread is stopped, so its earlier events are all in the ring; deliver them first. */
	if (tracer->recorder)
		engine_flush(tracer->recorder);
	sf_stats_add_fault(tracer->engine.stats, tracee->tid, compile_call_index(&tracee->call),
			   tracee->rule - tracer->run.rules->rules.items);
}

void tracer_count_return(struct tracer *tracer, struct tracee *tracee)
{
	struct sf_program *program = tracer->engine.program;
	struct sf_stats *stats = tracer->engine.stats;
	struct stopped_call here = call_of(tracer, tracee);
	struct event error = tracee->call;
	enum sf_result_class result_class =
		sf_classify_result(sf_info(program, &here.call), error.result);

	sf_count_call(stats, 0, here.call.index, result_class);
	if (result_class != SF_RESULT_WAIT)
		sf_update_health(program, stats, &here.call, error.result, SF_MAX_RULES);
	error.type = EVENT_ERROR;
	if (result_class == SF_RESULT_ERROR && sf_may_sample(stats, here.call.index, error.result))
		tracer_emit(tracer, &error);
}

const struct rule *tracer_match(struct tracer *tracer, struct tracee *tracee)
{
	struct stopped_call here = call_of(tracer, tracee);
	const struct sf_header *header = &tracer->engine.program->header;

	if (header->state != SF_ARMED || tracee->moved_out || tracee->loader ||
	    (header->start_ns && clock_now() < header->start_ns) ||
	    (tracer->target && after_prefix(tracee->comm, SF_RUNTIME_NAME)))
		return NULL;
	int winner = sf_match(tracer->engine.program, &here.call, SF_MAX_RULES);
	const struct rule *rule =
		winner == SF_NO_RULE ? NULL : &tracer->run.rules->rules.items[winner];

	if (!rule)
		tracee->call.action = (struct rule_action){ 0 };
	else if (!rule->condition)
		tracee->call.action = rule_action(rule, tracer_draw(tracer, winner));
	return rule;
}
