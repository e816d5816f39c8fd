/* Handles a failed allocation well or badly, as its first argument says. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT static __attribute__((noinline))
#define DEPTH 12

/* Keeps the compiler from removing an allocation, or from turning a call into a jump. */
static inline void *used(void *block)
{
	__asm__ volatile("" : "+r"(block) : : "memory");
	return block;
}

KEPT void touch(char *block)
{
	*(volatile char *)used(block) = 1;
}

KEPT void say(const char *text)
{
	if (write(STDERR_FILENO, text, strlen(text)) < 0)
		_exit(2);
}

/* A wrong errno is a crash, so that a campaign shows it. */
KEPT void *checked(void *block)
{
	if (used(block))
		return block;
	if (errno != ENOMEM)
		touch(NULL);
	say("out of memory\n");
	exit(1);
}

KEPT void careful(void)
{
	void *aligned = NULL;
	char *block = checked(calloc(2, 8)), *larger = NULL;

	memcpy(block, "kept", 5);
	larger = realloc(used(block), 4096);
	if (!larger && strcmp(block, "kept") != 0)
		touch(NULL);
	touch(realloc(checked(larger), 8));
	used(malloc(0)); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
	checked(strdup(used("text")));
	checked(aligned_alloc(64, 64));
	checked(memalign(64, 64));
	checked(valloc(64));
	checked(pvalloc(64));
	errno = posix_memalign(&aligned, 64, 64);
	checked(aligned);
}

KEPT void *wrapper(size_t size)
{
	return used(malloc(size));
}

KEPT void careless_caller(void)
{
	touch(wrapper(8));
	used(NULL);
}

KEPT void unchecked(void)
{
	checked(wrapper(8));
	careless_caller();
	used(NULL);
}

KEPT void *thread_main(void *unused)
{
	unchecked();
	return used(unused);
}

KEPT void in_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, NULL) == 0)
		pthread_join(thread, NULL);
}

KEPT void retries(void)
{
	char *block = used(malloc(64));

	touch(block ? block : malloc(8));
}

KEPT void later(void)
{
	for (volatile int i = 0; i < 10; i++) {
		char *block = used(malloc(8));

		if (!block && !i)
			checked(block);
		touch(block);
	}
}

KEPT void goes_on(void)
{
	char *block = used(malloc(8));

	if (!block)
		say("out of memory\n");
	touch(block);
	used(NULL);
}

KEPT void panic(void)
{
	say("out of memory\n");
	touch(NULL);
	abort();
}

KEPT void panics(void)
{
	if (!used(malloc(8)))
		panic();
}

KEPT void drops_output(void)
{
	if (used(malloc(8)) && write(STDOUT_FILENO, "result\n", 7) != 7)
		exit(1);
}

KEPT void *tried_twice(size_t size)
{
	void *block = used(malloc(size));

	return block ? block : used(malloc(size));
}

KEPT void prints_error_as_result(void)
{
	const char *text = "result\n";

	if (!tried_twice(8))
		text = "no name\n";
	else if (!tried_twice(1 << 20))
		text = "no table\n";
	if (write(STDOUT_FILENO, text, strlen(text)) != (ssize_t)strlen(text))
		exit(1);
}

KEPT void rewrites(void)
{
	char old[64];
	int fd = open("in", O_RDWR);
	ssize_t length = read(fd, old, sizeof(old));

	if (length < 0 || ftruncate(fd, 0) < 0)
		exit(1);
	checked(malloc(8));
	if (pwrite(fd, old, length, 0) != length || pwrite(fd, "more\n", 5, length) != 5)
		exit(1);
}

/*
 * Both calls lie at the same offset in a page, and the first has a frame that is larger than what
 * is left of the second's stack.
 */
KEPT __attribute__((aligned(4096))) void *large_frame(void)
{
	char array[1 << 20];

	used(array);
	return used(malloc(8));
}

KEPT __attribute__((aligned(4096))) void *small_frame(void)
{
	char array[1 << 10];

	used(array);
	return used(malloc(8));
}

KEPT void alike(void)
{
	checked(large_frame());
	touch(small_frame());
	used(NULL);
}

KEPT void uses_library(void)
{
	time_t now = 0;

	setlocale(LC_ALL, "C.UTF-8");
	used(localtime(&now));
}

/* The size of its frame differs from call to call. */
KEPT void with_array(size_t size)
{
	char array[size];

	memset(used(array), 0, size);
	free(checked(wrapper(8)));
	used(array);
}

KEPT void varies(void)
{
	for (size_t size = 1; size < 100000; size += 16)
		with_array(size);
}

KEPT void branch(int depth)
{
	if (!depth) {
		free(checked(malloc(8)));
		return;
	}
	branch(depth - 1);
	used(NULL);
	branch(depth - 1);
	used(NULL);
	branch(depth - 1);
	used(NULL);
}

KEPT void many_stacks(void)
{
	branch(5);
	used(NULL);
}

/* Prints how many nanoseconds a million allocations take. */
KEPT void allocate_million(int depth)
{
	struct timespec start, end;

	if (depth) {
		allocate_million(depth - 1);
		used(NULL);
		return;
	}
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < 1000000; i++)
		free(checked(wrapper(16 + i % 256)));
	clock_gettime(CLOCK_MONOTONIC, &end);
	fprintf(stderr, "%ld\n",
		(end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}

KEPT void million(void)
{
	allocate_million(DEPTH);
	checked(wrapper(8));
	used(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "careful", careful },
		{ "unchecked", unchecked },
		{ "thread", in_thread },
		{ "retries", retries },
		{ "later", later },
		{ "goes-on", goes_on },
		{ "panics", panics },
		{ "drops-output", drops_output },
		{ "rewrites", rewrites },
		{ "library", uses_library },
		{ "varies", varies },
		{ "many-stacks", many_stacks },
		{ "million", million },
		{ "alike", alike },
		{ "error-as-result", prints_error_as_result },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
