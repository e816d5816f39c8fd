#include "alloc/table.h"

#include "base/file.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

_Static_assert(SHIM_MAX_SITES *SHIM_MAX_DEPTH < SHIM_MAX_NODES, "some nodes must stay free");

struct shim_table *table_create(size_t sites, struct error *err)
{
	size_t nodes = 256;

	while (nodes <= sites * SHIM_MAX_DEPTH)
		nodes *= 2;
	size_t size = shim_table_size(nodes, sites);
	AUTO_FD int fd = open(SHIM_TABLE_PATH, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	struct shim_table *table = MAP_FAILED;

	/* With a hole in the file, a target that fills the sandbox's disk would get SIGBUS. */
	if (fd >= 0 && fchmod(fd, 0666) == 0 && fallocate(fd, 0, 0, (off_t)size) == 0)
		table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (table == MAP_FAILED) {
		error_fill_errno(err, "cannot make " SHIM_TABLE_PATH " in the sandbox");
		return NULL;
	}
	table->node_mask = nodes - 1;
	return table;
}

/* The variant that is a site or goes on to `next`; or else a free node. Updates the key. */
static struct shim_node *find_variant(struct shim_table *table, uint32_t *key, uint32_t next)
{
	for (;; ++*key) {
		struct shim_node *node = shim_find(table, *key);

		if (!node->key || node->next & SHIM_NODE_SITE ||
		    (node->next & SHIM_NODE_VALUE) == next)
			return node;
		__atomic_or_fetch(&node->next, SHIM_NODE_MORE, __ATOMIC_RELAXED);
	}
}

/* Other threads read the tree meanwhile. One that finds a new path unfinished reports it again. */
size_t table_add(struct shim_table *table, enum shim_function function,
		 const struct stack_pattern *pattern, uint32_t site)
{
	const uint64_t *steps = pattern->steps.items;
	size_t count = MIN(pattern->steps.count, SHIM_MAX_DEPTH);
	struct shim_pattern *path = &shim_patterns(table)[site];
	uint32_t parent = function;

	for (size_t i = 0; i < count; i++) {
		uint32_t key = shim_key(parent, steps[i]);
		uint32_t next = i + 1 == count
					? SHIM_NODE_SITE
					: steps[i + 1] >> SHIM_ADDRESS_BITS & SHIM_NODE_VALUE;
		struct shim_node *node = find_variant(table, &key, next);
		bool is_site = i + 1 == count || key % SHIM_VARIANTS == SHIM_VARIANTS - 1;

		if (node->key && node->next & SHIM_NODE_SITE)
			return 0;
		path->steps[i] = steps[i];
		path->count = i + 1;
		if (!node->key) {
			node->next = is_site ? SHIM_NODE_SITE | site : next;
			__atomic_store_n(&node->key, key, __ATOMIC_RELEASE);
		}
		if (is_site)
			return i + 1;
		parent = shim_parent(table, node);
	}
	return 0;
}

void table_set_mode(struct shim_table *table, enum shim_mode mode)
{
	__atomic_store_n(&table->mode, mode, __ATOMIC_SEQ_CST);
}
