/* Sets of system calls, and strace's way of writing them. */
#pragma once

#include "syscall/syscall.h"

struct call_set {
	uint64_t bits[ABI_COUNT][SYSCALL_NUMBER_LIMIT / 64];
};

/* Names, numbers, /regexes and %classes with commas between; see docs/rules.md. */
int call_set_parse(const char *text, struct call_set *out, struct error *err);

static inline bool call_set_has(const struct call_set *set, enum abi abi, int number)
{
	return number >= 0 && set->bits[abi][number / 64] >> (number % 64) & 1;
}

/* Adds the call in every ABI that has it. */
void call_set_add(struct call_set *set, const struct syscall *call);
/* Adds socketcall and ipc where the set has a call that they carry, since the kernel sees those. */
struct call_set call_set_with_entries(const struct call_set *set);
void call_set_join(struct call_set *set, const struct call_set *more);
void call_set_intersect(struct call_set *set, const struct call_set *other);
/* Whether the set has the call in any ABI. */
bool call_set_includes(const struct call_set *set, const struct syscall *call);
/* The set's next call by name after `previous`, or its first after NULL. NULL at the end. */
const struct syscall *call_set_next(const struct call_set *set, const struct syscall *previous);

#define CALL_SET_EACH(call, set)                                                                   \
	for (const struct syscall *call = call_set_next(set, NULL); call;                          \
	     call = call_set_next(set, call))
