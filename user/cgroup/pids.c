#include "cgroup/pids.h"

#include "base/file.h"

static int compare_pids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

void pids_sort(struct pids *pids)
{
	VEC_SORT(&pids->list, compare_pids);
}

bool pids_have(const struct pids *pids, pid_t pid)
{
	return pids->list.count &&
	       bsearch(&pid, pids->list.items, pids->list.count, sizeof(pid), compare_pids);
}

void pids_free(struct pids *pids)
{
	VEC_FREE(&pids->list);
}

void pids_in_dir(const char *path, struct pids *out)
{
	AUTO(strings_free) struct strings names = { 0 };

	dir_list(AT_FDCWD, path, &names);
	VEC_EACH(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 0)
			*VEC_ADD(&out->list) = pid;
	}
	pids_sort(out);
}
