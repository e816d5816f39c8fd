#include "engine/ebpf_override.h"

#include "base/file.h"
#include "syscall/arch.h"

#include <stdio.h>
#include <unistd.h>

#define KPROBE_SOURCE "/sys/bus/event_source/devices/kprobe"
#define FEW_ENTRIES 12

/* The kernel function that the call enters through, or NULL. */
static char *entry_of(const struct syscall *call, enum abi abi)
{
	const char *entry = abi == ABI_32 ? call->compat_entry : call->entry;

	if (!entry)
		return NULL;
	/* With no arguments, all ABIs enter one function. Two probes on it would count twice. */
	if (!call->args[0]) {
		const struct syscall *twin = syscall_named(entry + strlen("sys_"));

		if (twin && twin->number[ABI_64] >= 0)
			abi = ABI_64;
	}
	return xformat("%s%s", arch_marks(abi).entry_prefix, entry);
}

int override_prepare(struct override *hook, const struct call_set *calls, struct error *err)
{
	CALL_SET_EACH(call, calls) {
		for (int abi = 0; abi < ABI_COUNT; abi++) {
			AUTO_FREE char *entry = call_set_has(calls, abi, call->number[abi])
							? entry_of(call, abi)
							: NULL;

			if (entry && strings_find(&hook->entries, entry) < 0)
				strings_add(&hook->entries, entry);
		}
	}
	strings_sort(&hook->entries);
	/* Without this, libbpf would make probes in tracefs, and those outlive their process. */
	if (!hook->entries.count || access(KPROBE_SOURCE, F_OK) == 0)
		return 0;
	error_fill(err, EOPNOTSUPP, "this kernel has no kprobes");
	return error_hint(err,
			  "boot one with CONFIG_BPF_KPROBE_OVERRIDE, as Ubuntu, Amazon Linux and "
			  "Arch have; or use --engine ptrace");
}

bool override_is_wide(const struct override *hook)
{
	return hook->entries.count > FEW_ENTRIES;
}

int override_attach_each(struct override *hook, struct bpf_program *program, struct error *err)
{
	VEC_EACH(entry, &hook->entries) {
		struct bpf_link *link = bpf_program__attach_kprobe(program, false, *entry);

		/* A call that the kernel was built without is missing, or a stub that takes no
		 * faults. */
		if (!link && (errno == ENOENT || errno == EINVAL))
			continue;
		if (!link)
			return error_sys(err, "cannot put a kprobe on %s", *entry);
		*VEC_ADD(&hook->links) = link;
		strings_add(&hook->attached, *entry);
	}
	return 0;
}

static int compare_entry(const void *name, const void *entry)
{
	return strcmp(name, *(char *const *)entry);
}

/* One missing entry fails the whole attachment. Stubs are weak symbols, and are left out too. */
static int find_present(const struct override *hook, struct strings *present, struct error *err)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[640];

	if (!symbols)
		return error_sys(err, "cannot read /proc/kallsyms");
	while (fgets(line, sizeof(line), symbols)) {
		char *name = strstr(line, " T __");

		if (!name)
			continue;
		name += strlen(" T ");
		name[strcspn(name, "\t\n")] = '\0';
		if (bsearch(name, hook->entries.items, hook->entries.count, sizeof(char *),
			    compare_entry))
			strings_add(present, name);
	}
	fclose(symbols);
	return 0;
}

int override_attach_at_once(struct override *hook, struct bpf_program *program, struct error *err)
{
	AUTO(strings_free) struct strings present = { 0 };

	if (find_present(hook, &present, err) < 0)
		return -1;
	LIBBPF_OPTS(bpf_kprobe_multi_opts, options, .syms = (const char **)present.items,
		    .cnt = present.count);
	struct bpf_link *link = bpf_program__attach_kprobe_multi_opts(program, NULL, &options);

	if (!link)
		return error_sys(err, "cannot attach %zu kprobes at once", present.count);
	*VEC_ADD(&hook->links) = link;
	strings_add_all(&hook->attached, &present);
	return 0;
}

int override_accepts(const struct override *hook, const struct rule *rule, struct error *err)
{
	const struct syscall *first = call_set_next(&rule->calls, NULL);

	CALL_SET_EACH(call, &rule->calls) {
		for (int abi = 0; abi < ABI_COUNT; abi++) {
			if (!call_set_has(&rule->calls, abi, call->number[abi]))
				continue;
			AUTO_FREE char *entry = entry_of(call, abi);

			if (entry && strings_find(&hook->attached, entry) >= 0)
				return 0;
		}
	}
	if (!first)
		return 0;
	error_fill(err, EOPNOTSUPP, "this kernel has no entry for %s that allows error injection",
		   first->name);
	return error_hint(err, "use --engine ptrace, or auto");
}

void override_detach(struct override *hook)
{
	VEC_EACH(link, &hook->links)
		bpf_link__destroy(*link);
	VEC_FREE(&hook->links);
	strings_free(&hook->entries);
	strings_free(&hook->attached);
}
