#include "cgroup/scan.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/process.h"
#include "cgroup/attach_target.h"

static const char *const controllers[] = { NULL, "pids", "freezer", "memory", "name=systemd" };

static void add_with_ancestors(struct cgroup_census *census, struct map *seen, char *path,
			       struct inhabited entry)
{
	for (char *end = path + strlen(path); end && end > path + 1; end = strrchr(path, '/')) {
		*end = '\0';
		uint64_t key = hash_string(HASH_START, path);

		if (map_get(seen, key))
			return;
		entry.path = xstrdup(path);
		map_put(seen, key, entry.path);
		*VEC_ADD(&census->cgroups) = entry;
	}
}

void cgroup_census_take(struct cgroup_census *out)
{
	AUTO(strings_free) struct strings tables = { 0 };
	AUTO(pids_free) struct pids all = { 0 };

	pids_in_dir("/proc", &all);
	VEC_EACH(pid, &all.list) {
		struct text table = { 0 };
		struct proc_stat facts;

		/* One that waits to be reaped still shows the cgroup that it had. */
		if (proc_stat_read(*pid, &facts) && facts.state != 'Z')
			process_read(*pid, "cgroup", &table);
		strings_take(&tables, text_take(&table));
	}
	for (size_t i = 0; i < COUNT_OF(controllers); i++) {
		struct map seen = { 0 };

		for (size_t at = 0; at < tables.count; at++) {
			AUTO_FREE char *path = cgroup_membership(tables.items[at], controllers[i]);

			if (path)
				add_with_ancestors(out, &seen, path,
						   (struct inhabited){ .controller = controllers[i],
								       .pid = all.list.items[at] });
		}
		map_free(&seen, NULL);
	}
}

void cgroup_census_free(struct cgroup_census *census)
{
	VEC_EACH(cgroup, &census->cgroups)
		free(cgroup->path);
	VEC_FREE(&census->cgroups);
}

int sighting_locate(struct sighting *sighting, const struct inhabited *cgroup, struct error *err)
{
	sighting->pid = cgroup->pid;
	return cgroup_dir(cgroup->path, cgroup->controller, &sighting->directory, err);
}

void sighting_free(struct sighting *sighting)
{
	free(sighting->label);
	free(sighting->directory);
}
