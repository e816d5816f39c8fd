#include "cgroup/changes.h"

#include "base/file.h"
#include "base/mounts.h"
#include "base/path.h"

#include <dirent.h>
#include <sys/inotify.h>
#include <unistd.h>

static int add_watch(struct cgroup_changes *changes, const char *path, uint32_t mask)
{
	int watch = inotify_add_watch(changes->inotify, path, mask);

	changes->is_incomplete |= watch < 0 && errno != ENOENT;
	return watch;
}

/*
 * A directory tells of writes to its cgroup.procs. The kernel's own changes to cgroup.events are
 * told only while that file has an inode, which its watch keeps.
 */
static void watch_tree(struct cgroup_changes *changes, const char *path)
{
	AUTO_FREE char *events = path_join(path, "cgroup.events");
	int watch = add_watch(changes, path, IN_CREATE | IN_DELETE | IN_MODIFY);
	DIR *directory = watch < 0 ? NULL : opendir(path);

	if (!directory)
		return;
	int events_watch = add_watch(changes, events, IN_MODIFY);

	free(map_remove(&changes->paths, (uint64_t)watch));
	map_put(&changes->paths, (uint64_t)watch, xstrdup(path));
	if (events_watch >= 0 && !map_get(&changes->paths, (uint64_t)events_watch))
		map_put(&changes->paths, (uint64_t)events_watch, TAKE(events));
	for (struct dirent *entry = NULL; (entry = readdir(directory));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		AUTO_FREE char *child = path_join(path, entry->d_name);

		watch_tree(changes, child);
	}
	closedir(directory);
}

/* The kernel keeps the watches of a removed cgroup, and they count towards the user's limit. */
static void forget_tree(struct cgroup_changes *changes, const char *path)
{
	VEC(uint64_t) stale = { 0 };

	MAP_EACH(entry, &changes->paths)
		if (path_is_under(entry->value, path))
			*VEC_ADD(&stale) = entry->key;
	VEC_EACH(watch, &stale) {
		inotify_rm_watch(changes->inotify, (int)*watch);
		free(map_remove(&changes->paths, *watch));
	}
	VEC_FREE(&stale);
}

/* Of the v1 hierarchies, runtimes always use that of the pids controller. */
static void watch_hierarchies(struct cgroup_changes *changes)
{
	AUTO(mounts_free) struct mounts mounts = { 0 };
	struct error ignored;

	mounts_read(&mounts, &ignored);
	VEC_EACH(mount, &mounts.entries)
		if (strcmp(mount->type, "cgroup2") == 0 ||
		    (strcmp(mount->type, "cgroup") == 0 && strstr(mount->options, "pids")))
			watch_tree(changes, mount->point);
}

void cgroup_changes_open(struct cgroup_changes *out)
{
	*out = (struct cgroup_changes){ .inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC) };
	watch_hierarchies(out);
}

static void apply(struct cgroup_changes *changes, const struct inotify_event *event)
{
	const char *parent = map_get(&changes->paths, (uint64_t)event->wd);

	if (event->mask & IN_Q_OVERFLOW)
		watch_hierarchies(changes);
	if (!parent || !(event->mask & IN_ISDIR) || !event->len)
		return;
	AUTO_FREE char *path = path_join(parent, event->name);

	if (event->mask & IN_CREATE)
		watch_tree(changes, path);
	if (event->mask & IN_DELETE)
		forget_tree(changes, path);
}

bool cgroup_changes_read(struct cgroup_changes *changes)
{
	_Alignas(struct inotify_event) char buffer[16384];
	bool changed = false;

	for (ssize_t length = 0; (length = read(changes->inotify, buffer, sizeof(buffer))) > 0;) {
		for (const char *at = buffer; at < buffer + length;) {
			const struct inotify_event *event = (const struct inotify_event *)at;

			apply(changes, event);
			at += sizeof(*event) + event->len;
		}
		changed = true;
	}
	return changed;
}

void cgroup_changes_close(struct cgroup_changes *changes)
{
	fd_close(&changes->inotify);
	map_free(&changes->paths, free);
}
