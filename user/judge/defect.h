/* Which trials show the same defect, and which defects matter most. Both read a trial's record. */
#pragma once

#include "base/json_read.h"

/* Trials of one defect get the same key. `stack` is that of the faulted call, or NULL. */
char *defect_key(struct json_object *record, struct json_object *stack);
/* Higher is worse: by harm, then by realism, then by how few faults it took. Lies come last. */
int defect_rank(struct json_object *record);
