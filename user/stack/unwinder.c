#include "stack/unwinder.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/process.h"
#include "stack/code_ranges.h"
#include "stack/program_name.h"
#include "stack/symbols.h"

#include <elfutils/libdwfl.h>

#define MAX_REMEMBERED 4096 /* stacks of one process; deep recursion makes ever new ones */
#define MAX_MAPS (256 << 10)

/* A stack that was unwound. While its addresses lie at its places, it is the current stack. */
struct known_stack {
	struct stack stack;
	uint64_t *addresses;
	bool is_laid_out; /* every address has its place */
	/* A caller that libdw passed over, and that the layout therefore lacks; or 0. */
	uint32_t extra_place;
	uint64_t extra_address;
	struct known_stack *next; /* with the same pc */
};

struct process {
	pid_t pid;
	const char *root;
	struct text maps; /* as in /proc, for when it is gone */
	Dwfl *dwfl;
	struct code_ranges code;
	const char *program, *run_as;
	struct map by_pc; /* struct known_stack */
	size_t remembered;
	struct walk *walk; /* the one under way */
};

struct unwinder {
	const char *root;
	struct map processes;
	struct map module_names;
	struct symbols *symbols;
};

struct walk {
	struct unwinder *unwinder;
	struct process *process;
	struct thread_view *view;
	VEC(uint64_t) reads; /* the addresses read for the frame at hand */
	struct frame frames[SF_MAX_FRAMES];
	uint64_t addresses[SF_MAX_FRAMES];
	const char *modules[SF_OTHER_MODULES];
	size_t depth;
	struct sf_layout layout;
	struct sf_digest digest;
	bool may_be_stale;		/* the modules were read at an earlier stop */
	const struct code_range *range; /* of the frame before */
	bool left_the_modules;
	uint32_t exit_place; /* as in struct stack */
	bool left_vdso;	     /* see is_vdso_entry */
};

static pid_t next_thread(UNUSED Dwfl *dwfl, UNUSED void *process, UNUSED void **thread)
{
	return 0;
}

static bool get_thread(UNUSED Dwfl *dwfl, UNUSED pid_t tid, void *process, void **thread)
{
	*thread = process;
	return true;
}

static bool read_word(UNUSED Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *process)
{
	struct walk *walk = ((struct process *)process)->walk;

	*VEC_ADD(&walk->reads) = address;
	return thread_view_read(walk->view, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *process)
{
	const struct registers *registers = &((struct process *)process)->walk->view->registers;

	dwfl_thread_state_register_pc(thread, registers->pc);
	return dwfl_thread_state_registers(thread, 0, registers->count, registers->dwarf);
}

static int find_no_debuginfo(UNUSED Dwfl_Module *module, UNUSED void **data,
			     UNUSED const char *name, UNUSED Dwarf_Addr base,
			     UNUSED const char *file, UNUSED const char *link, UNUSED GElf_Word crc,
			     UNUSED char **found)
{
	return -1;
}

static int find_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		     char **found, Elf **elf)
{
	const struct process *process = *data;

	if (!process->root || name[0] != '/' || has_suffix(name, " (deleted)"))
		return dwfl_linux_proc_find_elf(module, data, name, base, found, elf);
	AUTO_FREE char *path = xformat("%s%s", process->root, name);

	return dwfl_linux_proc_find_elf(module, data, path, base, found, elf);
}

static int mark_module(UNUSED Dwfl_Module *module, void **data, UNUSED const char *name,
		       UNUSED Dwarf_Addr start, void *process)
{
	*data = process;
	return DWARF_CB_OK;
}

static void report_modules(struct process *process, bool remembered)
{
	FILE *maps = remembered ? fmemopen(process->maps.bytes, process->maps.length, "r") : NULL;
	AUTO(text_free) struct text current = { 0 };

	if (!maps)
		process_read(process->pid, "maps", &current);
	code_ranges_parse(&process->code, text_string(maps ? &process->maps : &current));
	dwfl_report_begin(process->dwfl);
	if (maps) {
		dwfl_linux_proc_maps_report(process->dwfl, maps);
		fclose(maps);
	} else {
		dwfl_linux_proc_report(process->dwfl, process->pid);
	}
	dwfl_report_end(process->dwfl, NULL, NULL);
	dwfl_getmodules(process->dwfl, mark_module, process, 0);
}

