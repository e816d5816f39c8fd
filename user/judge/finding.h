/* Which trials show the same defect, and which defects matter most. Both read a trial's record. */
#pragma once

#include "base/json_read.h"

/* Trials that share either key show one defect. */
struct defect_keys {
	char place[12];	 /* the code: where it crashed, or else where the call was made */
	char object[12]; /* the call and the file that it worked on; may be empty */
};

struct defect_keys defect_keys(struct json_object *record);
/* Higher is worse: by harm, then by realism, then by how few faults it took. Lies come last. */
int defect_rank(struct json_object *record);
