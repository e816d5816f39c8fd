/*
 * probe SCENARIO [ARG...] prepares, prints "ready" and waits for a line or the end of its input. It
 * then takes the scenario's name as its own, for comm=, and prints "LABEL: RESULT" for each call.
 * The tests of conditions compare that with what it prints under the real thing.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define NOBODY 65534
#define BRIEFLY 60     /* milliseconds, for what must not come */
#define FOR_LONG 30000 /* for what must */

struct probe {
	const char *scenario;
	char **args;
	char bytes[4 * PAGE];
};

/* It allocates nothing, so it works without memory. */
static void __attribute__((format(printf, 1, 2))) say(const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	int length = vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (write(STDOUT_FILENO, line, length) < 0)
		abort();
}

static long show(const char *label, long result)
{
	if (result == -1)
		say("%s: %s\n", label, strerrorname_np(errno));
	else
		say("%s: %ld\n", label, result);
	return result;
}

/* For a result that differs from run to run, such as an address. */
static long show_success(const char *label, long result)
{
	show(label, result == -1 ? -1 : 0);
	return result;
}

static int must(long result)
{
	if (result < 0) {
		perror("probe");
		exit(2);
	}
	return (int)result;
}

static void pause_at(const char *word)
{
	char byte = 0;

	say("%s\n", word);
	must(read(STDIN_FILENO, &byte, 1));
}

static void begin(const struct probe *probe)
{
	/* eBPF cannot read a name in a page that was never touched. */
	mlockall(MCL_CURRENT);
	munlockall();
	pause_at("ready");
	prctl(PR_SET_NAME, probe->scenario);
}

/* With the argument "really", the probe sets the limit that the condition imitates. */
static void limit(const struct probe *probe, int resource, rlim_t value)
{
	if (probe->args[0])
		must(setrlimit(resource, &(struct rlimit){ value, value }));
}

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Disks. The tests prepare the directories "disk" and "outside". */

static void show_statfs(void)
{
	struct statvfs info;

	if (show("statfs", statvfs("disk", &info)) < 0)
		return;
	show("statfs shows space", info.f_bavail > 0);
	show("statfs shows read-only", !!(info.f_flag & ST_RDONLY));
}

static void use_other_files(struct probe *probe)
{
	int ends[2];

	must(pipe(ends));
	show("write outside", write(creat("outside/new", 0600), probe->bytes, PAGE));
	show("write to a pipe", write(ends[1], probe->bytes, 1));
	show("write to a memory file", write(memfd_create("probe", 0), probe->bytes, PAGE));
}

static void copy_in_and_out(int inside)
{
	int source = must(open("outside/source", O_RDONLY)), ends[2];
	int outside = must(creat("outside/copy", 0600));

	must(pipe(ends));
	must(write(ends[1], "x", 1));
	lseek(inside, 0, SEEK_END);
	show("sendfile in", sendfile(inside, source, NULL, PAGE));
	show("splice in", splice(ends[0], NULL, inside, NULL, 1, 0));
	show("sendfile out", sendfile(outside, inside, &(off_t){ 0 }, PAGE));
	show("splice out", splice(inside, &(off_t){ 0 }, ends[1], NULL, 1, 0));
}

static void space(struct probe *probe)
{
	int old = must(open("disk/old", O_RDWR)), log = must(open("disk/old", O_WRONLY | O_APPEND));
	int sparse = must(open("disk/sparse", O_RDWR)), empty = must(creat("disk/empty", 0600));
	int reserved = must(creat("disk/reserved", 0600));
	int source = must(open("disk/victim", O_RDONLY));
	struct iovec piece = { probe->bytes, PAGE };

	must(fallocate(reserved, FALLOC_FL_KEEP_SIZE, 0, 4 * PAGE));
	begin(probe);
	show("first write", write(empty, probe->bytes, PAGE));
	show("filling write", write(empty, probe->bytes, 3 * PAGE));
	show("next write", write(empty, probe->bytes, 1));
	show("empty write", write(empty, probe->bytes, 0));
	show("writev", writev(empty, &piece, 1));
	show("append", write(log, probe->bytes, 1));
	show("read", read(old, probe->bytes, PAGE));
	show("overwrite", pwrite(old, probe->bytes, PAGE, 0));
	show("overwrite past the end", pwrite(old, probe->bytes, 2 * PAGE, PAGE));
	show("write into a hole", pwrite(sparse, probe->bytes, PAGE, 8 * PAGE));
	show("write before a hole", pwrite(sparse, probe->bytes, PAGE, 0));
	show("write into reserved space", write(reserved, probe->bytes, PAGE));
	show("fallocate", fallocate(empty, 0, 16 * PAGE, PAGE));
	show("fallocate what it has", fallocate(old, 0, 0, PAGE));
	show("copy_file_range", copy_file_range(source, NULL, empty, NULL, PAGE, 0));
	lseek(source, 0, SEEK_END);
	show("copy_file_range of nothing", copy_file_range(source, NULL, empty, NULL, PAGE, 0));
	copy_in_and_out(old);
	show("ftruncate to a hole", ftruncate(sparse, 512 * PAGE));
	show("fsync", fsync(old));
	show_success("create", creat("disk/new", 0600));
	show("mkdir", mkdir("disk/directory", 0700));
	show("mkdir of what exists", mkdir("disk/sub", 0700));
	show("rename", rename("disk/new", "disk/newer"));
	show_statfs();
	use_other_files(probe);
	show("unlink", unlink("disk/victim"));
}

