/* The fmodret hook: a fmod_ret program on the kernel's entry of each call. */
#include "ebpf/hook.h"

#include "syscall/arch.h"

#include <bpf/btf.h>

#define SECTION "fmod_ret"
#define PAGE_IN_SECTION "fentry.s" /* as many as of the others; see bpf/page_in.h */

DEFINE_AUTO(struct btf *, btf__free)

static int check(const struct rule *rule, struct error *err)
{
	if (rule->result_kind != RESULT_VALUE || rule->result)
		return 0;
	return error_code(err, EOPNOTSUPP, "the fmodret hook cannot give a result of 0");
}

/* One entry that forbids injection would fail the whole object, so probe with an empty program. */
static bool allows_injection(const struct btf *types, const char *function)
{
	int id = btf__find_by_name_kind(types, function, BTF_KIND_FUNC);

	return id > 0 && hook_try_empty(BPF_PROG_TYPE_TRACING, BPF_MODIFY_RETURN, id);
}

/* A call with no arguments has one function under several names, and BTF keeps any one. */
static char *function_of(const struct btf *types, const char *entry)
{
	const char *bare = strstr(entry, "sys_");
	const struct syscall *call = syscall_named(bare + strlen("sys_"));
	const char *const prefixes[] = { "__do_", arch_marks(ABI_32).entry_prefix };

	if (allows_injection(types, entry))
		return xstrdup(entry);
	for (size_t i = 0; call && !call->args[0] && i < COUNT_OF(prefixes); i++) {
		AUTO_FREE char *alias = xformat("%s%s", prefixes[i], bare);

		if (allows_injection(types, alias))
			return TAKE(alias);
	}
	return NULL;
}

static int prepare(struct hook *hook, const struct engine_config *config, struct error *err)
{
	const struct call_set named = hook_calls_with_names(config);

	/* Before the kernel's BTF is read, which takes longer than a short command does. */
	if (!hook_try_empty(BPF_PROG_TYPE_TRACING, BPF_MODIFY_RETURN, 1) && errno == EPERM)
		return error_sys(err, "the kernel refused a fmod_ret program");
	hook_list_entries(&config->calls, &hook->wanted);
	hook_list_entries(&named, &hook->with_names);
	return 0;
}

static struct bpf_program *next_slot(struct bpf_object *object, struct bpf_program *slot,
				     const char *section)
{
	do
		slot = bpf_object__next_program(object, slot);
	while (slot && strcmp(bpf_program__section_name(slot), section) != 0);
	return slot;
}

/* Loads the program for that function, and moves on to the next of its kind. */
static int use_slot(struct bpf_object *object, struct bpf_program **slot, const char *function,
		    struct error *err)
{
	const char *section = bpf_program__section_name(*slot);

	if (bpf_program__set_attach_target(*slot, 0, function) < 0)
		return error_sys(err, "cannot attach a %s program to %s", section, function);
	bpf_program__set_autoload(*slot, true);
	*slot = next_slot(object, *slot, section);
	return 0;
}

static int select_programs(struct hook *hook, struct bpf_object *object, struct error *err)
{
	AUTO(btf__free_at) struct btf *types = btf__load_vmlinux_btf();
	AUTO_FREE char *always_there = xformat("%ssys_close", arch_marks(ABI_64).entry_prefix);
	struct bpf_program *slot = next_slot(object, NULL, SECTION);
	struct bpf_program *page_in = next_slot(object, NULL, PAGE_IN_SECTION);

	if (!types)
		return error_sys(err, "cannot read the kernel's BTF");
	if (!allows_injection(types, always_there))
		return error_sys(err, "the kernel refused a fmod_ret program");
	VEC_EACH(entry, &hook->wanted) {
		AUTO_FREE char *function = slot ? function_of(types, *entry) : NULL;

		if (!slot)
			strings_add(&hook->left_out, *entry);
		if (!function)
			continue;
		if (use_slot(object, &slot, function, err) < 0 ||
		    (strings_find(&hook->with_names, *entry) >= 0 &&
		     use_slot(object, &page_in, function, err) < 0))
			return -1;
		strings_add(&hook->attached, *entry);
	}
	return 0;
}

const struct hook_ops hook_fmodret = {
	.name = "fmodret",
	.requirements = "CONFIG_FUNCTION_ERROR_INJECTION, as RHEL 9 and openSUSE have",
	.check = check,
	.prepare = prepare,
	.select = select_programs,
	.covers = hook_covers_entries,
};
