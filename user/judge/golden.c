#include "judge/golden.h"

#include "base/hash.h"
#include "judge/output_diff.h"
#include "judge/text_diff.h"

#include <sys/param.h>
#include <sys/stat.h>

#define MAX_NOTES 10

static bool has_same_results(const struct run_result *a, const struct run_result *b)
{
	if (a->out.hash != b->out.hash || a->check_out.hash != b->check_out.hash ||
	    a->files.list.count != b->files.list.count || !replies_are_equal(a, b))
		return false;
	for (size_t i = 0; i < a->files.list.count; i++)
		if (a->files.list.items[i].hash != b->files.list.items[i].hash ||
		    strcmp(a->files.list.items[i].name, b->files.list.items[i].name) != 0)
			return false;
	return true;
}

bool golden_is_steady(const struct golden_runs *set, time_t now)
{
	/* A zip file counts seconds in twos. */
	return !set->varies && set->last_started >= set->first_ended + 2 &&
	       set->last_started / 60 == now / 60;
}

void golden_add(struct golden_runs *set, struct run_result *run, time_t started)
{
	struct run_result *place = NULL;

	set->last_started = started;
	if (set->runs.count)
		set->varies |= !has_same_results(set->runs.items, run);
	else
		set->first_ended = time(NULL);
	VEC_EACH(known, &set->runs) {
		if (set->runs.count >= GOLDEN_FIRST_RUNS && has_same_results(known, run)) {
			run_result_free(run);
			return;
		}
	}
	if (set->runs.count < GOLDEN_MAX_RUNS) {
		place = VEC_ADD(&set->runs);
	} else {
		place = &set->runs.items[GOLDEN_FIRST_RUNS +
					 set->replaced++ % (GOLDEN_MAX_RUNS - GOLDEN_FIRST_RUNS)];
		run_result_free(place);
	}
	*place = *run;
	*run = (struct run_result){ 0 };
}

void golden_free(struct golden_runs *set)
{
	VEC_EACH(run, &set->runs)
		run_result_free(run);
	VEC_FREE(&set->runs);
	name_patterns_free(&set->patterns);
}

void golden_learn_names(struct golden_runs *set)
{
	struct file_set *files[GOLDEN_MAX_RUNS];

	for (size_t i = 0; i < set->runs.count; i++)
		files[i] = &set->runs.items[i].files;
	if (set->varies)
		names_pair_goldens(files, set->runs.count, &set->patterns);
}

void golden_pair_names(const struct golden_runs *set, struct file_set *files,
		       struct file_history *history)
{
	if (set->runs.count)
		names_pair(&set->patterns, &set->runs.items[0].files, files, history);
}

size_t golden_files(const struct golden_runs *set, const char *name, const struct artifact **out)
{
	size_t count = 0;

	VEC_EACH(golden, &set->runs)
		if ((out[count] = file_set_find(&golden->files, name)))
			count++;
	return count;
}

static size_t golden_outputs(const struct golden_runs *set, const struct artifact **out)
{
	for (size_t i = 0; i < set->runs.count; i++)
		out[i] = &set->runs.items[i].out;
	return set->runs.count;
}

struct reply_difference golden_reply_difference(const struct golden_runs *set,
						const struct run_result *run)
{
	return replies_compare(set->runs.items, set->runs.count, run);
}

/* A file that only some golden runs write is no result, and one more is only a leftover. */
char *golden_difference(const struct golden_runs *set, const struct target *target,
			const struct run_result *run)
{
	if (target_is_server(target))
		return golden_reply_difference(set, run).text;
	const struct artifact *goldens[GOLDEN_MAX_RUNS];
	AUTO_FREE char *of_output =
		output_diff_compare(goldens, golden_outputs(set, goldens), &run->out);

	if (of_output)
		return xformat("standard output %s", of_output);
	VEC_EACH(file, &set->runs.items[0].files.list) {
		size_t count = golden_files(set, file->name, goldens);
		AUTO_FREE char *how =
			count == set->runs.count
				? output_diff_compare_file(goldens, count,
							   file_set_find(&run->files, file->name))
				: NULL;

		if (how)
			return xformat("%s %s", display_path(target, file->name), how);
	}
	VEC_EACH(file, &run->files.list)
		if (file->existed && !golden_files(set, file->name, goldens))
			return xformat("%s was %s, which no golden run does",
				       display_path(target, file->name),
				       file->mode ? "changed" : "removed");
	return NULL;
}