static void change_names(void)
{
	show_success("open to write", open("disk/old", O_WRONLY));
	show_success("open to empty", open("disk/old", O_RDONLY | O_TRUNC));
	show_success("create", open("disk/new", O_WRONLY | O_CREAT, 0600));
	show_success("create without a name", open("disk", O_WRONLY | O_TMPFILE, 0600));
	show("mkdir", mkdir("disk/directory", 0700));
	show("mkfifo", mkfifo("disk/fifo", 0600));
	show("symlink", symlink("old", "disk/symlink"));
	show("link", link("disk/old", "disk/link"));
	show("rename", rename("disk/victim", "disk/renamed"));
	show("chmod", chmod("disk/old", 0600));
	show("chown", chown("disk/old", getuid(), getgid()));
	show("utimensat", utimensat(AT_FDCWD, "disk/old", NULL, 0));
	show("truncate", truncate("disk/old", 1));
	show("unlink", unlink("disk/victim"));
	show("rmdir", rmdir("disk/sub"));
}

static void read_only(struct probe *probe)
{
	int old = must(open("disk/old", O_RDONLY));

	begin(probe);
	show("read", read(old, probe->bytes, PAGE));
	show("write to a reader", write(old, probe->bytes, 1));
	show("fsync", fsync(old));
	show("fchmod", fchmod(old, 0600));
	show("futimens", futimens(old, NULL));
	show("sendfile out", sendfile(creat("outside/copy", 0600), old, NULL, PAGE));
	show_success("open to read", open("disk/old", O_RDONLY));
	show("access to read", access("disk/old", R_OK));
	show("access to write", access("disk/old", W_OK));
	change_names();
	show("unlink what is missing", unlink("disk/missing"));
	show_success("lookup: open what is missing", open("disk/missing", O_WRONLY));
	show_success("lookup: create what exists",
		     open("disk/old", O_WRONLY | O_CREAT | O_EXCL, 0600));
	show_success("lookup: open a directory", open("disk/sub", O_WRONLY));
	show("lookup: mkdir of what exists", mkdir("disk/sub", 0700));
	show("lookup: mkdir below what is missing", mkdir("disk/missing/new", 0700));
	show("lookup: unlink below what is missing", unlink("disk/missing/old"));
	show("lookup: link what is missing", link("disk/missing", "disk/link"));
	show("lookup: chmod what is missing", chmod("disk/missing", 0600));
	show("lookup: truncate a directory", truncate("disk/sub", 0));
	show_statfs();
	use_other_files(probe);
}

static void broken(struct probe *probe)
{
	int old = must(open("disk/old", O_RDWR)), directory = must(open("disk", O_RDONLY));
	struct stat info;

	begin(probe);
	show("read", read(old, probe->bytes, PAGE));
	show("write", write(old, probe->bytes, PAGE));
	show("fsync", fsync(old));
	show("fdatasync", fdatasync(old));
	show("ftruncate", ftruncate(old, 1));
	show("fallocate", fallocate(old, 0, 0, 4 * PAGE));
	show("fchmod", fchmod(old, 0600));
	show("fstat", fstat(old, &info));
	show("stat", stat("disk/old", &info));
	show("getdents", syscall(SYS_getdents64, directory, probe->bytes, PAGE));
	copy_in_and_out(old);
	show_success("open to read", open("disk/old", O_RDONLY));
	change_names();
	show("close", close(old));
	use_other_files(probe);
}

static void show_wait(const struct probe *probe, const char *label, long *since)
{
	long now = milliseconds();

	say("%s waited: %d\n", label, now - *since >= strtol(probe->args[0], NULL, 10));
	*since = now;
}

