#include "cgroup/instance_watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "cgroup/changes.h"
#include "cgroup/container_cache.h"
#include "cgroup/starting.h"
#include "cgroup/unit.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_INTERVAL SECOND
#define BLIND_LOOK_INTERVAL (50 * MILLISECOND) /* if inotify does not tell of every change */
#define STARTING_POLL_INTERVAL (2 * MILLISECOND)
#define EXIT_POLL_INTERVAL (20 * MILLISECOND)
#define START_TIME_ERROR (10 * MILLISECOND) /* /proc counts in clock ticks */
#define REST_FACTOR 3 /* however busy the cgroups are, scans take a quarter of the time at most */

struct instance_watch {
	const struct attach_selector *selector;
	struct strings labels;
	struct container_cache containers;
	char *unit_alias;
	struct attach_instance named; /* of --pid, which never has a second instance */

	struct cgroup_changes changes; /* opened by the first wait */
	bool has_changes;
	struct attach_instances listed; /* by the latest look */
	uint64_t seen_ns;		/* when all were last seen as that look found them */
	struct pids starting;		/* processes that may be instances once they call exec */
	struct pids was_starting;	/* at the look before */
	uint64_t looked_ns, scan_ns;	/* when that look ended, and how long its scan took */
};

struct instance_watch *instance_watch_new(const struct attach_selector *selector)
{
	struct instance_watch *watch = NEW(struct instance_watch);

	watch->selector = selector;
	return watch;
}

static bool selects_containers(const struct attach_selector *selector)
{
	return selector->container || selector->label || selector->service;
}

/* Returns 0 if all of them have exited. */
static pid_t oldest_of(const struct pids *pids, struct proc_stat *out)
{
	pid_t oldest = 0;
	struct proc_stat info;

	VEC_EACH(pid, &pids->list) {
		if (*pid == getpid() || !proc_stat_read(*pid, &info) ||
		    proc_stat_has_exited(&info) || (oldest && info.start_ticks >= out->start_ticks))
			continue;
		oldest = *pid;
		*out = info;
	}
	return oldest;
}

/*
 * A daemon outlives the process that forked it, and that is no restart. The new oldest process is
 * then one that ran together with the old.
 */
static bool keep_identity(const struct instance_watch *watch, struct attach_instance *instance)
{
	VEC_EACH(earlier, &watch->listed.list) {
		if (earlier->cgroup_id != instance->cgroup_id)
			continue;
		if (earlier->pids.list.items[0] != instance->pids.list.items[0] &&
		    instance->started_ns + START_TIME_ERROR > watch->seen_ns)
			break;
		free(instance->identity);
		instance->identity = xstrdup(earlier->identity);
		instance->started_ns = earlier->started_ns;
		return true;
	}
	return false;
}

/* Fails with ESRCH if the cgroup has no instance at present. */
static int add_match(struct instance_watch *watch, struct cgroup_match *match,
		     struct attach_instances *out, struct error *err)
{
	const struct attach_selector *selector = watch->selector;
	AUTO(pids_free) struct pids pids = { 0 };
	struct proc_stat info = { 0 };
	struct stat directory;

	pids_in_cgroup(match->directory, -1, &pids);
	pids_sort(&pids);

	bool holds_sysfault = pids_have(&pids, getpid());
	pid_t oldest = oldest_of(&pids, &info);

