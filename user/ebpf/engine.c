#include "ebpf/engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "ebpf/hook.h"
#include "ebpf/ring.h"
#include "ebpf/sampler.h"
#include "engine/compile.h"
#include "syscall/arch.h"

#include "sysfault.skel.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_INTERVAL (20 * MILLISECOND) /* the ring wakes its reader only as it fills */
#define DECISION_TIMEOUT SECOND		 /* a call may block before it reaches an LSM hook */
#define PID_TREE_BYTES (SF_PID_LIMIT / 8)
#define KERNEL_ENOTSUPP 524 /* which the C library has no text for */

struct ebpf {
	struct engine engine;
	struct sysfault_bpf *skeleton;
	struct hook hook;		    /* with no ops if it only records */
	const struct attach_target *target; /* NULL for targets that sysfault starts */
	struct sf_program *programs;	    /* one for each slot, shared with the kernel */
	uint64_t *pid_tree;
	size_t slot_count;
	unsigned features;
	int *rings;
	struct ebpf_ring *reader;
	struct sampler *sampler; /* with SF_RECORD_SOCKETS */
	const struct cgroup *cgroups;
};

static const struct hook_ops *ops_of(enum engine_choice hook)
{
	static const struct hook_ops *const hooks[] = { [ENGINE_OVERRIDE] = &hook_override,
							[ENGINE_FMODRET] = &hook_fmodret,
							[ENGINE_LSM] = &hook_lsm };

	return hooks[hook];
}

static int check_rule(const struct hook_ops *hook, const struct rule *rule, struct error *err)
{
	if (rule_needs_ptrace(rule))
		error_fill(err, EOPNOTSUPP, "eBPF does not support %s", rule_needs_ptrace(rule));
	else if (!hook || !hook->check || hook->check(rule, err) == 0)
		return 0;
	return error_hint(err, "use --engine ptrace, or auto");
}

int ebpf_check_rule(enum engine_choice hook, const struct rule *rule, struct error *err)
{
	return check_rule(ops_of(hook), rule, err);
}

static int accepts(const struct engine *engine, const struct rule *rule, struct error *err)
{
	const struct ebpf *ebpf = (const struct ebpf *)engine;
	const struct hook *hook = &ebpf->hook;

	if (check_rule(hook->ops, rule, err) < 0)
		return -1;
	/* Without the code for names, those that cannot be read are counted. */
	if (rule_features(rule) & ~(ebpf->features | SF_FEATURE_NAMES)) {
		error_fill(err, EOPNOTSUPP,
			   "eBPF was loaded without conditions, peer=, local= or path patterns");
		return error_hint(err, "use --engine ptrace, or auto");
	}
	return hook->ops ? hook->ops->covers(hook, rule, err)
			 : hook_covers_entries(hook, rule, err);
}

static int open_reader(struct ebpf *ebpf, struct engine_run run, struct error *err)
{
	bool has_stacks =
		run.record & SF_RECORD_SOCKETS ||
		(ebpf->hook.ops && run.record & SF_RECORD_STATS && run.record & SF_RECORD_FAULTS);

	if (run.record & SF_RECORD_SOCKETS) {
		if (sampler_open(ebpf->skeleton, &run, ebpf->cgroups, &ebpf->sampler, err) < 0)
			return -1;
		run.sink = sampler_sink(ebpf->sampler);
	}
	return ebpf_ring_open(ebpf->rings[run.slot],
			      has_stacks ? bpf_map__fd(ebpf->skeleton->maps.python_layouts) : -1,
			      &run, &ebpf->reader, err);
}

static int load(struct engine *engine, const struct engine_run *run, struct error *err)
{
	struct ebpf *ebpf = (struct ebpf *)engine;
	AUTO(strings_free) struct strings paths = { 0 };

	engine->program = &ebpf->programs[run->slot];
	ebpf_ring_close(TAKE(ebpf->reader));
	if (compile_rules(run->rules, engine->program, &paths, err) < 0 ||
	    open_reader(ebpf, *run, err) < 0)
		return -1;
	engine->fd = ebpf->rings[run->slot];
	engine->program->header.pid_level = ebpf->skeleton->bss->self.pid_level;
	if (!ebpf->target)
		__atomic_store_n(&engine->program->header.state, SF_ARMED_AT_EXEC,
				 __ATOMIC_SEQ_CST);
	__atomic_store_n(&engine->program->header.record, run->record, __ATOMIC_SEQ_CST);
	return 0;
}

