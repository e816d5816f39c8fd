#include "sandbox/sandbox.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/tree.h"
#include "sandbox/copy_plan.h"
#include "sandbox/layers.h"
#include "sandbox/rootfs.h"

#include <linux/capability.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_NAMESPACES                                                                              \
	"run it with sudo, or allow user namespaces: sysctl "                                      \
	"kernel.apparmor_restrict_unprivileged_userns=0 "                                          \
	"on Ubuntu, kernel.unprivileged_userns_clone=1 and user.max_user_namespaces elsewhere; a " \
	"container needs --privileged"

/* The body's question, its answer, or the body's result. */
struct report {
	int question;
	int result;
	struct error err;
};

/* The user keeps their own id: servers that think they are root try to become someone else. */
static int enter_user_namespace(int other_namespaces)
{
	AUTO_FREE char *user = xformat("%d %d 1", geteuid(), geteuid());
	AUTO_FREE char *group = xformat("%d %d 1", getegid(), getegid());

	if (unshare(CLONE_NEWUSER | other_namespaces) < 0 ||
	    file_write_at(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 ||
	    file_write_at(AT_FDCWD, "/proc/self/gid_map", group) < 0)
		return -1;
	return file_write_at(AT_FDCWD, "/proc/self/uid_map", user);
}

static int raise_loopback(void)
{
	AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_RUNNING };

	/* So that the next trial can bind the same port at once. */
	file_write_at(AT_FDCWD, "/proc/sys/net/ipv4/tcp_max_tw_buckets", "0");
	return fd < 0 ? -1 : ioctl(fd, SIOCSIFFLAGS, &request);
}

