#include "syscall/syscall.h"

#include "base/optional.h"
#include "base/suggest.h"

#if defined(__x86_64__)
#define NUMBERS(x86_64, i386, x32, arm64)                                                          \
	{                                                                                          \
		x86_64, i386, x32                                                                  \
	}
#elif defined(__aarch64__)
#define NUMBERS(x86_64, i386, x32, arm64)                                                          \
	{                                                                                          \
		arm64, -1, -1                                                                      \
	}
#else
#error "sysfault runs on x86-64 and arm64"
#endif

static const struct syscall table[] = {
#include "syscalls.inc"
};

size_t syscall_count(void)
{
	return COUNT_OF(table);
}

const struct syscall *syscall_at(size_t index)
{
	return &table[index];
}

static int compare_name(const void *name, const void *call)
{
	return strcmp(name, ((const struct syscall *)call)->name);
}

const struct syscall *syscall_named(const char *name)
{
	return bsearch(name, table, COUNT_OF(table), sizeof(table[0]), compare_name);
}

const struct syscall *syscall_named_loosely(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (strcasecmp(table[i].name, name) == 0)
			return &table[i];
	return NULL;
}

const struct syscall *syscall_numbered(enum abi abi, unsigned number)
{
	for (size_t i = 0; number < SYSCALL_NUMBER_LIMIT && i < COUNT_OF(table); i++)
		if (table[i].number[abi] == (int)number)
			return &table[i];
	return NULL;
}

int syscall_error_unknown(const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (table[i].number[ABI_64] >= 0)
			suggestion_offer(&nearest, table[i].name);
	error_fill(err, EINVAL, "unknown system call \"%s\"", name);
	return suggestion_hint(&nearest,
			       "only system calls can be failed, not library or kernel functions; "
			       "syscalls(2) lists them",
			       err);
}

int syscall_find_arg(const struct syscall *call, const char *kinds)
{
	size_t index = strcspn(call->args, kinds);

	return call->args[index] ? (int)index : -1;
}

static bool is_listed(const char *name, const char *names)
{
	size_t length = strlen(name);

	for (const char *at = names; (at = strstr(at, name)); at += length)
		if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
			return true;
	return false;
}

bool syscall_is_among(const struct syscall *call, const char *names)
{
	return is_listed(call->name, names) ||
	       (call->variant_of && is_listed(call->variant_of, names));
}

bool syscall_has_vdso(const struct syscall *call)
{
	return syscall_is_among(call, "clock_gettime clock_getres gettimeofday time getcpu");
}

const struct syscall *syscall_variant(const struct syscall *call)
{
	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (table[i].number[ABI_32] >= 0 &&
		    strcmp(or_empty(table[i].variant_of), call->name) == 0)
			return &table[i];
	return NULL;
}

const char *syscall_successor(const struct syscall *call)
{
	static const struct {
		const char *old, *successor;
	} pairs[] = {
		{ "open creat", "openat" },
		{ "stat lstat fstat", "newfstatat" },
		{ "fork", "clone" },
		{ "exit", "exit_group" },
		{ "pipe", "pipe2" },
		{ "select", "pselect6" },
		{ "nanosleep", "clock_nanosleep" },
		{ "getdents", "getdents64" },
		{ "getrlimit setrlimit", "prlimit64" },
		{ "waitpid", "wait4" },
		{ "eventfd", "eventfd2" },
		{ "signalfd", "signalfd4" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (is_listed(call->name, pairs[i].old))
			return pairs[i].successor;
	return NULL;
}

size_t abi_word_size(enum abi abi)
{
	return abi == ABI_64 ? 8 : 4;
}

const char *abi_name(enum abi abi)
{
	static const char *const names[ABI_COUNT] = { "64", "32", "x32" };

	return names[abi];
}
