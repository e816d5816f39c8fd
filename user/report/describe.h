/* A trial in words. Each `char *` is a new string. */
#pragma once

#include "base/json_read.h"

/* Whether the trial changed an option, and not a system call. */
bool trial_is_misconf(struct json_object *record);
/* Its system call or its option. The string belongs to the record. */
const char *trial_subject(struct json_object *record);

/* One sentence: what the target did, under which fault. */
char *sentence_of_trial(const char *name, struct json_object *record);
/* Where a mutant was written: "redis.conf:12". */
char *sentence_place(struct json_object *record);
/* "3 trials at 2 sites; confirmed by running it again" */
char *sentence_sightings(struct json_object *finding);

/* A fault as it fits into a table. What is unknown is empty or 0. */
struct fault_label {
	char action[40]; /* "error=ENOSPC" */
	char when[64];	 /* "2", "2..4" or "2+" */
	uint64_t first;
};

struct fault_label fault_label_of(struct json_object *record);