/* As in Docker, since an image's server may listen on port 80 without being root. */
static void open_low_ports(const struct sandbox_settings *settings)
{
	if (settings->root)
		file_write_at(AT_FDCWD, "/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

/* Drops, for the programs that a run starts, the capabilities that reach past the namespaces. */
static void drop_capabilities(void)
{
	static const int capabilities[] = { CAP_SYS_TIME, CAP_SYS_MODULE, CAP_SYS_RAWIO,
					    CAP_SYS_BOOT, CAP_MKNOD };

	for (size_t i = 0; i < COUNT_OF(capabilities); i++)
		prctl(PR_CAPBSET_DROP, capabilities[i]);
	/* Unlike 0, a limit of 1 also keeps the machine's crash collector from being called. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 1, 1 });
}

/* Making a tmpfs takes the namespaces, and the plan is needed before them, so a child tries it. */
static bool tmpfs_lacks_xattrs(void)
{
	pid_t child = process_clone(0, 0, -1);

	if (child == 0) {
		int scratch =
			enter_user_namespace(CLONE_NEWNS) < 0 ? -1 : rootfs_make_scratch(1 << 20);

		_exit(scratch >= 0 && !takes_user_xattrs(scratch) && errno == EOPNOTSUPP);
	}
	return child > 0 && process_reap(child) != 0;
}

/* Where the run cannot see the store change, nor write to it. */
static char *place_for_store(const struct sandbox_settings *settings)
{
	AUTO(strings_free) struct strings avoided = { 0 };

	strings_take(&avoided, path_resolve("/tmp"));
	if (strcmp(settings->directory, "/") != 0 || settings->root)
		strings_take(&avoided,
			     path_resolve(settings->root ? settings->root : settings->directory));
	VEC_EACH(directory, settings->writable)
		strings_take(&avoided, path_resolve(*directory));
	return disk_store_place(&avoided);
}

int sandbox_open(struct sandbox *sandbox, const struct sandbox_settings *settings,
		 struct error *err)
{
	*sandbox = (struct sandbox){ .settings = *settings };
	sandbox->rootless = unshare(CLONE_NEWNS | CLONE_NEWNET) < 0;
	bool needs_store = sandbox->rootless && tmpfs_lacks_xattrs();
	AUTO_FREE char *place = needs_store ? place_for_store(settings) : NULL;

	sandbox->lacks_xattrs = needs_store && !place;
	if (layers_plan(sandbox, err) < 0)
		return -1;
	if (sandbox->rootless)
		copy_plan_start(sandbox);
	if ((sandbox->rootless && enter_user_namespace(CLONE_NEWNS | CLONE_NEWNET) < 0) ||
	    raise_loopback() < 0) {
		error_fill_errno(err, "cannot make the namespaces of the sandbox");
		return error_hint(err, NO_NAMESPACES);
	}
	open_low_ports(settings);
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0) {
		error_fill_errno(err, "cannot make the sandbox's mounts private");
		return error_hint(err, "%s",
				  err->code == EINVAL ? "in a chroot, / must be a mount point"
						      : NO_NAMESPACES);
	}
	drop_capabilities();
	return place ? disk_store_open(&sandbox->store, place, err) : 0;
}

int sandbox_open_beside(struct sandbox *sandbox, const struct sandbox *other,
			const struct sandbox_settings *settings, struct error *err)
{
	AUTO_FREE char *place = other->store.path ? path_join(other->store.path, "..") : NULL;

	*sandbox =
		(struct sandbox){ *settings, other->rootless, .lacks_xattrs = other->lacks_xattrs };
	if (layers_plan(sandbox, err) < 0)
		return -1;
	if (sandbox->rootless)
		copy_plan_start(sandbox);
	if (unshare(CLONE_NEWNS) < 0)
		return error_sys(err, "cannot make a mount namespace");
	open_low_ports(settings);
	return place ? disk_store_open(&sandbox->store, place, err) : 0;
}

int sandbox_open_uppers(const struct sandbox *sandbox, int scratch)
{
	return openat(scratch, sandbox->store.run ? sandbox->store.run : ".", O_PATH | O_CLOEXEC);
}

void sandbox_signal_others(int signal)
{
	/* Anywhere else this would reach every process of the user. */
	if (getpid() != 1)
		abort();
	kill(-1, signal);
}

void sandbox_kill_others(void)
{
	do
		sandbox_signal_others(SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR);
}

int sandbox_ask(int channel, int question, struct error *err)
{
	struct report report = { .question = question };

	if (send(channel, &report, sizeof(report), MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(read(channel, &report, sizeof(report))) != sizeof(report))
		return error_code(err, EPIPE, "the worker does not answer its sandbox");
	if (report.result < 0)
		*err = report.err;
	return report.result;
}

static _Noreturn void init_main(const struct sandbox *sandbox, const struct sandbox_run *run,
				int scratch, int channel)
{
	struct pollfd reader = { .fd = channel };
	struct report report = { 0 };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (poll(&reader, 1, 0) > 0)
		_exit(EXIT_SYSFAULT); /* the parent was gone already */
	setsid();
	int store = sandbox->store.run ? sandbox_open_uppers(sandbox, scratch) : -1;

	report.result = rootfs_enter(sandbox, scratch, &report.err);
	if (report.result == 0)
		report.result =
			run->body(run->context, (struct sandbox_inside){ scratch, channel, store },
				  &report.err);
	sandbox_kill_others();
	_exit(fd_write_all(channel, &report, sizeof(report)) < 0);
}

static void reap_init(struct sandbox *sandbox)
{
	if (sandbox->unreaped_init > 0)
		process_reap(sandbox->unreaped_init);
	sandbox->unreaped_init = 0;
}

int sandbox_begin_base(struct sandbox *sandbox, struct error *err)
{
	reap_init(sandbox);
	free(sandbox->base_path);
	sandbox->base = BASE_IN_MAKING;
	sandbox->base_path = sandbox->store.path ? path_join(sandbox->store.path, "base")
						 : xstrdup(ROOTFS_STAGING_DIR);
	if (sandbox->store.path) {
		tree_remove(sandbox->base_path);
		return dir_make(sandbox->base_path, err);
	}
	/* An overlay takes its layers only from mounts of its own namespace. */
	AUTO_FD int base =
		rootfs_make_scratch(sandbox->settings.disk + extent_size(sandbox->copied));

	if (base < 0 ||
	    move_mount(base, "", AT_FDCWD, ROOTFS_STAGING_DIR, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return error_sys(err, "cannot make a tmpfs for the sandbox");
	return 0;
}

void sandbox_end_base(struct sandbox *sandbox)
{
	/* The layers are in use until the init is gone. */
	reap_init(sandbox);
	sandbox->base = BASE_MADE;
}

static bool receive(struct pollfd *writer, uint64_t deadline, struct report *out)
{
	uint64_t now = clock_now();
	struct timespec timeout = clock_timespec(deadline > now ? deadline - now : 0);

	return TEMP_FAILURE_RETRY(ppoll(writer, 1, &timeout, NULL)) > 0 &&
	       read(writer->fd, out, sizeof(*out)) == sizeof(*out);
}

static void answer(pid_t init, const struct sandbox_run *run, int channel, struct report *report)
{
	AUTO_FREE char *link = xformat("/proc/%d/root", init);
	AUTO_FD int root = open(link, O_PATH | O_CLOEXEC);

	report->result = root < 0 ? error_sys(&report->err, "cannot look into the sandbox")
				  : run->answer(run->context, report->question, root, &report->err);
	if (send(channel, report, sizeof(*report), MSG_NOSIGNAL) < 0)
		shutdown(channel, SHUT_WR);
}

static int await_report(struct sandbox *sandbox, const struct sandbox_run *run, int channel,
			struct error *err)
{
	struct pollfd writer = { .fd = channel, .events = POLLIN };
	uint64_t deadline = run->deadline;
	struct report report;

	while (receive(&writer, deadline, &report)) {
		uint64_t asked = clock_now();

		if (!report.question && report.result < 0)
			*err = report.err;
		if (!report.question)
			return report.result;
		answer(sandbox->unreaped_init, run, channel, &report);
		deadline += clock_now() - asked;
	}
	kill(sandbox->unreaped_init, SIGKILL);
	reap_init(sandbox);
	return error_code(err, ECHILD, "the sandbox's init %s",
			  writer.revents ? "died" : "stopped answering");
}

int sandbox_run(struct sandbox *sandbox, const struct sandbox_run *run, int *scratch,
		struct error *err)
{
	int ends[2];

	if (sandbox->store.path && disk_store_next_run(&sandbox->store, err) < 0)
		return -1;
	*scratch = rootfs_make_scratch(sandbox->settings.disk + extent_size(sandbox->copied));
	if (*scratch < 0) {
		error_fill_errno(err, "cannot make a tmpfs for the sandbox");
		return error_hint(err, NO_NAMESPACES);
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_sys(err, "cannot make a socket pair");
	AUTO_FD int reader = ends[0];
	AUTO_FD int writer = ends[1];
	pid_t init = process_clone(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS,
				   SIGCHLD, -1);

	if (init == 0) {
		fd_close(&reader);
		init_main(sandbox, run, *scratch, writer);
	}
	if (init < 0)
		return error_sys(err, "cannot start the sandbox");
	fd_close(&writer);
	/* Taking mounts down waits for the kernel's RCU, which the next run can overlap. */
	reap_init(sandbox);
	sandbox->unreaped_init = init;
	return await_report(sandbox, run, reader, err);
}

void sandbox_close(struct sandbox *sandbox)
{
	reap_init(sandbox);
	disk_store_close(&sandbox->store);
	layers_free(sandbox);
	free(TAKE(sandbox->base_path));
	strings_free(&sandbox->foreign);
}
