#include "report/inputs.h"

#include "errorload/load_tree.h"
#include "report/known.h"
#include "report/summary.h"
#include "store/queries.h"

#include <sys/stat.h>
#include <unistd.h>

static bool dir_holds(const char *directory, const char *name)
{
	AUTO_FREE char *path = xformat("%s/%s", directory, name);

	return access(path, F_OK) == 0;
}

static int read_input(const char *path, struct prices prices, struct inputs *inputs,
		      struct error *err)
{
	struct stat info;

	if (!dir_holds(path, STORE_FILE) && dir_holds(path, GEN_RECORD_NAME))
		return generation_read(path, prices, inputs->generations, &inputs->warnings, err);

	struct input *input = VEC_ADD(&inputs->campaigns);

	input->label = input->path = xstrdup(path);
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		input->path[end - 1] = '\0';
	if (stat(path, &info) < 0 && has_suffix(path, ".csv"))
		return error_sys(err, "%s", path);
	if (has_suffix(path, "/" STORE_FILE) || strcmp(path, STORE_FILE) == 0) {
		error_fill(err, EINVAL, "%s is a campaign's store", path);
		return error_hint(err, "give the folder that it is in");
	}
	if (stat(path, &info) == 0 && !S_ISDIR(info.st_mode)) {
		if (imported_read(path, &input->imported, &input->summary, &inputs->warnings,
				  err) == 0)
			return 0;
		if (!err->hint[0] && !has_suffix(path, ".csv"))
			error_advise(err, "a file is read as a SyscaLLM result CSV; for a "
					  "campaign, give its folder");
		return -1;
	}
	if (store_open_snapshot(input->path, &input->store, err) < 0)
		return -1;
	return summary_make(input->store, input->path, &input->summary, err);
}

/* Drops the folders that all paths start with. */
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
	out->generations = json_new_array();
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
		json_object_put(input->summary);
	}
	VEC_FREE(&inputs->campaigns);
	json_object_put(TAKE(inputs->generations));
	strings_free(&inputs->warnings);
}

int inputs_sort_findings(struct inputs *inputs, const char *known_path, struct error *err)
{
	AUTO_JSON struct json_object *known = NULL;

	if (!known_path)
		return 0;
	if (known_read(known_path, &known, err) < 0)
		return -1;
	VEC_EACH(input, &inputs->campaigns)
		known_apply(known, input->summary);
	return 0;
}

size_t inputs_new_findings(const struct inputs *inputs)
{
	size_t count = 0;

	VEC_EACH(input, &inputs->campaigns) {
		struct json_object *findings = json_child(input->summary, "findings");

		for (size_t i = 0; i < json_count(findings); i++)
			count += !finding_is_known(json_at(findings, i));
	}
	return count;
}

bool inputs_have_verdict(const struct inputs *inputs, enum verdict verdict)
{
	VEC_EACH(input, &inputs->campaigns)
		if (summary_trials(input->summary, verdict))
			return true;
	return false;
}

static int take_row(void *context, struct json_object *row, struct error *err)
{
	const struct trial_sink *sink = context;
	struct json_object *record = json_child(row, "record");

	if (!json_object_is_type(record, json_type_object))
		return error_set(err, "the store is damaged: a trial's record is not JSON");
	json_put_string(record, "finding", json_object_get_string(json_child(row, "defect")));
	json_put_string(record, "stdout", json_text(row, "stdout"));
	json_put_string(record, "stderr", json_text(row, "stderr"));
	sink->take(sink->context, record);
	return 0;
}

int input_each_trial(const struct input *input, struct trial_sink sink, struct error *err)
{
	if (input->store)
		return store_each(input->store, QUERY_TRIALS, NULL,
				  (struct row_sink){ take_row, &sink }, err);
	for (size_t i = 0; i < input->imported.rows.count; i++) {
		AUTO_JSON struct json_object *record = imported_record(&input->imported, i);

		sink.take(sink.context, record);
	}
	return 0;
}
