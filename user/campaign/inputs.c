#include "campaign/inputs.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/optional.h"
#include "base/path.h"
#include "campaign/input_state.h"
#include "judge/golden.h"

#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MAX_NAMED 3

void input_changes_free(struct input_changes *changes)
{
	strings_free(&changes->sentences);
	strings_free(&changes->entries);
}

/* These differ between machines that have the same software, as the nodes of a cluster do. */
static bool is_per_machine(const char *path)
{
	static const char *const paths[] = {
		"/etc/ld.so.cache", "/etc/hostname",   "/etc/hosts",
		"/etc/resolv.conf", "/etc/machine-id", "/etc/localtime",
		"/etc/passwd",	    "/etc/group",      "/run",
		"/var/run"
	};

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (path_is_under(path, paths[i]))
			return true;
	return false;
}

static char *this_host(void)
{
	struct utsname system = { 0 };

	uname(&system);
	return xstrdup(system.nodename);
}

/* Such as PATH, PYTHONPATH and LD_PRELOAD. The sum does not depend on their order. */
static uint64_t hash_search_paths(void)
{
	uint64_t sum = 0;

	for (char **variable = environ; *variable; variable++) {
		AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));

		if (has_suffix(name, "PATH") || after_prefix(name, "LD_"))
			sum += hash_string(HASH_START, *variable);
	}
	return sum;
}

static void add_change(const struct target *target, const char *path, const char *how,
		       struct input_changes *out)
{
	if (how)
		strings_take(&out->sentences,
			     xformat("%s %s", target ? display_path(target, path) : path, how));
}

/* Both lists are sorted. */
static void compare_entries(const struct input_file *before, const struct input_file *now,
			    struct strings *out)
{
	const struct strings *old = &before->entries, *new = &now->entries;

	for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
		int order = i == old->count   ? 1
			    : j == new->count ? -1
					      : strcmp(old->items[i], new->items[j]);

		if (order)
			strings_take(out, path_join(before->path,
						    order < 0 ? old->items[i] : new->items[j]));
		i += order <= 0;
		j += order >= 0;
	}
}

void inputs_compare(const struct target *target, const struct input_files *recorded,
		    struct input_changes *out)
{
	AUTO_FREE char *host = this_host();
	bool elsewhere = strcmp(host, or_empty(recorded->host)) != 0;

	out->search_paths = recorded->search_paths != hash_search_paths();
	VEC_EACH(file, &recorded->list) {
		if (elsewhere && is_per_machine(file->path))
			continue;
		struct input_file now = input_state_now(target, file);

		add_change(target, file->path, input_state_difference(file, &now, !elsewhere), out);
		compare_entries(file, &now, &out->entries);
		strings_free(&now.entries);
	}
}

static void index_free(struct map *index)
{
	map_free(index, NULL);
}

static struct map index_by_path(const struct input_files *files)
{
	struct map index = { 0 };

	VEC_EACH(file, &files->list)
		map_put(&index, hash_string(HASH_START, file->path), file);
	return index;
}

static struct input_file *find(const struct map *index, const char *path)
{
	return map_get(index, hash_string(HASH_START, path));
}

static void compare_times(const struct target *target, uint64_t written_ns,
			  const struct input_files *new_run, struct input_changes *changes)
{
	VEC_EACH(file, &new_run->list)
		if (!is_per_machine(file->path) &&
		    input_modified_ns(target, file->path) > written_ns)
			add_change(target, file->path, "is newer than the campaign", changes);
}

static void find_new_reads(const struct target *target, const struct input_files *recorded,
			   const struct input_files *new_run, struct input_changes *changes)
{
	AUTO(index_free) struct map known = index_by_path(recorded);

	VEC_EACH(file, &new_run->list)
		if (file->use == INPUT_READ && file->type == INPUT_REGULAR &&
		    !is_per_machine(file->path) && !find(&known, file->path))
			add_change(target, file->path, "is now used", changes);
}

bool inputs_need_run(const struct input_files *recorded, const struct input_changes *changes)
{
	return !changes->sentences.count &&
	       (changes->entries.count || changes->search_paths || recorded->unrecorded_until_ns);
}

void inputs_compare_with_run(const struct target *target, const struct input_files *recorded,
			     const struct input_files *new_run, struct input_changes *changes)
{
	AUTO(index_free) struct map used = index_by_path(new_run);

	if (recorded->unrecorded_until_ns)
		compare_times(target, recorded->unrecorded_until_ns, new_run, changes);
	else if (changes->search_paths)
		find_new_reads(target, recorded, new_run, changes);
	VEC_EACH(path, &changes->entries) {
		if (!find(&used, *path) && new_run->output_digest == recorded->output_digest)
			continue;
		struct input_file now =
			input_state_now(target, &(struct input_file){ .path = *path });

		add_change(target, *path, now.type ? "was added" : "was removed", changes);
	}
}

void inputs_compare_records(const struct input_files *one, const struct input_files *other,
			    struct input_changes *out)
{
	AUTO(index_free) struct map index = index_by_path(other);
	bool elsewhere = strcmp(or_empty(one->host), or_empty(other->host)) != 0;

	VEC_EACH(file, &one->list) {
		const struct input_file *twin = find(&index, file->path);

		if (twin && !(elsewhere && is_per_machine(file->path)) &&
		    input_state_difference(file, twin, !elsewhere))
			add_change(NULL, file->path, "differs", out);
	}
}

char *input_changes_text(const struct input_changes *changes)
{
	const struct strings *sentences = &changes->sentences;
	struct text text = { 0 };

	for (size_t i = 0; i < MIN(sentences->count, MAX_NAMED); i++)
		text_format(&text, "%s%s", i ? ", " : "", sentences->items[i]);
	if (sentences->count > MAX_NAMED)
		text_format(&text, ", and %zu more", sentences->count - MAX_NAMED);
	return text.bytes;
}

void inputs_merge(struct input_files *files, struct input_files *more)
{
	AUTO(index_free) struct map index = index_by_path(more);

	VEC_EACH(file, &files->list) {
		struct input_file *twin = find(&index, file->path), kept = *file;

		if (!twin)
			continue;
		map_remove(&index, hash_string(HASH_START, file->path));
		if (twin->use > file->use) {
			*file = *twin;
			*twin = kept;
		}
	}
	VEC_EACH(file, &more->list) {
		if (!find(&index, file->path))
			continue;
		*VEC_ADD(&files->list) = *file;
		*file = (struct input_file){ 0 };
	}
	files->output_digest += more->output_digest;
	files->search_paths = hash_search_paths();
	if (!files->host)
		files->host = this_host();
}
