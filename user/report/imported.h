/* Presents the results of SyscaLLM's testbed as the trials of a campaign. */
#pragma once

#include "base/map.h"
#include "errorload/errorload.h"
#include "report/summary.h"
#include "syscallm/result_csv.h"

struct imported {
	struct result_rows rows;
	/* If the CSV is in SyscaLLM's directory tree, these show what was injected. */
	struct errorload configurations;
	struct map rules; /* by the hash of an id */
};

/* `out` and `summary` start zeroed, and need freeing even after a failure. */
int imported_read(const char *path, struct imported *out, struct summary *summary,
		  struct strings *warnings, struct error *err);
/* A new result for one row. `summary` is the one that imported_read filled. */
struct trial_result imported_result(const struct imported *imported, const struct summary *summary,
				    size_t index);
void imported_free(struct imported *imported);
