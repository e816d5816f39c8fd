/* From a process, or a path in /proc/PID/cgroup, to the directory of the cgroup. */
#include "cgroup/cgroup.h"

#include "base/file.h"
#include "base/mounts.h"
#include "base/path.h"
#include "base/process.h"

#include <unistd.h>

static bool list_has(const char *list, const char *item)
{
	AUTO(strings_free) struct strings items = { 0 };

	strings_split(&items, list, ",");
	return strings_find(&items, item) >= 0;
}

/* The lines have the form ID:CONTROLLERS:PATH. */
char *cgroup_membership(const char *table, const char *controller)
{
	AUTO_FREE char *copy = xstrdup(table);

	for (char *rest = copy, *line = NULL; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");

		if (line && (controller ? list_has(controllers, controller) : !*controllers))
			return xstrdup(line);
	}
	return NULL;
}

static bool is_hierarchy(const struct mount_entry *mount, const char *controller)
{
	if (!controller)
		return strcmp(mount->type, "cgroup2") == 0;
	return strcmp(mount->type, "cgroup") == 0 && list_has(mount->options, controller);
}

static char *membership_of(pid_t pid, const char *controller)
{
	AUTO(text_free) struct text table = { 0 };

	process_read(pid, "cgroup", &table);
	return cgroup_membership(text_string(&table), controller);
}

/* How far a path leads above the root of our cgroup namespace: 2 for "/../../a". */
static size_t levels_up(const char *path)
{
	size_t levels = 0;

	for (; path_is_under(path, "/.."); path += strlen("/.."))
		levels++;
	return levels;
}

static bool holds_sysfault(const char *directory, const char *member)
{
	AUTO_FREE char *path = xformat("%s%s/cgroup.procs", directory, member);
	AUTO_FREE char *self = xformat("%d", getpid());
	AUTO(text_free) struct text members = { 0 };
	AUTO(strings_free) struct strings pids = { 0 };

	file_read_at(AT_FDCWD, path, &members);
	strings_split(&pids, text_string(&members), "\n");
	return strings_find(&pids, self) >= 0;
}

/* The kernel hides the names above the namespace's root, and tells only how deep that lies. */
static char *find_namespace_root(const char *directory, size_t depth, const char *own)
{
	AUTO(strings_free) struct strings names = { 0 };
	char *found = NULL;

	if (dir_list(AT_FDCWD, directory, &names) < 0)
		return NULL;
	if (!depth)
		return holds_sysfault(directory, own) ? xstrdup(directory) : NULL;
	for (size_t i = 0; i < names.count && !found; i++) {
		AUTO_FREE char *child = path_join(directory, names.items[i]);

		found = find_namespace_root(child, depth - 1, own);
	}
	return found;
}

/* `root` goes before the mount point. NULL if the mount does not show the cgroup. */
static char *dir_in_mount(const struct mount_entry *mount, const char *root, const char *member,
			  const char *controller)
{
	AUTO_FREE char *point = xformat("%s%s", root, mount->point);
	size_t depth = levels_up(mount->root);

	if (path_is_under(member, mount->root) && levels_up(member) == depth) {
		const char *below = member + strlen(mount->root);

		return path_join(point, below + strspn(below, "/"));
	}
	if (depth <= levels_up(member) || strlen(mount->root) != depth * strlen("/.."))
		return NULL;
	AUTO_FREE char *own = membership_of(getpid(), controller);
	AUTO_FREE char *top = own ? find_namespace_root(point, depth, own) : NULL;

	return top ? path_join(top, member + strspn(member, "/")) : NULL;
}

static char *dir_in_mounts(const struct mounts *mounts, const char *root, const char *member,
			   const char *controller)
{
	VEC_EACH(mount, &mounts->entries) {
		AUTO_FREE char *directory = is_hierarchy(mount, controller)
						    ? dir_in_mount(mount, root, member, controller)
						    : NULL;

		/* A later mount may cover this one. */
		if (directory && (!levels_up(mount->root) || access(directory, F_OK) == 0))
			return TAKE(directory);
	}
	return NULL;
}

int cgroup_dir(const char *member, const char *controller, char **out, struct error *err)
{
	AUTO(mounts_free) struct mounts mounts = { 0 };
	AUTO(mounts_free) struct mounts of_init = { 0 };
	bool is_outside = levels_up(member);

	if (mounts_read(&mounts, err) < 0)
		return -1;
	*out = dir_in_mounts(&mounts, "", member, controller);
	/* A container that shares the host's processes can see the host's mounts through pid 1. */
	if (!*out && is_outside && mounts_read_of("/proc/1", &of_init, err) == 0)
		*out = dir_in_mounts(&of_init, "/proc/1/root", member, controller);
	if (*out)
		return 0;
	if (is_outside) {
		error_fill(err, ENOENT, "its cgroup lies outside the cgroup namespace of sysfault");
		return error_hint(err,
				  "start the container that runs sysfault with --cgroupns=host");
	}
	error_fill(err, ENOENT, "no mount of the %s cgroup hierarchy shows %s",
		   controller ? controller : "v2", member);
	return error_hint(err, "mount one: mount -t cgroup2 none /sys/fs/cgroup");
}

int cgroup_locate(pid_t pid, const char *controller, char **out, struct error *err)
{
	AUTO_FREE char *member = membership_of(pid, controller);

	if (member)
		return cgroup_dir(member, controller, out, err);
	return error_code(err, ENOENT, "process %d is in no %s cgroup", pid,
			  controller ? controller : "v2");
}
