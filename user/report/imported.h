/* Results of SyscaLLM's own testbed, as the trials of a campaign. */
#pragma once

#include "base/map.h"
#include "errorload/errorload.h"
#include "syscallm/result_csv.h"

struct imported {
	struct result_rows rows;
	/* Where the CSV lies in SyscaLLM's tree, the configurations tell what was injected. */
	struct errorload configurations;
	struct map rules; /* by the hash of an id */
};

/* `out` starts zeroed, and needs imported_free even after a failure. */
int imported_read(const char *path, struct imported *out, struct json_object **summary,
		  struct strings *warnings, struct error *err);
/* A new record, as a store would hold it. */
struct json_object *imported_record(const struct imported *imported, size_t index);
void imported_free(struct imported *imported);
