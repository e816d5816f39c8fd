#include "language/java_stack.h"

#include "language/java_code.h"
#include "language/java_heap.h"
#include "language/java_method.h"
#include "language/java_thread.h"

#define MAX_STEPS 2048
#define VIRTUAL_THREAD_START "jdk.internal.vm.Continuation.enter"

/* Words of a frame, counted from its frame pointer. */
enum {
	SLOT_BYTECODE = -8,
	SLOT_LOCALS = -7,
	SLOT_CALL_WRAPPER = -6, /* in the frame by which the VM called Java code */
	SLOT_METHOD = -3,
	SLOT_CALLER_SP = -1,
	SLOT_CALLER_FP = 0,
	SLOT_RETURN = 1,
	LINK_WORDS = 2, /* the last two of these */
};

struct walk {
	struct java_vm *vm;
	struct thread_view *view;
	struct backtrace *out;
	uint64_t thread, interpreter, interpreter_size, call_stub_return;
	uint64_t pc, sp, fp;
	bool has_left_java; /* a frame has shown that Java code called the native code */
	/* The object that holds the frames at hand, if they are not on the thread's stack. */
	uint64_t chunk, chunk_end;
};

static uint64_t slot(const struct walk *walk, uint64_t base, int index)
{
	uint64_t word = 0;

	thread_view_read(walk->view, base + index * JAVA_WORD, &word);
	return word;
}

/* In a chunk, which may move, a pointer into the stack is a number of words from `base`. */
static uint64_t pointer_slot(const struct walk *walk, uint64_t base, int index)
{
	uint64_t word = slot(walk, base, index);

	return walk->chunk ? base + word * JAVA_WORD : word;
}

static bool is_interpreted(const struct walk *walk)
{
	return walk->pc - walk->interpreter < walk->interpreter_size;
}

/* An anchor holds the last Java frame before native code. */
static bool go_to_anchor(struct walk *walk, uint64_t anchor)
{
	const struct java_vm *vm = walk->vm;
	uint64_t sp = slot(walk, anchor + vm->at.anchor_sp, 0);

	if (sp <= walk->sp)
		return false;
	walk->sp = sp;
	walk->fp = slot(walk, anchor + vm->at.anchor_fp, 0);
	walk->pc = slot(walk, anchor + vm->at.anchor_pc, 0);
	if (!walk->pc)
		walk->pc = slot(walk, sp, -1);
	return true;
}

/* Goes to the frame whose return address and frame pointer lie at `link`. */
static void go_to_caller(struct walk *walk, uint64_t link, uint64_t sp)
{
	walk->sp = sp;
	walk->pc = slot(walk, link, SLOT_RETURN);
	walk->fp = pointer_slot(walk, link, SLOT_CALLER_FP);
}

static uint64_t int_field(struct java_vm *vm, uint64_t object, const char *name)
{
	return java_int(vm, java_field(vm, object, name));
}

/* Where a chunk's frames end, in words. The arguments of the last one come after that. */
static uint64_t chunk_bottom(struct java_vm *vm, uint64_t chunk)
{
	if (java_field(vm, chunk, "bottom"))
		return int_field(vm, chunk, "bottom");
	return int_field(vm, chunk, "size") - int_field(vm, chunk, "argsize");
}

/* Goes to the first frame of the chunk, or of its nearest parent that is not empty. */
static bool go_to_chunk(struct walk *walk, uint64_t chunk)
{
	struct java_vm *vm = walk->vm;

	for (size_t i = 0; chunk && i < MAX_STEPS; i++, chunk = java_follow(vm, chunk, "parent")) {
		uint64_t sp = int_field(vm, chunk, "sp"), end = chunk_bottom(vm, chunk);
		uint64_t size = java_int(vm, java_class_of(vm, chunk) + vm->at.class_object_size);
		uint64_t start = chunk + size - size % JAVA_WORD; /* the lowest bit is a flag */

		if (!sp || sp >= end)
			continue;
		walk->chunk = chunk;
		walk->chunk_end = start + end * JAVA_WORD;
		go_to_caller(walk, start + (sp - LINK_WORDS) * JAVA_WORD, start + sp * JAVA_WORD);
		return true;
	}
	return false;
}

/* A virtual thread that has waited gets its frames back from the heap only as it returns to them.
 */
