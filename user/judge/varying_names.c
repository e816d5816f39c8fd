#include "judge/varying_names.h"

#include "base/hash.h"
#include "base/path.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#define JOINERS "-_:+,= " /* they occur within dates and random names; a dot ends such a part */
#define SHORTEST_STEM 3
#define MAX_COMPARED 256 /* files of one pattern that are searched for the nearest size */

/* A file that waits for its partner. */
struct candidate {
	const struct artifact *file;
	const char *paired; /* of a golden run's file */
	uint64_t pattern;
	bool taken;
};

struct candidates {
	VEC(struct candidate) list;
};

static uint64_t part_key(size_t depth, const char *part, size_t length)
{
	return hash_bytes(hash_number(HASH_START, depth), part, length);
}

/* A word, or the letters before the first digit of one, as in "backup2026". */
static size_t word_length(const char *at)
{
	size_t length = strcspn(at, JOINERS "./"), stem = strcspn(at, "0123456789" JOINERS "./");

	return stem >= SHORTEST_STEM ? stem : length;
}

static bool is_fixed_word(const struct map *fixed, size_t depth, const char *word, size_t length)
{
	return strcspn(word, "0123456789") >= length &&
	       map_get(fixed, part_key(depth, word, length));
}

static void add_component(const struct map *fixed, size_t depth, const char *at, struct text *out)
{
	size_t whole = strcspn(at, "/");
	bool in_wildcard = false;

	if (map_get(fixed, ~part_key(depth, at, whole))) {
		text_append(out, at, whole);
		return;
	}
	for (const char *end = at + whole; at < end;) {
		size_t joiners = strspn(at, JOINERS), length = word_length(at + joiners);

		if (length && !is_fixed_word(fixed, depth, at + joiners, length)) {
			text_add(out, in_wildcard ? "" : "*");
			in_wildcard = true;
		} else {
			length += !length && at[joiners] == '.';
			text_append(out, at + (in_wildcard ? joiners : 0),
				    length + (in_wildcard ? 0 : joiners));
			in_wildcard = false;
		}
		at += joiners + length;
	}
}

static char *pattern_of(const struct name_patterns *patterns, const char *name)
{
	struct text pattern = { 0 };

	for (size_t depth = 0;; depth++) {
		add_component(&patterns->fixed_parts, depth, name, &pattern);
		if (!(name = strchr(name, '/')))
			return text_take(&pattern);
		text_append(&pattern, name++, 1);
	}
}

static uint64_t pattern_key(const struct name_patterns *patterns, const char *name, mode_t mode)
{
	AUTO_FREE char *pattern = pattern_of(patterns, name);

	return hash_string(hash_number(HASH_START, S_ISDIR(mode)), pattern);
}

static void add_parts(const char *at, struct map *parts)
{
	for (size_t depth = 0;; depth++, at++) {
		map_put(parts, ~part_key(depth, at, strcspn(at, "/")), parts);
		while (*(at += strspn(at, JOINERS ".")) && *at != '/') {
			map_put(parts, part_key(depth, at, word_length(at)), parts);
			at += word_length(at);
		}
		if (!*at)
			return;
	}
}

static void replace_name(char **name, const struct map *new_names)
{
	const char *new_name = *name ? map_get(new_names, hash_string(HASH_START, *name)) : NULL;

	if (!new_name)
		return;
	free(*name);
	*name = xstrdup(new_name);
}

static void apply_aliases(struct file_set *files, struct file_history *history, bool backwards)
{
	struct map names = { 0 };

	if (!files->aliases.count)
		return;
	VEC_EACH(alias, &files->aliases)
		map_put(&names, hash_string(HASH_START, backwards ? alias->paired : alias->real),
			backwards ? alias->real : alias->paired);
	VEC_EACH(file, &files->list) {
		replace_name(&file->name, &names);
		replace_name(&file->old_copy, &names);
	}
	file_set_sort(files);
	if (history) {
		VEC_EACH(op, &history->ops) {
			replace_name(&op->path, &names);
			replace_name(&op->new_path, &names);
		}
		VEC_EACH(name, &history->committed)
			replace_name(name, &names);
	}
	map_free(&names, NULL);
}

