#include "filter.h"

#include "lookup.h"
#include "system_call.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#define NO_SITE UINT32_MAX
#define PAGE 4096 /* or a part of a larger one */

struct shim_state shim_state;

static inline __attribute__((always_inline)) void mark(long what, long a, long b, long c)
{
	system_call(SYS_sched_get_priority_min, what, a, b, c, 0);
}

static struct shim_table *map_table(void)
{
	long fd =
		system_call(SYS_openat, AT_FDCWD, (long)SHIM_TABLE_PATH, O_RDWR | O_CLOEXEC, 0, 0);

	if (fd < 0)
		return NULL;
	long table = system_call(SYS_mmap, 0, shim_table_size(SHIM_MAX_NODES, SHIM_MAX_SITES),
				 PROT_READ | PROT_WRITE, MAP_SHARED, fd);

	system_call(SYS_close, fd, 0, 0, 0, 0);
	return table < 0 ? NULL : (struct shim_table *)table;
}

static long find_runtime(void)
{
	for (size_t i = 0; i < SHIM_RUNTIME_COUNT; i++)
		if (lookup_anywhere(shim_runtimes[i].function))
			return (long)i + 1;
	return 0;
}

/* The constructors of other libraries may allocate before this one has run. */
__attribute__((constructor)) void filter_start(void)
{
	if (shim_state.started)
		return;
	shim_state.started = true;
	if (shim_state.mapped_by_tracer) {
		shim_state.table = map_table();
		return;
	}
	for (size_t i = 0; i < SHIM_FUNCTION_COUNT; i++)
		shim_state.next[i] = lookup_next(shim_function_names[i]);
	shim_state.usable_size = lookup_next("malloc_usable_size");

	struct shim_table *table = map_table();
	long runtime = find_runtime();
	struct code_range loader = lookup_loader();

	shim_state.loader_start = loader.start;
	shim_state.loader_end = loader.end;
	if (table && (table->mode == SHIM_SURVEY || table->mode == SHIM_COUNT))
		mark(SHIM_MARK_LOADED, runtime, 0, 0);
	if (table && (!runtime || table->with_runtime))
		shim_state.table = table;
}

/* The kernel reads the new mask before it rejects the request. */
static __attribute__((noinline)) bool probe_page(uintptr_t page)
{
	return system_call(SYS_rt_sigprocmask, -1, (long)(page * PAGE), 0, sizeof(uint64_t), 0) !=
	       -EFAULT;
}

/* Another stack's frames can reach beyond the end of this one. Such a word reads as 0. */
static inline uintptr_t stack_word(const uintptr_t *stack, uint32_t index)
{
	uintptr_t first = (uintptr_t)stack / PAGE, page = (uintptr_t)&stack[index] / PAGE;
	uintptr_t *known =
		&shim_state.readable[page % (sizeof(shim_state.readable) / sizeof(*known))];
	uintptr_t pair = page ^ first << 32;

	if (page != first && __atomic_load_n(known, __ATOMIC_RELAXED) != pair) {
		if (!probe_page(page))
			return 0;
		__atomic_store_n(known, pair, __ATOMIC_RELAXED);
	}
	return stack[index];
}

static inline uint32_t find_site(struct shim_table *table, uint32_t function, struct caller caller)
{
	uint32_t untried[SHIM_MAX_DEPTH];
	size_t count = 0;

	for (uint32_t key = shim_key(function, caller.address);;) {
		const struct shim_node *node = shim_find(table, key);

		if (__atomic_load_n(&node->key, __ATOMIC_ACQUIRE) != key) {
			if (!count)
				return NO_SITE;
			key = untried[--count];
			continue;
		}
		uint32_t next = __atomic_load_n(&node->next, __ATOMIC_RELAXED);

		if (next & SHIM_NODE_SITE)
			return next & SHIM_NODE_VALUE;
		if (next & SHIM_NODE_MORE)
			untried[count++] = key + 1;
		key = shim_key(shim_parent(table, node),
			       stack_word(caller.stack, next & SHIM_NODE_VALUE));
	}
}

