/*
 * Makes the calls that differ most between a 32-bit and a 64-bit build, and prints what each gave.
 * On i386 the C library makes them through socketcall and ipc, or under other names.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void show(const char *label, long result)
{
	if (result < 0)
		printf("%s: %s\n", label, strerrorname_np(errno));
	else
		printf("%s: %ld\n", label, result);
}

static void talk(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);
	struct iovec pieces[] = { { "abc", 3 }, { "def", 3 } };
	char bytes[16];

	show("bind", bind(listener, (struct sockaddr *)&address, sizeof(address)));
	show("listen", listen(listener, 1));
	getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
	show("connect", connect(client, (struct sockaddr *)&address, sizeof(address)));

	int server = accept(listener, NULL, NULL);

	show("accept", server < 0 ? -1 : 0);
	show("send", send(client, "012345", 6, MSG_NOSIGNAL));
	show("sendmsg",
	     sendmsg(client, &(struct msghdr){ .msg_iov = pieces, .msg_iovlen = 2 }, MSG_NOSIGNAL));
	show("recv", recv(server, bytes, sizeof(bytes), MSG_DONTWAIT));
}

/* i386's first mmap takes the address of its arguments. */
static long map_directly(void)
{
	const long args[] = {
		0, 12288, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0
	};

	if (sizeof(long) == sizeof(uint32_t))
		return syscall(SYS_mmap, args);
	return syscall(SYS_mmap, args[0], args[1], args[2], args[3], args[4], args[5]);
}

static void take_memory(void)
{
	int segment = shmget(IPC_PRIVATE, 8192, 0600);

	show("shmget", segment < 0 ? -1 : 0);
	shmctl(segment, IPC_RMID, NULL);
	show("mmap", map_directly() == -1 ? -1 : 0);
}

static void use_disk(void)
{
	int file = open("in", O_WRONLY);
	struct statvfs status;

	show("overwrite", pwrite64(file, "x", 1, 1));
	show("write at 4 GB", pwrite64(file, "x", 1, (1LL << 32) + 1));
	show("free", fstatvfs(file, &status) < 0 ? -1 : status.f_bavail > 0);
}

static void ignore(int signal)
{
	(void)signal;
}

/* If "in" cannot be opened, it waits for a peer that sends nothing; or until a timer goes off. */
static int wait_after_error(const char *how)
{
	const struct itimerspec soon = { .it_value.tv_nsec = 600000000 };
	timer_t timer;
	int pair[2];

	if (open("in", O_RDONLY) >= 0)
		return 0;
	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	if (strcmp(how, "timer") == 0 && timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0)
		timer_settime(timer, 0, &soon, NULL);
	show("recv", recv(pair[0], &(char){ 0 }, 1, 0));
	return 1;
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "disk") == 0) {
		use_disk();
		return 0;
	}
	/* Without large-file support, this fails if the inode number has 64 bits. */
	if (argc > 1 && strcmp(argv[1], "stat") == 0)
		return stat("in", &(struct stat){ 0 }) < 0;
	if (argc > 1)
		return wait_after_error(argv[1]);
	talk();
	take_memory();
	return 0;
}
