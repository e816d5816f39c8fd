#include "campaign/call_place.h"

#include "base/hash.h"
#include "base/path.h"

#include <sys/param.h>

#define SEVERAL_SITES UINT64_MAX
#define MAX_NAMES 64

enum code_match {
	CODE_DIFFERS,
	CODE_BELOW, /* the old function is among the callers; or there are no names to compare */
	CODE_SAME_FUNCTION,
	CODE_SAME_CALLERS,
};

enum file_match {
	FILE_DIFFERS,
	FILE_NEW, /* no other site of the old build had it, so it may be the old one's successor */
	FILE_SAME,
};

/* The named frames of the user's own code; or else of libraries. The innermost comes first. */
struct names {
	size_t count;
	const struct frame *frames[MAX_NAMES];
};

static uint64_t file_key(const char *call, const char *path)
{
	return hash_string(hash_string(HASH_START, call), path);
}

void old_files_add(void *context, uint64_t site_id, const char *call, const char *path)
{
	struct map *sites = &((struct old_files *)context)->sites;
	uint64_t *known = map_get(sites, file_key(call, path));

	if (!known)
		map_put(sites, file_key(call, path), xmemdup(&site_id, sizeof(site_id)));
	else if (*known != site_id)
		*known = SEVERAL_SITES;
}

void old_files_free(struct old_files *files)
{
	map_free(&files->sites, free);
}

void places_free(struct call_places *places)
{
	VEC_FREE(&places->list);
}

static bool has_name(const struct frame *frame)
{
	return frame->function || (frame_is_interpreted(frame) && frame->file);
}

static struct names names_of(const struct backtrace *stack)
{
	struct names names = { 0 };

	for (enum code_origin origin = ORIGIN_OWN; origin <= ORIGIN_LIBRARY && !names.count;
	     origin++)
		VEC_EACH(frame, &stack->frames)
			if ((frame->origin ? frame->origin : module_origin(frame->module)) ==
				    origin &&
			    has_name(frame) && names.count < MAX_NAMES)
				names.frames[names.count++] = frame;
	return names;
}

/* An optimiser's clone is the same function. Go and Java use dots too. */
static size_t name_length(const struct frame *frame)
{
	const char *name = or_empty(frame->function);

	return frame->language == LANGUAGE_NATIVE ? function_name_length(name) : strlen(name);
}

static bool same_function(const struct frame *one, const struct frame *other)
{
	return name_length(one) == name_length(other) &&
	       strncmp(or_empty(one->function), or_empty(other->function), name_length(one)) == 0 &&
	       (!one->file || !other->file ||
		strcmp(path_last(one->file), path_last(other->file)) == 0);
}

bool stacks_share_function(const struct backtrace *one, const struct backtrace *other)
{
	const struct names first = names_of(one), second = names_of(other);

	return first.count && second.count && same_function(first.frames[0], second.frames[0]);
}

static const struct frame *nearest_outside_libc(const struct backtrace *stack)
{
	size_t depth = backtrace_libc_depth(stack);

	return depth < stack->frames.count ? &stack->frames.items[depth] : NULL;
}

/* One build may be stripped. All that is left to compare is which program made the call. */
static bool lacks_names(const struct backtrace *old, const struct backtrace *new)
{
	const struct frame *before = nearest_outside_libc(old), *now = nearest_outside_libc(new);

	if (!before || !now)
		return !old->frames.count || !new->frames.count || before == now;
	return strcmp(path_last(before->module), path_last(now->module)) == 0 &&
	       (!names_of(old).count || has_name(before) != has_name(now));
}

static enum code_match match_code(const struct call_place *old, const struct call_place *new)
{
	const struct names before = names_of(old->stack), now = names_of(new->stack);
	size_t same = 0;

	while (same < MIN(before.count, now.count) &&
	       same_function(before.frames[same], now.frames[same]))
		same++;
	if (same)
		return same == MAX(before.count, now.count) ? CODE_SAME_CALLERS
							    : CODE_SAME_FUNCTION;
	for (size_t i = 1; before.count && i < now.count; i++)
		if (same_function(before.frames[0], now.frames[i]))
			return CODE_BELOW;
	return lacks_names(old->stack, new->stack) ? CODE_BELOW : CODE_DIFFERS;
}

