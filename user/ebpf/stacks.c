#include "ebpf/stacks.h"

#include "base/auxv.h"
#include "base/path.h"

#include <elf.h>

/* A program's headers lie in its first page, and the record's result is the end of its data. */
static void add_program(struct unwinder *unwinder, const struct sf_event *raw, const char *path)
{
	uint64_t headers = auxv_value(raw->text + raw->text_length, raw->data_length, AT_PHDR);

	if (headers)
		unwinder_add_module(unwinder, (pid_t)raw->pid, headers & -(uint64_t)SF_STACK_STEP,
				    raw->result, path);
}

void ebpf_stacks_track(struct unwinder *unwinder, const struct sf_event *raw)
{
	pid_t pid = (pid_t)raw->pid;

	if (raw->type == SF_EVENT_START)
		unwinder_inherit(unwinder, pid, (pid_t)raw->result);
	if (raw->type == SF_EVENT_EXEC || raw->type == SF_EVENT_EXIT)
		unwinder_forget(unwinder, pid);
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

const struct stack *ebpf_stacks_unwind(struct unwinder *unwinder,
				       const struct sf_stacked_event *raw)
{
	AUTO(thread_view_free)
	struct thread_view view = { .registers = arch_registers_from(raw->registers) };
	uint64_t bottom = view.registers.sp & -(uint64_t)SF_STACK_STEP;

	if (view.registers.word_size == sizeof(uint32_t))
		leave_vdso(&view.registers, raw->stack);

	size_t below = view.registers.sp - bottom;

	text_append(&view.stack, raw->stack + below, sizeof(raw->stack) - below);
	return unwinder_unwind(unwinder, (pid_t)raw->event.pid, &view);
}
