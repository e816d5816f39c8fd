#include "cgroup/container_cache.h"

#include "base/clock.h"
#include "base/hash.h"
#include "cgroup/starting.h"

#define RETRY_INTERVAL (2 * SECOND)

static bool is_child_of_shim(pid_t pid)
{
	AUTO(text_free) struct text name = { 0 };
	struct proc_stat info;

	return proc_stat_read(pid, &info) && process_read(info.parent, "comm", &name) == 0 &&
	       after_prefix(text_string(&name), "containerd-shim");
}

/* What stands for the container in the cgroup, or NULL. A short id is known only with its pid. */
static char *key_of(const struct populated_cgroup *cgroup, struct pids *starting)
{
	char *id = container_id_of(cgroup);

	if (id || !cgroup->holds_pid_itself)
		return id;
	if (process_is_runc_init(cgroup->pid))
		*VEC_ADD(&starting->list) = cgroup->pid;
	else if (is_child_of_shim(cgroup->pid))
		return xformat("%d", cgroup->pid);
	return NULL;
}

static void query(struct container_cache *cache, const struct strings *labels)
{
	struct containers *known = &cache->known;

	containers_query_runtimes(labels, known);
	cache->has_asked = true;
	cache->retry_ns = known->failed.count ? clock_now() + RETRY_INTERVAL : 0;
	if (cache->has_answer || !known->queried.count)
		return;
	/* A program without its daemon takes seconds to fail, and would delay each new container.
	 */
	cache->has_answer = true;
	cache->retry_ns = 0;
	strings_add_all(&known->skipped, &known->failed);
}

void container_cache_update(struct container_cache *cache, const struct strings *labels,
			    const struct cgroup_scan *scan, struct pids *starting)
{
	bool is_due = !cache->has_asked || (cache->retry_ns && clock_now() >= cache->retry_ns);

	VEC_EACH(cgroup, &scan->cgroups) {
		AUTO_FREE char *key = key_of(cgroup, starting);

		if (key && map_count_up(&cache->asked, hash_string(HASH_START, key)) == 1)
			is_due = true;
	}
	if (is_due)
		query(cache, labels);
}

void container_cache_free(struct container_cache *cache)
{
	containers_free(&cache->known);
	map_free(&cache->asked, NULL);
}
