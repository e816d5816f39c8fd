/*
 * Makes the system calls that its arguments spell out, and prints the results that it really saw.
 * It prints with pwritev2, so tests can fail any other way of writing. Each argument is a step:
 *
 *   [32:|x32:]NUMBER[,ARG]...  a call; prints its result. An ARG is a number, s=TEXT, cold=TEXT (in
 *                              pages that were never touched), half-cold=TEXT (all but its first
 *                              byte is), buffer, zeros, iovec, message, or $ (the kept result)
 *   keep, show                 keep the last result; print the buffer and the iovec's lengths
 *   repeat=N, tally=N          do the next call N times; the same, printing only how many failed
 *   thread, fork, vfork ... end  run the steps between beside this one, until a join
 *   exec                       exec itself with the remaining steps
 *   handle=SIGNAL              print "signal" when it comes, and restart calls
 *   filter=NUMBER,ACTION       install a seccomp filter that gives that call that action
 *   pipe, socket               keep the writing end of a new one; the reading end is one lower
 *   sweep                      make every call number, with no effect, and print nothing
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_THREADS 256
#define X32_BIT 0x40000000

struct runner {
	char **steps;
	long last, kept;
	char buffer[64], zeros[256];
	struct iovec iovec[2];
	struct msghdr message;
	pthread_t threads[MOST_THREADS];
	size_t thread_count;
};

static void *run(void *context);

static void __attribute__((format(printf, 1, 2))) say(const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	struct iovec piece = { line, vsnprintf(line, sizeof(line), format, args) };
	va_end(args);
	pwritev2(STDOUT_FILENO, &piece, 1, -1, 0);
}

static const char *value_of(const char *step, const char *prefix)
{
	return strncmp(step, prefix, strlen(prefix)) == 0 ? step + strlen(prefix) : NULL;
}

/* Its first byte is the last of one page, and the rest lies in the next. */
static long cold_string(const char *text, bool starts_in_memory)
{
	long page = sysconf(_SC_PAGESIZE);
	int fd = memfd_create("cold", 0);

	if (pwrite(fd, text, strlen(text) + 1, page - 1) < 0)
		abort();
	char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

	/* Unlike a read, a write brings in no neighbouring page. */
	if (starts_in_memory)
		pages[0] = 1;
	close(fd);
	return (long)pages + page - 1;
}

static long parse_arg(struct runner *runner, const char *arg)
{
	if (value_of(arg, "s="))
		return (long)value_of(arg, "s=");
	if (value_of(arg, "cold="))
		return cold_string(value_of(arg, "cold="), false);
	if (value_of(arg, "half-cold="))
		return cold_string(value_of(arg, "half-cold="), true);
	if (strcmp(arg, "buffer") == 0)
		return (long)runner->buffer;
	if (strcmp(arg, "zeros") == 0)
		return (long)runner->zeros;
	if (strcmp(arg, "iovec") == 0)
		return (long)runner->iovec;
	if (strcmp(arg, "message") == 0)
		return (long)&runner->message;
	return arg[0] == '$' ? runner->kept + strtol(arg + 1, NULL, 0)
			     : (long)strtoull(arg, NULL, 0);
}

static long call_32(long number, const long *args)
{
#ifdef __x86_64__
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(args[0]), "c"(args[1]), "d"(args[2])
			 : "memory", "r8", "r9", "r10", "r11");
	return (int)number;
#else
	(void)number, (void)args;
	return -ENOSYS;
#endif
}

static long call(struct runner *runner, const char *step)
{
	const char *narrow = value_of(step, "32:"), *x32 = value_of(step, "x32:");
	char *copy = strdup(narrow ? narrow : x32 ? x32 : step), *rest = copy;
	long number = strtol(strsep(&rest, ","), NULL, 10) | (x32 ? X32_BIT : 0), args[6] = { 0 };

	for (int i = 0; rest && i < 6; i++)
		args[i] = parse_arg(runner, strsep(&rest, ","));
	long result =
		narrow ? call_32(number, args)
		       : syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);

	if (result == -1 && !narrow)
		result = -errno;
	free(copy);
	return runner->last = result;
}

static void repeat(struct runner *runner, const char *times, bool print_each)
{
	const char *step = *runner->steps++;
	long failed = 0;

	for (long i = strtol(times, NULL, 10); i > 0; i--) {
		failed += call(runner, step) < 0;
		if (print_each)
			say("%ld\n", runner->last);
	}
	if (!print_each)
		say("%ld\n", failed);
}

static bool opens_block(const char *step)
{
	return strcmp(step, "thread") == 0 || strcmp(step, "fork") == 0 ||
	       strcmp(step, "vfork") == 0;
}

static struct runner *new_runner(char **steps, long kept)
{
	struct runner *runner = calloc(1, sizeof(*runner));

