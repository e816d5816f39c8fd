#include "ptrace/syscall_stop.h"

#include "base/clock.h"
#include "base/process.h"
#include "engine/compile.h"
#include "ptrace/conditions.h"
#include "ptrace/connection.h"
#include "ptrace/match.h"
#include "ptrace/paths.h"
#include "ptrace/seccomp.h"
#include "ptrace/watcher.h"
#include "syscall/indirect.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>

static bool read_stop(const struct tracee *tracee, struct __ptrace_syscall_info *info)
{
	*info = (struct __ptrace_syscall_info){ 0 };
	return ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(*info), info) > 0;
}

static void unpack(const struct tracer *tracer, struct event *call)
{
	const struct indirect_call *carried =
		indirect_call_find(call->call, call->abi, call->args[0]);

	if (carried && compile_unpacks(tracer->engine.program, carried) &&
	    indirect_call_unpack(carried, call->tid, call->args, &call->args_address))
		call->call = syscall_named(carried->name);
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
			tracer->calls[index] = compile_call_at(index);
		call->call = tracer->calls[index];
		call->abi = abi;
	}
	for (int i = 0; i < SF_ARGS; i++)
		call->args[i] = call->abi == ABI_32 ? (uint32_t)info->seccomp.args[i]
						    : info->seccomp.args[i];
	if (call->call)
		unpack(tracer, call);
	return call->call != NULL;
}

