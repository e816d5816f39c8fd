#include "judge/golden.h"

#include "base/path.h"
#include "base/quote.h"
#include "judge/output_diff.h"

#include <sys/param.h>
#include <sys/stat.h>

static bool has_same_results(const struct run_result *a, const struct run_result *b)
{
	if (a->out.hash != b->out.hash || a->check_out.hash != b->check_out.hash ||
	    a->files.list.count != b->files.list.count)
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
}

size_t golden_files(const struct golden_runs *set, const char *name, const struct artifact **out)
{
	size_t count = 0;

	VEC_EACH(golden, &set->runs)
		if ((out[count] = file_set_find(&golden->files, name)))
			count++;
	return count;
}

static char *compare_file(const struct artifact *const *goldens, size_t count,
			  const struct artifact *file)
{
	const struct artifact *golden = goldens[0];

	if (!file)
		return xstrdup(!golden->mode	 ? "was not removed"
			       : golden->existed ? "was not changed"
						 : "is missing");
	if (!file->mode && golden->mode)
		return xstrdup("was removed");
	if ((file->mode ^ golden->mode) & S_IFMT)
		return xstrdup(golden->mode ? "is another kind of file" : "was not removed");

	char *difference = output_diff_compare(goldens, count, file);

	if (!difference && file->mode != golden->mode)
		return xformat("has mode %o, where the golden run has %o", file->mode & 07777,
			       golden->mode & 07777);
	return difference;
}

/* A file that only some golden runs write has a name that varies, and one more is only a leftover.
 */
char *golden_difference(const struct golden_runs *set, const struct target *target,
			const struct run_result *run)
{
	const struct artifact *goldens[GOLDEN_MAX_RUNS];

	for (size_t i = 0; i < set->runs.count; i++)
		goldens[i] = &set->runs.items[i].out;
	AUTO_FREE char *of_output = output_diff_compare(goldens, set->runs.count, &run->out);

	if (of_output)
		return xformat("standard output %s", of_output);
	VEC_EACH(file, &set->runs.items[0].files.list) {
		size_t count = golden_files(set, file->name, goldens);
		AUTO_FREE char *how = count == set->runs.count
					      ? compare_file(goldens, count,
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
	output_diff_new_lines(goldens, count, &run->err, out);
	if (with_stdout)
		output_diff_new_lines(goldens, count, &run->out, out);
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
