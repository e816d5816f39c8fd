/* The override hook: a kprobe on the kernel's entry of each call, and bpf_override_return. */
#pragma once

#include "model/rule.h"

#include <bpf/libbpf.h>

struct override {
	struct strings entries;	 /* the kernel functions wanted, sorted */
	struct strings attached; /* those that this kernel has */
	VEC(struct bpf_link *) links;
};

/* Works out the entries. Fails at once on a kernel that has no kprobes. */
int override_prepare(struct override *hook, const struct call_set *calls, struct error *err);
/* Whether there are so many that detaching each by itself would keep the user waiting. */
bool override_is_wide(const struct override *hook);
int override_attach_each(struct override *hook, struct bpf_program *program, struct error *err);
int override_attach_at_once(struct override *hook, struct bpf_program *program, struct error *err);
int override_accepts(const struct override *hook, const struct rule *rule, struct error *err);
void override_detach(struct override *hook);