/* The kernel marks the children of a marked process, so scan until no new process turns up. */
static int attach(struct engine *engine, const struct attach_target *target,
		  UNUSED struct error *err)
{
	struct ebpf *ebpf = (struct ebpf *)engine;
	AUTO(pids_free) struct pids pids = { 0 };

	for (bool found_new = true; found_new;) {
		found_new = false;
		attach_target_processes(target, -1, &pids);
		VEC_EACH(pid, &pids.list) {
			uint64_t bit = UINT64_C(1) << (*pid % 64);

			if (ebpf->pid_tree)
				found_new |= !(__atomic_fetch_or(&ebpf->pid_tree[*pid / 64], bit,
								 __ATOMIC_SEQ_CST) &
					       bit);
		}
	}
	ebpf_ring_add_processes(ebpf->reader, target->root, &pids);
	return 0;
}

static uint64_t poll_engine(struct engine *engine)
{
	struct ebpf *ebpf = (struct ebpf *)engine;

	if (!ebpf->reader || !engine->program->header.record)
		return NEVER;
	if (ebpf->sampler)
		return sampler_poll(ebpf->sampler, ebpf->reader,
				    engine->program->header.losses.lost);
	return clock_now() + (ebpf_ring_drain(ebpf->reader) ? POLL_INTERVAL : 0);
}

static void detach(struct engine *engine)
{
	struct ebpf *ebpf = (struct ebpf *)engine;

	if (!ebpf->sampler)
		return;
	poll_engine(engine);
	sampler_finish(ebpf->sampler);
}

static bool is_idle(const struct engine *engine)
{
	return !__atomic_load_n(&((const struct ebpf *)engine)->skeleton->bss->open_decisions,
				__ATOMIC_SEQ_CST);
}

/* The kernel ends an update of a map of maps only once every running program has returned. */
static void sync_engine(struct engine *engine)
{
	struct ebpf *ebpf = (struct ebpf *)engine;
	uint32_t slot = 0;

	if (!ebpf->hook.ops)
		return;
	bpf_map_update_elem(bpf_map__fd(ebpf->skeleton->maps.rings), &slot, &ebpf->rings[slot], 0);
	for (uint64_t deadline = clock_now() + DECISION_TIMEOUT;
	     !is_idle(engine) && clock_now() < deadline;)
		usleep(1000);
}

static void unmap(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}

static void close_ebpf(struct engine *engine)
{
	struct ebpf *ebpf = (struct ebpf *)engine;

	hook_close(&ebpf->hook);
	sampler_close(ebpf->sampler);
	ebpf_ring_close(ebpf->reader);
	for (size_t i = 0; i < ebpf->slot_count; i++)
		fd_close(&ebpf->rings[i]);
	unmap(ebpf->programs, ebpf->slot_count * sizeof(*ebpf->programs));
	unmap(engine->stats, sizeof(*engine->stats));
	unmap(ebpf->pid_tree, PID_TREE_BYTES);
	sysfault_bpf__destroy(ebpf->skeleton);
	free(ebpf->rings);
	free(ebpf);
}

static int print_libbpf(UNUSED enum libbpf_print_level level, const char *format, va_list args)
{
	return vfprintf(stderr, format, args);
}

static int add_hint(const struct hook *hook, struct error *err)
{
	if (err->hint[0])
		return -1;
	if (err->code == EPERM && geteuid() != 0)
		return error_hint(err, "eBPF needs root, or CAP_BPF and CAP_PERFMON");
	if (err->code == EPERM)
		return error_hint(err, "a policy of this machine or container forbids it");
	return error_hint(err,
			  "it takes Linux %s or later with %s; SYSFAULT_DEBUG=1 shows the "
			  "verifier's log",
			  arch_ebpf().oldest_linux,
			  hook->ops ? hook->ops->requirements : "CONFIG_DEBUG_INFO_BTF");
}

static enum sf_task_filter task_filter_of(const struct engine_config *config)
{
	if (!config->target)
		return SF_FILTER_OWN_CGROUP;
	return config->target->cgroup.path ? SF_FILTER_CGROUP : SF_FILTER_PID_TREE;
}

