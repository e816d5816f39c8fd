#include "report/inputs.h"

#include "base/path.h"
#include "errorload/load_tree.h"
#include "model/experiment_result.h"
#include "report/describe.h"
#include "report/known.h"
#include "report/summary_load.h"
#include "report/trace_file.h"

#include <sys/stat.h>
#include <unistd.h>

static bool directory_has(const char *directory, const char *name)
{
	AUTO_FREE char *path = xformat("%s/%s", directory, name);

	return access(path, F_OK) == 0;
}

enum input_kind input_kind_of(const char *path)
{
	if (!directory_has(path, STORE_FILE) && directory_has(path, EXPERIMENT_RESULT_FILE))
		return INPUT_EXPERIMENT;
	if (strcmp(path_last(path), EXPERIMENT_RESULT_FILE) != 0 && is_trace_file(path))
		return INPUT_TRACE;
	return INPUT_COMPARABLE;
}

static int read_input(const char *path, struct prices prices, struct inputs *inputs,
		      struct error *err)
{
	struct stat info;

	if (!directory_has(path, STORE_FILE) && directory_has(path, GEN_RECORD_NAME))
		return gen_stats_read(path, prices, &inputs->errorloads, &inputs->warnings, err);

	struct input *input = VEC_ADD(&inputs->campaigns);

	input->label = input->path = xstrdup(path);
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		input->path[end - 1] = '\0';
	if (stat(path, &info) < 0 && has_suffix(path, ".csv"))
		return error_sys(err, "%s", path);
	if (has_suffix(path, "/" STORE_FILE) || strcmp(path, STORE_FILE) == 0) {
		error_fill(err, EINVAL, "%s is a campaign's store", path);
		return error_hint(err, "give the directory that it is in");
	}
	if (strcmp(path_last(path), EXPERIMENT_RESULT_FILE) == 0 && access(path, F_OK) == 0) {
		error_fill(err, EINVAL, "%s is a part of an experiment's folder", path);
		return error_hint(err, "give the directory that it is in");
	}
	if (stat(path, &info) == 0 && !S_ISDIR(info.st_mode)) {
		if (imported_read(path, &input->imported, &input->summary, &inputs->warnings,
				  err) == 0)
			return 0;
		if (!err->hint[0] && !has_suffix(path, ".csv"))
			error_advise(
				err,
				"a file is read as a SyscaLLM result CSV, unless `trace --json` "
				"wrote it; for a campaign or an experiment, give its directory");
		return -1;
	}
	if (store_open_snapshot(input->path, &input->store, err) < 0)
		return -1;
	return summary_load(input->store, input->path, &input->summary, err);
}

/* Drops the directories that all paths start with. */
static void shorten_labels(struct inputs *inputs)
{
	const char *first = inputs->campaigns.items[0].path;
	size_t shared = strlen(first);

	VEC_EACH(input, &inputs->campaigns)
		while (shared &&
		       (first[shared - 1] != '/' || strncmp(first, input->path, shared) != 0))
			shared--;
	VEC_EACH(input, &inputs->campaigns)
		input->label = input->path + shared;
}

int inputs_read(const struct strings *paths, struct prices prices, struct inputs *out,
		struct error *err)
{
	VEC_EACH(path, paths)
		if (read_input(*path, prices, out, err) < 0)
			return -1;
	if (out->campaigns.count)
		shorten_labels(out);
	return 0;
}

void inputs_free(struct inputs *inputs)
{
	VEC_EACH(input, &inputs->campaigns) {
		free(input->path);
		store_close_at(&input->store);
		imported_free(&input->imported);
		summary_free(&input->summary);
	}
	VEC_FREE(&inputs->campaigns);
	gen_stats_free(&inputs->errorloads);
	strings_free(&inputs->warnings);
}

int inputs_apply_known(struct inputs *inputs, const char *known_path, struct error *err)
{
	AUTO(known_list_free) struct known_list known = { 0 };

	if (!known_path)
		return 0;
	if (known_read(known_path, &known, err) < 0)
		return -1;
	VEC_EACH(input, &inputs->campaigns)
		if (known_apply(&known, input->store, &input->summary, err) < 0)
			return -1;
	return 0;
}

size_t inputs_new_findings(const struct inputs *inputs)
{
	size_t count = 0;

	VEC_EACH(input, &inputs->campaigns)
		count += summary_new_findings(&input->summary);
	return count;
}

bool inputs_have_verdict(const struct inputs *inputs, enum verdict verdict)
{
	VEC_EACH(input, &inputs->campaigns)
		if (input->summary.total.verdicts[verdict])
			return true;
	return false;
}

struct checked_sink {
	struct result_sink sink;
	struct error *err;
	bool failed;
};

static void take_checked(void *context, struct trial_result *result)
{
	struct checked_sink *checked = context;

	checked->failed = checked->failed || check_source(result, checked->err) < 0;
	if (!checked->failed)
		checked->sink.take(checked->sink.context, result);
}

static int each_stored_trial(const struct input *input, struct result_sink sink, struct error *err)
{
	struct checked_sink checked = { .sink = sink, .err = err };

	if (store_each_result(input->store, (struct result_sink){ take_checked, &checked }, err) <
	    0)
		return -1;
	return checked.failed ? error_wrap(err, "%s", input->path) : 0;
}

int input_each_trial(const struct input *input, struct result_sink sink, struct error *err)
{
	if (input->store)
		return each_stored_trial(input, sink, err);
	for (size_t i = 0; i < input->imported.rows.count; i++) {
		AUTO(trial_result_free)
		struct trial_result result = imported_result(&input->imported, &input->summary, i);

		sink.take(sink.context, &result);
	}
	return 0;
}
