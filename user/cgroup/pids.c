#include "cgroup/pids.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <sys/inotify.h>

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

void pids_in_cgroup(const char *path, int inotify, struct pids *out)
{
	AUTO(text_free) struct text members = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };
	DIR *directory = opendir(path);

	if (!directory)
		return;
	if (inotify >= 0)
		inotify_add_watch(inotify, path, IN_MODIFY | IN_CREATE);
	file_read_at(dirfd(directory), "cgroup.procs", &members);
	strings_split(&lines, text_string(&members), "\n");
	VEC_EACH(line, &lines) {
		pid_t pid = (pid_t)strtol(*line, NULL, 10);

		out->unseen += !pid;
		if (pid)
			*VEC_ADD(&out->list) = pid;
	}
	for (struct dirent *entry = NULL; (entry = readdir(directory));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		AUTO_FREE char *child = path_join(path, entry->d_name);

		pids_in_cgroup(child, inotify, out);
	}
	closedir(directory);
}
