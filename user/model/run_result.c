#include "model/run_result.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static const struct codec_field hit_fields[] = {
	OPTIONAL(struct fault_hits, fired, "fired"),
	OPTIONAL(struct fault_hits, matched, "matched"),
	OPTIONAL(struct fault_hits, filtered, "filtered"),
	OPTIONAL(struct fault_hits, order, "order"),
	OPTIONAL(struct fault_hits, step, "step"),
	OPTIONAL(struct fault_hits, syscall, "syscall"),
	OPTIONAL_AS(struct fault_hits, path, "path", &bytes_codec),
	OPTIONAL(struct fault_hits, process, "process"),
	OPTIONAL_AS(struct fault_hits, fd_kind, "fd", &fd_kind_codec),
	OPTIONAL_AS(struct fault_hits, stack, "stack", &backtrace_codec),
	OPTIONAL(struct fault_hits, number_in_thread, "in_thread"),
	OPTIONAL(struct fault_hits, number_on_path, "on_path"),
	{ 0 },
};
static const struct codec hit_codec = STRUCT_CODEC(struct fault_hits, hit_fields);
static const struct codec hits_codec = LIST_CODEC(&hit_codec);

static const struct codec_field signal_fields[] = {
	ALWAYS(struct signal_record, pid, "pid"),
	ALWAYS(struct signal_record, signal, "signal"),
	OPTIONAL_AS(struct signal_record, stack, "stack", &backtrace_codec),
	{ 0 },
};
static const struct codec signal_codec = STRUCT_CODEC(struct signal_record, signal_fields);
static const struct codec signals_codec = LIST_CODEC(&signal_codec);

static const struct codec_field details_fields[] = {
	OPTIONAL_AS(struct run_details, hits, "hits", &hits_codec),
	OPTIONAL_AS(struct run_details, signals, "signals", &signals_codec),
	OPTIONAL_AS(struct run_details, hang, "hang", &hang_kind_codec),
	OPTIONAL_AS(struct run_details, hang_stack, "hang_stack", &backtrace_codec),
	OPTIONAL_AS(struct run_details, aftermath, "aftermath", &aftermath_summary_codec),
	OPTIONAL_AS(struct run_details, inputs, "inputs", &input_files_codec),
	OPTIONAL_AS(struct run_details, history, "history", &file_history_codec),
	OPTIONAL_AS(struct run_details, cut_sites, "cut_sites", &cut_sites_codec),
	OPTIONAL(struct run_details, launchers, "launchers"),
	OPTIONAL_AS(struct run_details, ports, "ports", &port_map_codec),
	OPTIONAL_AS(struct run_details, replies, "replies", &kept_replies_codec),
	OPTIONAL(struct run_details, not_covered, "not_covered"),
	{ 0 },
};
const struct codec run_details_codec = STRUCT_CODEC(struct run_details, details_fields);

void note_make(struct note *note, const char *format, ...)
{
	va_list args;

	if (note->text[0])
		return;
	va_start(args, format);
	vsnprintf(note->text, sizeof(note->text), format, args);
	va_end(args);
}

const char *symptom_text(const struct run_stats *stats, enum symptom symptom)
{
	return stats->symptoms[symptom].text[0] ? stats->symptoms[symptom].text : NULL;
}

uint64_t run_result_fired(const struct run_result *result)
{
	uint64_t fired = 0;

	VEC_EACH(hits, &result->details.hits)
		fired += hits->fired;
	return fired;
}

size_t run_result_first_fault(const struct run_result *result)
{
	for (size_t i = 0; i < result->details.hits.count; i++)
		if (result->details.hits.items[i].order == 1)
			return i;
	return 0;
}

static int compare_name(const void *name, const void *artifact)
{
	return strcmp(name, ((const struct artifact *)artifact)->name);
}

const struct artifact *file_set_find(const struct file_set *set, const char *name)
{
	if (!set->list.count)
		return NULL;
	return bsearch(name, set->list.items, set->list.count, sizeof(struct artifact),
		       compare_name);
}

static int compare_artifacts(const void *one, const void *other)
{
	return compare_name(((const struct artifact *)one)->name, other);
}

void file_set_sort(struct file_set *set)
{
	VEC_SORT(&set->list, compare_artifacts);
}

void file_set_drop_aliases(struct file_set *set)
{
	VEC_EACH(alias, &set->aliases) {
		free(alias->real);
		free(alias->paired);
	}
	VEC_FREE(&set->aliases);
}

void file_set_free(struct file_set *set)
{
	file_set_drop_aliases(set);
	VEC_EACH(file, &set->list)
		artifact_free(file);
	VEC_FREE(&set->list);
}

size_t run_result_last_fault(const struct run_result *result)
{
	size_t last = 0;

	for (size_t i = 0; i < result->details.hits.count; i++)
		if (result->details.hits.items[i].order > result->details.hits.items[last].order)
			last = i;
	return last;
}

static void stamp(struct artifact *artifact, uint64_t run_ns)
{
	artifact->run_ns = run_ns;
	/* Shared members have the time of the run that unpacked them. */
	if (artifact->unpacked && artifact->unpacked->users == 1)
		VEC_EACH(member, &artifact->unpacked->members.list)
			stamp(member, run_ns);
}

void run_result_stamp(struct run_result *result)
{
	uint64_t run_ns = result->stats.duration_ns;

	stamp(&result->out, run_ns);
	stamp(&result->check_out, run_ns);
	VEC_EACH(file, &result->files.list)
		stamp(file, run_ns);
	VEC_EACH(body, &result->reply_bodies.list)
		stamp(body, run_ns);
	VEC_EACH(file, &result->rerun_files.list)
		stamp(file, run_ns);
}

void run_result_free(struct run_result *result)
{
	artifact_free(&result->out);
	artifact_free(&result->err);
	file_set_free(&result->files);
	file_set_free(&result->reply_bodies);
	artifact_free(&result->check_out);
	artifact_free(&result->rerun_out);
	file_set_free(&result->rerun_files);
	codec_free(&run_details_codec, &result->details);
	if (result->extension)
		codec_free(result->extension_codec, result->extension);
	free(result->extension);
	*result = (struct run_result){ 0 };
}

const char *artifact_end(const struct artifact *artifact, size_t *length)
{
	const struct text *text = artifact->end.length ? &artifact->end : &artifact->content;

	*length = MIN(*length, text->length);
	return text_string(text) + text->length - *length;
}

void artifact_free(struct artifact *artifact)
{
	struct unpacked *unpacked = TAKE(artifact->unpacked);

	if (unpacked && !--unpacked->users) {
		file_set_free(&unpacked->members);
		free(unpacked->damage);
		free(unpacked);
	}
	free(TAKE(artifact->name));
	free(TAKE(artifact->old_copy));
	text_free(&artifact->content);
	text_free(&artifact->end);
}