static void restore_names(struct file_set *files, struct file_history *history)
{
	apply_aliases(files, history, true);
	file_set_drop_aliases(files);
}

static void add_alias(struct file_set *files, const char *real, const char *paired)
{
	*VEC_ADD(&files->aliases) = (struct alias){ xstrdup(real), xstrdup(paired) };
}

static bool is_new(const struct artifact *file)
{
	return file->mode && !file->existed;
}

static bool has_varying_name(struct file_set *const *goldens, size_t count,
			     const struct artifact *file)
{
	for (size_t i = 0; i < count && is_new(file); i++)
		if (!file_set_find(goldens[i], file->name))
			return true;
	return false;
}

static void learn_patterns(struct file_set *const *goldens, size_t count, struct name_patterns *out)
{
	name_patterns_free(out);
	for (size_t i = 0; i < count; i++) {
		struct map own = { 0 }, common = { 0 };

		VEC_EACH(file, &goldens[i]->list)
			if (has_varying_name(goldens, count, file))
				add_parts(file->name, &own);
		MAP_EACH(part, &own)
			if (!i || map_get(&out->fixed_parts, part->key))
				map_put(&common, part->key, out);
		map_free(&own, NULL);
		name_patterns_free(out);
		out->fixed_parts = common;
	}
}

/* A folder is compared by the files in it. Only an empty one needs a partner of its own. */
static void name_first_golden(struct file_set *const *goldens, size_t count,
			      const struct name_patterns *patterns)
{
	struct map parents = { 0 }, uses = { 0 };

	VEC_EACH(file, &goldens[0]->list)
		if (strchr(file->name, '/'))
			map_put(&parents,
				hash_bytes(HASH_START, file->name,
					   path_last(file->name) - 1 - file->name),
				file);
	VEC_EACH(file, &goldens[0]->list) {
		if (!has_varying_name(goldens, count, file) ||
		    map_get(&parents, hash_bytes(HASH_START, file->name, strlen(file->name))))
			continue;
		AUTO_FREE char *pattern = pattern_of(patterns, file->name);
		uint64_t number = map_count_up(&uses, hash_string(HASH_START, pattern));
		AUTO_FREE char *numbered = xformat("%s (%" PRIu64 ")", pattern, number);

		if (strcmp(pattern, file->name) != 0)
			add_alias(goldens[0], file->name, number > 1 ? numbered : pattern);
	}
	map_free(&parents, NULL);
	map_free(&uses, NULL);
	apply_aliases(goldens[0], NULL, false);
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->pattern != other->pattern)
		return one->pattern < other->pattern ? -1 : 1;
	return (one->file > other->file) - (one->file < other->file);
}

static void pair(struct candidate *golden, struct candidate *own, struct file_set *files)
{
	golden->taken = own->taken = true;
	add_alias(files, own->file->name, golden->paired);
}

static uint64_t content_key(const struct candidate *candidate, bool with_digits)
{
	const struct artifact *file = candidate->file;

	return with_digits ? hash_number(candidate->pattern, file->hash)
			   : hash_without_digits(candidate->pattern, text_string(&file->content));
}

/* Only a content that one file alone has tells which file that is. */
static void pair_by_content(struct candidates *goldens, struct candidates *own, bool with_digits,
			    struct file_set *files)
{
	struct map contents = { 0 };

	VEC_EACH(candidate, &own->list) {
		uint64_t key = content_key(candidate, with_digits);

		if (!candidate->taken)
			map_put(&contents, key, map_get(&contents, key) ? (void *)own : candidate);
	}
	VEC_EACH(golden, &goldens->list) {
		struct candidate *same = map_get(&contents, content_key(golden, with_digits));

		if (same && same != (void *)own && !same->taken && !golden->taken)
			pair(golden, same, files);
	}
	map_free(&contents, NULL);
}

