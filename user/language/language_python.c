/* The frames of CPython 3.9 to 3.14. */
#include "base/process.h"
#include "language/python.h"
#include "language/python_code.h"
#include "language/python_lines.h"
#include "language/python_origin.h"
#include "language/python_threads.h"

#include <sys/param.h>

#define MAX_STEPS (4 * MAX_SOURCE_FRAMES) /* some frames are not shown */
#define INSTRUCTION_SIZE 2
#define REFERENCE_TAGS UINT64_C(3) /* from 3.14, in the low bits of a frame's references */
#define OWNED_BY_GENERATOR 1
#define OWNED_BY_C 3 /* and above: the frame only marks an entry into the interpreter */

struct python {
	struct python_layout layout;
	char *unsupported;
	struct python_threads threads;
	struct python_codes codes;
};

static void *open_python(const struct loaded_module *module)
{
	if (!python_is_runtime(module))
		return NULL;
	struct python *python = NEW(struct python);

	python->unsupported = python_layout_find(module, &python->layout);
	python->threads.layout = python->codes.layout = &python->layout;
	python->threads.runtime = module_symbol(module, "_PyRuntime");
	python->codes.first_directory = process_link(module->pid, "cwd");
	return python;
}

static void close_python(void *state)
{
	struct python *python = state;

	free(python->unsupported);
	python_threads_free(&python->threads);
	python_codes_free(&python->codes);
	free(python);
}

static uint64_t bytecode_of(const struct python_layout *layout, pid_t tid,
			    const unsigned char *record, uint64_t code)
{
	uint32_t index =
		layout->frame.copy_index ? python_int(record, layout->frame.copy_index) : 0;

	if (!index)
		return code + layout->code.size;
	/* The array of copies starts with its length. */
	return python_word_at(tid, python_word_at(tid, code + layout->code.copies) +
					   (1 + (uint64_t)index) * sizeof(uint64_t));
}

/* In bytes. It is negative before the first instruction. */
static int64_t instruction_offset(const struct python_layout *layout, pid_t tid,
				  const unsigned char *record, uint64_t code)
{
	if (layout->minor >= 11)
		return (int64_t)(python_word(record, layout->frame.instruction) -
				 bytecode_of(layout, tid, record, code));
	return (int64_t)python_int(record, layout->frame.instruction) *
	       (layout->minor == 10 ? INSTRUCTION_SIZE : 1);
}

/* Returns false if the record is not a frame. */
static bool add_frame(struct python *python, pid_t tid, const unsigned char *record,
		      struct backtrace *out)
{
	const struct python_layout *layout = &python->layout;
	unsigned owner = layout->minor >= 11 ? record[layout->frame.owner] : 0;
	uint64_t address = python_word(record, layout->frame.code) & ~REFERENCE_TAGS;

	if (owner >= OWNED_BY_C)
		return true;
	const struct python_code *code = python_code_at(&python->codes, tid, address);
	int64_t offset = instruction_offset(layout, tid, record, address);

	if (!code || offset < -INSTRUCTION_SIZE ||
	    (layout->minor >= 11 && offset >= (int64_t)code->numbers.length * INSTRUCTION_SIZE))
		return false;
	if (layout->minor >= 11 && owner != OWNED_BY_GENERATOR &&
	    offset < (int64_t)code->numbers.first_traceable * INSTRUCTION_SIZE)
		return true;
	struct python_place place = { 0, MAX(code->numbers.first_line, 0) };

	if (offset >= 0 && !python_find_place(layout->minor, &code->line_table,
					      code->numbers.first_line, offset, &place))
		place = (struct python_place){ offset, 0 };
	backtrace_add(out, &(struct frame){ code->file, place.offset, code->name, code->file,
					    place.line, LANGUAGE_PYTHON, .origin = code->origin });
	return true;
}

/* Most calls of a start-up come from deeply nested imports, whose callers nobody looks at. */
static bool ends_in_import(const struct backtrace *stack)
{
	return stack->frames.count &&
	       python_loads_code(&stack->frames.items[stack->frames.count - 1]) &&
	       !backtrace_nearest(stack, ORIGIN_OWN);
}

