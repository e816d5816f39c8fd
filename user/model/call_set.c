#include "model/call_set.h"

#include "base/number.h"
#include "base/suggest.h"
#include "base/vec.h"
#include "syscall/indirect.h"

#include <ctype.h>
#include <regex.h>

#define ALL_ABIS ((1U << ABI_COUNT) - 1)

static const struct {
	const char *name;
	unsigned mask;
	bool also_bare; /* may be written without its % */
} classes[] = {
	{ "%file", CLASS_FILE, true },	      { "%desc", CLASS_DESC, true },
	{ "%memory", CLASS_MEMORY, true },    { "%process", CLASS_PROCESS, true },
	{ "%signal", CLASS_SIGNAL, true },    { "%ipc", CLASS_IPC, true },
	{ "%network", CLASS_NET, true },      { "%net", CLASS_NET, false },
	{ "%creds", CLASS_CREDS, false },     { "%clock", CLASS_CLOCK, false },
	{ "%pure", CLASS_PURE, false },	      { "%stat", CLASS_STAT, false },
	{ "%lstat", CLASS_LSTAT, false },     { "%fstat", CLASS_FSTAT, false },
	{ "%%stat", CLASS_ANYSTAT, false },   { "%statfs", CLASS_STATFS, false },
	{ "%fstatfs", CLASS_FSTATFS, false }, { "%%statfs", CLASS_ANYSTATFS, false },
};

static void add_number(struct call_set *set, enum abi abi, unsigned number)
{
	set->bits[abi][number / 64] |= UINT64_C(1) << (number % 64);
}

/* Returns whether any of the ABIs has the call. */
static bool add_call(struct call_set *set, const struct syscall *call, unsigned abis)
{
	bool added = false;

	for (int abi = 0; call && abi < ABI_COUNT; abi++) {
		if (abis >> abi & 1 && call->number[abi] >= 0) {
			add_number(set, abi, call->number[abi]);
			added = true;
		}
	}
	return added;
}

void call_set_add(struct call_set *set, const struct syscall *call)
{
	add_call(set, call, ALL_ABIS);
}

/* The functions for one item fail with ENOENT when it names nothing, which a "?" forgives. */
static int add_numbered(struct call_set *set, const char *text, unsigned abis, struct error *err)
{
	uint64_t number = 0;
	bool added = false;

	if (parse_decimal(text, 0, SYSCALL_NUMBER_LIMIT - 1, &number, err) == 0)
		for (int abi = 0; abi < ABI_COUNT; abi++)
			added |= add_call(set, syscall_numbered(abi, number), abis & 1U << abi);
	return added ? 0 : error_code(err, ENOENT, "no system call has the number %s", text);
}

static int add_matching(struct call_set *set, const char *pattern, unsigned abis, struct error *err)
{
	bool added = false;
	regex_t regex;
	int problem = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);

	if (problem) {
		char why[128];

		regerror(problem, &regex, why, sizeof(why));
		return error_set(err, "bad regular expression /%s: %s", pattern, why);
	}
	for (size_t i = 0; i < syscall_count(); i++)
		if (regexec(&regex, syscall_at(i)->name, 0, NULL, 0) == 0)
			added |= add_call(set, syscall_at(i), abis);
	regfree(&regex);
	return added ? 0 : error_code(err, ENOENT, "no system call matches /%s", pattern);
}

static int error_unknown_name(const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	const struct syscall *call = syscall_named(name);

	if (call) {
		error_fill(err, ENOENT, "%s is not a system call on this architecture or ABI",
			   name);
		if (syscall_successor(call))
			error_advise(err, "programs call %s in its place", syscall_successor(call));
	} else if (name[0] == '%') {
		for (size_t i = 0; i < COUNT_OF(classes); i++)
			suggestion_offer(&nearest, classes[i].name);
		error_fill(err, ENOENT, "unknown class of system calls \"%s\"", name);
		suggestion_hint(&nearest, "there are %file, %desc, %net, %process and more", err);
	} else {
		syscall_error_unknown(name, err);
		err->code = ENOENT;
	}
	return -1;
}

