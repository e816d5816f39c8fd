#include "syscallm/write.h"

#include "base/file.h"
#include "base/json_write.h"
#include "errorload/load_tree.h"
#include "syscall/names.h"

/* Byte for byte as SyscaLLM writes it. Its testbed fills in {id}. */
#define SYSCALLM_CONFIG                                                                            \
	"{\n"                                                                                      \
	"    \"syslog_monitor_config\": {\n"                                                       \
	"        \"id\": \"%s\",\n"                                                                \
	"        \"strace_output\": \"/export/strace.output.{id}\",\n"                             \
	"        \"output\": [\n"                                                                  \
	"            {\n"                                                                          \
	"                \"format\": \"csv\",\n"                                                   \
	"                \"target\": \"/export/output.{id}.csv\"\n"                                \
	"            }\n"                                                                          \
	"        ],\n"                                                                             \
	"        \"faults\": [\n"                                                                  \
	"            \"%s\"\n"                                                                     \
	"        ]\n"                                                                              \
	"    }\n"                                                                                  \
	"}"

int plan_output_open(struct plan_output *output, const char *note, struct error *err)
{
	AUTO_JSON struct json_object *text = json_new_string(note);

	if (output->format == PLAN_SYSCALLM)
		return dir_make(output->path, err);
	if (atomic_file_open(&output->file, output->path, err) < 0)
		return -1;
	if (output->format == PLAN_SYSFAULT)
		fprintf(output->file.stream,
			"{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"note\": %s,\n  "
			"\"rules\": [",
			ERRORLOAD_FORMAT, ERRORLOAD_VERSION, json_line(text));
	return 0;
}

int plan_output_check_dir(const struct plan_output *output, const char *directory,
			  struct error *err)
{
	AUTO_FREE char *path = xformat("%s%s%s", output->path, *directory ? "/" : "", directory);
	AUTO(strings_free) struct strings names = { 0 };

	if (output->format != PLAN_SYSCALLM)
		return 0;
	if (dir_list(AT_FDCWD, path, &names) < 0 && errno != ENOENT)
		return error_sys(err, "%s", path);
	VEC_EACH(name, &names) {
		if (has_suffix(*name, ".json") && strchr(*name, '_')) {
			error_fill(err, EEXIST, "%s already holds a plan (%s)", path, *name);
			return error_hint(err, "remove it, or choose another directory");
		}
	}
	return 0;
}

/* Aliases are written by their usual names, as strace knows no others. */
static char *rule_of(const struct planned_trial *trial, enum plan_format format)
{
	const struct fault_value *value = &trial->value;
	struct text rule = { 0 };

	text_format(&rule, "inject=%s:", value->call->name);
	if (value->kind == RESULT_VALUE)
		text_format(&rule, "retval=%" PRIu64, (uint64_t)value->result);
	else if (trial->is_random)
		text_format(&rule, "error=%d", (int)-value->result);
	else
		text_format(&rule, "error=%s", errno_label((int)-value->result).text);
	text_format(&rule, ":when=%" PRIu64, trial->invocation);
	if (format == PLAN_SYSFAULT)
		text_add(&rule, ":scope=all");
	else
		text_format(&rule, "..%" PRIu64, trial->invocation);
	return text_take(&rule);
}

static int write_in_dir(const struct plan_output *output, const char *directory, const char *name,
			const char *text, struct error *err)
{
	AUTO_FREE char *parent = xformat("%s%s%s", output->path, *directory ? "/" : "", directory);
	AUTO_FREE char *path = xformat("%s/%s", parent, name);

	if (dir_make(parent, err) < 0)
		return -1;
	return file_replace(path, text, strlen(text), err);
}

static int print_entry(const struct plan_output *output, const struct planned_trial *trial,
		       const char *id, const char *rule)
{
	AUTO_FREE char *name =
		xformat("%s%s%s", trial->directory, *trial->directory ? "/" : "", id);
	AUTO_JSON struct json_object *entry = json_new_object();

	json_put_string(entry, "id", name);
	json_put_string(entry, "rule", rule);
	if (trial->documented != DOCUMENTED_UNKNOWN)
		json_put_bool(entry, "documented", trial->documented == DOCUMENTED_YES);
	return fprintf(output->file.stream, "%s\n    %s", output->trials > 1 ? "," : "",
		       json_line(entry));
}

int plan_output_add(struct plan_output *output, const struct planned_trial *trial,
		    struct error *err)
{
	AUTO_FREE char *id = xformat("%s_%" PRIu64, trial->value.call->name, trial->number);
	AUTO_FREE char *rule = rule_of(trial, output->format);

	output->trials++;
	if (output->format == PLAN_SYSCALLM) {
		AUTO_FREE char *name = xformat("%s.json", id);
		AUTO_FREE char *config = xformat(SYSCALLM_CONFIG, id, rule);

		return write_in_dir(output, trial->directory, name, config, err);
	}
	int length = output->format == PLAN_STRACE ? fprintf(output->file.stream, "%s\n", rule)
						   : print_entry(output, trial, id, rule);

	if (length < 0)
		return error_sys(err, "cannot write %s", output->path);
	output->bytes += length;
	return 0;
}

int plan_output_sample_size(const struct plan_output *output, const char *directory, uint64_t size,
			    struct error *err)
{
	AUTO_FREE char *text = xformat("%" PRIu64 "\n", size);

	if (output->format != PLAN_SYSCALLM)
		return 0;
	return write_in_dir(output, directory, SAMPLE_SIZE_NAME, text, err);
}

int plan_output_finish(struct plan_output *output, struct error *err)
{
	if (output->format == PLAN_SYSCALLM)
		return 0;
	if (output->format == PLAN_SYSFAULT)
		fputs("\n  ]\n}\n", output->file.stream);
	return atomic_file_commit(&output->file, err);
}

void plan_output_free(struct plan_output *output)
{
	atomic_file_discard(&output->file);
}