/* Returns whether it reached the outermost frame. */
static bool add_stack(struct python *python, pid_t tid, uint64_t address, struct backtrace *out)
{
	const struct python_layout *layout = &python->layout;
	size_t size = MAX(MAX(layout->frame.caller, layout->frame.code),
			  MAX(layout->frame.instruction, layout->frame.owner)) +
		      sizeof(uint32_t);
	unsigned char record[PYTHON_MAX_RECORD] = { 0 };

	for (int i = 0; address && i < MAX_STEPS && out->frames.count < MAX_SOURCE_FRAMES; i++) {
		if (!memory_read_all(tid, address, record, roundup(size, sizeof(uint64_t))) ||
		    !add_frame(python, tid, record, out) || ends_in_import(out))
			return false;
		address = python_word(record, layout->frame.caller);
	}
	return !address;
}

/* Through the process, since a thread may have ended by now. */
static void add_copied_stack(struct python *python, pid_t pid, const struct sf_python_stack *copy,
			     struct backtrace *out)
{
	const struct python_layout *layout = &python->layout;

	for (size_t i = 0; i < MIN(copy->depth, SF_PYTHON_FRAMES); i++) {
		const struct sf_python_frame *frame = &copy->frames[i];
		unsigned char record[PYTHON_MAX_RECORD] = { 0 };

		/* Where these overlap, they hold the same bytes. */
		memcpy(record + layout->frame.copy_index, &frame->copy_index,
		       sizeof(frame->copy_index));
		memcpy(record + layout->frame.owner, &frame->owner, sizeof(frame->owner));
		memcpy(record + layout->frame.code, &frame->code, sizeof(frame->code));
		memcpy(record + layout->frame.instruction, &frame->instruction,
		       sizeof(frame->instruction));
		if (!add_frame(python, pid, record, out) || ends_in_import(out))
			return;
	}
}

/* site runs the lines of an installed package's .pth file as "<string>". */
static void disown_startup_lines(struct backtrace *stack)
{
	for (size_t i = 0; i + 1 < stack->frames.count; i++) {
		struct frame *frame = &stack->frames.items[i];

		if (strcmp(frame->module, "<string>") == 0 && python_loads_code(frame + 1))
			frame->origin = ORIGIN_LIBRARY;
	}
}

static void read_python(void *state, const struct stopped_thread *thread, struct source_frames *out)
{
	struct python *python = state;

	out->unsupported = python->unsupported;
	if (python->unsupported)
		return;
	struct python_stacks stacks = { 0 };

	python->codes.stop++;
	if (thread->view->python)
		add_copied_stack(python, thread->pid, thread->view->python, &out->stack);
	else
		stacks = python_stacks_of(&python->threads, thread->view);
	for (size_t i = 0; i < stacks.count; i++)
		if (!add_stack(python, thread->tid, stacks.top_frames[i], &out->stack))
			break;
	disown_startup_lines(&out->stack);
}

bool python_layout_for_copies(const void *state, struct sf_python_layout *out)
{
	const struct python *python = state;
	const struct python_layout *layout = &python->layout;

	*out = (struct sf_python_layout){
		.first_interpreter = python->threads.runtime + layout->first_interpreter,
		.next_interpreter = layout->interpreter.next,
		.first_thread = layout->interpreter.first_thread,
		.next_thread = PYTHON_THREAD_NEXT,
		.thread_id = layout->thread.id,
		.frame = layout->thread.frame,
		.has_cframe = layout->thread.has_cframe,
		.frame_in_cframe = layout->thread.frame_in_cframe,
		.caller = layout->frame.caller,
		.code = layout->frame.code,
		.instruction = layout->frame.instruction,
		.owner = layout->frame.owner,
		.copy_index = layout->frame.copy_index,
	};
	return !python->unsupported;
}

const struct language_ops python_language = {
	.open = open_python,
	.close = close_python,
	.read = read_python,
	.owns_module = python_owns_module,
	.reads_copies = true,
	.loads_code = python_loads_code,
};
