#include "sandbox/worker_cgroups.h"

#include "base/file.h"

#include <inttypes.h>

/* A file that this hierarchy lacks is passed over. */
static void set_cap(const struct cgroup *group, const char *file, uint64_t cap)
{
	/* A little above the cap, so that the init usually sees it first and can say so. */
	AUTO_FREE char *value = xformat("%" PRIu64, cap + cap / 4 + 1);

	file_write_at(group->fd, file, value);
}

static void close_groups(struct lanes *lanes, enum hierarchy hierarchy)
{
	for (size_t lane = 0; lanes->groups[hierarchy] && lane < lanes->count; lane++)
		cgroup_close(&lanes->groups[hierarchy][lane]);
	free(TAKE(lanes->groups[hierarchy]));
	owned_cgroup_remove(&lanes->parents[hierarchy]);
}

static int open_groups(struct lanes *lanes, enum hierarchy hierarchy, const struct caps *caps,
		       struct error *err)
{
	static const char *const controllers[HIERARCHY_COUNT] = { NULL, "memory", "pids" };
	struct owned_cgroup *parent = &lanes->parents[hierarchy];

	if (owned_cgroup_make(controllers[hierarchy], parent, err) < 0)
		return -1;
	file_write_at(parent->group.fd, "cgroup.subtree_control", "+memory");
	file_write_at(parent->group.fd, "cgroup.subtree_control", "+pids");
	lanes->groups[hierarchy] = xcalloc(lanes->count, sizeof(struct cgroup));
	for (size_t lane = 0; lane < lanes->count; lane++) {
		AUTO_FREE char *path = xformat("%s/%zu", parent->group.path, lane);
		struct cgroup *group = &lanes->groups[hierarchy][lane];

		if (cgroup_create(path, group, err) < 0)
			return -1;
		set_cap(group, "memory.max", caps->memory);
		set_cap(group, "memory.limit_in_bytes", caps->memory);
		set_cap(group, "pids.max", caps->processes);
	}
	return 0;
}

void lanes_open(struct lanes *lanes, size_t count, const struct caps *caps)
{
	struct error ignored;

	*lanes = (struct lanes){ .count = count };
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (open_groups(lanes, hierarchy, caps,
				hierarchy == HIERARCHY_V2 ? &lanes->no_cgroup : &ignored) < 0)
			close_groups(lanes, hierarchy);
}

const struct cgroup *lanes_cgroup(const struct lanes *lanes, size_t lane)
{
	return lanes->groups[HIERARCHY_V2] ? &lanes->groups[HIERARCHY_V2][lane] : NULL;
}

void lanes_join(const struct lanes *lanes, size_t lane)
{
	/* A thread that moves itself needs no machine-wide lock, as a write to cgroup.procs would.
	 */
	for (int hierarchy = HIERARCHY_MEMORY; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (lanes->groups[hierarchy])
			file_write_at(lanes->groups[hierarchy][lane].fd, "tasks", "0");
}

uint64_t lanes_memory_kills(const struct lanes *lanes, size_t lane)
{
	AUTO(text_free) struct text events = { 0 };

	if (lanes->groups[HIERARCHY_MEMORY])
		file_read_at(lanes->groups[HIERARCHY_MEMORY][lane].fd, "memory.oom_control",
			     &events);
	else if (lanes->groups[HIERARCHY_V2])
		file_read_at(lanes->groups[HIERARCHY_V2][lane].fd, "memory.events", &events);

	const char *line = strstr(text_string(&events), "\noom_kill ");

	return line ? strtoull(line + strlen("\noom_kill "), NULL, 10) : 0;
}

void lanes_close(struct lanes *lanes)
{
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		close_groups(lanes, hierarchy);
}
