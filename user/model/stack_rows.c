#include "model/stack_rows.h"

#include "base/quote.h"
#include "model/package.h"
#include "model/place.h"

#define SHORT_STACK 6 /* frames; it is never folded */
#define MIN_FOLDED 2
#define MIN_REPEATS 3
#define MAX_PACKAGES 3

static bool is_users(const struct frame *frame)
{
	return frame_origin(frame) == ORIGIN_OWN && (frame->function || frame->file);
}

struct folding {
	const struct frame *frames, *place;
	size_t depth, head, limit;
};

static bool is_shown(const struct folding *folding, size_t index)
{
	const struct frame *frame = &folding->frames[index], *place = folding->place;

	if (index < folding->head || is_users(frame) || frame == place)
		return true;
	/* The function that the user's code called. An interpreter's own frames tell nothing. */
	if (frame + 1 == place && frame_is_interpreted(frame) == frame_is_interpreted(place))
		return true;
	/* All code of an installed tool is a library's. */
	return place && frame_origin(place) == ORIGIN_LIBRARY && frame > place &&
	       frame_origin(frame) == ORIGIN_LIBRARY &&
	       (size_t)(frame - place) < folding->limit / 2;
}

static bool is_same_call(const struct frame *one, const struct frame *other)
{
	return one->offset == other->offset && one->line == other->line &&
	       strcmp(or_empty(one->module), or_empty(other->module)) == 0 &&
	       strcmp(or_empty(one->function), or_empty(other->function)) == 0;
}

static char *folded_text(const struct frame *frames, size_t count)
{
	AUTO(strings_free) struct strings names = { 0 };
	struct text text = { 0 };

	/* The libraries come first, in case there is no room for all names. */
	for (enum code_origin origin = ORIGIN_OWN; origin <= ORIGIN_RUNTIME; origin++) {
		for (size_t i = 0; i < count; i++) {
			AUTO_FREE char *name = frame_package(&frames[i]);

			if (frame_origin(&frames[i]) == origin && strings_find(&names, name) < 0)
				strings_add(&names, name);
		}
	}
	text_format(&text, "%zu frames", count);
	for (size_t i = 0; i < names.count && i <= MAX_PACKAGES; i++) {
		bool is_last = i + 1 == names.count || i == MAX_PACKAGES;

		text_add(&text, !i ? " in " : is_last ? " and " : ", ");
		text_add(&text, is_last && i + 1 < names.count ? "others" : names.items[i]);
	}
	return text_take(&text);
}

/* The row that begins at `first`. */
static struct stack_row next_row(const struct folding *folding, size_t first)
{
	const struct frame *frames = &folding->frames[first];
	size_t left = folding->depth - first, count = 0;

	while (count < left && !is_shown(folding, first + count))
		count++;
	if (count >= MIN_FOLDED)
		return (struct stack_row){ frames, count, folded_text(frames, count) };
	for (count = 0; first && count < left && is_same_call(&frames[count], frames - 1);)
		count++;
	if (count >= MIN_REPEATS)
		return (struct stack_row){ frames, count,
					   xformat("the same frame %zu more times", count) };
	return (struct stack_row){ frames, .count = 1 };
}

struct stack_rows stack_rows_of(const struct backtrace *stack, size_t native_limit)
{
	struct folding folding = { stack->frames.items, backtrace_place(stack), stack->frames.count,
				   native_limit, native_limit };
	struct stack_rows rows = { 0 };

	while (folding.depth && backtrace_calls_main(stack, folding.depth - 1))
		folding.depth--;
	if (folding.place && folding.place->language)
		folding.head = folding.depth <= SHORT_STACK ? SHORT_STACK : 1;
	for (size_t i = 0; i < folding.depth; i += rows.list.items[rows.list.count - 1].count) {
		struct stack_row row = next_row(&folding, i);

		*VEC_ADD(&rows.list) = row;
	}
	return rows;
}

void stack_rows_free(struct stack_rows *rows)
{
	VEC_EACH(row, &rows->list)
		free(row->folded);
	VEC_FREE(&rows->list);
}

char *stack_row_text(const struct stack_row *row)
{
	AUTO_FREE char *text = row->folded ? xformat("... %s", row->folded) : NULL;

	return text ? quote_string(text) : frame_text(row->frames);
}

char *stack_names_hint(const struct backtrace *stack)
{
	AUTO(strings_free) struct strings packages = { 0 };

	for (size_t i = 0; i < stack->frames.count; i++) {
		const char *package = stack->frames.items[i].debug_package;

		if (package && !backtrace_calls_main(stack, i) &&
		    strings_find(&packages, package) < 0)
			strings_add(&packages, package);
	}
	if (!packages.count)
		return NULL;

	AUTO_FREE char *names = strings_join(&packages, " and ");
	AUTO_FREE char *hint = xformat("(install %s for the missing names)", names);

	return quote_string(hint);
}
