/* Where a fault is aimed, apart from what it does there. With these it can move to another build.
 */
#pragma once

#include "model/fault.h"

/* The strings belong to the fault. */
struct fault_aim {
	bool has_site;
	bool by_count; /* it has no site, and counts calls: another build may have others there */
	uint64_t site_id;
	uint64_t number;  /* of the first call that it hits */
	const char *call; /* the system call or the allocator's function; NULL if not known */
	const char *path; /* may be NULL */
	enum sf_fd_kind fd_kind;
};

struct fault_aim fault_aim(const struct fault *fault);
/* Equal for faults that do the same for as long, at whatever site, call and size. */
uint64_t fault_action(const struct fault *fault);
/*
 * Aims the fault at a call of a profile's site. `key` is as site= takes it. Returns false for a
 * fault that only a survey can aim.
 */
bool fault_move(struct fault *fault, const char *key, const struct fault_aim *to);
/* Sets how many more faults may follow it, at the sites that it uncovers. */
void fault_allow_further(struct fault *fault, uint64_t count);
/* Whether one call can take the other's place in a program, as writev can write's. */
bool calls_are_alike(const char *one, const char *other);
