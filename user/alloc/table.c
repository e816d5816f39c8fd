#include "alloc/table.h"

#include "base/file.h"

#include <sys/mman.h>
#include <sys/stat.h>

_Static_assert(SHIM_MAX_SITES *MAX_PATTERN < SHIM_MAX_NODES, "some nodes must stay free");

struct shim_table *table_create(size_t sites, struct error *err)
{
	size_t nodes = 256;

	while (nodes <= sites * MAX_PATTERN)
		nodes *= 2;
	size_t size = sizeof(struct shim_table) + nodes * sizeof(struct shim_node);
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

/* Other threads read the tree meanwhile. One that finds a new path unfinished reports it again. */
size_t table_add(struct shim_table *table, enum shim_function function,
		 const struct stack_pattern *pattern, uint32_t site)
{
	const uint64_t *steps = pattern->steps.items;
	uint32_t parent = function;

	for (size_t i = 0; i < pattern->steps.count && i < MAX_PATTERN; i++) {
		uint32_t key = shim_key(parent, steps[i]);
		struct shim_node *node = shim_find(table, key);
		bool is_last = i + 1 == pattern->steps.count || i + 1 == MAX_PATTERN;
		uint32_t next = is_last ? SHIM_NODE_SITE | site : steps[i + 1] >> SHIM_ADDRESS_BITS;

		if (node->key && node->next & SHIM_NODE_SITE)
			return 0;
		if (node->key && node->next != next)
			next = SHIM_NODE_SITE | site;
		__atomic_store_n(&node->next, next, __ATOMIC_RELAXED);
		__atomic_store_n(&node->key, key, __ATOMIC_RELEASE);
		if (next & SHIM_NODE_SITE)
			return i + 1;
		parent = shim_parent(table, node);
	}
	return 0;
}

void table_set_mode(struct shim_table *table, enum shim_mode mode)
{
	__atomic_store_n(&table->mode, mode, __ATOMIC_SEQ_CST);
}
