/* What the ptrace engine does as a watched call enters the kernel, and as it returns. */
#include "base/clock.h"
#include "engine/filter.h"
#include "engine/program.h"
#include "engine/tracee_paths.h"
#include "engine/tracer_state.h"

#include <signal.h>
#include <sys/syscall.h>

static bool read_stop(const struct tracee *tracee, struct __ptrace_syscall_info *info)
{
	*info = (struct __ptrace_syscall_info){ 0 };
	return ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(*info), info) > 0;
}

/* Fills in the tracee's call. Returns false for one that sysfault does not know. */
static bool identify(struct tracer *tracer, struct tracee *tracee,
		     const struct __ptrace_syscall_info *info)
{
	struct event *call = &tracee->call;

	*call = tracee_event(tracee, EVENT_CALL);
	for (int abi = 0; abi < ABI_COUNT && !call->call; abi++) {
		struct abi_marks marks = arch_marks(abi);
		uint32_t number = (uint32_t)info->seccomp.nr ^ marks.number_bits;

		if (marks.audit_arch != info->arch || number >= SF_NUMBERS)
			continue;
		unsigned index = SF_CALL_INDEX(abi, number);

		if (!tracer->calls[index])
			tracer->calls[index] = program_call(index);
		call->call = tracer->calls[index];
		call->abi = abi;
	}
	for (int i = 0; i < SF_ARGS; i++)
		call->args[i] = call->abi == ABI_32 ? (uint32_t)info->seccomp.args[i]
						    : info->seccomp.args[i];
	return call->call != NULL;
}

/* Now, since the descriptor may be closed by the time that the call returns. */
static void describe(struct tracer *tracer, struct tracee *tracee)
{
	struct event *call = &tracee->call;
	int fd_arg = syscall_find_arg(call->call, "fd");

	free(tracee->path);
	call->path = tracee->path = tracee_first_path(tracee);
	tracee_read_data(tracee);
	if (fd_arg >= 0)
		call->fd_kind = tracee_fd_kind(tracee, (int)call->args[fd_arg]);
	if (tracer->job.record & SF_RECORD_STACKS) {
		stack_copy(&tracee->stack, tracer_stack(tracer, tracee));
		call->stack = &tracee->stack;
	}
}

static void record_fault(struct tracer *tracer, struct tracee *tracee)
{
	struct event fault = tracee->call;

	tracee_read_comm(tracee);
	fault.type = EVENT_FAULT;
	fault.rule = tracee->rule;
	tracer_emit(tracer, &fault);
}

static void poke(const struct tracee *tracee, enum phase phase)
{
	VEC_EACH(poke, &tracee->rule->pokes)
		if (poke->phase == phase && poke->arg < strlen(tracee->call.call->args))
			tracee_write(tracee->tid, tracee->call.args[poke->arg], poke->bytes.bytes,
				     poke->bytes.length);
}

/* The result is set in the same stop, so there is no moment at which the call is half faked. */
static void skip(const struct tracee *tracee, int64_t result)
{
	arch_set_result(tracee->tid, result);
	arch_set_number(tracee->tid, -1);
}

static bool acts_at_exit(const struct rule *rule)
{
	VEC_EACH(poke, &rule->pokes)
		if (poke->phase == AT_EXIT)
			return true;
	return rule->after || rule->stand_in || rule->short_length || rule->delay_ns[AT_EXIT];
}

static void inject(struct tracee *tracee)
{
	const struct rule *rule = tracee->rule;
	enum abi abi = tracee->call.abi;

	poke(tracee, AT_ENTRY);
	if (rule->short_length)
		shorten_apply(&tracee->call, rule->short_length, &tracee->shortening);
	if (rule->result_kind != RESULT_REAL && !rule->after) {
		if (rule->stand_in && rule->stand_in->number[abi] >= 0)
			arch_set_number(tracee->tid,
					rule->stand_in->number[abi] | arch_marks(abi).number_bits);
		else
			skip(tracee, rule->result);
	}
	if (rule->signal)
		tgkill(tracee->pid, tracee->tid, rule->signal);
	tracee->in_call |= acts_at_exit(rule);
}

uint64_t tracer_call_entered(struct tracer *tracer, struct tracee *tracee)
{
	unsigned record = tracer->job.record;
	struct __ptrace_syscall_info info;

	if (!tracee->started || !read_stop(tracee, &info))
		return 0;
	/* The target's own filter asks for a tracer. Without us it would have none, and get this.
	 */
	if (info.seccomp.ret_data != FILTER_MARK) {
		skip(tracee, -ENOSYS);
		return 0;
	}
	if (!identify(tracer, tracee, &info))
		return 0;
	tracee->rule = tracer_match(tracer, tracee);
	tracee->in_call = record & SF_RECORD_CALLS;
	if (tracee->in_call || (tracee->rule && record & SF_RECORD_FAULTS))
		describe(tracer, tracee);
	if (!tracee->rule) {
		if (tracee->call.call->number[ABI_64] == SYS_io_uring_setup)
			tracer->engine.program->header.gaps.io_urings++;
		return 0;
	}
	if (record & SF_RECORD_FAULTS)
		record_fault(tracer, tracee);
	inject(tracee);
	return tracee->rule->delay_ns[AT_ENTRY];
}

static void record_call(struct tracer *tracer, struct tracee *tracee)
{
	tracee->in_call = false;
	tracee->call.duration_ns = clock_now() - tracee->call.time_ns;
	if (tracer->job.record & SF_RECORD_CALLS)
		tracer_emit(tracer, &tracee->call);
}

uint64_t tracer_call_returned(struct tracer *tracer, struct tracee *tracee)
{
	const struct rule *rule = tracee->rule;
	struct event *call = &tracee->call;
	struct __ptrace_syscall_info info;

	if (!tracee->in_call || !read_stop(tracee, &info))
		return 0;
	call->returned = true;
	call->result = call->abi == ABI_32 ? (int32_t)info.exit.rval : info.exit.rval;
	if (rule) {
		shorten_undo(call, &tracee->shortening);
		poke(tracee, AT_EXIT);
		if (rule->result_kind != RESULT_REAL)
			arch_set_result(tracee->tid, call->result = rule->result);
	}
	if (syscall_is_among(call->call, "prctl"))
		tracee_read_comm(tracee);
	record_call(tracer, tracee);
	return rule ? rule->delay_ns[AT_EXIT] : 0;
}

void tracer_call_abandoned(struct tracer *tracer, struct tracee *tracee)
{
	if (tracee->in_call)
		record_call(tracer, tracee);
}