/* A tracepoint on every call slows the whole machine, so only what is needed gets loaded. */
static void select_tracepoints(struct sysfault_bpf *skeleton, const struct engine_config *config)
{
	bool lsm = skeleton->rodata->uses_lsm, calls = config->record & SF_RECORD_CALLS,
	     stats = config->record & SF_RECORD_STATS && !config->without_rates,
	     processes = config->record & SF_RECORD_PROCESSES,
	     loader = config->features & SF_FEATURE_LOADER;
	struct bpf_program *program = NULL;

	bpf_object__for_each_program(program, skeleton->obj)
		bpf_program__set_autoload(program, false);
	bpf_program__set_autoload(skeleton->progs.record_self,
				  config->target || config->record & SF_RECORD_COPIES);
	bpf_program__set_autoload(skeleton->progs.call_entered,
				  lsm || calls || loader || (stats && config->max_rules));
	bpf_program__set_autoload(skeleton->progs.call_returned, lsm || calls || stats);
	bpf_program__set_autoload(skeleton->progs.process_execed,
				  !config->target || processes || loader);
	bpf_program__set_autoload(skeleton->progs.process_forked,
				  processes || task_filter_of(config) == SF_FILTER_PID_TREE);
	bpf_program__set_autoload(skeleton->progs.thread_ended, calls || processes);
	bpf_program__set_autoload(skeleton->progs.ring_created, config->max_rules > 0);
}

static void configure(struct sysfault_bpf *skeleton, const struct engine_config *config)
{
	skeleton->rodata->slot_count = config->slot_count;
	skeleton->rodata->max_bindings = config->max_rules;
	skeleton->rodata->task_filter = task_filter_of(config);
	skeleton->rodata->records = config->record;
	skeleton->rodata->features = config->features;
	bpf_map__set_max_entries(skeleton->maps.programs, config->slot_count);
	bpf_map__set_max_entries(skeleton->maps.cgroups, config->slot_count);
	bpf_map__set_max_entries(skeleton->maps.rings, config->slot_count);
	if (!(config->record & SF_RECORD_STATS))
		bpf_map__set_value_size(skeleton->maps.call_stats, sizeof(uint64_t));
	if (!(config->record & SF_RECORD_COPIES))
		bpf_map__set_max_entries(skeleton->maps.python_layouts, 1);
	if (task_filter_of(config) != SF_FILTER_PID_TREE)
		bpf_map__set_max_entries(skeleton->maps.pid_tree, 1);
	select_tracepoints(skeleton, config);
	sampler_configure(skeleton, config->sampled_rules);
}

static int load_programs(struct ebpf *ebpf, const struct engine_config *config, struct error *err)
{
	struct sysfault_bpf *skeleton = sysfault_bpf__open();
	struct hook *hook = &ebpf->hook;
	LIBBPF_OPTS(bpf_test_run_opts, once);

	sysfault_bpf__destroy(ebpf->skeleton);
	ebpf->skeleton = skeleton;
	if (!skeleton)
		return error_sys(err, "cannot open the eBPF programs");
	skeleton->rodata->uses_lsm = hook->ops && hook->ops->uses_tracepoints;
	configure(skeleton, config);
	if (hook->ops && hook->ops->select(hook, skeleton->obj, err) < 0)
		return -1;
	if (config->all_calls && hook->left_out.count)
		return hook_error_too_many(hook, err);
	if (sysfault_bpf__load(skeleton) < 0)
		return errno == KERNEL_ENOTSUPP
			       ? error_code(err, EOPNOTSUPP,
					    "this kernel cannot compile the eBPF programs")
			       : error_sys(err, "the kernel refused the eBPF programs");
	if (bpf_program__autoload(skeleton->progs.record_self) &&
	    bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.record_self), &once) < 0)
		return error_sys(err, "cannot tell eBPF which process is sysfault");
	return hook->ops && hook->ops->attach ? hook->ops->attach(hook, skeleton->obj, err) : 0;
}

static int load_with_fallback(struct ebpf *ebpf, const struct engine_config *config,
			      struct error *err)
{
	struct hook *hook = &ebpf->hook;

	if (hook->ops && hook->ops->prepare(hook, config, err) < 0)
		return -1;
	/* kprobe_multi needs CONFIG_FPROBE, which can only be detected by trying. */
	if (hook->use_multi && load_programs(ebpf, config, err) == 0)
		return 0;
	hook->use_multi = false;
	return load_programs(ebpf, config, err);
}

