#include "cgroup/scan.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/process.h"
#include "cgroup/cgroup.h"
#include "cgroup/pids.h"

static const char *const controllers[] = { NULL, "pids", "freezer", "memory", "name=systemd" };

static void add_with_ancestors(struct cgroup_scan *scan, struct map *seen, char *path,
			       struct populated_cgroup entry)
{
	for (char *end = path + strlen(path); end && end > path + 1; end = strrchr(path, '/')) {
		*end = '\0';
		uint64_t key = hash_string(HASH_START, path);

		if (map_get(seen, key))
			return;
		entry.path = xstrdup(path);
		map_put(seen, key, entry.path);
		*VEC_ADD(&scan->cgroups) = entry;
	}
}

void cgroup_scan(struct cgroup_scan *out)
{
	AUTO(strings_free) struct strings tables = { 0 };
	AUTO(pids_free) struct pids all = { 0 };

	pids_in_dir("/proc", &all);
	VEC_EACH(pid, &all.list) {
		struct text table = { 0 };
		struct proc_stat info;

		/* A zombie still shows the cgroup that it had. */
		if (proc_stat_read(*pid, &info) && info.state != 'Z')
			process_read(*pid, "cgroup", &table);
		strings_take(&tables, text_take(&table));
	}
	for (size_t i = 0; i < COUNT_OF(controllers); i++) {
		struct map seen = { 0 };

		for (size_t at = 0; at < tables.count; at++) {
			AUTO_FREE char *path = cgroup_membership(tables.items[at], controllers[i]);

			if (path)
				add_with_ancestors(
					out, &seen, path,
					(struct populated_cgroup){ .controller = controllers[i],
								   .pid = all.list.items[at] });
		}
		map_free(&seen, NULL);
	}
}

void cgroup_scan_free(struct cgroup_scan *scan)
{
	VEC_EACH(cgroup, &scan->cgroups)
		free(cgroup->path);
	VEC_FREE(&scan->cgroups);
}

int cgroup_match_locate(struct cgroup_match *match, const struct populated_cgroup *cgroup,
			struct error *err)
{
	match->pid = cgroup->pid;
	return cgroup_dir(cgroup->path, cgroup->controller, &match->directory, err);
}

void cgroup_match_free(struct cgroup_match *match)
{
	free(match->label);
	free(match->directory);
}
