#include "cgroup/scan.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "base/process.h"
#include "cgroup/cgroup.h"
#include "cgroup/pids.h"

#include <unistd.h>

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
		entry.holds_pid_itself = false;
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
		if (proc_stat_read(*pid, &info) && !info.is_kernel_thread &&
		    !proc_stat_has_exited(&info))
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
								   .pid = all.list.items[at],
								   .holds_pid_itself = true });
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
	match->path = xstrdup(cgroup->path);
	return cgroup_dir(cgroup->path, cgroup->controller, &match->directory, err);
}

int cgroup_match_settle(struct cgroup_match *match, pid_t member, struct error *err)
{
	AUTO(text_free) struct text table = { 0 };

	if (!match->path || process_read(member, "cgroup", &table) < 0)
		return 0;
	for (size_t i = 0; i < COUNT_OF(controllers); i++) {
		AUTO_FREE char *path = cgroup_membership(text_string(&table), controllers[i]);

		if (!path || !path_is_under(path, match->path))
			continue;
		free(TAKE(match->directory));
		return cgroup_dir(match->path, controllers[i], &match->directory, err);
	}
	return 0;
}

int cgroup_match_path(const char *typed, struct cgroup_match *out, struct error *err)
{
	AUTO_FREE char *directory = realpath(typed, NULL);
	AUTO_FREE char *procs = directory ? path_join(directory, "cgroup.procs") : NULL;
	AUTO_FREE char *member = path_join("/", typed);

	out->name = xstrdup(typed);
	out->label = xformat("cgroup %s", typed);
	if (procs && access(procs, F_OK) == 0) {
		out->directory = TAKE(directory);
		return 0;
	}
	if (cgroup_dir(member, NULL, &out->directory, err) == 0 &&
	    access(out->directory, F_OK) == 0)
		return 0;
	return directory ? error_code(err, ENOENT, "it is not a cgroup")
			 : error_code(err, ESRCH, "there is no such cgroup");
}

void cgroup_match_free(struct cgroup_match *match)
{
	free(match->name);
	free(match->label);
	free(match->directory);
	free(match->path);
}

void cgroup_matches_free(struct cgroup_matches *matches)
{
	VEC_EACH(match, &matches->list)
		cgroup_match_free(match);
	VEC_FREE(&matches->list);
}