	if (holds_sysfault && selects_containers(selector))
		return error_code(err, selector->container ? EINVAL : ESRCH,
				  "sysfault itself runs in %s", match->label);
	if (!oldest)
		return error_code(err, ESRCH, "it has no process%s",
				  pids.unseen ? " in the PID namespace of sysfault" : "");
	if (process_is_starting(oldest, selects_containers(selector))) {
		*VEC_ADD(&watch->starting.list) = oldest;
		return error_code(err, ESRCH, "it has not started its program yet");
	}
	if (cgroup_match_settle(match, oldest, err) < 0)
		return -1;
	if (stat(match->directory, &directory) < 0)
		return error_code(err, ESRCH, "it has no process");
	struct attach_instance instance = {
		.name = xstrdup(match->name),
		.identity = xformat("%ju:%d:%ju", (uintmax_t)directory.st_ino, oldest,
				    (uintmax_t)info.start_ticks),
		.label = xstrdup(match->label),
		.started_ns = process_started_ns(&info),
		.holds_sysfault = holds_sysfault,
		.directory = xstrdup(match->directory),
		.cgroup_id = directory.st_ino,
		.may_be_empty = selector->cgroup,
		.start_ticks = info.start_ticks,
	};

	*VEC_ADD(&instance.pids.list) = oldest;
	/* One of runc's stages may have been the oldest, and have exited just now. */
	if (!attach_instance_is_running(&instance)) {
		attach_instance_free(&instance);
		return add_match(watch, match, out, err);
	}
	if (!keep_identity(watch, &instance) && pids_have(&watch->was_starting, oldest))
		instance.started_ns = MAX(instance.started_ns, watch->seen_ns);
	*VEC_ADD(&out->list) = instance;
	return 0;
}

static void timed_scan(struct instance_watch *watch, struct cgroup_scan *out)
{
	uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);

	cgroup_scan_free(out);
	cgroup_scan(out);
	watch->scan_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
}

static int match(struct instance_watch *watch, struct cgroup_matches *out, struct error *err)
{
	const struct attach_selector *selector = watch->selector;
	struct containers *known = &watch->containers.known;
	AUTO(cgroup_scan_free) struct cgroup_scan scan = { 0 };

	if (selector->cgroup)
		return cgroup_match_path(selector->cgroup, VEC_ADD(&out->list), err);
	timed_scan(watch, &scan);
	if (selector->unit)
		return unit_match(&scan, selector->unit, &watch->unit_alias, VEC_ADD(&out->list),
				  err);
	if (selector->container && container_is_full_id(selector->container))
		containers_add(known, selector->container);
	else
		container_cache_update(&watch->containers, &watch->labels, &scan, &watch->starting);
	if (selector->container)
		return container_match(known, &scan, selector->container, VEC_ADD(&out->list), err);
	return containers_match_labelled(known, &scan, out, err);
}

static int list_cgroups(struct instance_watch *watch, struct attach_instances *out,
			struct error *err)
{
	AUTO(cgroup_matches_free) struct cgroup_matches matches = { 0 };

	if (match(watch, &matches, err) < 0)
		return -1;
	VEC_EACH(found, &matches.list)
		if (add_match(watch, found, out, err) < 0 && err->code != ESRCH)
			return -1;
	return out->list.count ? 0 : -1;
}

static int list_named(struct instance_watch *watch, struct attach_instances *out, struct error *err)
{
	struct attach_instance *named = &watch->named;
	const struct pids *pids = &watch->selector->pids;
	struct proc_stat info;

	if (!named->name) {
		named->name = attach_selector_text(watch->selector);
		named->label = xstrdup(named->name);
		VEC_EACH(pid, &pids->list)
			*VEC_ADD(&named->pids.list) = *pid;
		if (proc_stat_read(pids->list.items[0], &info)) {
			named->start_ticks = info.start_ticks;
			named->started_ns = process_started_ns(&info);
			named->identity =
				xformat("%s:%ju", named->name, (uintmax_t)info.start_ticks);
		}
	}
	if (!named->identity || !attach_instance_is_running(named))
		return error_code(err, ESRCH, "there is no such process");
	codec_copy(&attach_instance_codec, named, VEC_ADD(&out->list));
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(((const struct attach_instance *)left)->name,
			  ((const struct attach_instance *)right)->name);
}

