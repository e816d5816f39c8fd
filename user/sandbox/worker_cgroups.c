#include "sandbox/worker_cgroups.h"

#include "base/file.h"

#include <inttypes.h>
#include <sys/param.h>

#define MAX_PROCESSES (3 << 20) /* with its margin, below the highest limit that pids.max takes */

static bool set_limit(const struct cgroup *group, const char *file, uint64_t limit)
{
	/* A little above the limit, so that the init usually notices first and can report it. */
	AUTO_FREE char *value = xformat("%" PRIu64, limit + limit / 4 + 1);

	return file_write_at(group->fd, file, value) == 0;
}

/* Swap must not add to the limit. A kernel that does not account for swap lacks those files. */
static bool limit_memory(const struct cgroup *group, enum hierarchy hierarchy, uint64_t limit)
{
	bool is_v2 = hierarchy == HIERARCHY_V2;

	if (!set_limit(group, is_v2 ? "memory.max" : "memory.limit_in_bytes", limit))
		return false;
	if (is_v2)
		file_write_at(group->fd, "memory.swap.max", "0");
	else
		set_limit(group, "memory.memsw.limit_in_bytes", limit);
	return true;
}

static void close_each(struct cgroup **groups, size_t count)
{
	for (size_t slot = 0; *groups && slot < count; slot++)
		cgroup_close(&(*groups)[slot]);
	free(TAKE(*groups));
}

static void close_groups(struct worker_cgroups *cgroups, enum hierarchy hierarchy)
{
	if (hierarchy == HIERARCHY_V2) {
		close_each(&cgroups->with_faults, cgroups->count);
		close_each(&cgroups->without_faults, cgroups->count);
	}
	close_each(&cgroups->groups[hierarchy], cgroups->count);
	temporary_cgroup_remove(&cgroups->parents[hierarchy]);
}

static int create_each(const struct cgroup *parent, const char *suffix, size_t count,
		       struct cgroup **groups, struct error *err)
{
	*groups = xcalloc(count, sizeof(**groups));
	for (size_t slot = 0; slot < count; slot++) {
		AUTO_FREE char *path = xformat("%s/%zu%s", parent->path, slot, suffix);

		if (cgroup_create(path, &(*groups)[slot], err) < 0)
			return -1;
	}
	return 0;
}

static int open_groups(struct worker_cgroups *cgroups, enum hierarchy hierarchy, struct error *err)
{
	static const char *const controllers[HIERARCHY_COUNT] = { NULL, "memory", "pids" };
	struct temporary_cgroup *parent = &cgroups->parents[hierarchy];
	const struct cgroup *top = &parent->group;
	size_t count = cgroups->count;
	bool is_v2 = hierarchy == HIERARCHY_V2;

	/* eBPF needs a cgroup, even one that can have no limits. */
	if ((!is_v2 || temporary_cgroup_make_for_limits(parent, &cgroups->no_limit) < 0) &&
	    temporary_cgroup_make(controllers[hierarchy], parent, err) < 0)
		return -1;
	if (create_each(top, "", count, &cgroups->groups[hierarchy], err) < 0)
		return -1;
	if (is_v2 && create_each(top, "/faults", count, &cgroups->with_faults, err) < 0)
		return -1;
	return is_v2 ? create_each(top, "/others", count, &cgroups->without_faults, err) : 0;
}

static void set_limits(struct worker_cgroups *cgroups, enum hierarchy hierarchy,
		       const struct limits *limits)
{
	bool memory = true, processes = true;

	for (size_t slot = 0; slot < cgroups->count; slot++) {
		const struct cgroup *group = &cgroups->groups[hierarchy][slot];

		memory &= limit_memory(group, hierarchy, limits->memory);
		processes &= set_limit(group, "pids.max", MIN(limits->processes, MAX_PROCESSES));
	}
	cgroups->limits_memory |= memory;
	cgroups->limits_processes |= processes;
}

void worker_cgroups_open(struct worker_cgroups *cgroups, size_t count, const struct limits *limits)
{
	struct error ignored;

	*cgroups = (struct worker_cgroups){ .count = count };
	error_fill(&cgroups->no_limit, ENOTSUP, "sysfault's cgroups lack the controller");
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
		if (open_groups(cgroups, hierarchy,
				hierarchy == HIERARCHY_V2 ? &cgroups->no_cgroup : &ignored) == 0)
			set_limits(cgroups, hierarchy, limits);
		else
			close_groups(cgroups, hierarchy);
	}
}

char *worker_cgroups_shortfall(const struct worker_cgroups *cgroups)
{
	if (cgroups->limits_memory && cgroups->limits_processes)
		return NULL;
	return xformat("%s enforced only by polling, not by the kernel: %s",
		       cgroups->limits_memory	   ? "--max-processes is"
		       : cgroups->limits_processes ? "--max-memory is"
						   : "--max-memory and --max-processes are",
		       cgroups->no_limit.message);
}

const struct cgroup *worker_cgroups_at(const struct worker_cgroups *cgroups, size_t slot,
				       bool with_faults)
{
	const struct cgroup *groups = with_faults ? cgroups->with_faults : cgroups->without_faults;

	return groups ? &groups[slot] : NULL;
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