/* Done at the entry, since the descriptor may be closed by the time the call returns. */
static void describe(struct tracer *tracer, struct tracee *tracee)
{
	struct event *call = &tracee->call;
	int fd_arg = syscall_find_arg(call->call, "fd");

	free(tracee->path);
	call->path = tracee->path = tracee_first_path(tracee);
	tracee_read_data(tracee);
	if (fd_arg >= 0)
		call->fd_kind = tracee_fd_kind(tracee, (int)call->args[fd_arg]);
	if (tracee->rule)
		tracer->run.stacks_after_fault = false;
	if (tracer->run.record & SF_RECORD_STACKS && !tracer->run.stacks_after_fault) {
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
	if (tracer->engine.stats) {
		tracer_count_fault(tracer, tracee);
		fault.stack = tracer_stack(tracer, tracee);
	}
	tracer_emit(tracer, &fault);
}

static void poke(const struct tracee *tracee, enum call_stop phase)
{
	VEC_EACH(poke, &tracee->rule->pokes)
		if (poke->phase == phase && poke->arg < strlen(tracee->call.call->args))
			memory_write(tracee->tid, tracee->call.args[poke->arg], poke->bytes.bytes,
				     poke->bytes.length);
}

/* The result is set in the same stop, so there is no moment at which the call is half injected. */
static void skip(const struct tracee *tracee, int64_t result)
{
	arch_set_result(tracee->tid, result);
	arch_set_number(tracee->tid, -1);
}

static bool set_options(const struct tracee *tracee, long more)
{
	return ptrace(PTRACE_SETOPTIONS, tracee->tid, NULL, TRACER_OPTIONS | more) == 0;
}

/*
 * An attached target stops before its own seccomp filter runs, and the filter would treat a skipped
 * call as forbidden: Podman's then returns ENOSYS, and systemd's kills the process.
 */
static void skip_before_filter(struct tracee *tracee, int64_t result)
{
	AUTO(text_free) struct text status = { 0 };
	enum abi abi = tracee->call.abi;

	process_read(tracee->tid, "status", &status);
	bool filtered = process_status_number(&status, "Seccomp") > 0;

	tracee->in_call |= filtered;
	tracee->unfiltered = filtered && set_options(tracee, PTRACE_O_SUSPEND_SECCOMP);
	if (!filtered || tracee->unfiltered)
		skip(tracee, result);
	else
		arch_set_number(tracee->tid,
				syscall_named("getpid")->number[abi] | arch_marks(abi).number_bits);
}

static bool has_exit_action(const struct rule *rule, const struct rule_action *action)
{
	VEC_EACH(poke, &rule->pokes)
		if (poke->phase == AT_EXIT)
			return true;
	return action->after || rule->replacement_call || action->short_length ||
	       action->delay_ns[AT_EXIT];
}

static void inject(const struct tracer *tracer, struct tracee *tracee)
{
	const struct rule *rule = tracee->rule;
	const struct rule_action *action = &tracee->call.action;
	enum abi abi = tracee->call.abi;

	poke(tracee, AT_ENTRY);
	/* A condition may have shortened the call already. */
	if (action->short_length && action->short_length < short_io_length(&tracee->call)) {
		short_io_restore(&tracee->call, &tracee->short_io);
		short_io_apply(&tracee->call, action->short_length, &tracee->short_io);
	}
	if (action->result_kind != RESULT_REAL && !action->after) {
		if (rule->replacement_call && rule->replacement_call->number[abi] >= 0)
			arch_set_number(tracee->tid, rule->replacement_call->number[abi] |
							     arch_marks(abi).number_bits);
		else if (tracer->target)
			skip_before_filter(tracee, action->result);
		else
			skip(tracee, action->result);
	}
	if (rule->signal)
		tgkill(tracee->pid, tracee->tid, rule->signal);
	tracee->in_call |= has_exit_action(rule, action);
}

static bool is_recorded(const struct tracer *tracer, const struct event *call)
{
	const struct call_set *calls = tracer->run.recorded_calls;

	return tracer->run.record & SF_RECORD_CALLS &&
	       (!calls || call_set_includes(calls, call->call));
}

static bool is_filtered(const struct tracer *tracer, const struct tracee *tracee)
{
	return (tracer->run_paths.count && !tracee_match_paths(tracee, &tracer->run_paths, 0)) ||
	       (tracer->run_except.count && tracee_match_paths(tracee, &tracer->run_except, 0));
}

/* A seccomp stop starts with the same fields as an entry stop. */
static uint64_t on_entry(struct tracer *tracer, struct tracee *tracee,
			 const struct __ptrace_syscall_info *info)
{
	unsigned record = tracer->run.record;

	tracer->at_entry = identify(tracer, tracee, info);
	if (!tracer->at_entry || tracer_follow_source(tracer, tracee))
		return 0;
	if (watcher_enqueue(tracer, tracee))
		return NEVER;
	tracee->call.is_filtered = is_filtered(tracer, tracee);
	tracee->meter = (struct meter){ 0 };
	tracee->edits_statfs = false;
	tracee->rule = tracer_match(tracer, tracee);
	if (tracee->rule && tracee->rule->reset)
		reset_call(&tracee->call);
	conditions_enter(tracer, tracee);
	tracee->in_call = is_recorded(tracer, &tracee->call);
	if (tracee->in_call || (tracee->rule && record & SF_RECORD_FAULTS))
		describe(tracer, tracee);
	if (tracee->rule && record & SF_RECORD_FAULTS)
		record_fault(tracer, tracee);
	watcher_enter(tracer, tracee);
	tracee->in_call |= tracee->meter.total || tracee->edits_statfs || tracee->short_io.count ||
			   tracee->may_be_reset;
	if (!tracee->rule) {
		if (tracee->call.call->number[ABI_64] == SYS_io_uring_setup)
			tracer->engine.program->header.losses.io_urings++;
		/* It may rename the thread. */
		tracee->in_call |= tracer->target && tracee->call.call->number[ABI_64] == SYS_prctl;
		return tracee->awaited_socket ? MICROSECOND : 0;
	}
	inject(tracer, tracee);
	return MAX(tracee->call.action.delay_ns[AT_ENTRY],
		   tracee->awaited_socket ? MICROSECOND : 0);
}

uint64_t tracer_call_entered(struct tracer *tracer, struct tracee *tracee)
{
	struct __ptrace_syscall_info info;

	if (!tracee->started || !read_stop(tracee, &info))
		return 0;
	if (info.seccomp.ret_data == SECCOMP_FILTER_MARK)
		return on_entry(tracer, tracee, &info);
	/* The target's own filter asks for a tracer. Without sysfault it would get this. */
	skip(tracee, -ENOSYS);
	return 0;
}

static void record_call(struct tracer *tracer, struct tracee *tracee)
{
	tracee->in_call = false;
	tracee->call.duration_ns = clock_now() - tracee->call.time_ns;
	watcher_leave(tracer, tracee);
	if (is_recorded(tracer, &tracee->call))
		tracer_emit(tracer, &tracee->call);
}

static uint64_t returned(struct tracer *tracer, struct tracee *tracee, int64_t result)
{
	const struct rule *rule = tracee->rule;
	struct event *call = &tracee->call;

	if (tracee->unfiltered)
		tracee->unfiltered = !set_options(tracee, 0);
	call->returned = true;
	call->result = call->abi == ABI_32 ? sf_result_32(result) : result;
	/* On arm64, the first argument and the result share a register. */
	if (tracee->short_io.count) {
		short_io_restore(call, &tracee->short_io);
		arch_set_result(tracee->tid, result);
	}
	conditions_return(tracer, tracee);
	if (rule)
		poke(tracee, AT_EXIT);
	if (call->action.result_kind != RESULT_REAL)
		arch_set_result(tracee->tid, call->result = call->action.result);
	if (syscall_is_among(call->call, "prctl"))
		tracee_read_comm(tracee);
	record_call(tracer, tracee);
	if (!rule && tracer->engine.stats && !tracer->recorder)
		tracer_count_return(tracer, tracee);
	return call->action.delay_ns[AT_EXIT];
}

uint64_t tracer_call_stopped(struct tracer *tracer, struct tracee *tracee)
{
	struct __ptrace_syscall_info info;

	if (!read_stop(tracee, &info))
		return 0;
	if (info.op == PTRACE_SYSCALL_INFO_ENTRY)
		return tracer->target || (tracer->run.hand_over && tracee->started)
			       ? on_entry(tracer, tracee, &info)
			       : 0;
	return tracee->in_call ? returned(tracer, tracee, info.exit.rval) : 0;
}

void tracer_call_abandoned(struct tracer *tracer, struct tracee *tracee)
{
	if (tracee->in_call)
		record_call(tracer, tracee);
}