static int add_named(struct call_set *set, const char *name, unsigned abis, struct error *err)
{
	bool all = strcmp(name, "all") == 0;
	unsigned mask = 0;

	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (strcmp(name, classes[i].name) == 0 ||
		    (classes[i].also_bare && strcmp(name, classes[i].name + 1) == 0))
			mask = classes[i].mask;
	if (!all && !mask)
		return add_call(set, syscall_named(name), abis) ? 0 : error_unknown_name(name, err);
	for (size_t i = 0; i < syscall_count(); i++)
		if (all || syscall_at(i)->classes & mask)
			add_call(set, syscall_at(i), abis);
	return 0;
}

static int add_item(struct call_set *set, char *item, struct error *err)
{
	bool optional = item[0] == '?';
	char *suffix = strchr(item, '@');
	unsigned abis = suffix ? 0 : ALL_ABIS;

	if (suffix) {
		*suffix++ = '\0';
		for (int abi = 0; abi < ABI_COUNT; abi++)
			abis |= (unsigned)(strcmp(suffix, abi_name(abi)) == 0) << abi;
		if (!abis)
			return error_set(err, "unknown ABI @%s (there are @64, @32 and @x32)",
					 suffix);
	}
	item += strspn(item, "?");

	int result = isdigit((unsigned char)item[0]) ? add_numbered(set, item, abis, err)
		     : item[0] == '/'		     ? add_matching(set, item + 1, abis, err)
						     : add_named(set, item, abis, err);

	return result < 0 && !(optional && err->code == ENOENT) ? -1 : 0;
}

struct call_set call_set_with_entries(const struct call_set *set)
{
	struct call_set out = *set;
	const struct indirect_call *carried = NULL;

	for (size_t i = 0; (carried = indirect_call_at(i)); i++)
		if (call_set_has(set, ABI_32, syscall_named(carried->name)->number[ABI_32]))
			add_call(&out, syscall_named(carried->entry), 1U << ABI_32);
	return out;
}

/* A socketcall that stayed in the set would fail the calls that it carries and that were left out.
 */
static void invert(struct call_set *set)
{
	struct call_set all = { 0 };

	*set = call_set_with_entries(set);
	for (size_t i = 0; i < syscall_count(); i++)
		call_set_add(&all, syscall_at(i));
	for (int abi = 0; abi < ABI_COUNT; abi++)
		for (size_t i = 0; i < COUNT_OF(all.bits[abi]); i++)
			set->bits[abi][i] = all.bits[abi][i] & ~set->bits[abi][i];
}

int call_set_parse(const char *text, struct call_set *out, struct error *err)
{
	AUTO(strings_free) struct strings items = { 0 };
	size_t negations = strspn(text, "!");

	*out = (struct call_set){ 0 };
	if (strcmp(text + negations, "none") != 0) {
		strings_split(&items, text + negations, ",");
		if (!items.count)
			return error_set(err, "no system call is named");
	}
	VEC_EACH(item, &items)
		if (add_item(out, *item, err) < 0)
			return -1;
	if (negations % 2)
		invert(out);
	return 0;
}

void call_set_join(struct call_set *set, const struct call_set *more)
{
	for (int abi = 0; abi < ABI_COUNT; abi++)
		for (size_t i = 0; i < COUNT_OF(set->bits[abi]); i++)
			set->bits[abi][i] |= more->bits[abi][i];
}

void call_set_intersect(struct call_set *set, const struct call_set *other)
{
	for (int abi = 0; abi < ABI_COUNT; abi++)
		for (size_t i = 0; i < COUNT_OF(set->bits[abi]); i++)
			set->bits[abi][i] &= other->bits[abi][i];
}

bool call_set_includes(const struct call_set *set, const struct syscall *call)
{
	for (int abi = 0; abi < ABI_COUNT; abi++)
		if (call_set_has(set, abi, call->number[abi]))
			return true;
	return false;
}

const struct syscall *call_set_next(const struct call_set *set, const struct syscall *previous)
{
	for (size_t i = previous ? previous - syscall_at(0) + 1 : 0; i < syscall_count(); i++)
		if (call_set_includes(set, syscall_at(i)))
			return syscall_at(i);
	return NULL;
}
