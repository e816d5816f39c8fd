/* Limits. */
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

/* With the argument "really", the probe sets the limit that the condition imitates. */
static void limit(const struct probe *probe, int resource, rlim_t value)
{
	if (probe->args[0])
		must(setrlimit(resource, &(struct rlimit){ value, value }));
}

void descriptors(struct probe *probe)
{
	int file = must(open("/dev/zero", O_RDONLY)), ends[2];
	int listener = must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
	sigset_t none;

	sigemptyset(&none);
	int signals = must(signalfd(-1, &none, 0));

	must(listen(listener, 1));
	limit(probe, RLIMIT_NOFILE, signals + 1);
	begin(probe);
	show("open", open("/dev/zero", O_RDONLY));
	show("open what is missing", open("missing", O_RDONLY));
	show("create", creat("created", 0600));
	show("it was created", access("created", F_OK));
	show("dup", dup(file));
	show("F_DUPFD", fcntl(file, F_DUPFD, 0));
	show("F_DUPFD_CLOEXEC", fcntl(file, F_DUPFD_CLOEXEC, 0));
	show("pipe", pipe(ends));
	show("socket", socket(AF_INET, SOCK_STREAM, 0));
	show("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	show("accept", accept(listener, NULL, NULL));
	show("epoll_create1", epoll_create1(0));
	show("eventfd", eventfd(0, 0));
	show("timerfd_create", timerfd_create(CLOCK_MONOTONIC, 0));
	show("inotify_init1", inotify_init1(0));
	show("memfd_create", memfd_create("probe", 0));
	show("pidfd_open", syscall(SYS_pidfd_open, getpid(), 0));
	show("signalfd", signalfd(-1, &none, 0));
	show_success("signalfd of an old one", signalfd(signals, &none, 0));
	show("F_GETFD", fcntl(file, F_GETFD));
	show("read", read(file, probe->bytes, 1));
	show_success("dup2 onto an old one", dup2(file, signals));
}

static void *return_at_once(void *nothing)
{
	return nothing;
}

void processes(struct probe *probe)
{
	pthread_t thread;

	/* The limit does not bind root. */
	if (probe->args[0] && getuid() == 0)
		must(setuid(NOBODY));
	limit(probe, RLIMIT_NPROC, 0);
	begin(probe);

	pid_t child = fork();

	if (child == 0)
		_exit(0);
	show_success("fork", child);
	show_error("pthread_create", pthread_create(&thread, NULL, return_at_once, NULL));
	show("system", system("exit 3") >> 8); // NOLINT(cert-env33-c)
	show_success("wait", wait(NULL));
}

static char *map(int protection, int flags)
{
	return mmap(NULL, PAGE, protection, flags | MAP_ANONYMOUS, -1, 0);
}

void memory(struct probe *probe)
{
	const int writable = PROT_READ | PROT_WRITE;
	char *data = mmap(NULL, 2 * PAGE, writable, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *reserved = map(PROT_NONE, MAP_PRIVATE), *shared = map(PROT_READ, MAP_SHARED);

	sbrk(PAGE);
	/* One page is less than it has, and 0 would mean the hard limit. */
	limit(probe, RLIMIT_DATA, PAGE);
	begin(probe);
	show_success("mmap", (long)map(writable, MAP_PRIVATE));
	show_success("mmap to reserve", (long)map(PROT_NONE, MAP_PRIVATE));
	show_success("mmap to read", (long)map(PROT_READ, MAP_PRIVATE));
	show_success("mmap to share", (long)map(writable, MAP_SHARED));
	show("mprotect", mprotect(reserved, PAGE, writable));
	show("mprotect to read", mprotect(reserved, PAGE, PROT_READ));
	show("mapping: mprotect what is writable", mprotect(data, PAGE, writable));
	show("mapping: mprotect what is shared", mprotect(shared, PAGE, writable));
	show_success("mapping: mremap what is shared",
		     (long)mremap(shared, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	show_success("mremap", (long)mremap(data, 2 * PAGE, 4 * PAGE, MREMAP_MAYMOVE));
	show_success("mremap to shrink", (long)mremap(data, 2 * PAGE, PAGE, 0));

	long end = syscall(SYS_brk, 0);

	show("brk moved by", syscall(SYS_brk, end + 16 * PAGE) - end);
	show_success("sbrk", (long)sbrk(16 * PAGE));

	void *volatile block = malloc(1 << 20);

	show_success("malloc", block ? 0 : -1);
	free(block);
	show("munmap", munmap(data, PAGE));
}