static void read_modules(struct process *process, bool remembered)
{
	static const Dwfl_Callbacks files = { .find_elf = find_file,
					      .find_debuginfo = find_no_debuginfo };
	static const Dwfl_Thread_Callbacks threads = { .next_thread = next_thread,
						       .get_thread = get_thread,
						       .memory_read = read_word,
						       .set_initial_registers = set_registers };

	if (!process->dwfl)
		process->dwfl = xcheck(dwfl_begin(&files));
	report_modules(process, remembered);
	if (dwfl_pid(process->dwfl) < 0)
		dwfl_attach_state(process->dwfl, NULL, process->pid, &threads, process);
}

static const char *keep_name(struct unwinder *unwinder, const char *name)
{
	if (after_prefix(name, "[vdso"))
		name = "[vdso]"; /* libdw puts the pid in it */
	uint64_t key = hash_string(HASH_START, name);

	if (!map_get(&unwinder->module_names, key))
		map_put(&unwinder->module_names, key, xstrdup(name));
	return map_get(&unwinder->module_names, key);
}

/* Where libdw found this frame's address, if that is beyond the frame before. */
static bool find_place(struct walk *walk, uint64_t pc, uint32_t *place)
{
	const struct registers *registers = &walk->view->registers;

	*place = SF_PLACE_PC;
	if (walk->depth == 0 && !walk->left_vdso)
		return true;
	uint32_t last = walk->depth ? SF_SLOT_PLACE(walk->layout.slots[walk->depth - 1]) : 0;

	VEC_EACH(address, &walk->reads) {
		uint64_t at = SF_PLACE_STACK + (*address - registers->sp) / registers->word_size;

		*place = (uint32_t)at;
		if (at < SF_PLACE_LIMIT && at > last && thread_view_word(walk->view, *place) == pc)
			return true;
	}
	*place = SF_PLACE_LINK;
	return walk->depth == 1 && registers->link == pc;
}

static void extend_layout(struct walk *walk, uint64_t pc, const char *module)
{
	uint32_t number = 0, place = 0;

	if (walk->layout.frames != walk->depth || !find_place(walk, pc, &place))
		return;
	while (number < SF_OTHER_MODULES && walk->modules[number] &&
	       walk->modules[number] != module)
		number++;
	if (number < SF_OTHER_MODULES)
		walk->modules[number] = module;
	walk->layout.slots[walk->layout.frames++] = SF_SLOT(place, number);
	sf_digest_add(&walk->digest, SF_SLOT(place, number), pc);
	walk->layout.digest = (uint32_t)walk->digest.value;
}

/* Its module is NULL unless the address is in a file's code. */
static struct frame frame_at(struct walk *walk, uint64_t pc)
{
	struct process *process = walk->process;
	const struct code_range *range = code_ranges_find(&process->code, pc);
	Dwarf_Addr start = 0, end = 0;
	const char *name = dwfl_module_info(dwfl_addrmodule(process->dwfl, pc), NULL, &start, &end,
					    NULL, NULL, NULL, NULL);

	if (!range || !name || pc < start || pc > end)
		return (struct frame){ 0 };
	if (walk->may_be_stale && range != walk->range && !module_is_libc(name) &&
	    !code_range_is_still_mapped(range, process->pid))
		return (struct frame){ 0 };
	walk->range = range;
	name = keep_name(walk->unwinder, name);
	return (struct frame){ name, pc - start,
			       .run_as = name == process->program ? process->run_as : NULL };
}

/*
 * An i386 program makes its calls through a function of the vDSO. That frame is left out, so that a
 * site starts where it does in a 64-bit program, and has the same id under every kernel.
 */
static bool is_vdso_entry(const struct walk *walk, const struct frame *frame)
{
	return walk->view->registers.word_size == sizeof(uint32_t) && !walk->depth &&
	       !walk->left_vdso && strcmp(frame->module, "[vdso]") == 0;
}

