#include "cgroup/temporary.h"

#include "base/clock.h"
#include "base/janitor.h"
#include "base/path.h"

#include <unistd.h>

struct leftovers {
	const char *path;
	const struct controller_home *home;
};

static void clean_up(const void *context)
{
	const struct leftovers *leftovers = context;

	cgroup_destroy(leftovers->path);
	controller_home_restore(leftovers->home);
}

/* The pid alone could be that of a sysfault in another PID namespace. */
static char *new_name(void)
{
	return xformat("sysfault-%d-%x", getpid(), (uint32_t)clock_now());
}

static int make_in(const char *parent, const char *name, struct temporary_cgroup *out,
		   struct error *err)
{
	AUTO_FREE char *path = path_join(parent, name);

	out->cleanup_pid = janitor_start(clean_up, &(struct leftovers){ path, &out->home });
	if (out->cleanup_pid < 0) {
		error_fill_errno(err, "cannot start the process that cleans up cgroups");
	} else if (cgroup_create(path, &out->group, err) == 0) {
		if (controller_home_enable(&out->home, out->group.fd, out->cleanup_pid) == 0)
			return 0;
		error_fill_errno(err, "cannot enable the controllers of %s", parent);
	}
	temporary_cgroup_remove(out);
	return -1;
}

int temporary_cgroup_make(const char *controller, struct temporary_cgroup *out, struct error *err)
{
	AUTO_FREE char *own = NULL, *name = new_name();

	return cgroup_locate(getpid(), controller, &own, err) < 0 ? -1
								  : make_in(own, name, out, err);
}

int temporary_cgroup_make_for_limits(struct temporary_cgroup *out, struct error *err)
{
	AUTO_FREE char *own = NULL, *name = new_name();

	if (cgroup_locate(getpid(), NULL, &own, err) < 0)
		return -1;
	if (!controller_home_find(own, name, &out->home))
		return error_code(err, ENOTSUP,
				  "neither the cgroup %s nor one above it can give sysfault the "
				  "memory and pids controllers",
				  own);
	return make_in(out->home.directory, name, out, err);
}

void temporary_cgroup_remove(struct temporary_cgroup *cgroup)
{
	if (cgroup->group.path)
		clean_up(&(struct leftovers){ cgroup->group.path, &cgroup->home });
	cgroup_close(&cgroup->group);
	controller_home_free(&cgroup->home);
	janitor_dismiss(&cgroup->cleanup_pid);
}
