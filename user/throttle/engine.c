#include "throttle/engine.h"

#include "base/clock.h"
#include "engine/compile.h"
#include "engine/holding.h"
#include "engine/libbpf_log.h"
#include "throttle/saved_limits.h"

#include "throttle.skel.h"

#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define COUNT_INTERVAL (100 * MILLISECOND)
#define DRAIN_TIME (50 * MILLISECOND) /* for the kernel to let waiting requests go */
#define DRAIN_STEP_US 2000

_Static_assert(SF_MAX_DISKS <= 64, "a rule has a bit for each disk");

struct limit_rule {
	size_t index;
	uint64_t limits[IO_UNITS];
	uint64_t disks; /* a bit for each of the engine's */
	bool holds;
	bool was_tighter; /* than the target's own limits, on some disk */
};

struct throttle {
	struct engine engine;
	struct throttle_bpf *skeleton;
	struct io_cgroup group;
	struct disks disks;
	struct saved_limits saved;
	VEC(struct limit_rule) rules;
	struct error failure; /* the latest, of setting the limits; or an empty message */
};

static const struct limit_rule *rule_at(const struct engine *engine, size_t index)
{
	VEC_EACH(rule, &((const struct throttle *)engine)->rules)
		if (rule->index == index)
			return rule;
	return NULL;
}

static bool carries(const struct engine *engine, size_t index)
{
	return rule_at(engine, index) != NULL;
}

static int load(struct engine *engine, const struct engine_run *run, struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };

	return compile_rules(run->rules, engine->program, &paths, err);
}

static bool is_tighter(uint64_t limit, uint64_t other)
{
	return limit && (!other || limit < other);
}

/* Whether the rule is what holds requests back there, and not a limit that the target had. */
static bool tightens(const struct throttle *throttle, const struct limit_rule *rule, size_t disk,
		     int way)
{
	const uint64_t *own = throttle->saved.limits[disk].values[way];

	return rule->holds && rule->disks >> disk & 1 &&
	       (is_tighter(rule->limits[IO_BYTES], own[IO_BYTES]) ||
		is_tighter(rule->limits[IO_REQUESTS], own[IO_REQUESTS]));
}

static struct sf_rule_stats *stats_of(const struct throttle *throttle,
				      const struct limit_rule *rule)
{
	return &throttle->engine.program->rule_stats[rule->index];
}

static void count_held(struct throttle *throttle)
{
	for (size_t disk = 0; disk < throttle->disks.list.count; disk++) {
		for (int way = 0; way < SF_IO_DIRECTIONS; way++) {
			uint64_t held =
				__atomic_exchange_n(&throttle->skeleton->bss->disks[disk].held[way],
						    0, __ATOMIC_SEQ_CST);

			VEC_EACH(rule, &throttle->rules) {
				if (!tightens(throttle, rule, disk, way))
					continue;
				rule->was_tighter = true;
				stats_of(throttle, rule)->matched += held;
				stats_of(throttle, rule)->fired += held;
			}
		}
	}
}

/* A limit that the target has is never loosened. */
static struct io_limits limits_for(const struct throttle *throttle, size_t disk,
				   const bool *holding)
{
	struct io_limits limits = throttle->saved.limits[disk];

	for (size_t i = 0; i < throttle->rules.count; i++) {
		const struct limit_rule *rule = &throttle->rules.items[i];

		for (int way = 0; holding[i] && rule->disks >> disk & 1 && way < SF_IO_DIRECTIONS;
		     way++)
			for (int unit = 0; unit < IO_UNITS; unit++)
				if (is_tighter(rule->limits[unit], limits.values[way][unit]))
					limits.values[way][unit] = rule->limits[unit];
	}
	return limits;
}

static void set_limits(struct throttle *throttle, const bool *holding)
{
	for (size_t i = 0; i < throttle->disks.list.count; i++) {
		struct io_limits limits = limits_for(throttle, i, holding);
		dev_t disk = throttle->disks.list.items[i];

		if (io_limits_write(&throttle->group, disk, &limits) < 0)
			error_fill_errno(&throttle->failure,
					 "the kernel refused a limit for the disk %u:%u",
					 major(disk), minor(disk));
	}
}

/* A request is counted when it is let go, and the only one may have waited until the end. */
static void await_first_request(struct throttle *throttle, const struct limit_rule *ended)
{
	for (uint64_t deadline = clock_now() + DRAIN_TIME;
	     !stats_of(throttle, ended)->fired && clock_now() < deadline;) {
		usleep(DRAIN_STEP_US);
		count_held(throttle);
	}
}