static int take_frame(Dwfl_Frame *state, void *context)
{
	struct walk *walk = context;
	Dwarf_Addr pc = 0;

	if (!dwfl_frame_pc(state, &pc, NULL))
		return DWARF_CB_ABORT;
	struct frame frame = frame_at(walk, pc);

	if (!frame.module) {
		uint32_t place = 0;

		walk->left_the_modules = true;
		if (walk->layout.frames == walk->depth && find_place(walk, pc, &place) &&
		    place > SF_PLACE_STACK)
			walk->exit_place = place;
		return DWARF_CB_ABORT;
	}
	if (is_vdso_entry(walk, &frame)) {
		walk->left_vdso = true;
		return DWARF_CB_OK;
	}
	extend_layout(walk, pc, frame.module);
	walk->reads.count = 0;
	walk->frames[walk->depth] = frame;
	walk->addresses[walk->depth++] = pc;
	return walk->depth < SF_MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* `walk` has its unwinder, process and view. */
static void walk_stack(struct walk *walk, bool may_be_stale)
{
	struct process *process = walk->process;

	*walk = (struct walk){ walk->unwinder, process, walk->view, .may_be_stale = may_be_stale };
	process->walk = walk;
	dwfl_getthread_frames(process->dwfl, process->pid, take_frame, walk);
	process->walk = NULL;
	VEC_FREE(&walk->reads);
}

static void name_program(struct unwinder *unwinder, struct process *process)
{
	AUTO_FREE char *file = process_link(process->pid, "exe");
	AUTO_FREE char *run_as = file ? program_run_as(process->pid, file) : NULL;

	if (!run_as)
		return;
	process->program = keep_name(unwinder, file);
	process->run_as = keep_name(unwinder, run_as);
}

/*
 * In a stripped Go program libdw follows frame pointers, which on x86-64 pass over the caller of a
 * function that has no frame. A caller in the runtime tells no sites apart, and stays out of the
 * id, so that stored sites keep theirs.
 */
static void add_skipped_caller(struct walk *walk, struct known_stack *known)
{
	struct symbols *symbols = walk->unwinder->symbols;
	struct frame *frames = walk->frames;

	if (walk->depth < 2 || walk->view->registers.link || module_is_libc(frames[0].module))
		return;
	int size = symbols_go_frame_size(symbols, &frames[0]);
	uint32_t place = SF_PLACE_STACK + size / walk->view->registers.word_size;
	uint64_t pc = size < 0 ? 0 : thread_view_word(walk->view, place);

	if (!pc || pc == walk->addresses[1])
		return;
	struct frame caller = frame_at(walk, pc);

	if (caller.module != frames[0].module || symbols_go_frame_size(symbols, &caller) < 0)
		return;
	walk->depth += walk->depth < SF_MAX_FRAMES;
	memmove(frames + 2, frames + 1, (walk->depth - 2) * sizeof(*frames));
	frames[1] = caller;
	known->extra_place = place;
	known->extra_address = pc;
	if (symbols_caller(symbols, &caller)->origin != ORIGIN_RUNTIME)
		known->stack.id = stack_id(frames, walk->depth);
}

static struct known_stack *unwind(struct unwinder *unwinder, struct process *process,
				  struct thread_view *view)
{
	struct known_stack *known = NEW(struct known_stack);
	struct walk walk = { unwinder, process, .view = view };

	if (process->dwfl)
		walk_stack(&walk, view->tid != 0);
	else
		name_program(unwinder, process);
	if (!walk.depth || walk.left_the_modules) {
		read_modules(process, false);
		walk_stack(&walk, false);
	}
	if (walk.depth < 2 && process->maps.length) {
		read_modules(process, true);
		walk_stack(&walk, false);
	}
	known->addresses = xmemdup(walk.addresses, walk.depth * sizeof(walk.addresses[0]));
	known->is_laid_out = walk.layout.frames == walk.depth;
	known->stack.id = stack_id(walk.frames, walk.depth);
	known->stack.layout = walk.layout;
	known->stack.exit_place = walk.exit_place;
	add_skipped_caller(&walk, known);
	known->stack.depth = walk.depth;
	known->stack.frames = xmemdup(walk.frames, walk.depth * sizeof(walk.frames[0]));
	return known;
}

static bool is_current(const struct known_stack *known, struct thread_view *view)
{
	const struct sf_layout *layout = &known->stack.layout;

	/* In an i386 program all calls share their pc, so an empty stack says nothing of the next.
	 */
	if (!known->is_laid_out ||
	    (!layout->frames && view->registers.word_size == sizeof(uint32_t)))
		return false;
	for (size_t i = 0; i < layout->frames; i++)
		if (thread_view_word(view, SF_SLOT_PLACE(layout->slots[i])) != known->addresses[i])
			return false;
	return !known->extra_place ||
	       thread_view_word(view, known->extra_place) == known->extra_address;
}

static void free_known(void *list)
{
	for (struct known_stack *known = list, *next = NULL; known; known = next) {
		next = known->next;
		stack_free(&known->stack);
		free(known->addresses);
		free(known);
	}
}

static void free_process(void *value)
{
	struct process *process = value;

	if (!process)
		return;
	map_free(&process->by_pc, free_known);
	dwfl_end(process->dwfl);
	code_ranges_free(&process->code);
	text_free(&process->maps);
	free(process);
}

static struct process *process_of(struct unwinder *unwinder, pid_t pid)
{
	struct process *process = map_get(&unwinder->processes, pid);

	if (!process) {
		process = NEW(struct process);
		process->pid = pid;
		process->root = unwinder->root;
		map_put(&unwinder->processes, pid, process);
	}
	return process;
}

const struct stack *unwinder_unwind(struct unwinder *unwinder, pid_t pid, struct thread_view *view)
{
	struct process *process = process_of(unwinder, pid);
	uint64_t pc = view->registers.pc;

	for (struct known_stack *known = map_get(&process->by_pc, pc); known; known = known->next)
		if (is_current(known, view))
			return &known->stack;
	if (++process->remembered % MAX_REMEMBERED == 0)
		map_free(&process->by_pc, free_known);

	struct known_stack *known = unwind(unwinder, process, view);

	known->next = map_get(&process->by_pc, pc);
	map_put(&process->by_pc, pc, known);
	return &known->stack;
}

void unwinder_set_root(struct unwinder *unwinder, const char *root)
{
	unwinder->root = root;
	symbols_free(unwinder->symbols);
	unwinder->symbols = symbols_new(root);
}

void unwinder_remember(struct unwinder *unwinder, pid_t pid)
{
	process_read(pid, "maps", &process_of(unwinder, pid)->maps);
}

void unwinder_inherit(struct unwinder *unwinder, pid_t child, pid_t parent)
{
	const struct process *source = map_get(&unwinder->processes, parent);

	unwinder_forget(unwinder, child);
	if (source)
		text_add(&process_of(unwinder, child)->maps, text_string(&source->maps));
}

void unwinder_add_module(struct unwinder *unwinder, pid_t pid, uint64_t start, uint64_t end,
			 const char *path)
{
	struct text *maps = &process_of(unwinder, pid)->maps;

	/* libdw tells files apart by their inodes, for which the offset in the text stands in. */
	if (maps->length < MAX_MAPS && !strchr(path, '\n'))
		text_format(maps, "%" PRIx64 "-%" PRIx64 " r-xp 0 00:01 %zu %s\n", start, end,
			    maps->length + 1, path);
}

void unwinder_forget(struct unwinder *unwinder, pid_t pid)
{
	free_process(map_remove(&unwinder->processes, pid));
}

struct unwinder *unwinder_new(void)
{
	struct unwinder *unwinder = NEW(struct unwinder);

	unwinder->symbols = symbols_new(NULL);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	map_free(&unwinder->processes, free_process);
	map_free(&unwinder->module_names, free);
	symbols_free(unwinder->symbols);
	free(unwinder);
}
