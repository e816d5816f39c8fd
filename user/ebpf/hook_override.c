/* The override hook: a kprobe on the kernel's entry of each call, and bpf_override_return. */
#include "ebpf/hook.h"

#include "syscall/arch.h"

#include <stdio.h>
#include <unistd.h>

#define KPROBE_SOURCE "/sys/bus/event_source/devices/kprobe"
#define FEW_ENTRIES 12 /* with more, detaching them one by one is too slow */

static int prepare(struct hook *hook, const struct engine_config *config, struct error *err)
{
	hook_list_entries(&config->calls, &hook->wanted);
	hook->use_multi = arch_ebpf().multi_overrides && hook->wanted.count > FEW_ENTRIES;
	/* Without this, libbpf would make probes in tracefs, and those outlive their process. */
	if (access(KPROBE_SOURCE, F_OK) == 0)
		return 0;
	return error_code(err, EOPNOTSUPP, "this kernel has no kprobes");
}

static const char *program_name(const struct hook *hook)
{
	return hook->use_multi ? "override_many" : "override_one";
}

static int select_program(struct hook *hook, struct bpf_object *object, UNUSED struct error *err)
{
	hook_load_program(object, program_name(hook), true);
	return 0;
}

static int attach_each(struct hook *hook, struct bpf_program *program, struct error *err)
{
	VEC_EACH(entry, &hook->wanted) {
		struct bpf_link *link = bpf_program__attach_kprobe(program, false, *entry);

		/*
		 * A call that the kernel was built without is missing, or is a stub that forbids
		 * injection.
		 */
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
static int find_present(const struct hook *hook, struct strings *present, struct error *err)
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
		if (bsearch(name, hook->wanted.items, hook->wanted.count, sizeof(char *),
			    compare_entry))
			strings_add(present, name);
	}
	fclose(symbols);
	return 0;
}

static int attach_multi(struct hook *hook, struct bpf_program *program, struct error *err)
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

static int attach(struct hook *hook, struct bpf_object *object, struct error *err)
{
	struct bpf_program *program = bpf_object__find_program_by_name(object, program_name(hook));

	return hook->use_multi ? attach_multi(hook, program, err) : attach_each(hook, program, err);
}

const struct hook_ops hook_override = {
	.name = "override",
	.requirements = "CONFIG_BPF_KPROBE_OVERRIDE, as Ubuntu, Amazon Linux and Arch have",
	.prepare = prepare,
	.select = select_program,
	.attach = attach,
	.covers = hook_covers_entries,
};
