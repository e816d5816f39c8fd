#include "engine/ebpf.h"

#include "base/clock.h"
#include "base/file.h"
#include "engine/ebpf_override.h"
#include "engine/ebpf_ring.h"
#include "engine/program.h"

#include "sysfault.skel.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOOK_INTERVAL (20 * MILLISECOND) /* the ring wakes its reader only as it fills */

struct ebpf {
	struct engine engine;
	struct sysfault_bpf *skeleton;
	struct override hook;
	struct sf_program *programs; /* one for each lane, shared with the kernel */
	size_t lane_count;
	int *rings;
	struct ebpf_ring *reader;
};

int ebpf_check_rule(const struct rule *rule, struct error *err)
{
	if (!rule_needs_ptrace(rule))
		return 0;
	error_fill(err, EOPNOTSUPP, "eBPF cannot carry out %s", rule_needs_ptrace(rule));
	return error_hint(err, "use --engine ptrace, or auto");
}

static int accepts(const struct engine *engine, const struct rule *rule, struct error *err)
{
	const struct ebpf *ebpf = (const struct ebpf *)engine;

	return ebpf_check_rule(rule, err) < 0 ? -1 : override_accepts(&ebpf->hook, rule, err);
}

static int arm(struct engine *engine, const struct engine_job *job, struct error *err)
{
	struct ebpf *ebpf = (struct ebpf *)engine;
	AUTO(strings_free) struct strings paths = { 0 };

	engine->program = &ebpf->programs[job->lane];
	ebpf_ring_close(TAKE(ebpf->reader));
	if (program_compile(job->rules, engine->program, &paths, err) < 0 ||
	    ebpf_ring_open(ebpf->rings[job->lane], job, &ebpf->reader, err) < 0)
		return -1;
	engine->fd = ebpf->rings[job->lane];
	engine->program->header.record = job->record;
	__atomic_store_n(&engine->program->header.state, SF_ARMED_AT_EXEC, __ATOMIC_SEQ_CST);
	return 0;
}

static uint64_t work(struct engine *engine)
{
	struct ebpf *ebpf = (struct ebpf *)engine;

	if (!ebpf->reader || !engine->program->header.record)
		return NEVER;
	return clock_now() + (ebpf_ring_drain(ebpf->reader) ? LOOK_INTERVAL : 0);
}

static void close_ebpf(struct engine *engine)
{
	struct ebpf *ebpf = (struct ebpf *)engine;

	override_detach(&ebpf->hook);
	ebpf_ring_close(ebpf->reader);
	for (size_t i = 0; i < ebpf->lane_count; i++)
		fd_close(&ebpf->rings[i]);
	if (ebpf->programs)
		munmap(ebpf->programs, ebpf->lane_count * sizeof(*ebpf->programs));
	sysfault_bpf__destroy(ebpf->skeleton);
	free(ebpf->rings);
	free(ebpf);
}

static int print_libbpf(UNUSED enum libbpf_print_level level, const char *format, va_list args)
{
	return vfprintf(stderr, format, args);
}

static int refuse_load(struct error *err)
{
	int code = errno;

	error_fill_errno(err, "the kernel refused the eBPF programs");
	if (code == EPERM)
		return error_hint(err, "eBPF needs root, or CAP_BPF and CAP_PERFMON");
	return error_hint(err,
			  "it takes Linux 5.15 or later with CONFIG_DEBUG_INFO_BTF, and to inject, "
			  "CONFIG_BPF_KPROBE_OVERRIDE; SYSFAULT_DEBUG=1 shows the verifier's log");
}

/* A tracepoint on every call slows the whole machine, so only what is needed gets loaded. */
static void select_tracepoints(struct sysfault_bpf *skeleton, const struct engine_needs *needs)
{
	bool calls = needs->record & SF_RECORD_CALLS,
	     processes = needs->record & SF_RECORD_PROCESSES;

	bpf_program__set_autoload(skeleton->progs.call_entered, calls);
	bpf_program__set_autoload(skeleton->progs.call_returned, calls);
	bpf_program__set_autoload(skeleton->progs.process_forked, processes);
	bpf_program__set_autoload(skeleton->progs.thread_ended, calls || processes);
}

