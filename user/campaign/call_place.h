/* Compares a site of one build of a program with the sites of another. */
#pragma once

#include "base/map.h"
#include "model/backtrace.h"
#include "model/fault_aim.h"

/* A call at a site. It borrows everything. */
struct call_place {
	struct fault_aim aim;
	const struct backtrace *stack; /* symbolized; it may be empty */
	/* In the new build, a place has one of these. */
	const struct site *site;
	const struct trial_spec *trial; /* whose last fault is aimed here */
};

struct call_places {
	VEC(struct call_place) list;
};

/* The files on which each call worked in the old build. A zeroed one is empty. */
struct old_files {
	struct map sites; /* by a hash of the call and the path */
};

/* `context` is a struct old_files. */
void old_files_add(void *context, uint64_t site_id, const char *call, const char *path);
void old_files_free(struct old_files *files);

struct old_build {
	struct old_files files;
	struct call_places faulted; /* in any trial of a finding */
};

/*
 * Adds each of the `candidates` that `old` may have become. Returns false if there is none. `out`
 * then has those with the same call and file in other functions, such as a renamed one.
 */
bool places_match(const struct call_place *old, const struct old_build *build,
		  const struct call_places *candidates, struct call_places *out);
/* Whether the nearest function of the program is the same in both, and has a name. */
bool stacks_share_function(const struct backtrace *one, const struct backtrace *other);
void places_free(struct call_places *places);
