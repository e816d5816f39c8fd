#include "judge/file_match.h"

#include "judge/output_diff.h"

#include <sys/stat.h>

static bool content_matches(const struct artifact *const *goldens, size_t count,
			    const struct artifact *file)
{
	if ((file->mode ^ goldens[0]->mode) & S_IFMT)
		return false;
	AUTO_FREE char *difference = output_diff_compare(goldens, count, file);

	return !difference;
}

bool file_matches(const struct golden_runs *golden, const struct file_set *files, const char *name)
{
	const struct artifact *goldens[GOLDEN_MAX_RUNS], *file = file_set_find(files, name);
	size_t count = golden_files(golden, name, goldens);

	return file ? count && content_matches(goldens, count, file) : count < golden->runs.count;
}

bool file_is_result(const struct golden_runs *golden, const char *name)
{
	const struct artifact *goldens[GOLDEN_MAX_RUNS];

	return golden_files(golden, name, goldens) == golden->runs.count;
}

bool files_have_varying_names(const struct golden_runs *golden)
{
	VEC_EACH(file, &golden->runs.items[0].files.list)
		if (S_ISREG(file->mode) && !file_is_result(golden, file->name))
			return true;
	return false;
}

const char *files_first_difference(const struct golden_runs *golden, const struct file_set *files)
{
	const char *without_data = NULL;

	VEC_EACH(file, &files->list)
		if (file->existed && !file_matches(golden, files, file->name))
			return file->name;
	for (size_t i = 0; golden->runs.count && i < golden->runs.items[0].files.list.count; i++) {
		const struct artifact *file = &golden->runs.items[0].files.list.items[i];

		if (!file_is_result(golden, file->name) || file_matches(golden, files, file->name))
			continue;
		if (file->mode && !S_ISDIR(file->mode))
			return file->name;
		without_data = file->name;
	}
	return without_data;
}

bool files_are_like(const struct golden_runs *golden, const struct file_set *files)
{
	return golden->runs.count && !files_first_difference(golden, files);
}

enum rerun_need files_need_rerun(const struct golden_runs *golden, const struct file_set *files)
{
	if (!files->list.count || !golden->runs.count)
		return RERUN_NONE;
	VEC_EACH(file, &files->list)
		if (file->old_size && !file->extends_old &&
		    !file_matches(golden, files, file->name))
			return RERUN_REPAIR;
	if (files->list.count > golden->runs.items[0].files.list.count ||
	    files_first_difference(golden, files))
		return RERUN_PLAIN;
	return RERUN_NONE;
}

const char *files_find_new_copy(const struct golden_runs *golden, const struct file_set *files,
				const char *name)
{
	const struct artifact *goldens[GOLDEN_MAX_RUNS];
	size_t count = golden_files(golden, name, goldens);

	if (!count || !goldens[0]->size)
		return NULL;
	VEC_EACH(file, &files->list)
		if (file->size == goldens[0]->size && file->hash == goldens[0]->hash)
			return file->name;
	return NULL;
}