static uint64_t update(struct engine *engine)
{
	struct throttle *throttle = (struct throttle *)engine;
	AUTO_FREE bool *holding = xcalloc(throttle->rules.count, sizeof(*holding));
	bool changed = false, any = false;
	uint64_t next = NEVER;

	count_held(throttle);
	for (size_t i = 0; i < throttle->rules.count; i++) {
		holding[i] = rule_holds_now(engine->program, throttle->rules.items[i].index, &next);
		changed |= holding[i] != throttle->rules.items[i].holds;
		any |= holding[i];
	}
	if (changed && limits_save(&throttle->saved, &throttle->failure) == 0) {
		set_limits(throttle, holding);
		if (!any)
			limits_restore(&throttle->saved);
		for (size_t i = 0; i < throttle->rules.count; i++) {
			struct limit_rule *rule = &throttle->rules.items[i];

			if (rule->holds && !holding[i])
				await_first_request(throttle, rule);
			rule->holds = holding[i];
		}
	}
	return any ? MIN(next, clock_now() + COUNT_INTERVAL) : next;
}

static char *explain_unfired(const struct engine *engine, size_t index)
{
	const struct throttle *throttle = (const struct throttle *)engine;
	const struct limit_rule *rule = rule_at(engine, index);

	if (throttle->failure.message[0])
		return xstrdup(throttle->failure.message);
	if (rule && stats_of(throttle, rule)->began_ns && !rule->was_tighter)
		return xstrdup("the target's own limit is as low already");
	return xstrdup("no request to the disk had to wait; cached reads and unsynced writes may "
		       "never reach it, but delay= slows those too");
}

static void close_throttle(struct engine *engine)
{
	struct throttle *throttle = (struct throttle *)engine;

	limits_restore(&throttle->saved);
	throttle_bpf__destroy(throttle->skeleton);
	cgroup_close(&throttle->group.cgroup);
	disks_free(&throttle->disks);
	VEC_FREE(&throttle->rules);
	free(engine->program);
	free(throttle);
}

static int add_rule(struct throttle *throttle, const struct rule *rule, size_t index,
		    const struct attach_target *target, struct error *err)
{
	AUTO(disks_free) struct disks disks = { 0 };
	struct limit_rule *added = VEC_ADD(&throttle->rules);

	if ((!throttle->group.cgroup.path && io_cgroup_find(target, &throttle->group, err) < 0) ||
	    disks_of_rule(rule, target, &disks, err) < 0)
		return -1;
	added->index = index;
	memcpy(added->limits, rule->io_limits, sizeof(added->limits));
	VEC_EACH(disk, &disks.list) {
		size_t bit = disks_add(&throttle->disks, *disk);

		if (bit >= SF_MAX_DISKS) {
			error_fill(err, E2BIG, "at most %d disks can be limited", SF_MAX_DISKS);
			return error_hint(err, "choose some with -P");
		}
		added->disks |= UINT64_C(1) << bit;
	}
	return 0;
}

static int start_counting(struct throttle *throttle, struct error *err)
{
	libbpf_log_if_debugging();

	struct throttle_bpf *skeleton = throttle->skeleton = throttle_bpf__open();

	if (skeleton)
		skeleton->rodata->cgroup_id = throttle->group.id;
	if (!skeleton || throttle_bpf__load(skeleton) < 0 || throttle_bpf__attach(skeleton) < 0) {
		error_fill_errno(err,
				 "the kernel refused the BPF program that counts delayed requests");
		return error_hint(err, "it needs root, Linux 6.1 and CONFIG_DEBUG_INFO_BTF; "
				       "disk-slow:delay=T needs none of them");
	}
	for (size_t i = 0; i < throttle->disks.list.count; i++) {
		skeleton->bss->disks[i].major = major(throttle->disks.list.items[i]);
		skeleton->bss->disks[i].minor = minor(throttle->disks.list.items[i]);
	}
	return 0;
}

int throttle_open(const struct ruleset *rules, const struct attach_target *target,
		  struct engine **out, struct error *err)
{
	static const struct engine_ops ops = {
		.load = load,
		.poll = update,
		.carries = carries,
		.explain_unfired = explain_unfired,
		.close = close_throttle,
	};
	struct throttle *throttle = NEW(struct throttle);
	AUTO(engine_close_at) struct engine *engine = &throttle->engine;

	*engine = (struct engine){
		.ops = &ops, .name = THROTTLE_NAME, .program = NEW(struct sf_program), .fd = -1
	};
	throttle->saved =
		(struct saved_limits){ .group = &throttle->group, .disks = &throttle->disks };
	VEC_EACH(rule, &rules->rules)
		if (rule_limits_io(rule) &&
		    add_rule(throttle, rule, rule - rules->rules.items, target, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	if (start_counting(throttle, err) < 0)
		return -1;
	*out = TAKE(engine);
	return 0;
}
