#include "ebpf/stacks.h"

#include "base/auxv.h"
#include "base/clock.h"
#include "base/path.h"
#include "language/source_stacks.h"
#include "stack/unwinder.h"

#include <bpf/bpf.h>
#include <elf.h>

/* A new process is searched for an interpreter after the first of these, and after twice as long.
 */
#define FIRST_SEARCH (5 * MILLISECOND)
#define LAST_SEARCH SECOND

struct new_process {
	pid_t pid; /* 0 once it needs no more searches */
	uint64_t start_ns, search_after_ns;
};

struct ebpf_stacks {
	struct unwinder *unwinder;
	struct source_stacks *sources;
	int python_layouts;
	VEC(struct new_process) new_processes;
};

struct ebpf_stacks *ebpf_stacks_new(int python_layouts)
{
	struct ebpf_stacks *stacks = NEW(struct ebpf_stacks);

	stacks->unwinder = unwinder_new();
	stacks->sources = source_stacks_new();
	stacks->python_layouts = python_layouts;
	return stacks;
}

void ebpf_stacks_free(struct ebpf_stacks *stacks)
{
	unwinder_free(stacks->unwinder);
	source_stacks_free(stacks->sources);
	VEC_FREE(&stacks->new_processes);
	free(stacks);
}

/* Tells eBPF where the process keeps its frames, if it runs Python. */
static bool share_python_layout(struct ebpf_stacks *stacks, pid_t pid)
{
	struct sf_python_layout layout;

	return source_stacks_python_layout(stacks->sources, pid, &layout) &&
	       bpf_map_update_elem(stacks->python_layouts, &pid, &layout, BPF_ANY) == 0;
}

static void search_later(struct ebpf_stacks *stacks, pid_t pid)
{
	*VEC_ADD(&stacks->new_processes) = (struct new_process){ pid, clock_now(), FIRST_SEARCH };
}

void ebpf_stacks_poll(struct ebpf_stacks *stacks)
{
	size_t kept = 0;

	VEC_EACH(process, &stacks->new_processes) {
		uint64_t age = clock_now() - process->start_ns;

		if (process->pid && age >= process->search_after_ns) {
			process->search_after_ns = 2 * age;
			if (share_python_layout(stacks, process->pid) || age > LAST_SEARCH)
				process->pid = 0;
		}
		if (process->pid)
			stacks->new_processes.items[kept++] = *process;
	}
	stacks->new_processes.count = kept;
}

void ebpf_stacks_add_processes(struct ebpf_stacks *stacks, const char *root,
			       const struct pids *pids)
{
	unwinder_set_root(stacks->unwinder, root);
	source_stacks_set_root(stacks->sources, root);
	VEC_EACH(pid, &pids->list) {
		unwinder_remember(stacks->unwinder, *pid);
		if (!share_python_layout(stacks, *pid))
			search_later(stacks, *pid);
	}
}

static void forget_program(struct ebpf_stacks *stacks, pid_t pid)
{
	unwinder_forget(stacks->unwinder, pid);
	source_stacks_exit(stacks->sources, pid);
	bpf_map_delete_elem(stacks->python_layouts, &pid);
	VEC_EACH(process, &stacks->new_processes)
		if (process->pid == pid)
			process->pid = 0;
}

/* A program's headers lie in its first page, and the record's result is the end of its data. */
static void add_program(struct unwinder *unwinder, const struct sf_event *raw, const char *path)
{
	uint64_t headers = auxv_value(raw->text + raw->text_length, raw->data_length, AT_PHDR);

	if (headers)
		unwinder_add_module(unwinder, (pid_t)raw->pid, headers & -(uint64_t)SF_STACK_STEP,
				    raw->result, path);
}

void ebpf_stacks_track(struct ebpf_stacks *stacks, const struct sf_event *raw)
{
	struct unwinder *unwinder = stacks->unwinder;
	pid_t pid = (pid_t)raw->pid;

	if (raw->type == SF_EVENT_START)
		unwinder_inherit(unwinder, pid, (pid_t)raw->result);
	if (raw->type == SF_EVENT_EXEC || raw->type == SF_EVENT_EXIT)
		forget_program(stacks, pid);
	if (raw->type == SF_EVENT_START || raw->type == SF_EVENT_EXEC)
		search_later(stacks, pid);
	if ((raw->type != SF_EVENT_EXEC && raw->type != SF_EVENT_MAPPING) || !raw->text_length)
		return;
	AUTO_FREE char *name = xstrndup(raw->text, raw->text_length);
	AUTO_FREE char *path = path_absolute(name);

	if (raw->type == SF_EVENT_EXEC)
		add_program(unwinder, raw, path);
	else
		unwinder_add_module(unwinder, pid, raw->result, raw->result + raw->args[1], path);
}

/*
 * An i386 program enters the kernel from the vDSO, which cannot be read once the process is gone.
 * That code has only pushed ecx, edx and ebp.
 */
static void leave_vdso(struct registers *registers, const char *stack)
{
	enum {
		ECX = 1,
		EDX = 2,
		ESP = 4,
		EBP = 5,
		EIP = 8
	};
	struct {
		uint32_t ebp, edx, ecx, caller;
	} top;

	memcpy(&top, stack + registers->sp % SF_STACK_STEP, sizeof(top));
	if (top.ecx != registers->dwarf[ECX] || top.edx != registers->dwarf[EDX] ||
	    top.ebp != registers->dwarf[EBP])
		return;
	registers->pc = registers->dwarf[EIP] = top.caller;
	registers->sp = registers->dwarf[ESP] += sizeof(top);
}

const struct stack *ebpf_stacks_unwind_view(struct ebpf_stacks *stacks, const struct event *event,
					    struct thread_view *view)
{
	const struct stack *native = unwinder_unwind(stacks->unwinder, event->pid, view);
	const struct stopped_thread thread = { event->pid, event->tid, event->inner_tid, view,
					       .exit_place = native->exit_place };

	return source_stacks_extend(stacks->sources, &thread, native);
}

const struct stack *ebpf_stacks_unwind(struct ebpf_stacks *stacks, const struct event *event,
				       const struct sf_stacked_event *raw)
{
	AUTO(thread_view_free)
	struct thread_view view = { .registers = arch_registers_from(raw->registers),
				    .python = &raw->python };
	uint64_t bottom = view.registers.sp & -(uint64_t)SF_STACK_STEP;

	if (view.registers.word_size == sizeof(uint32_t))
		leave_vdso(&view.registers, raw->stack);

	size_t below = view.registers.sp - bottom;

	text_append(&view.stack, raw->stack + below, sizeof(raw->stack) - below);
	return ebpf_stacks_unwind_view(stacks, event, &view);
}