static void *share(const struct bpf_map *map, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static int share_maps(struct ebpf *ebpf, const struct engine_config *config, struct error *err)
{
	struct sysfault_bpf *skeleton = ebpf->skeleton;

	ebpf->programs =
		share(skeleton->maps.programs, config->slot_count * sizeof(*ebpf->programs));
	if (!ebpf->programs ||
	    (config->record & SF_RECORD_STATS &&
	     !(ebpf->engine.stats = share(skeleton->maps.call_stats, sizeof(struct sf_stats)))) ||
	    (task_filter_of(config) == SF_FILTER_PID_TREE &&
	     !(ebpf->pid_tree = share(skeleton->maps.pid_tree, PID_TREE_BYTES))))
		return error_sys(err, "cannot map the eBPF rules");
	return 0;
}

static int connect_cgroup(struct ebpf *ebpf, uint32_t slot, const struct cgroup *cgroup,
			  struct error *err)
{
	struct stat info;

	if (fstat(cgroup->fd, &info) < 0 ||
	    bpf_map_update_elem(bpf_map__fd(ebpf->skeleton->maps.cgroups), &slot, &cgroup->fd, 0) <
		    0)
		return error_sys(err, "cannot point eBPF at %s", cgroup->path);
	ebpf->programs[slot].cgroup_id = info.st_ino;
	return 0;
}

/* A kernel without CONFIG_IO_URING lacks the tracepoint, and has no rings to count. */
static int watch_io_uring(struct sysfault_bpf *skeleton, struct error *err)
{
	if (!bpf_program__autoload(skeleton->progs.ring_created))
		return 0;
	skeleton->links.ring_created =
		bpf_program__attach_raw_tracepoint(skeleton->progs.ring_created, "io_uring_create");
	if (skeleton->links.ring_created || errno == ENOENT)
		return 0;
	return error_sys(err, "cannot attach to the tracepoint io_uring_create");
}

static int connect_slots(struct ebpf *ebpf, const struct engine_config *config, struct error *err)
{
	struct sysfault_bpf *skeleton = ebpf->skeleton;
	bool busy = config->record & (SF_RECORD_CALLS | SF_RECORD_SOCKETS) ||
		    (config->record & SF_RECORD_STATS && config->max_rules);

	for (uint32_t slot = 0; slot < config->slot_count; slot++) {
		int *ring = &ebpf->rings[slot];

		*ring = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "sysfault_ring", 0, 0,
				       busy ? 4 << 20 : 1 << 20, NULL);
		if (*ring < 0 ||
		    bpf_map_update_elem(bpf_map__fd(skeleton->maps.rings), &slot, ring, 0) < 0)
			return error_sys(err, "cannot make an eBPF ring buffer");
		if (!ebpf->pid_tree && connect_cgroup(ebpf, slot, &config->cgroups[slot], err) < 0)
			return -1;
	}
	if (watch_io_uring(skeleton, err) < 0)
		return -1;
	if (sysfault_bpf__attach(skeleton) < 0)
		return error_sys(err, "cannot attach the eBPF programs");
	return 0;
}

static int check_lsm(const struct sysfault_bpf *skeleton, struct error *err)
{
	if (!skeleton->rodata->uses_lsm)
		return 0;
	/* Opening any file passes the hook that sets the flag. */
	int any_file = open("/", O_PATH | O_CLOEXEC);

	fd_close(&any_file);
	if (skeleton->bss->lsm_is_active)
		return 0;
	return error_code(err, EOPNOTSUPP, "bpf is not among the active LSMs");
}

int ebpf_open(enum engine_choice hook, const struct engine_config *config, struct engine **out,
	      struct error *err)
{
	static const struct engine_ops ops = {
		.accepts = accepts,
		.load = load,
		.attach = attach,
		.is_idle = is_idle,
		.detach = detach,
		.sync = sync_engine,
		.poll = poll_engine,
		.close = close_ebpf,
	};
	struct ebpf *ebpf = NEW(struct ebpf);
	AUTO(engine_close_at) struct engine *engine = &ebpf->engine;

	ebpf->hook.ops = call_set_next(&config->calls, NULL) ? ops_of(hook) : NULL;
	*engine = (struct engine){ .ops = &ops,
				   .name = "ebpf",
				   .hook = ebpf->hook.ops ? ebpf->hook.ops->name : NULL,
				   .fd = -1 };
	ebpf->target = config->target;
	ebpf->cgroups = config->cgroups;
	ebpf->features = config->features;
	ebpf->slot_count = config->slot_count;
	ebpf->rings = memset(xcalloc(config->slot_count, sizeof(int)), -1,
			     config->slot_count * sizeof(int));
	libbpf_set_print(getenv("SYSFAULT_DEBUG") ? print_libbpf : NULL);
	if (load_with_fallback(ebpf, config, err) < 0 || share_maps(ebpf, config, err) < 0 ||
	    connect_slots(ebpf, config, err) < 0 || check_lsm(ebpf->skeleton, err) < 0)
		return add_hint(&ebpf->hook, err);
	*out = TAKE(engine);
	return 0;
}
