/* A hook is one way for eBPF to fail a call. */
#pragma once

#include "engine/engine.h"

#include <bpf/libbpf.h>

struct hook {
	const struct hook_ops *ops;
	struct strings wanted;	   /* kernel functions or LSM hooks, sorted */
	struct strings with_names; /* those of them at which file names must be read */
	struct strings attached;   /* those that this kernel has */
	struct strings left_out;   /* those that there was no room for */
	bool use_multi;		   /* use kprobe_multi; if that fails, retry without */
	VEC(struct bpf_link *) links;
};

struct hook_ops {
	const char *name;
	const char *requirements; /* what the kernel must have, for hints */
	bool uses_tracepoints;
	/* Fails for a rule that the hook supports on no kernel. May be NULL. */
	int (*check)(const struct rule *rule, struct error *err);
	/* Fills `wanted` and `with_names`. Fails early on a kernel that clearly lacks the hook. */
	int (*prepare)(struct hook *hook, const struct engine_config *config, struct error *err);
	/* Picks the programs to load. */
	int (*select)(struct hook *hook, struct bpf_object *object, struct error *err);
	/* Attaches those that libbpf cannot attach by itself. May be NULL. */
	int (*attach)(struct hook *hook, struct bpf_object *object, struct error *err);
	/* Fails for a rule whose calls were not hooked. */
	int (*covers)(const struct hook *hook, const struct rule *rule, struct error *err);
};

extern const struct hook_ops hook_override, hook_fmodret, hook_lsm;

/* For the hooks that sit on the kernel's entry of each call. */
void hook_list_entries(const struct call_set *calls, struct strings *out);
int hook_error_too_many(const struct hook *hook, struct error *err);
int hook_covers_entries(const struct hook *hook, const struct rule *rule, struct error *err);

/*
 * Loads and closes an empty program for the function with that BTF id. Returns whether the kernel
 * accepted it, and otherwise sets errno. EPERM does not depend on the id.
 */
bool hook_try_empty(enum bpf_prog_type type, enum bpf_attach_type attach_type, int function);
/* The calls whose file names the rules may compare with paths. */
struct call_set hook_calls_with_names(const struct engine_config *config);
void hook_load_program(struct bpf_object *object, const char *name, bool load);
void hook_close(struct hook *hook);
