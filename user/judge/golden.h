/* The golden runs of one workload: what the target does when nothing fails. */
#pragma once

#include "judge/replies.h"
#include "judge/varying_names.h"
#include "target/target.h"

#include <time.h>

#define GOLDEN_FIRST_RUNS 3
#define GOLDEN_MAX_RUNS 12

struct golden_runs {
	VEC(struct run_result) runs;
	size_t replaced;
	bool varies;			  /* their results are not all the same */
	time_t first_ended, last_started; /* of all that were added, kept or not */
	struct name_patterns patterns;
};

/* Fails, showing what the target printed, if the run cannot serve as a golden run. */
int golden_check(const struct target *target, const struct run_result *run, struct error *err);
/* Takes over the run. After the first few runs, only those with some new variation are kept. */
void golden_add(struct golden_runs *set, struct run_result *run, time_t started);
/*
 * Whether another run at `now` would show nothing new of the clock: runs some seconds apart have
 * had the same results, and the last was within this minute.
 */
bool golden_is_steady(const struct golden_runs *set, time_t now);
void golden_free(struct golden_runs *set);

/* Pairs the runs' files whose names vary. Other runs must then be paired with them again. */
void golden_learn_names(struct golden_runs *set);
/* `history` may be NULL. */
void golden_pair_names(const struct golden_runs *set, struct file_set *files,
		       struct file_history *history);

/* Fills `out` with the file of each golden run that changes it, and returns how many do. */
size_t golden_files(const struct golden_runs *set, const char *name, const struct artifact **out);
/* How a command's standard output or files differ, or a server's replies, as a sentence; NULL if
 * they do not. */
char *golden_difference(const struct golden_runs *set, const struct target *target,
			const struct run_result *run);
/* The first of the run's replies that differs. */
struct reply_difference golden_reply_difference(const struct golden_runs *set,
						const struct run_result *run);
/* Whether two such sentences tell of one difference, whatever its numbers are. */
bool is_same_difference(const char *one, const char *other);

/* Of a run that has a golden_difference: the last of these that any of its results has. */
enum difference_kind golden_difference_kind(const struct golden_runs *set,
					    const struct run_result *run);
/* Adds a sentence for each result that varies too much to be compared. */
void golden_note_uncompared(const struct golden_runs *set, const struct target *target,
			    struct strings *out);
/* The run's lines on standard error, and perhaps standard output, that no golden run has. */
void golden_new_lines(const struct golden_runs *set, const struct run_result *run, bool with_stdout,
		      struct strings *out);

/* The maximum of each figure over the golden runs. */
struct golden_stats {
	uint64_t duration_ns, longest_wait_ns, log_lines;
	uint32_t processes, descriptors;
	bool logs_late; /* every golden run writes to its log after the checks */
	bool spins;
};

struct golden_stats golden_stats(const struct golden_runs *set);