static enum file_match match_file(const struct call_place *old, const struct call_place *new,
				  const struct old_files *files)
{
	const struct fault_aim *before = &old->aim, *now = &new->aim;

	if (!now->call || !calls_are_alike(before->call, now->call) ||
	    (before->fd_kind && now->fd_kind && before->fd_kind != now->fd_kind))
		return FILE_DIFFERS;
	if (strcmp(or_empty(before->path), or_empty(now->path)) == 0)
		return FILE_SAME;
	if (!before->path || !now->path)
		return FILE_DIFFERS;
	const uint64_t *site = map_get(&files->sites, file_key(now->call, now->path));

	return !site || *site == before->site_id ? FILE_NEW : FILE_DIFFERS;
}

/* Of two places in the same functions. */
static int compare_lines(const struct call_place *one, const struct call_place *other)
{
	const struct names first = names_of(one->stack), second = names_of(other->stack);

	for (size_t i = MIN(first.count, second.count); i-- > 0;)
		if (first.frames[i]->line != second.frames[i]->line)
			return first.frames[i]->line < second.frames[i]->line ? -1 : 1;
	return 0;
}

/* How many different lines of a list come before the place's, and how many after. */
struct position {
	size_t before, after;
};

static struct position position_among(const struct call_place *place,
				      const struct call_places *places)
{
	struct position position = { 0 };

	VEC_EACH(other, &places->list) {
		const struct call_place *first = places->list.items;

		while (compare_lines(first, other) != 0)
			first++;
		position.before += first == other && compare_lines(other, place) < 0;
		position.after += first == other && compare_lines(other, place) > 0;
	}
	return position;
}

static void add_twins(const struct call_place *old, const struct old_build *build,
		      const struct call_places *places, struct call_places *out)
{
	VEC_EACH(place, &places->list)
		if (match_file(old, place, &build->files) == FILE_SAME &&
		    match_code(old, place) == CODE_SAME_CALLERS)
			*VEC_ADD(&out->list) = *place;
}

/*
 * An edit moves lines, but seldom changes their order. So a candidate is left out only if it has
 * too few candidates on one side for the faulted sites that the old one had there.
 */
static void add_in_order(const struct call_place *old, const struct old_build *build,
			 const struct call_places *candidates, struct call_places *out)
{
	AUTO(places_free) struct call_places before = { 0 };
	AUTO(places_free) struct call_places now = { 0 };

	add_twins(old, build, &build->faulted, &before);
	add_twins(old, build, candidates, &now);

	const struct position wanted = position_among(old, &before);

	VEC_EACH(place, &now.list) {
		const struct position found = position_among(place, &now);

		if (found.before + found.after < wanted.before + wanted.after ||
		    (found.before >= wanted.before && found.after >= wanted.after))
			*VEC_ADD(&out->list) = *place;
	}
}

bool places_match(const struct call_place *old, const struct old_build *build,
		  const struct call_places *candidates, struct call_places *out)
{
	enum code_match best[FILE_SAME + 1] = { CODE_DIFFERS };

	VEC_EACH(place, &candidates->list) {
		enum file_match file = match_file(old, place, &build->files);

		if (file)
			best[file] = MAX(best[file], match_code(old, place));
	}
	bool found = best[FILE_SAME] || best[FILE_NEW];

	if (best[FILE_SAME] == CODE_SAME_CALLERS)
		add_in_order(old, build, candidates, out);
	VEC_EACH(place, &candidates->list) {
		enum file_match file = match_file(old, place, &build->files);
		enum code_match code = file ? match_code(old, place) : CODE_DIFFERS;
		/* The usual cure for a lost file moves its writes to a temporary one. */
		bool is_successor = file == FILE_NEW && code && code == best[FILE_NEW] &&
				    code >= best[FILE_SAME];
		bool is_nearest = file == FILE_SAME && code == best[FILE_SAME] &&
				  code != CODE_SAME_CALLERS && (code || old->aim.path);

		if (is_successor || (is_nearest && (code || !found)))
			*VEC_ADD(&out->list) = *place;
	}
	return found;
}
