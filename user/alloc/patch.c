#include "alloc/patch.h"

#include "alloc/branch.h"
#include "alloc/shim_file.h"
#include "base/process.h"
#include "shim_abi.h"
#include "stack/thread_view.h"

#include <elf.h>

#define SHIM_DISTANCE (1 << 20) /* from the shim's start to the program's */

struct patch {
	pid_t pid;
	const struct elf_file *program;
	struct elf_file *shim;
	uint64_t bias;	    /* of the program's addresses in the process */
	uint64_t shim_bias; /* the same for the shim */
	const struct elf_symbol *entry_code;
	const struct elf_symbol *real[SHIM_FUNCTION_COUNT]; /* any may be NULL */
	/* What the entry code replaces; NULL if there is no room for it. */
	const unsigned char *replaced;
	uint64_t replaced_at;
};

static uint64_t entry_point(pid_t pid)
{
	AUTO(text_free) struct text vector = { 0 };
	Elf64_auxv_t item;

	process_read(pid, "auxv", &vector);
	for (size_t at = 0; at + sizeof(item) <= vector.length; at += sizeof(item)) {
		memcpy(&item, vector.bytes + at, sizeof(item));
		if (item.a_type == AT_ENTRY)
			return item.a_un.a_val;
	}
	return 0;
}

static struct patch patch_open(pid_t pid, const struct elf_file *program)
{
	struct patch patch = { pid, program, shim_file_open(),
			       .bias = entry_point(pid) - program->entry };

	patch.shim_bias = patch.bias + program->start - SHIM_DISTANCE;
	patch.entry_code = elf_file_symbol(patch.shim, "shim_entry");
	for (size_t i = 0; i < SHIM_FUNCTION_COUNT; i++)
		patch.real[i] = elf_file_symbol(program, shim_function_names[i]);
	patch.replaced_at = program->entry - SHIM_SYSTEM_CALL_SIZE;
	patch.replaced = elf_file_bytes(program, patch.replaced_at, patch.entry_code->size);
	return patch;
}

static void patch_close(struct patch *patch)
{
	elf_file_free(patch->shim);
}

bool patch_begin(pid_t pid, const struct elf_file *program)
{
	AUTO(patch_close) struct patch patch = patch_open(pid, program);
	const struct shim_entry_arguments arguments = { patch.shim_bias, patch.shim->end,
							SHIM_PATH };
	size_t size = patch.entry_code->size;
	AUTO_FREE unsigned char *code =
		xmemdup(elf_file_bytes(patch.shim, patch.entry_code->address, size), size);

	memcpy(code + size - sizeof(arguments), &arguments, sizeof(arguments));
	return patch.replaced && memory_write(pid, patch.bias + patch.replaced_at, code, size);
}

static bool write_state(const struct patch *patch)
{
	const struct elf_symbol *usable = elf_file_symbol(patch->program, "malloc_usable_size");
	struct shim_state state = { .usable_size = usable ? patch->bias + usable->address : 0,
				    .mapped_by_tracer = true };

	for (size_t i = 0; i < SHIM_FUNCTION_COUNT; i++)
		state.next[i] = patch->real[i] ? patch->bias + patch->real[i]->address : 0;
	return memory_write(patch->pid,
			    patch->shim_bias + elf_file_symbol(patch->shim, "shim_state")->address,
			    &state, sizeof(state));
}

/* NULL unless the branch enters the allocator from outside it. */
static const char *function_called(const struct patch *patch, uint64_t from, uint64_t to)
{
	const char *name = NULL;

	for (size_t i = 0; i < SHIM_FUNCTION_COUNT; i++) {
		const struct elf_symbol *real = patch->real[i];

		if (real && from - real->address < real->size)
			return NULL;
		if (real && to == real->address && !name)
			name = real->name;
	}
	return name;
}

/* Bytes that only look like a branch would also have to give a function's exact address. */
static void redirect_calls(const struct patch *patch, const struct elf_segment *segment)
{
	for (size_t at = 0; at + BRANCH_SIZE <= segment->size; at += BRANCH_ALIGNMENT) {
		uint64_t from = segment->address + at;
		struct branch branch;
		unsigned char changed[BRANCH_SIZE];
		const char *name = branch_decode(segment->bytes + at, &branch)
					   ? function_called(patch, from, from + branch.distance)
					   : NULL;

		if (!name)
			continue;
		branch.distance =
			(int64_t)(patch->shim_bias + elf_file_symbol(patch->shim, name)->address -
				  (patch->bias + from));
		if (branch_encode(branch, changed))
			memory_write(patch->pid, patch->bias + from, changed, sizeof(changed));
	}
}

bool patch_finish(pid_t pid, const struct elf_file *program, const uint64_t *args)
{
	AUTO(patch_close) struct patch patch = patch_open(pid, program);

	if (!patch.replaced || !memory_write(pid, patch.bias + patch.replaced_at, patch.replaced,
					     patch.entry_code->size))
		return false;
	arch_set_result(pid, (int64_t)args[2]);
	if (args[1] != patch.shim_bias || !write_state(&patch))
		return false;
	VEC_EACH(segment, &program->segments)
		if (segment->is_code)
			redirect_calls(&patch, segment);
	return true;
}