static uint64_t distance(const struct artifact *one, const struct artifact *other)
{
	return 2 * (MAX(one->size, other->size) - MIN(one->size, other->size)) +
	       (one->hash != other->hash);
}

/* Both lists are sorted by pattern. */
static void pair_by_size(struct candidates *goldens, struct candidates *own, struct file_set *files)
{
	struct candidate *all = own->list.items;
	size_t first = 0;

	VEC_EACH(golden, &goldens->list) {
		struct candidate *best = NULL;

		while (first < own->list.count &&
		       (all[first].taken || all[first].pattern < golden->pattern))
			first++;
		for (size_t i = first, compared = 0;
		     !golden->taken && i < own->list.count && compared < MAX_COMPARED &&
		     all[i].pattern == golden->pattern;
		     compared += !all[i++].taken)
			if (!all[i].taken && (!best || distance(all[i].file, golden->file) <
							       distance(best->file, golden->file)))
				best = &all[i];
		if (best)
			pair(golden, best, files);
	}
}

/* A file that a power cut has taken away is only in the history. */
static void pair_lost_files(const struct name_patterns *patterns, struct candidates *goldens,
			    struct file_set *files, const struct file_history *history)
{
	struct map missing = { 0 }, named = { 0 };

	VEC_EACH(golden, &goldens->list)
		if (!golden->taken)
			map_put(&missing, golden->pattern, golden);
	for (size_t i = history->ops.count; missing.count && i-- > 0;) {
		const char *name = file_op_target(&history->ops.items[i]);

		if (file_set_find(files, name) ||
		    map_count_up(&named, hash_string(HASH_START, name)) > 1)
			continue;
		const struct candidate *golden =
			map_remove(&missing, pattern_key(patterns, name, S_IFREG));

		if (golden)
			add_alias(files, name, golden->paired);
	}
	map_free(&missing, NULL);
	map_free(&named, NULL);
}

void names_pair(const struct name_patterns *patterns, const struct file_set *golden,
		struct file_set *files, struct file_history *history)
{
	struct candidates goldens = { 0 }, own = { 0 };

	restore_names(files, history);
	if (!golden->aliases.count)
		return;
	VEC_EACH(alias, &golden->aliases) {
		const struct artifact *file = file_set_find(golden, alias->paired);

		*VEC_ADD(&goldens.list) =
			(struct candidate){ file, alias->paired,
					    pattern_key(patterns, alias->real, file->mode), false };
	}
	VEC_EACH(file, &files->list)
		if (is_new(file) && !file_set_find(golden, file->name))
			*VEC_ADD(&own.list) = (struct candidate){
				file, .pattern = pattern_key(patterns, file->name, file->mode)
			};
	VEC_SORT(&goldens.list, compare_candidates);
	VEC_SORT(&own.list, compare_candidates);
	pair_by_content(&goldens, &own, true, files);
	pair_by_content(&goldens, &own, false, files);
	pair_by_size(&goldens, &own, files);
	if (history)
		pair_lost_files(patterns, &goldens, files, history);
	VEC_FREE(&goldens.list);
	VEC_FREE(&own.list);
	apply_aliases(files, history, false);
}

void names_pair_goldens(struct file_set *const *goldens, size_t count, struct name_patterns *out)
{
	for (size_t i = 0; i < count; i++)
		restore_names(goldens[i], NULL);
	learn_patterns(goldens, count, out);
	name_first_golden(goldens, count, out);
	for (size_t i = 1; i < count; i++)
		if (goldens[i] != goldens[0])
			names_pair(out, goldens[0], goldens[i], NULL);
}

void name_patterns_free(struct name_patterns *patterns)
{
	map_free(&patterns->fixed_parts, NULL);
}