/* slow-disk MILLISECONDS */
static void slow_disk(struct probe *probe)
{
	int old = must(open("disk/old", O_RDWR | O_DIRECT));
	int cached = must(open("disk/victim", O_WRONLY));
	void *page = aligned_alloc(PAGE, PAGE);

	begin(probe);
	long since = milliseconds();

	show("read", read(old, page, PAGE));
	show_wait(probe, "read", &since);
	show("write", write(old, page, PAGE));
	show_wait(probe, "write", &since);
	must(write(cached, page, PAGE));
	since = milliseconds();
	show("fsync", fsync(cached));
	show_wait(probe, "fsync", &since);
	use_other_files(probe);
	free(page);
}

/* Limits. */

static void descriptors(struct probe *probe)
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

static void show_error(const char *label, int error)
{
	errno = error;
	show(label, error ? -1 : 0);
}

static void processes(struct probe *probe)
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

static void memory(struct probe *probe)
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

/* Peers. The arguments are the ports of two servers that echo, and the first is the one to fail. */

static struct sockaddr_in address_of(const char *port)
{
	return (struct sockaddr_in){ AF_INET, htons(strtol(port, NULL, 10)),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static int connect_to(int socket, const char *port)
{
	struct sockaddr_in address = address_of(port);

	return connect(socket, (struct sockaddr *)&address, sizeof(address));
}

static long echo(int socket)
{
	char byte = 'x';

	return send(socket, &byte, 1, MSG_NOSIGNAL) < 0 ? -1 : read(socket, &byte, 1);
}

static int established(const char *port)
{
	int connection = must(socket(AF_INET, SOCK_STREAM, 0));

	must(connect_to(connection, port));
	must(echo(connection) - 1);
	return connection;
}

static int events_of(int socket, int events, int timeout)
{
	struct epoll_event event = { .events = events | EPOLLRDHUP | EPOLLET };
	int epoll = must(epoll_create1(0));

	must(epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event));
	int count = must(epoll_wait(epoll, &event, 1, timeout));

	close(epoll);
	return count ? (int)event.events : 0;
}

static void show_so_error(const char *label, int socket)
{
	int error = 0;

	must(getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) }));
	show_error(label, error);
}

static void set_timeouts(int socket, int timeout)
{
	const struct timeval time = { timeout / 1000, timeout % 1000 * 1000L };

	must(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time)));
	must(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time)));
}

static void show_sigpipe(const char *label)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	show(label, sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) == SIGPIPE);
}

static void connect_anew(const char *port, int timeout)
{
	int blocking = must(socket(AF_INET, SOCK_STREAM, 0));
	int other = must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));

	set_timeouts(blocking, timeout);
	show("connect", connect_to(blocking, port));
	show("connect without blocking", connect_to(other, port));
	show("its events", events_of(other, EPOLLOUT, timeout));
	show_so_error("its SO_ERROR", other);
	close(blocking);
	close(other);
}

static void *read_and_block(void *socket)
{
	char byte = 0;
	long result = read(*(int *)socket, &byte, 1);

	*(int *)socket = result < 0 ? errno : 0;
	return NULL;
}

/* The peer goes down, or closes. */
static void ended(struct probe *probe)
{
	const char *port = probe->args[0];
	int waiter = established(port), reader = established(port), writer = established(port);
	int blocked = established(port), other = established(probe->args[1]);
	struct sockaddr_in peer;
	pthread_t thread;

	must(-pthread_create(&thread, NULL, read_and_block, &blocked));
	begin(probe);
	show("events of an idle connection", events_of(waiter, EPOLLIN, FOR_LONG));
	show_so_error("SO_ERROR", waiter);
	show("getpeername",
	     getpeername(waiter, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) }));
	pthread_join(thread, NULL);
	show_error("blocked read", blocked);
	show("read", read(reader, probe->bytes, 1));
	show("next read", read(reader, probe->bytes, 1));
	show("write after it", write(reader, "x", 1));
	show_sigpipe("SIGPIPE");
	show("read after that", read(reader, probe->bytes, 1));
	show("send", send(writer, "x", 1, MSG_NOSIGNAL));
	show("next send", send(writer, "x", 1, MSG_NOSIGNAL));
	show_sigpipe("SIGPIPE in spite of MSG_NOSIGNAL");
	connect_anew(port, FOR_LONG);
	show("other connection", echo(other));
	pause_at("done");
	show("new connection afterwards", echo(established(port)));
}

/* The peer is down from the start. */
static void refused(struct probe *probe)
{
	begin(probe);
	connect_anew(probe->args[0], FOR_LONG);
	show("other connection", echo(established(probe->args[1])));
}

