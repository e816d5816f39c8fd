#include "judge/golden.h"

#include "base/path.h"
#include "base/quote.h"
#include "judge/output_diff.h"
#include "model/event.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_ONLY_FOR_ROOT                                                                         \
	"/proc/sys, /sys, read-only mounts and directories that lie on two overlays cannot be "    \
	"written to in the sandbox; have it write elsewhere"
#define SHOWN_TAIL 700

static char *golden_failure(const struct target *target, const struct run_stats *stats)
{
	static const enum symptom failures[] = { SYMPTOM_LIMIT,		 SYMPTOM_NO_EXIT,
						 SYMPTOM_REQUEST_FAILED, SYMPTOM_WRONG_REPLY,
						 SYMPTOM_NO_RECOVERY,	 SYMPTOM_DATA_LOSS,
						 SYMPTOM_NO_REPLY,	 SYMPTOM_CHECK_FAILED };
	AUTO_FREE char *ending = wait_status_text(stats->wait_status);
	bool is_server = target_is_server(target);

	if (is_server && stats->exited_early)
		return xformat("the server ended by itself (%s)", ending);
	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (symptom_text(stats, failures[i]))
			return xstrdup(symptom_text(stats, failures[i]));
	if (!is_server && !target_succeeded(target, stats->wait_status))
		return TAKE(ending);
	return stats->recovery.failure
		       ? xformat("after %s, %s", is_server ? "a restart" : "a second run",
				 stats->recovery.what.text)
		       : NULL;
}

static void add_tail(struct text *out, const char *label, const struct artifact *output)
{
	size_t length = SHOWN_TAIL;
	const char *end = artifact_end(output, &length);

	if (!length)
		return;
	text_format(out, "\nits %s%s:\n", label, length < output->size ? " ends" : "");
	quote_utf8(out, end, length);
}

int golden_check(const struct target *target, const struct run_result *run, struct error *err)
{
	AUTO_FREE char *failure = golden_failure(target, &run->stats);
	AUTO(text_free) struct text shown = { 0 };

	if (!failure)
		return 0;
	add_tail(&shown, "standard error", &run->err);
	add_tail(&shown, "standard output", &run->out);
	error_fill(err, EINVAL, "the golden run of %s failed, with no fault injected: %s%s",
		   target->name, failure, text_string(&shown));
	if (symptom_text(&run->stats, SYMPTOM_LIMIT) || symptom_text(&run->stats, SYMPTOM_NO_EXIT))
		return error_hint(
			err,
			"raise --timeout or the --max- option; a server needs a --target file");
	if (symptom_text(&run->stats, SYMPTOM_CHECK_FAILED) || run->stats.recovery.failure)
		return error_hint(err, "a check of the data must pass after a run with no fault");
	if (strstr(text_string(&run->err.content), "Read-only file system"))
		return error_hint(err, "%s",
				  geteuid() == 0
					  ? READ_ONLY_FOR_ROOT
					  : "name the directory that it writes to with --writable");
	if (strstr(text_string(&run->err.content), "No space left on device"))
		return error_hint(err, "raise --max-disk");
	if (target_is_server(target))
		return error_hint(err, "the sandbox has no network but its own loopback");
	return error_hint(err,
			  "it runs with no network, and reads standard input from --stdin; if this "
			  "exit status means success, give it with --status");
}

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
