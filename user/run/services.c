#include "run/services.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/pattern.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static int ask(struct run *run, const struct service *service, enum service_request request,
	       struct shared_mounts *mounts, struct error *err)
{
	size_t index = service - run->target->services.list.items;
	uint64_t start = clock_now();
	int result = service_ask(&run->resources->services[index], request, mounts, err);

	run->start += clock_now() - start;
	return result;
}

static const char *mount_point(const struct service *service, enum shared_mount which)
{
	return which == SHARED_DIRECTORY ? service->directory : service->socket;
}

static int attach(const struct service *service, enum shared_mount which, int mount,
		  struct error *err)
{
	const char *point = mount_point(service, which);
	AUTO_FREE char *directory = path_join(point, which == SHARED_DIRECTORY ? "." : "..");

	if (dir_make(directory, err) == 0) {
		if (which == SHARED_SOCKET)
			mknod(point, S_IFREG | 0644, 0);
		if (move_mount(mount, "", AT_FDCWD, point,
			       MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) == 0)
			return 0;
		error_fill_errno(err, "cannot show %s to the target", point);
	}
	return error_wrap(err, "the service \"%s\"", service->name);
}

static int start(struct run *run, const struct service *service, enum service_request request,
		 struct error *err)
{
	AUTO(shared_mounts_close) struct shared_mounts mounts = NO_SHARED_MOUNTS;

	if (ask(run, service, request, &mounts, err) < 0)
		return -1;
	for (enum shared_mount which = 0; which < SHARED_COUNT; which++) {
		if (mounts.of[which] < 0)
			continue;
		if (attach(service, which, mounts.of[which], err) < 0)
			return -1;
		strings_add(&run->service_mounts, mount_point(service, which));
	}
	return 0;
}

/* A service is not traced, so only the files that its commands name are known to be its inputs. */
static void add_inputs(struct run *run, const struct service *service, const struct strings *argv)
{
	AUTO(strings_free) struct strings words = { 0 };
	struct stat info;

	VEC_EACH(word, argv)
		strings_split(&words, *word, " \t\n;&|<>()'\"=");
	VEC_EACH(word, &words) {
		AUTO_FREE char *path = path_join(service->directory, *word);

		if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
			recorder_add_input(&run->recorder, path);
	}
}

static bool starts_in_set_up(const struct target *target, const struct service *service)
{
	/* An image sets itself up when it first starts. */
	if (service->image.name)
		return true;
	VEC_EACH(later, &target->services.list)
		if (later > service && later->setup.list.count)
			return true;
	return target->prepare.list.count;
}

/* "prepare" runs again only if it has failed, and must not meet what it did then. */
static bool is_saved(const struct run *run)
{
	return run->resources->has_saved_services && !run->target->prepare.list.count;
}

int services_add_host_names(const struct services *services, struct error *err)
{
	AUTO(text_free) struct text lines = { 0 };

	VEC_EACH(service, &services->list)
		if (string_matches(service->name, "^[-\\w.]+\\z"))
			text_format(&lines, "127.0.0.1\t%s\n", service->name);
	if (!lines.length)
		return 0;

	AUTO_FD int fd = open("/etc/hosts", O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, lines.bytes, lines.length) < 0)
		return error_sys(err, "cannot add the names of the services to /etc/hosts");
	return 0;
}

int services_set_up(struct run *run, struct error *err)
{
	VEC_EACH(service, &run->target->services.list)
		if (!is_saved(run) &&
		    start(run, service,
			  starts_in_set_up(run->target, service) ? SERVICE_SET_UP_AND_START
								 : SERVICE_SET_UP,
			  err) < 0)
			return -1;
	return 0;
}

int services_save(struct run *run, struct error *err)
{
	const struct services *services = &run->target->services;

	for (size_t i = run->service_mounts.count; i; i--)
		umount2(run->service_mounts.items[i - 1], MNT_DETACH);
	strings_free(&run->service_mounts);
	for (size_t i = services->list.count; i && !is_saved(run); i--)
		if (ask(run, &services->list.items[i - 1], SERVICE_SAVE, NULL, err) < 0)
			return -1;
	run->stats->saved_services = true;
	return 0;
}

int services_start(struct run *run, struct error *err)
{
	VEC_EACH(service, &run->target->services.list) {
		if (run->spec->record & RECORD_INPUTS && !run->target->root &&
		    !service->image.name) {
			add_inputs(run, service, &service->argv);
			VEC_EACH(step, &service->setup.list)
				add_inputs(run, service, &step->argv);
		}
		if (start(run, service, SERVICE_START, err) < 0)
			return -1;
	}
	return 0;
}