bool is_same_difference(const char *one, const char *other)
{
	return hash_without_digits(HASH_START, one) == hash_without_digits(HASH_START, other);
}

static enum difference_kind kind_of(const struct artifact *const *goldens, size_t count,
				    const struct artifact *own)
{
	AUTO_FREE char *difference = output_diff_compare_file(goldens, count, own);

	if (!difference)
		return DIFFERS_IN_NOTHING;
	return !own || own->mode != goldens[0]->mode ? DIFFERS_IN_CONTENT
						     : output_diff_kind(goldens[0], own);
}

enum difference_kind golden_difference_kind(const struct golden_runs *set,
					    const struct run_result *run)
{
	AUTO(reply_difference_free)
	struct reply_difference reply = golden_reply_difference(set, run);

	if (reply.text)
		return reply.kind;
	const struct artifact *goldens[GOLDEN_MAX_RUNS];
	enum difference_kind worst = kind_of(goldens, golden_outputs(set, goldens), &run->out);

	VEC_EACH(file, &set->runs.items[0].files.list) {
		if (golden_files(set, file->name, goldens) < set->runs.count)
			continue;
		enum difference_kind own =
			kind_of(goldens, set->runs.count, file_set_find(&run->files, file->name));

		worst = MAX(worst, own);
	}
	/* Then what differs is a file that no golden run changes. */
	return worst ? worst : DIFFERS_IN_CONTENT;
}

void golden_note_uncompared(const struct golden_runs *set, const struct target *target,
			    struct strings *out)
{
	const struct artifact *goldens[GOLDEN_MAX_RUNS];
	const char *occasional = NULL;

	if (!set->varies)
		return;
	if (output_diff_sees_only_size(goldens, golden_outputs(set, goldens)))
		strings_add(out, "standard output differs from one golden run to the next, so only "
				 "its size was compared");
	VEC_EACH(file, &set->runs.items[0].files.list)
		if (out->count < MAX_NOTES &&
		    golden_files(set, file->name, goldens) == set->runs.count &&
		    output_diff_sees_only_size(goldens, set->runs.count))
			strings_take(out,
				     xformat("\"%s\" differs from one golden run to the next, so "
					     "only its size was compared; --check can test it",
					     display_path(target, file->name)));
	VEC_EACH(run, &set->runs)
		VEC_EACH(file, &run->files.list)
			if (!occasional && S_ISREG(file->mode) &&
			    golden_files(set, file->name, goldens) < set->runs.count)
				occasional = file->name;
	if (occasional)
		strings_take(out, xformat("files that only some golden runs write, such as \"%s\", "
					  "were not compared",
					  display_path(target, occasional)));
}

void golden_new_lines(const struct golden_runs *set, const struct run_result *run, bool with_stdout,
		      struct strings *out)
{
	const struct artifact *goldens[2 * GOLDEN_MAX_RUNS];
	size_t count = 0;

	VEC_EACH(golden, &set->runs) {
		goldens[count++] = &golden->err;
		if (with_stdout)
			goldens[count++] = &golden->out;
	}
	text_diff_new_lines(goldens, count, &run->err, out);
	if (with_stdout)
		text_diff_new_lines(goldens, count, &run->out, out);
}

struct golden_stats golden_stats(const struct golden_runs *set)
{
	struct golden_stats usual = { .logs_late = true };

	VEC_EACH(golden, &set->runs) {
		const struct run_stats *stats = &golden->stats;
		uint64_t lines = stats->became_ready ? artifact_lines(&golden->out) +
							       artifact_lines(&golden->err)
						     : 0;

		usual.duration_ns = MAX(usual.duration_ns, stats->duration_ns);
		usual.longest_wait_ns = MAX(usual.longest_wait_ns, stats->longest_wait_ns);
		usual.log_lines = MAX(usual.log_lines, lines);
		usual.processes = MAX(usual.processes, stats->processes);
		usual.descriptors = MAX(usual.descriptors, stats->descriptors);
		usual.logs_late &= stats->late_log_bytes > 0;
		usual.spins |= symptom_text(stats, SYMPTOM_SPIN) != NULL;
	}
	return usual;
}
