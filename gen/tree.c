#include "tree.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/path.h"
#include "errorload/load_tree.h"

#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define RECORD_FORMAT "sysfault-gen-request"
#define RECORD_VERSION 1

/* A model's name may have slashes, as in "org/model", but is only ever one directory. */
static char *model_dir(const struct gen_job *job, enum rule_result kind)
{
	AUTO_FREE char *name = xstrdup(job->model);

	for (char *c = name; *c; c++)
		if (*c == '/' || (*c == '.' && c == name))
			*c = '_';
	return xformat("%s/%s/%s", job->output, mode_name(kind), name);
}

static char *path_of(const struct gen_job *job, const struct task *task)
{
	AUTO_FREE char *directory = model_dir(job, task->kind);

	return xformat("%s/run%" PRIu64 "/%s.json", directory, task->run, task->call->name);
}

static int lock_mode(struct tree *tree, enum rule_result kind, struct error *err)
{
	AUTO_FREE char *directory = model_dir(tree->job, kind);

	if (dir_make(directory, err) < 0)
		return -1;
	AUTO_FD int fd = open(directory, O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || access(directory, W_OK) < 0)
		return error_sys(err, "cannot write in %s", directory);
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		error_fill(err, EBUSY, "another `sysfault gen` is writing to %s", directory);
		return error_hint(err, "wait for it, or both would pay for the same replies");
	}
	*VEC_ADD(&tree->locks) = TAKE_FD(fd);
	return 0;
}

/* A full disk can leave half a line, which must not spoil the next one. */
static int end_last_line(int record)
{
	off_t size = lseek(record, 0, SEEK_END);
	char last = '\n';

	if (size > 0 && pread(record, &last, 1, size - 1) < 0)
		return -1;
	return last == '\n' ? 0 : fd_write_all(record, "\n", 1);
}

int tree_open(struct tree *tree, const struct gen_job *job, struct error *err)
{
	*tree = (struct tree){ .job = job,
			       .record = -1,
			       .record_path = xformat("%s/" GEN_RECORD_NAME, job->output) };
	if ((job->success && lock_mode(tree, RESULT_VALUE, err) < 0) ||
	    (job->error_code && lock_mode(tree, RESULT_ERROR, err) < 0))
		return -1;
	tree->record = open(tree->record_path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (tree->record < 0 || end_last_line(tree->record) < 0)
		return error_sys(err, "cannot write %s", tree->record_path);
	return 0;
}

void tree_close(struct tree *tree)
{
	if (!tree->job)
		return;
	VEC_EACH(lock, &tree->locks)
		fd_close(lock);
	VEC_FREE(&tree->locks);
	fd_close(&tree->record);
	free(tree->record_path);
}

bool tree_has(const struct gen_job *job, const struct task *task)
{
	AUTO(value_list_free) struct value_list list = { 0 };
	AUTO_JSON struct json_object *document = NULL;
	AUTO(text_free) struct text text = { 0 };
	AUTO_FREE char *path = path_of(job, task);
	struct error ignored;

	return file_read_text(path, JSON_FILE_LIMIT, &text, &ignored) == 0 &&
	       value_list_parse(text_string(&text), &document, &ignored) == 0 &&
	       value_list_read(document, task->call, task->kind, &list, &ignored) == 0;
}

static int save_values(const struct gen_job *job, const struct task *task,
		       const struct value_list *list, struct error *err)
{
	AUTO_JSON struct json_object *document = json_new_object();
	struct json_object *items =
		json_put(document, value_list_key(task->kind), json_new_array());
	AUTO_FREE char *path = path_of(job, task);
	AUTO_FREE char *directory = xstrndup(path, path_last(path) - path);

	VEC_EACH(value, &list->values)
		json_append(items, value_to_json(value));
	return dir_make(directory, err) < 0 ? -1 : json_write_file(path, document, err);
}

int tree_save(struct tree *tree, const struct task *task, const struct outcome *outcome,
	      struct json_object *entry, struct error *err)
{
	AUTO_FREE char *line = xformat("%s\n", json_line(entry));
	int saved = outcome->problem ? 0 : save_values(tree->job, task, &outcome->list, err);

	if (fd_write_all(tree->record, line, strlen(line)) < 0 && saved == 0)
		return error_sys(err, "cannot write %s", tree->record_path);
	return saved;
}

void tree_read_record(const struct tree *tree,
		      void (*take)(void *context, struct json_object *entry), void *context)
{
	FILE *file = fopen(tree->record_path, "re");
	AUTO_FREE char *line = NULL;
	struct error ignored;

	if (!file)
		return;
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		AUTO_JSON struct json_object *entry = NULL;

		if (json_parse(line, &entry, &ignored) == 0 &&
		    json_expect_format(json_root(entry), RECORD_FORMAT, RECORD_VERSION, &ignored) ==
			    0 &&
		    strcmp(json_text(entry, "model"), tree->job->model) == 0)
			take(context, entry);
	}
	fclose(file);
}

struct json_object *record_entry(const struct gen_job *job, const struct task *task,
				 const struct outcome *outcome,
				 const struct documented_results *documented)
{
	struct json_object *entry = json_new_document(RECORD_FORMAT, RECORD_VERSION);

	json_put_string(entry, "syscall", task->call->name);
	json_put_string(entry, "mode", mode_name(task->kind));
	json_put_string(entry, "model", job->model);
	json_put_u64(entry, "run", task->run);
	json_put_string(entry, "status", status_name(outcome->status));
	json_put_string(entry, "problem", outcome->problem);
	json_put_u64(entry, "input_tokens", outcome->input_tokens);
	json_put_u64(entry, "output_tokens", outcome->output_tokens);
	if (!job->offline)
		json_put(entry, "parameters", json_object_get(job->parameters));
	struct json_object *values = json_put(entry, "values", json_new_array());

	VEC_EACH(value, &outcome->list.values) {
		struct json_object *item = json_append(values, json_new_object());

		json_put(item, "value", value_to_json(value));
		json_put_bool(item, "documented",
			      documented_classify(documented, value) == DOCUMENTED_YES);
	}
	json_put_strings(entry, "dropped", &outcome->list.dropped);
	return entry;
}
