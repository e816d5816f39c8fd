#include "sandbox/worker_cgroups.h"

#include "base/file.h"

#include <inttypes.h>

/* A file that this hierarchy lacks is skipped. */
static void set_limit(const struct cgroup *group, const char *file, uint64_t limit)
{
	/* A little above the limit, so that the init usually notices first and can report it. */
	AUTO_FREE char *value = xformat("%" PRIu64, limit + limit / 4 + 1);

	file_write_at(group->fd, file, value);
}

static void close_groups(struct worker_cgroups *cgroups, enum hierarchy hierarchy)
{
	for (size_t slot = 0; cgroups->groups[hierarchy] && slot < cgroups->count; slot++)
		cgroup_close(&cgroups->groups[hierarchy][slot]);
	free(TAKE(cgroups->groups[hierarchy]));
	temporary_cgroup_remove(&cgroups->parents[hierarchy]);
}

static int open_groups(struct worker_cgroups *cgroups, enum hierarchy hierarchy,
		       const struct limits *limits, struct error *err)
{
	static const char *const controllers[HIERARCHY_COUNT] = { NULL, "memory", "pids" };
	struct temporary_cgroup *parent = &cgroups->parents[hierarchy];

	if (temporary_cgroup_make(controllers[hierarchy], parent, err) < 0)
		return -1;
	file_write_at(parent->group.fd, "cgroup.subtree_control", "+memory");
	file_write_at(parent->group.fd, "cgroup.subtree_control", "+pids");
	cgroups->groups[hierarchy] = xcalloc(cgroups->count, sizeof(struct cgroup));
	for (size_t slot = 0; slot < cgroups->count; slot++) {
		AUTO_FREE char *path = xformat("%s/%zu", parent->group.path, slot);
		struct cgroup *group = &cgroups->groups[hierarchy][slot];

		if (cgroup_create(path, group, err) < 0)
			return -1;
		set_limit(group, "memory.max", limits->memory);
		set_limit(group, "memory.limit_in_bytes", limits->memory);
		set_limit(group, "pids.max", limits->processes);
	}
	return 0;
}

void worker_cgroups_open(struct worker_cgroups *cgroups, size_t count, const struct limits *limits)
{
	struct error ignored;

	*cgroups = (struct worker_cgroups){ .count = count };
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (open_groups(cgroups, hierarchy, limits,
				hierarchy == HIERARCHY_V2 ? &cgroups->no_cgroup : &ignored) < 0)
			close_groups(cgroups, hierarchy);
}

const struct cgroup *worker_cgroups_at(const struct worker_cgroups *cgroups, size_t slot)
{
	return cgroups->groups[HIERARCHY_V2] ? &cgroups->groups[HIERARCHY_V2][slot] : NULL;
}

void worker_cgroups_join(const struct worker_cgroups *cgroups, size_t slot)
{
	/*
	 * A thread that moves itself needs no machine-wide lock, as a write to cgroup.procs would.
	 */
	for (int hierarchy = HIERARCHY_MEMORY; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (cgroups->groups[hierarchy])
			file_write_at(cgroups->groups[hierarchy][slot].fd, "tasks", "0");
}

uint64_t worker_cgroups_memory_kills(const struct worker_cgroups *cgroups, size_t slot)
{
	AUTO(text_free) struct text events = { 0 };

	if (cgroups->groups[HIERARCHY_MEMORY])
		file_read_at(cgroups->groups[HIERARCHY_MEMORY][slot].fd, "memory.oom_control",
			     &events);
	else if (cgroups->groups[HIERARCHY_V2])
		file_read_at(cgroups->groups[HIERARCHY_V2][slot].fd, "memory.events", &events);

	const char *line = strstr(text_string(&events), "\noom_kill ");

	return line ? strtoull(line + strlen("\noom_kill "), NULL, 10) : 0;
}

void worker_cgroups_close(struct worker_cgroups *cgroups)
{
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		close_groups(cgroups, hierarchy);
}