/* The run may end the fault at any moment, and then it must stay ended. */
static bool change_mode(struct shim_table *table, uint32_t from, uint32_t to)
{
	return __atomic_compare_exchange_n(&table->mode, &from, to, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

static bool fire(struct shim_table *table)
{
	if (!change_mode(table, SHIM_ARMED, table->lasting ? SHIM_EXHAUSTED : SHIM_FIRED))
		return false;
	__atomic_add_fetch(&table->fired, 1, __ATOMIC_RELAXED);
	mark(SHIM_MARK_FAILING, 0, 0, 0);
	shim_state.failed = true;
	return true;
}

/* The loader can crash when it gets no memory, which is no defect of the program. */
static bool fails_again(struct shim_table *table, uint32_t mode, uintptr_t caller)
{
	if (!shim_state.failed ||
	    (caller >= shim_state.loader_start && caller < shim_state.loader_end))
		return false;
	table->allocated_again = true;
	if (mode == SHIM_FIRED)
		change_mode(table, SHIM_FIRED, SHIM_OFF);
	else
		__atomic_add_fetch(&table->fired, 1, __ATOMIC_RELAXED);
	return mode == SHIM_EXHAUSTED;
}

/* In the high bits, which leave room for a site. */
static inline uintptr_t caller_tag(struct caller caller)
{
	return (caller.address * 0x9e3779b1U + (uintptr_t)caller.stack) * 0x9e3779b97f4a7c15U *
	       SHIM_MAX_SITES;
}

static inline uintptr_t *frequent_entry(uintptr_t tag)
{
	return &shim_state.frequent[tag >> 56];
}

/* Quicker than the tree, since no read waits for another. The same words have been read before. */
static inline bool is_frequent(struct shim_table *table, struct caller caller)
{
	uintptr_t tag = caller_tag(caller), difference = 0;
	uintptr_t site = __atomic_load_n(frequent_entry(tag), __ATOMIC_RELAXED) ^ tag;

	if (site >= SHIM_MAX_SITES)
		return false;
	const struct shim_pattern *pattern = &shim_patterns(table)[site];

	for (uint32_t i = 1; i < pattern->count; i++)
		difference |=
			caller.stack[pattern->steps[i] >> SHIM_ADDRESS_BITS] ^ pattern->steps[i];
	return !(difference & SHIM_ADDRESS_MASK);
}

/* Whether the stack differs from site 0's, as far as the page of the stack pointer shows. */
static inline bool is_elsewhere(struct shim_table *table, struct caller caller)
{
	const struct shim_pattern *pattern = shim_patterns(table);
	uintptr_t words = (PAGE - (uintptr_t)caller.stack % PAGE) / sizeof(uintptr_t);

	if ((caller.address ^ pattern->steps[0]) & SHIM_ADDRESS_MASK)
		return true;
	for (uint32_t i = 1; i < pattern->count; i++) {
		uint32_t step = pattern->steps[i], index = step >> SHIM_ADDRESS_BITS;

		if (index >= words)
			break;
		if ((caller.stack[index] ^ step) & SHIM_ADDRESS_MASK)
			return true;
	}
	return false;
}

static __attribute__((noinline)) bool count_call(struct shim_table *table, uint32_t mode,
						 enum shim_function function, struct caller caller)
{
	uint32_t site = find_site(table, function, caller);

	if (site == NO_SITE) {
		if (mode == SHIM_SURVEY)
			mark(SHIM_MARK_UNKNOWN, function, (long)caller.address, (long)caller.stack);
		return false;
	}
	if (mode != SHIM_ARMED && table->calls[site] >= SHIM_COUNT_LIMIT) {
		__atomic_store_n(frequent_entry(caller_tag(caller)), caller_tag(caller) | site,
				 __ATOMIC_RELAXED);
		return false;
	}
	return __atomic_add_fetch(&table->calls[site], 1, __ATOMIC_RELAXED) == table->number &&
	       fire(table);
}

bool filter_fails(enum shim_function function, struct caller caller)
{
	struct shim_table *table = shim_state.table;
	uint32_t mode = table ? __atomic_load_n(&table->mode, __ATOMIC_ACQUIRE) : SHIM_OFF;

	if (mode >= SHIM_FIRED)
		return fails_again(table, mode, caller.address);
	if (mode == SHIM_OFF ||
	    (mode == SHIM_ARMED ? is_elsewhere(table, caller) : is_frequent(table, caller)))
		return false;
	return count_call(table, mode, function, caller);
}