static int look(struct instance_watch *watch, struct attach_instances *out, struct error *err)
{
	const struct attach_selector *selector = watch->selector;

	if (attach_selector_check(selector, err) < 0)
		return -1;
	if (!watch->labels.count)
		attach_selector_labels(selector, &watch->labels);
	return (selector->pids.list.count ? list_named : list_cgroups)(watch, out, err);
}

int instance_watch_list(struct instance_watch *watch, struct attach_instances *out,
			struct error *err)
{
	AUTO_FREE char *text = attach_selector_text(watch->selector);
	struct error failure = { 0 };

	attach_instances_free(out);
	pids_free(&watch->was_starting);
	watch->was_starting = watch->starting;
	watch->starting = (struct pids){ 0 };
	pids_sort(&watch->was_starting);

	uint64_t before = clock_now();
	bool failed = look(watch, out, &failure) < 0;

	attach_instances_free(&watch->listed);
	watch->containers.known.adds_late = true;
	watch->seen_ns = before;
	watch->looked_ns = clock_now();
	if (!failed) {
		VEC_SORT(&out->list, compare_names);
		codec_copy(&attach_instance_list_codec, &out->list, &watch->listed.list);
		return 0;
	}
	error_prefix(&failure, "%s", text);
	attach_instances_free(out);
	out->why_none = failure;
	if (failure.code == ESRCH)
		return 0;
	*err = failure;
	return -1;
}

/* No event tells of an exec, nor of the exit of one process among several. */
static bool processes_have_changed(struct instance_watch *watch)
{
	uint64_t before = clock_now();

	VEC_EACH(pid, &watch->starting.list)
		if (!process_is_starting(*pid, selects_containers(watch->selector)))
			return true;
	VEC_EACH(instance, &watch->listed.list)
		if (!attach_instance_is_running(instance))
			return true;
	watch->seen_ns = before;
	return false;
}

bool instance_watch_wait(struct instance_watch *watch, int fd, uint64_t deadline)
{
	struct cgroup_changes *changes = &watch->changes;

	if (!watch->has_changes) {
		/* What has changed since the list was made went untold. */
		watch->has_changes = true;
		cgroup_changes_open(changes);
		return true;
	}
	uint64_t rested = watch->looked_ns + MAX(REST_FACTOR * watch->scan_ns, MILLISECOND);
	uint64_t due = MAX(rested, watch->looked_ns + (changes->is_incomplete ? BLIND_LOOK_INTERVAL
									      : LOOK_INTERVAL));
	uint64_t step = watch->starting.list.count ? STARTING_POLL_INTERVAL : EXIT_POLL_INTERVAL;

	for (;;) {
		uint64_t now = clock_now(), until = MIN(MIN(due, deadline), now + step);
		struct timespec timeout = clock_timespec(until > now ? until - now : 0);
		struct pollfd fds[] = { { .fd = fd, .events = POLLIN },
					{ .fd = due > rested ? changes->inotify : -1,
					  .events = POLLIN } };

		ppoll(fds, COUNT_OF(fds), &timeout, NULL);
		if (fds[0].revents || clock_now() >= deadline)
			return false;
		if (cgroup_changes_read(changes))
			due = rested;
		if (clock_now() >= due || processes_have_changed(watch))
			return true;
	}
}

void instance_watch_free(struct instance_watch *watch)
{
	strings_free(&watch->labels);
	container_cache_free(&watch->containers);
	free(watch->unit_alias);
	attach_instance_free(&watch->named);
	if (watch->has_changes)
		cgroup_changes_close(&watch->changes);
	attach_instances_free(&watch->listed);
	pids_free(&watch->starting);
	pids_free(&watch->was_starting);
	free(watch);
}

int attach_instances_list(const struct attach_selector *selector, struct attach_instances *out,
			  struct error *err)
{
	AUTO(instance_watch_free_at) struct instance_watch *watch = instance_watch_new(selector);

	return instance_watch_list(watch, out, err);
}
