#include "ebpf/stacks.h"

#include "base/path.h"

#include <elf.h>

/* A program's headers lie in its first page, and the record's result is the end of its data. */
static void add_program(struct unwinder *unwinder, const struct sf_event *raw, const char *path)
{
	Elf64_auxv_t vector[SF_DATA_SIZE / sizeof(Elf64_auxv_t)];

	if (raw->data_length != sizeof(vector))
		return;
	memcpy(vector, raw->text + raw->text_length, sizeof(vector));
	for (size_t i = 0; i < COUNT_OF(vector) && vector[i].a_type != AT_NULL; i++)
		if (vector[i].a_type == AT_PHDR)
			unwinder_add_module(unwinder, (pid_t)raw->pid,
					    vector[i].a_un.a_val & -(uint64_t)SF_STACK_STEP,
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

const struct stack *ebpf_stacks_unwind(struct unwinder *unwinder,
				       const struct sf_stacked_event *raw)
{
	AUTO(thread_view_free)
	struct thread_view view = { .registers = arch_registers_from(raw->registers) };
	size_t below = view.registers.sp % SF_STACK_STEP;

	text_append(&view.stack, raw->stack + below, sizeof(raw->stack) - below);
	return unwinder_unwind(unwinder, (pid_t)raw->event.pid, &view);
}
