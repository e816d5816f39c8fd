#include "ebpf/hook.h"

#include "base/file.h"
#include "syscall/arch.h"

#include <bpf/bpf.h>

/* The kernel function that the call enters through, or NULL. */
static char *entry_of(const struct syscall *call, enum abi abi)
{
	const char *entry = abi == ABI_32 ? call->compat_entry : call->entry;

	if (!entry)
		return NULL;
	/* With no arguments, all ABIs enter one function. Two probes on it would count twice. */
	if (!call->args[0]) {
		const struct syscall *native = syscall_named(entry + strlen("sys_"));

		if (native && native->number[ABI_64] >= 0)
			abi = ABI_64;
	}
	return xformat("%s%s", arch_marks(abi).entry_prefix, entry);
}

void hook_list_entries(const struct call_set *calls, struct strings *out)
{
	const struct call_set entries = call_set_with_entries(calls);

	CALL_SET_EACH(call, &entries) {
		for (int abi = 0; abi < ABI_COUNT; abi++) {
			AUTO_FREE char *entry = call_set_has(&entries, abi, call->number[abi])
							? entry_of(call, abi)
							: NULL;

			if (entry && strings_find(out, entry) < 0)
				strings_add(out, entry);
		}
	}
	strings_sort(out);
}

int hook_error_too_many(const struct hook *hook, struct error *err)
{
	error_fill(err, E2BIG, "the %s hook takes at most %zu entries of calls", hook->ops->name,
		   hook->attached.count);
	return error_hint(err, "name fewer calls, or use --engine auto");
}

int hook_covers_entries(const struct hook *hook, const struct rule *rule, struct error *err)
{
	const struct syscall *first = call_set_next(&rule->calls, NULL);
	AUTO(strings_free) struct strings entries = { 0 };
	bool any = !first;

	hook_list_entries(&rule->calls, &entries);
	VEC_EACH(entry, &entries) {
		any |= strings_find(&hook->attached, *entry) >= 0;
		if (strings_find(&hook->left_out, *entry) >= 0)
			return hook_error_too_many(hook, err);
		if (strings_find(&hook->wanted, *entry) < 0)
			return error_code(err, EOPNOTSUPP, "eBPF was not loaded for %s", *entry);
	}
	if (any)
		return 0;
	error_fill(err, EOPNOTSUPP, "this kernel has no entry for %s that allows error injection",
		   first->name);
	return error_hint(err, "use --engine ptrace, or auto");
}

bool hook_try_empty(enum bpf_prog_type type, enum bpf_attach_type attach_type, int function)
{
	static const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						   { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type,
		    .attach_btf_id = function);
	AUTO_FD int program =
		bpf_prog_load(type, NULL, "GPL", nothing, COUNT_OF(nothing), &options);

	return program >= 0;
}

struct call_set hook_calls_with_names(const struct engine_config *config)
{
	struct call_set calls = { 0 };

	CALL_SET_EACH(call, &config->calls)
		if (config->features & SF_FEATURE_NAMES && syscall_find_arg(call, "p") >= 0)
			call_set_add(&calls, call);
	return calls;
}

void hook_load_program(struct bpf_object *object, const char *name, bool load)
{
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, name), load);
}

void hook_close(struct hook *hook)
{
	VEC_EACH(link, &hook->links)
		bpf_link__destroy(*link);
	VEC_FREE(&hook->links);
	strings_free(&hook->wanted);
	strings_free(&hook->with_names);
	strings_free(&hook->attached);
	strings_free(&hook->left_out);
}
