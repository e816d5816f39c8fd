#include "alloc/site.h"

#include "alloc/library_use.h"
#include "alloc/shim_file.h"
#include "stack/thread_view.h"

#include <sys/param.h>
#include <unistd.h>

#define MAX_WORDS (1U << 19)

static const struct codec numbers_codec = LIST_CODEC(&u64_codec);
static const struct codec_field site_fields[] = {
	OPTIONAL(struct alloc_site, function, "function"),
	ALWAYS_AS(struct alloc_site, pattern, "pattern", &stack_pattern_codec),
	OPTIONAL_AS(struct alloc_site, stack, "stack", &backtrace_codec),
	ALWAYS_AS(struct alloc_site, ids, "ids", &numbers_codec),
	OPTIONAL(struct alloc_site, calls, "calls"),
	OPTIONAL(struct alloc_site, library_use, "library_use"),
	OPTIONAL(struct alloc_site, patched, "patched"),
	OPTIONAL(struct alloc_site, shell, "shell"),
	OPTIONAL(struct alloc_site, scripts, "scripts"),
	OPTIONAL(struct alloc_site, in_service, "in_service"),
	{ 0 },
};
static const struct codec site_codec = STRUCT_CODEC(struct alloc_site, site_fields);
const struct codec alloc_sites_codec = LIST_CODEC(&site_codec);

static const struct stack *native_stack(const struct event *mark)
{
	return mark->stack->native ? mark->stack->native : mark->stack;
}

/* The unwinder's places count from the shim's stack pointer, and a pattern's from the caller's. */
static struct stack_pattern pattern_of(const struct event *mark, size_t first, size_t end)
{
	const struct sf_layout *layout = &native_stack(mark)->layout;
	AUTO(thread_view_free) struct thread_view view = { 0 };
	struct stack_pattern pattern = { 0 };

	*VEC_ADD(&pattern.steps) = pattern_step(0, mark->args[2]);
	if (thread_view_load(&view, mark->tid) < 0)
		return pattern;
	uint64_t caller = SF_PLACE_STACK + (mark->args[3] - view.registers.sp) / sizeof(uint64_t);

	for (size_t i = first + 1; i < MIN(end, layout->frames); i++) {
		uint32_t place = SF_SLOT_PLACE(layout->slots[i]);

		if (place - caller >= MAX_WORDS)
			break;
		*VEC_ADD(&pattern.steps) =
			pattern_step(place - caller, thread_view_word(&view, place));
	}
	return pattern;
}

/* A shell runs the user's script as a runtime does. The outermost frame is the program's. */
static const char *shell_among(const struct frame *frames, size_t depth)
{
	const char *program = frames[depth - 1].module;
	bool is_listed = false;

	setusershell();
	for (const char *shell = NULL; !is_listed && (shell = getusershell());) {
		AUTO_FREE char *real = realpath(shell, NULL);

		is_listed = real && strcmp(real, program) == 0;
	}
	endusershell();
	return is_listed ? program : NULL;
}

struct alloc_site *alloc_sites_learn(struct alloc_sites *sites, struct shim_table *table,
				     struct programs *programs, const struct event *mark)
{
	const struct stack *stack = native_stack(mark);
	size_t first = 0;

	while (first < stack->depth && frame_is_in_shim(&stack->frames[first]))
		first++;
	const struct frame *frames = stack->frames + first;
	size_t depth = stack->depth - first, in_libc = frames_in_libc(frames, depth);
	struct alloc_site site = {
		.function = mark->args[1] % SHIM_FUNCTION_COUNT,
		.pattern = pattern_of(mark, first, first + in_libc + SITE_FRAMES),
	};

	site.pattern.steps.count =
		table_add(table, site.function, &site.pattern, sites->list.count);
	if (!site.pattern.steps.count) {
		VEC_FREE(&site.pattern.steps);
		return NULL;
	}
	size_t used = MIN(site.pattern.steps.count, depth);

	for (size_t count = MIN(in_libc + 1, used); count <= used; count++)
		*VEC_ADD(&site.ids) = stack_id(frames, count) ^ site.function;
	/* Code that lies in no file has no name that another run would know. */
	site.library_use = !depth || is_library_use(programs, frames, depth);
	site.patched = depth && programs_is_patched(programs, frames[0].module);
	site.shell = depth ? copy_or_null(shell_among(frames, depth)) : NULL;
	for (size_t i = 0; i < mark->stack->depth; i++)
		if (mark->stack->frames[i].language == LANGUAGE_SHELL)
			strings_add(&site.scripts, mark->stack->frames[i].file);
	table->calls[sites->list.count] = 1;
	*VEC_ADD(&sites->list) = site;
	return &sites->list.items[sites->list.count - 1];
}
