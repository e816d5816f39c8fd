/*
 * The verdict of a configuration trial. It is made from a run's "reaction" alone, which is stored,
 * so that a trial can be judged again by other oracles and filters. That is JSON:
 *
 *   fired        the file was read
 *   file, line   where the mutant was
 *   steps        what was printed: [{"console", "log"}], one for each script, or just one
 *   trouble      "crash" or "hang", with `effect` and `evidence`
 *   failure      what failed, and `stage`; the oracles of scripts are not yet applied
 *   read_back    the spellings of the setting that the target gave
 *   ended_early
 */
#pragma once

#include "judge/judge.h"

/* Sets `death` to the one behind a crash, or to NULL. */
struct json_object *reaction_of(const struct trial_facts *facts, const struct process_exit **death);
/* The "steps" of each golden run. */
struct json_object *reaction_golden(const struct golden_runs *baseline);
/* Fails, showing the output, unless a run with no mutant passed. */
int reaction_check_golden(const struct target *target, const struct run_result *run,
			  struct error *err);
/* The same for the scripts' oracles alone, on the "steps" of such a run. */
int reaction_check_oracles(const struct target *target, struct json_object *steps,
			   struct error *err);
/* The first script whose oracle fails; or how many there are. */
size_t reaction_failed_script(const struct target *target, struct json_object *steps);
/* A sentence about it. */
char *reaction_script_failure(const struct target *target, size_t index);

/* The trial's record, from its verdict on. `spec` is as in misconf/plan.h. */
struct json_object *reaction_judge(const struct target *target, struct json_object *golden,
				   struct json_object *spec, struct json_object *reaction);
