#include "throttle/saved_limits.h"

#include "base/janitor.h"

#include <sys/file.h>

static void write_back(const struct saved_limits *saved, const struct io_cgroup *group)
{
	for (size_t i = 0; i < saved->disks->list.count; i++)
		io_limits_write(group, saved->disks->list.items[i], &saved->limits[i]);
}

static void clean_up(const void *context)
{
	const struct saved_limits *saved = context;
	struct io_cgroup group = *saved->group;

	if (io_cgroup_reopen(&group) < 0)
		return;
	/* A child of the dead owner may still have the lock, so it is not waited for. */
	flock(group.cgroup.fd, LOCK_EX | LOCK_NB);
	write_back(saved, &group);
}

static int read_and_guard(struct saved_limits *saved, struct error *err)
{
	for (size_t i = 0; i < saved->disks->list.count; i++)
		if (io_limits_read(saved->group, saved->disks->list.items[i], &saved->limits[i]) <
		    0)
			return error_sys(err, "cannot read the limits of %s",
					 saved->group->cgroup.path);
	saved->janitor = janitor_start(clean_up, saved);
	return saved->janitor > 0
		       ? 0
		       : error_sys(err, "cannot start the process that puts limits back");
}

int limits_save(struct saved_limits *saved, struct error *err)
{
	const struct cgroup *cgroup = &saved->group->cgroup;

	if (saved->janitor > 0)
		return 0;
	if (flock(cgroup->fd, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK
			       ? error_code(err, EBUSY, "another sysfault was limiting %s",
					    cgroup->path)
			       : error_sys(err, "cannot lock %s", cgroup->path);
	if (read_and_guard(saved, err) == 0)
		return 0;
	flock(cgroup->fd, LOCK_UN);
	return -1;
}

void limits_restore(struct saved_limits *saved)
{
	if (saved->janitor <= 0)
		return;
	write_back(saved, saved->group);
	janitor_dismiss(&saved->janitor);
	flock(saved->group->cgroup.fd, LOCK_UN);
}
