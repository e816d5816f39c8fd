/*
 * What the shim and a run share. The shim is a library that stands between a program and its
 * allocator. It takes its orders from a table in a file that both have mapped.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the sandbox's own /dev, which any user and any root directory has. */
#define SHIM_PATH "/dev/.sysfault-alloc.so"
#define SHIM_TABLE_PATH "/dev/.sysfault-alloc"

enum shim_function {
	SHIM_MALLOC,
	SHIM_CALLOC,
	SHIM_REALLOC,
	SHIM_POSIX_MEMALIGN,
	SHIM_ALIGNED_ALLOC,
	SHIM_MEMALIGN,
	SHIM_VALLOC,
	SHIM_PVALLOC,
	SHIM_FUNCTION_COUNT
};

/* The tables here hold no pointers, so that a copy of the shim works without a dynamic loader. */
static const char shim_function_names[SHIM_FUNCTION_COUNT][16] = {
	"malloc",	 "calloc",   "realloc", "posix_memalign",
	"aligned_alloc", "memalign", "valloc",	"pvalloc",
};

/* A process that has one of these functions is a managed runtime. */
static const struct shim_runtime {
	char name[12], function[24];
} shim_runtimes[] = {
	{ "Go", "_cgo_topofstack" },
	{ "Python", "Py_Initialize" },
	{ "JavaScript", "napi_create_object" },
	{ "Java", "JLI_Launch" },
	{ "Java", "JNI_CreateJavaVM" },
	{ "Perl", "perl_construct" },
	{ "Ruby", "ruby_init" },
	{ "PHP", "zend_execute" },
};
#define SHIM_RUNTIME_COUNT (sizeof(shim_runtimes) / sizeof(shim_runtimes[0]))

/*
 * The shim tells a tracer something with a system call that has no effect and that programs seldom
 * make. Its first argument is one of these marks.
 */
#define SHIM_MARK_CALL "sched_get_priority_min"
#define SHIM_MARK_LOADED 0x73660001  /* then 0, or 1 more than an index into shim_runtimes */
#define SHIM_MARK_UNKNOWN 0x73660002 /* then the function, return address and stack pointer */
#define SHIM_MARK_FAILING 0x73660003
#define SHIM_MARK_MAPPED 0x73660004 /* see entry.c */

enum shim_mode {
	SHIM_OFF,
	SHIM_SURVEY,	/* count the calls at each known site, and report any other stack */
	SHIM_COUNT,	/* the same without reports, since there is no room for more sites */
	SHIM_ARMED,	/* fail one call at site 0 */
	SHIM_FIRED,	/* see whether that process allocates again */
	SHIM_EXHAUSTED, /* fail all that process's allocations */
};

#define SHIM_MAX_SITES 4096
#define SHIM_MAX_NODES (1U << 17)
#define SHIM_COUNT_LIMIT 64 /* a survey stops counting a site's calls here */

/*
 * A stack is recognised by the page offsets of its return addresses, which address randomisation
 * does not change. The known stacks form a tree whose nodes lie in a hash table. Each node either
 * says where on the stack the next return address is, or names a site. Two functions may have a
 * call at the same page offset, and a frame's size may vary, so a node can have several variants.
 */
#define SHIM_ADDRESS_BITS 12
#define SHIM_ADDRESS_MASK ((1U << SHIM_ADDRESS_BITS) - 1)
#define SHIM_MAX_DEPTH 24
#define SHIM_VARIANTS 4
#define SHIM_NODE_SITE (1U << 31)
#define SHIM_NODE_MORE (1U << 30) /* another variant has the next key */
#define SHIM_NODE_VALUE (SHIM_NODE_MORE - 1)

struct shim_node {
	uint32_t key;  /* 0 if the node is free */
	uint32_t next; /* words above the caller's stack pointer; or a site, with SHIM_NODE_SITE */
};

struct shim_table {
	uint32_t mode;
	uint32_t node_mask; /* one less than the number of nodes, of which some are always free */
	uint32_t number;    /* of the call that is to fail */
	bool lasting, with_runtime;
	bool allocated_again;
	uint64_t fired;
	uint32_t calls[SHIM_MAX_SITES];
	struct shim_node nodes[]; /* followed by a struct shim_pattern for each site */
};

/* A site's path through the tree. Each step is a number of words, and then a page offset. */
struct shim_pattern {
	uint32_t count, steps[SHIM_MAX_DEPTH];
};

static inline size_t shim_table_size(size_t nodes, size_t sites)
{
	return sizeof(struct shim_table) + nodes * sizeof(struct shim_node) +
	       sites * sizeof(struct shim_pattern);
}

static inline struct shim_pattern *shim_patterns(struct shim_table *table)
{
	return (struct shim_pattern *)&table->nodes[table->node_mask + 1];
}

/* `parent` is an enum shim_function for the first address, and otherwise from shim_parent. */
static inline uint32_t shim_key(uint32_t parent, uint64_t address)
{
	return ((parent + 1) << SHIM_ADDRESS_BITS | (address & SHIM_ADDRESS_MASK)) * SHIM_VARIANTS;
}

static inline uint32_t shim_parent(const struct shim_table *table, const struct shim_node *node)
{
	return SHIM_FUNCTION_COUNT + (uint32_t)(node - table->nodes);
}

/* The node with the key, or else the free one where it belongs. */
static inline struct shim_node *shim_find(struct shim_table *table, uint32_t key)
{
	for (uint32_t at = key * 0x9e3779b1U >> 15;; at++) {
		struct shim_node *node = &table->nodes[at & table->node_mask];
		uint32_t found = __atomic_load_n(&node->key, __ATOMIC_ACQUIRE);

		if (found == key || !found)
			return node;
	}
}

/* All that the shim keeps in a process. A tracer fills it in for a copy that it has mapped. */
struct shim_state {
	struct shim_table *table; /* NULL if this process gets no faults */
	uintptr_t next[SHIM_FUNCTION_COUNT];
	uintptr_t usable_size; /* malloc_usable_size; or 0 */
	uintptr_t loader_start, loader_end;
	uintptr_t readable[64];	 /* pages of stacks that were found to be so */
	uintptr_t frequent[256]; /* callers, each with the site at which it was last counted in full
				  */
	bool mapped_by_tracer;
	bool started;
	bool failed; /* this process, or the one that it was forked from, has met the fault */
};

#ifdef __x86_64__
#define SHIM_SYSTEM_CALL_SIZE 2
#else
#define SHIM_SYSTEM_CALL_SIZE 4
#endif

/* The arguments of the code in entry.c, which end it. */
struct shim_entry_arguments {
	uint64_t address, length;
	char path[32];
};
