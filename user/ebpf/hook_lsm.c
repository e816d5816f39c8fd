/* The lsm hook: which calls it can fail, and at which LSM hook. See bpf/lsm.h. */
#include "ebpf/hook.h"

#include "syscall/names.h"

#define FIRST_KERNEL_ERRNO 512 /* from here on, the kernel acts on an errno itself */
#define ALWAYS_LOADED "file_alloc_security"

/*
 * Each call passes its LSM hook before it has any effect. An open is denied when the kernel
 * allocates the file, since file_open comes after O_CREAT. A call on a path is denied at the first
 * directory lookup, so it makes no difference whether the path exists.
 */
static const struct {
	const char *hook, *calls;
} table[] = {
	{ "file_alloc_security", "open openat openat2 creat pipe pipe2 eventfd eventfd2 "
				 "epoll_create epoll_create1 memfd_create timerfd_create" },
	{ "file_permission", "read readv pread64 preadv preadv2 write writev pwrite64 pwritev "
			     "pwritev2 getdents getdents64 sendfile sendfile64 "
			     "copy_file_range splice fallocate" },
	{ "file_ioctl", "ioctl" },
	{ "file_lock", "flock" },
	{ "file_mprotect", "mprotect" },
	{ "mmap_file", "mmap" },
	{ "inode_permission", "mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link "
			      "linkat symlink symlinkat readlink readlinkat chmod fchmodat "
			      "truncate chdir access faccessat faccessat2 stat lstat newfstatat "
			      "statx" },
	{ "inode_getattr", "stat lstat fstat newfstatat statx" },
	{ "task_alloc", "clone clone3 fork vfork" },
	{ "socket_create", "socket socketpair" },
	{ "socket_bind", "bind" },
	{ "socket_listen", "listen" },
	{ "socket_accept", "accept accept4" },
	{ "socket_connect", "connect" },
	{ "socket_sendmsg", "sendto sendmsg sendmmsg" },
	{ "socket_recvmsg", "recvfrom recvmsg recvmmsg" },
	{ "socket_getsockname", "getsockname" },
	{ "socket_getpeername", "getpeername" },
	{ "socket_getsockopt", "getsockopt" },
	{ "socket_setsockopt", "setsockopt" },
	{ "socket_shutdown", "shutdown" },
};

/* Adds the call's LSM hooks, and returns whether it has any. */
static bool add_hooks(const struct syscall *call, struct strings *hooks)
{
	bool any = false;

	for (size_t i = 0; i < COUNT_OF(table); i++) {
		if (!syscall_is_among(call, table[i].calls))
			continue;
		any = true;
		if (strings_find(hooks, table[i].hook) < 0)
			strings_add(hooks, table[i].hook);
	}
	return any;
}

static int check(const struct rule *rule, struct error *err)
{
	AUTO(strings_free) struct strings hooks = { 0 };

	if (rule->result_kind != RESULT_ERROR || rule->signal)
		return error_code(err, EOPNOTSUPP, "the lsm hook gives errnos only");
	if (-rule->result >= FIRST_KERNEL_ERRNO)
		return error_code(err, EOPNOTSUPP, "the lsm hook cannot give the errno %s",
				  errno_label((int)-rule->result).text);
	CALL_SET_EACH(call, &rule->calls)
		if (!add_hooks(call, &hooks) &&
		    condition_test(rule->condition, call) != SF_TEST_TRACER_ONLY)
			return error_code(err, EOPNOTSUPP, "the lsm hook cannot fail %s",
					  call->name);
	return 0;
}

static int prepare(struct hook *hook, const struct engine_config *config, struct error *err)
{
	const struct call_set named = hook_calls_with_names(config);

	if (!hook_try_empty(BPF_PROG_TYPE_LSM, BPF_LSM_MAC, 1) && errno == EPERM)
		return error_sys(err, "the kernel refused an LSM program");
	strings_add(&hook->wanted, ALWAYS_LOADED);
	CALL_SET_EACH(call, &config->calls)
		add_hooks(call, &hook->wanted);
	CALL_SET_EACH(call, &named)
		add_hooks(call, &hook->with_names);
	return 0;
}

static int select_programs(struct hook *hook, struct bpf_object *object, UNUSED struct error *err)
{
	VEC_EACH(name, &hook->wanted) {
		AUTO_FREE char *program = xformat("lsm_%s", *name);

		hook_load_program(object, program, true);
	}
	VEC_EACH(name, &hook->with_names) {
		AUTO_FREE char *program = xformat("late_%s", *name);

		hook_load_program(object, program, true);
	}
	return 0;
}

static int covers(const struct hook *hook, const struct rule *rule, struct error *err)
{
	AUTO(strings_free) struct strings needed = { 0 };

	CALL_SET_EACH(call, &rule->calls)
		add_hooks(call, &needed);
	VEC_EACH(name, &needed)
		if (strings_find(&hook->wanted, *name) < 0)
			return error_code(err, EOPNOTSUPP, "the LSM hook %s was not loaded", *name);
	return 0;
}

const struct hook_ops hook_lsm = {
	.name = "lsm",
	.requirements = "CONFIG_BPF_LSM and bpf in the boot option lsm=, as Debian and Fedora have",
	.uses_tracepoints = true,
	.check = check,
	.prepare = prepare,
	.select = select_programs,
	.covers = covers,
};