/* The peer closes after six bytes. */
static void cut_short(struct probe *probe)
{
	int connection = must(socket(AF_INET, SOCK_STREAM, 0));

	begin(probe);
	show("connect", connect_to(connection, probe->args[0]));
	show("write", write(connection, "0123456789", 10));
	show("peek", recv(connection, probe->bytes, 4, MSG_PEEK | MSG_WAITALL));
	show("first read", read(connection, probe->bytes, 4));
	show("short read", readv(connection, &(struct iovec){ probe->bytes + 4, 100 }, 1));
	say("bytes: %s\n", probe->bytes);
	show("hung up", !!(events_of(connection, 0, FOR_LONG) & EPOLLRDHUP));
	show("last read", read(connection, probe->bytes, 100));
	show("read once more", recv(connection, probe->bytes, 100, 0));
	show("other connection", echo(established(probe->args[1])));
}

static void silent(struct probe *probe)
{
	int connection = established(probe->args[0]), other = established(probe->args[1]);

	set_timeouts(connection, BRIEFLY);
	begin(probe);
	show("write", write(connection, "x", 1));
	show("events", events_of(connection, EPOLLIN, BRIEFLY));
	show("read with a timeout", read(connection, probe->bytes, 1));
	show("read without blocking", recv(connection, probe->bytes, 1, MSG_DONTWAIT));
	show_so_error("SO_ERROR", connection);
	connect_anew(probe->args[0], BRIEFLY);
	show("other connection", echo(other));
	pause_at("done");
	set_timeouts(connection, FOR_LONG);
	show("the reply afterwards", read(connection, probe->bytes, 1));
	show("new connection afterwards", echo(established(probe->args[0])));
}

/* slow-peer MILLISECONDS PORT PORT */
static void slow_peer(struct probe *probe)
{
	int connection = established(probe->args[1]), other = established(probe->args[2]);

	begin(probe);
	long since = milliseconds();

	show("write", write(connection, "ab", 2));
	show("writev", writev(connection, &(struct iovec){ "cd", 2 }, 1));
	show("other connection", echo(other));
	show("shutdown", shutdown(connection, SHUT_WR));
	show("read", recv(connection, probe->bytes, 100, MSG_WAITALL));
	show_wait(probe, "read", &since);
	say("bytes: %s\n", probe->bytes);
}

/* The reply takes so long that the test ends the delay. */
static void late(struct probe *probe)
{
	int connection = established(probe->args[0]), other = established(probe->args[1]);

	set_timeouts(connection, BRIEFLY);
	begin(probe);
	show("write", write(connection, "x", 1));
	show("events", events_of(connection, EPOLLIN, BRIEFLY));
	show("read with a timeout", read(connection, probe->bytes, 1));
	show("other connection", echo(other));
	pause_at("done");
	set_timeouts(connection, FOR_LONG);
	show("the reply afterwards", read(connection, probe->bytes, 1));
}

static int look_up(const char *name)
{
	struct addrinfo *found = NULL;
	int result = getaddrinfo(name, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);

	if (found)
		freeaddrinfo(found);
	return result;
}

static void ask(const char *label, int socket, const char *port, int timeout)
{
	struct sockaddr_in server = address_of(port);
	char query[12] = { 0 };

	must(sendto(socket, query, sizeof(query), 0, (struct sockaddr *)&server, sizeof(server)));
	show(label, events_of(socket, EPOLLIN, timeout));
}

/* names PORT, of a UDP server that echoes. The name server is on the loopback address. */
static void names(struct probe *probe)
{
	int datagrams = must(socket(AF_INET, SOCK_DGRAM, 0));

	begin(probe);
	say("getaddrinfo: %s\n", gai_strerror(look_up("service.test.")));
	show("getaddrinfo of an address", look_up("127.0.0.1"));
	ask("events after a query", datagrams, "53", BRIEFLY);
	ask("events after another datagram", datagrams, probe->args[0], FOR_LONG);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct probe *probe);
	} scenarios[] = {
		{ "space", space },
		{ "read-only", read_only },
		{ "broken", broken },
		{ "slow-disk", slow_disk },
		{ "descriptors", descriptors },
		{ "processes", processes },
		{ "memory", memory },
		{ "ended", ended },
		{ "refused", refused },
		{ "cut-short", cut_short },
		{ "silent", silent },
		{ "slow-peer", slow_peer },
		{ "late", late },
		{ "names", names },
	};
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run(&(struct probe){ .scenario = argv[1], .args = argv + 2 });
			return 0;
		}
	}
	return 2;
}