static int load(struct ebpf *ebpf, const struct engine_needs *needs, bool at_once,
		struct error *err)
{
	struct sysfault_bpf *skeleton = sysfault_bpf__open();

	sysfault_bpf__destroy(ebpf->skeleton);
	ebpf->skeleton = skeleton;
	if (!skeleton)
		return error_sys(err, "cannot open the eBPF programs");
	skeleton->rodata->lanes = needs->lane_count;
	skeleton->rodata->most_bindings = needs->most_rules;
	bpf_map__set_max_entries(skeleton->maps.programs, needs->lane_count);
	bpf_map__set_max_entries(skeleton->maps.cgroups, needs->lane_count);
	bpf_map__set_max_entries(skeleton->maps.rings, needs->lane_count);
	select_tracepoints(skeleton, needs);
	bpf_program__set_autoload(skeleton->progs.override_one,
				  ebpf->hook.entries.count && !at_once);
	bpf_program__set_autoload(skeleton->progs.override_many, at_once);
	if (sysfault_bpf__load(skeleton) < 0)
		return refuse_load(err);
	if (at_once)
		return override_attach_at_once(&ebpf->hook, skeleton->progs.override_many, err);
	return override_attach_each(&ebpf->hook, skeleton->progs.override_one, err);
}

static int connect_lanes(struct ebpf *ebpf, const struct engine_needs *needs, struct error *err)
{
	struct sysfault_bpf *skeleton = ebpf->skeleton;
	uint32_t ring_size = needs->record & SF_RECORD_CALLS ? 4 << 20 : 1 << 20;
	void *programs =
		mmap(NULL, needs->lane_count * sizeof(*ebpf->programs), PROT_READ | PROT_WRITE,
		     MAP_SHARED, bpf_map__fd(skeleton->maps.programs), 0);

	if (programs == MAP_FAILED)
		return error_sys(err, "cannot map the eBPF rules");
	ebpf->programs = programs;
	for (uint32_t lane = 0; lane < needs->lane_count; lane++) {
		int *ring = &ebpf->rings[lane];

		*ring = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "sysfault_ring", 0, 0, ring_size,
				       NULL);
		if (*ring < 0 ||
		    bpf_map_update_elem(bpf_map__fd(skeleton->maps.rings), &lane, ring, 0) < 0 ||
		    bpf_map_update_elem(bpf_map__fd(skeleton->maps.cgroups), &lane,
					&needs->lanes[lane].fd, 0) < 0)
			return error_sys(err, "cannot point eBPF at %s", needs->lanes[lane].path);
	}
	if (sysfault_bpf__attach(skeleton) < 0)
		return error_sys(err, "cannot attach to the kernel's tracepoints");
	return 0;
}

int ebpf_open(enum engine_choice hook, const struct engine_needs *needs, struct engine **out,
	      struct error *err)
{
	static const struct engine_ops ops = {
		.accepts = accepts, .arm = arm, .work = work, .close = close_ebpf
	};
	struct ebpf *ebpf = NEW(struct ebpf);
	AUTO(engine_close_at) struct engine *engine = &ebpf->engine;

	*engine = (struct engine){ .ops = &ops, .name = "ebpf", .hook = "override", .fd = -1 };
	ebpf->lane_count = needs->lane_count;
	ebpf->rings = memset(xcalloc(needs->lane_count, sizeof(int)), -1,
			     needs->lane_count * sizeof(int));
	libbpf_set_print(getenv("SYSFAULT_DEBUG") ? print_libbpf : NULL);
	if (hook != ENGINE_EBPF && hook != ENGINE_OVERRIDE)
		return error_code(err, EOPNOTSUPP, "this sysfault has no %s hook",
				  engine_choice_name(hook));
	if (override_prepare(&ebpf->hook, &needs->calls, err) < 0)
		return -1;
	/* Attaching at once needs CONFIG_FPROBE, which only trying can tell. */
	if (!(override_is_wide(&ebpf->hook) && load(ebpf, needs, true, err) == 0) &&
	    load(ebpf, needs, false, err) < 0)
		return -1;
	if (connect_lanes(ebpf, needs, err) < 0)
		return -1;
	*out = TAKE(engine);
	return 0;
}