	runner->steps = steps;
	runner->kept = kept;
	strcpy(runner->buffer, "abcdefgh");
	runner->iovec[0] = (struct iovec){ runner->buffer, 4 };
	runner->iovec[1] = (struct iovec){ runner->buffer + 4, 4 };
	runner->message = (struct msghdr){ .msg_iov = runner->iovec, .msg_iovlen = 2 };
	return runner;
}

/* The word before `steps` has been read already, and serves as the program's name. */
static _Noreturn void exec_steps(char **steps)
{
	execv("/proc/thread-self/exe", steps - 1);
	_exit(1);
}

static void start_block(struct runner *runner, const char *kind)
{
	char **block = runner->steps;

	for (int depth = 1; depth > 0; runner->steps++)
		depth += opens_block(*runner->steps) - (strcmp(*runner->steps, "end") == 0);
	if (kind[0] == 't') {
		pthread_create(&runner->threads[runner->thread_count++], NULL, run,
			       new_runner(block, runner->kept));
	} else if (kind[0] == 'f') {
		if (fork() == 0)
			_exit(run(new_runner(block, runner->kept)) != NULL);
	} else if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		exec_steps(block); // NOLINT(clang-analyzer-unix.Vfork)
	}
}

static void join(struct runner *runner)
{
	while (runner->thread_count)
		pthread_join(runner->threads[--runner->thread_count], NULL);
	while (wait(NULL) > 0)
		;
}

static void on_signal(int number)
{
	struct iovec piece = { "signal\n", strlen("signal\n") };

	(void)number;
	pwritev2(STDOUT_FILENO, &piece, 1, -1, 0);
}

/* One action if the word at `offset` of seccomp_data is `value`, and another if not. */
static void install_filter(unsigned offset, unsigned value, unsigned if_so, unsigned if_not)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, if_so),
		BPF_STMT(BPF_RET | BPF_K, if_not),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }) < 0)
		abort();
}

static void filter(const char *spec)
{
	char *action = NULL;
	unsigned number = strtoul(spec, &action, 0);

	install_filter(offsetof(struct seccomp_data, nr), number, strtoul(action + 1, NULL, 0),
		       SECCOMP_RET_ALLOW);
}

/* A filter refuses every call but the final exit. strace still sees them, since it looks first. */
static _Noreturn void sweep(void)
{
	enum {
		EXIT_MARK = 77,
		LAST_SHARED = 450, /* the newest call that strace 6.1 knows */
		UNFILTERED = 335,  /* this one and the next pass any filter, and kill */
	};

	install_filter(offsetof(struct seccomp_data, args), EXIT_MARK, SECCOMP_RET_ALLOW,
		       SECCOMP_RET_ERRNO | EDOM);
	for (long number = 0; number <= LAST_SHARED; number++)
		if (number != UNFILTERED && number != UNFILTERED + 1)
			syscall(number, 0, 0, 0, 0, 0, 0);
	_exit(EXIT_MARK);
}

static void keep_pair(struct runner *runner, bool sockets)
{
	int pair[2];

	if ((sockets ? socketpair(AF_UNIX, SOCK_STREAM, 0, pair) : pipe(pair)) < 0)
		abort();
	runner->kept = pair[1];
}

static void take_step(struct runner *runner, const char *step)
{
	if (opens_block(step))
		start_block(runner, step);
	else if (strcmp(step, "join") == 0)
		join(runner);
	else if (strcmp(step, "exec") == 0)
		exec_steps(runner->steps);
	else if (strcmp(step, "keep") == 0)
		runner->kept = runner->last;
	else if (strcmp(step, "show") == 0)
		say("%s/%zu/%zu/%zu\n", runner->buffer, runner->iovec[0].iov_len,
		    runner->iovec[1].iov_len, runner->message.msg_iovlen);
	else if (strcmp(step, "pipe") == 0 || strcmp(step, "socket") == 0)
		keep_pair(runner, step[0] == 's');
	else if (strcmp(step, "sweep") == 0)
		sweep();
	else if (value_of(step, "repeat=") || value_of(step, "tally="))
		repeat(runner, strchr(step, '=') + 1, step[0] == 'r');
	else if (value_of(step, "handle="))
		sigaction((int)strtol(value_of(step, "handle="), NULL, 10),
			  &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
			  NULL);
	else if (value_of(step, "filter="))
		filter(value_of(step, "filter="));
	else
		say("%ld\n", call(runner, step));
}

static void *run(void *context)
{
	struct runner *runner = context;

	while (*runner->steps && strcmp(*runner->steps, "end") != 0)
		take_step(runner, *runner->steps++);
	join(runner);
	free(runner);
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argc;
	run(new_runner(argv + 1, 0));
	return 0;
}
