/* A run's side of the table that it shares with the shim. */
#pragma once

#include "model/fault.h"
#include "shim_abi.h"

/* A step of a pattern: where a return address lies, as in struct shim_node, and its page offset. */
static inline uint64_t pattern_step(uint64_t words, uint64_t address)
{
	return words << SHIM_ADDRESS_BITS | (address & SHIM_ADDRESS_MASK);
}

/* In a sandbox: makes the file, with room for at least that many sites. NULL on an error. */
struct shim_table *table_create(size_t sites, struct error *err);
/*
 * Makes the shim recognise a stack as `site`. Returns how many steps of the pattern it will
 * compare, which are fewer than all after a frame of many sizes; or 0 if it knows the stack
 * already.
 */
size_t table_add(struct shim_table *table, enum shim_function function,
		 const struct stack_pattern *pattern, uint32_t site);
void table_set_mode(struct shim_table *table, enum shim_mode mode);
