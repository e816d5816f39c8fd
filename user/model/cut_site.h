/* The moments at which a run can be killed or lose power, as a recorded run showed them. */
#pragma once

#include "model/fault.h"

/* A power loss and the `nth` that goes with it. The likely ones come first. */
#define LOSS_VARIANTS (LOSS_FILE + 3 * LOSS_FILE_CHOICES)

/* The moment before one call, or the end of a phase. */
struct cut_point {
	uint64_t number; /* of the call at its site, from 1 */
	uint64_t order;	 /* among all the points of the run */
	char *path;
	/* A hash of the files that each variant would leave. Equal hashes mean equal files. */
	VEC(uint64_t) states;
};

/* A site whose calls change or sync files; or the end of a phase, which has one point. */
struct cut_site {
	char *phase;	     /* the phase that the moment precedes; NULL for a site */
	char *syscall, *key; /* `key` is as site= takes it */
	uint64_t id;
	bool syncs;
	VEC(struct cut_point) points; /* its first, a middle and its last call */
	struct cut_point torn; /* its first write that spans pages, if `torn_length` is set */
	uint64_t torn_length;  /* up to the page boundary in the middle of that write */
};

struct cut_sites {
	VEC(struct cut_site) list;
};

extern const struct codec cut_sites_codec;

struct power_loss power_loss_variant(size_t variant);