static bool go_to_saved_frames(struct walk *walk)
{
	struct java_vm *vm = walk->vm;

	if (walk->chunk)
		return go_to_chunk(walk, java_follow(vm, walk->chunk, "parent"));
	if (!walk->thread || !vm->at.thread_virtual || java_heap_format(vm)->has_stale_references)
		return false;
	uint64_t thread = java_word(vm, java_word(vm, walk->thread + vm->at.thread_virtual));

	return go_to_chunk(walk, java_follow(vm, java_follow(vm, thread, "cont"), "tail"));
}

/* Returns whether the walk goes on. */
static bool add_frame(struct walk *walk, const struct java_method *method, uint64_t index)
{
	if (!method || (!method->is_native && index >= method->code_size))
		return false;
	walk->has_left_java |= method->is_native;
	/* What lies below a virtual thread is whichever thread carries it. */
	if (!walk->has_left_java || after_prefix(method->name, VIRTUAL_THREAD_START))
		return false;
	if (!method->is_hidden) {
		struct frame frame = java_method_frame(method, method->is_native ? 0 : index);

		backtrace_add(walk->out, &frame);
	}
	return walk->out->frames.count < MAX_SOURCE_FRAMES;
}

static bool step_interpreted(struct walk *walk)
{
	uint64_t fp = walk->fp;
	const struct java_method *method = java_method_at(walk->vm, slot(walk, fp, SLOT_METHOD));

	if (!method || fp < walk->sp ||
	    !add_frame(walk, method, slot(walk, fp, SLOT_BYTECODE) - method->code))
		return false;
	if (walk->chunk && pointer_slot(walk, fp, SLOT_LOCALS) + JAVA_WORD >= walk->chunk_end)
		return go_to_saved_frames(walk);
	go_to_caller(walk, fp, pointer_slot(walk, fp, SLOT_CALLER_SP));
	return true;
}

static bool step_compiled(struct walk *walk)
{
	const struct java_place *place = java_place_at(walk->vm, walk->pc);

	if (place && place->is_replaced)
		place = java_place_at(walk->vm, slot(walk, walk->sp + place->original_pc, 0));
	if (!place || place->is_replaced)
		return false;
	if (!place->frame_size)
		return place->is_routine && walk->has_left_java && !walk->chunk &&
		       go_to_saved_frames(walk);
	walk->has_left_java |= place->calls_foreign;
	VEC_EACH(scope, &place->scopes)
		if (!add_frame(walk, java_method_at(walk->vm, scope->method), scope->index))
			return false;
	uint64_t sp = walk->sp + place->frame_size, link = sp - LINK_WORDS * JAVA_WORD;

	if (walk->chunk && sp + LINK_WORDS * JAVA_WORD >= walk->chunk_end)
		return go_to_saved_frames(walk);
	go_to_caller(walk, link, sp);
	return true;
}

static bool step(struct walk *walk)
{
	if (walk->pc == walk->call_stub_return)
		return go_to_anchor(walk, slot(walk, walk->fp, SLOT_CALL_WRAPPER) +
						  walk->vm->at.wrapper_anchor);
	return is_interpreted(walk) ? step_interpreted(walk) : step_compiled(walk);
}

/* The anchor of a thread whose stack was copied has changed since, so the copy must show the way.
 */
static bool go_to_first_frame(struct walk *walk, const struct stopped_thread *thread)
{
	if (thread->view->tid) {
		walk->thread = java_thread_in_native(walk->vm, thread);
		return walk->thread &&
		       go_to_anchor(walk, walk->thread + walk->vm->at.thread_anchor);
	}
	if (!thread->exit_place)
		return false;
	uint64_t sp = walk->sp + (thread->exit_place - SF_PLACE_STACK + 1) * JAVA_WORD;

	go_to_caller(walk, sp - LINK_WORDS * JAVA_WORD, sp);
	return true;
}

void java_stack_read(struct java_vm *vm, const struct stopped_thread *thread, struct backtrace *out)
{
	struct walk walk = { vm, thread->view, out, .sp = thread->view->registers.sp };

	if (!go_to_first_frame(&walk, thread))
		return;
	uint64_t queue = java_word(vm, vm->at.interpreter);

	walk.interpreter = java_word(vm, queue + vm->at.queue_start);
	walk.interpreter_size = java_int(vm, queue + vm->at.queue_size);
	walk.call_stub_return = java_word(vm, vm->at.call_stub_return);
	for (size_t i = 0; i < MAX_STEPS && step(&walk);)
		i++;
}
