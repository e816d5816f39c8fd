/* Decides, inside the process, which allocations fail. */
#pragma once

#include "shim_abi.h"

extern __attribute__((visibility("hidden"))) struct shim_state shim_state;

/* Where an allocation was called from. */
struct caller {
	uintptr_t address;
	const uintptr_t *stack;
};

/* Whether filter_fails need not be asked. */
static inline bool filter_is_idle(void)
{
	const struct shim_table *table = shim_state.table;

	return table ? __atomic_load_n(&table->mode, __ATOMIC_RELAXED) == SHIM_OFF
		     : shim_state.started;
}

/* Fills in shim_state, unless that has been done. */
void filter_start(void);
/* Counts the allocation, and returns whether it is to fail. */
bool filter_fails(enum shim_function function, struct caller caller);
