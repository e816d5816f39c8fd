#include "packets/engine.h"

#include "base/clock.h"
#include "engine/compile.h"
#include "engine/holding.h"
#include "engine/libbpf_log.h"
#include "packets/reach.h"
#include "packets/relay.h"

#include "packets.skel.h"

#include <sys/param.h>
#include <unistd.h>

#define RING_FOR_RESETS (1 << 20)
#define RING_FOR_DELAYS (32 << 20)
#define RELAY_CHECK_INTERVAL (200 * MILLISECOND)

struct packets {
	struct engine engine;
	struct packets_bpf *skeleton;
	struct attach_target target; /* only a cgroup, which it does not own */
	struct sf_packet_rule rules[SF_MAX_PACKET_RULES];
	struct rule_hold holds[SF_MAX_PACKET_RULES];
	size_t rule_count;
	uint64_t slots_of[SF_PACKET_ACTIONS]; /* masks */
	bool is_running, relay_died;
	struct relay relay;
};

/* SF_PACKET_ACTIONS for any other rule. */
static enum sf_packet_action action_of(const struct rule *rule)
{
	if (rule->condition == CONDITION_PEER_DOWN)
		return SF_PACKET_RESET;
	if (rule->condition == CONDITION_PEER_SLOW)
		return SF_PACKET_DELAY;
	return condition_info(rule->condition)->is_silence ? SF_PACKET_DROP : SF_PACKET_ACTIONS;
}

bool packets_have_condition(const struct rule *rule)
{
	return action_of(rule) != SF_PACKET_ACTIONS;
}

static const char *option_of_calls(const struct rule *rule)
{
	for (size_t i = 0; i < SF_ARGS; i++)
		if (rule->arg_mask[i])
			return "a filter on arguments";
	if (rule->has_site)
		return "site=";
	if (rule->first != 1)
		return "when=";
	if (rule->max_faults)
		return "count=";
	if (rule->probability < 1)
		return "prob=";
	if (rule->comm[0])
		return "comm=";
	if (rule->fd_kinds && !(rule->fd_kinds & SF_FD_SOCKET))
		return "fd=";
	return rule->after_rule || rule->spares_runtime ? "a trigger" : NULL;
}

int packets_check_rule(const struct rule *rule, struct error *err)
{
	if (!packets_have_condition(rule))
		return error_code(err, EOPNOTSUPP, "cgroup BPF does not have this fault");
	if (!option_of_calls(rule))
		return 0;
	error_fill(err, EOPNOTSUPP,
		   "cgroup BPF sees packets and no calls, so it does not support %s",
		   option_of_calls(rule));
	return error_hint(err, "use --engine ptrace, or auto");
}

static int accepts(UNUSED const struct engine *engine, const struct rule *rule, struct error *err)
{
	return packets_check_rule(rule, err);
}

static bool carries(const struct engine *engine, size_t rule)
{
	const struct packets *packets = (const struct packets *)engine;

	for (size_t slot = 0; slot < packets->rule_count; slot++)
		if (packets->rules[slot].index == rule)
			return true;
	return false;
}

static struct rule_hold hold_of(const struct engine *engine, size_t rule)
{
	const struct packets *packets = (const struct packets *)engine;

	for (size_t slot = 0; slot < packets->rule_count; slot++)
		if (packets->rules[slot].index == rule)
			return packets->holds[slot];
	return (struct rule_hold){ 0 };
}

/* Just before the rules of the mask `holding` become the ones that hold. */
static void note_holds(struct packets *packets, uint64_t holding)
{
	for (size_t slot = 0; slot < packets->rule_count; slot++) {
		struct rule_hold *hold = &packets->holds[slot];
		bool held = hold->begin_ns && !hold->end_ns, holds = holding >> slot & 1;

		if (holds && !held)
			*hold = (struct rule_hold){ .begin_ns = clock_now() };
		if (held && !holds)
			hold->end_ns = clock_now();
	}
}

static uint64_t relayed_slots(const struct packets *packets)
{
	return packets->slots_of[SF_PACKET_RESET] | packets->slots_of[SF_PACKET_DELAY];
}

static int load(struct engine *engine, const struct engine_run *run, struct error *err)
{
	struct packets *packets = (struct packets *)engine;
	AUTO(strings_free) struct strings paths = { 0 };
	const struct relay_setup setup = { &packets->target,
					   run->rules,
					   bpf_map__fd(packets->skeleton->maps.reports),
					   packets->rules,
					   &packets->skeleton->bss->holding,
					   &packets->skeleton->bss->unsent };

	relay_stop(&packets->relay);
	if (compile_rules(run->rules, engine->program, &paths, err) < 0)
		return -1;
	if (!packets->is_running)
		engine->program->header.state = SF_ARMED_AT_EXEC;
	return relayed_slots(packets) ? relay_start(&setup, &packets->relay, err) : 0;
}

static uint64_t update(struct engine *engine)
{
	struct packets *packets = (struct packets *)engine;
	uint64_t holding = 0, next = NEVER;

	for (size_t slot = 0; slot < packets->rule_count; slot++)
		if (rule_holds_now(engine->program, packets->rules[slot].index, &next))
			holding |= UINT64_C(1) << slot;
	/* Without the relay, their packets would only be dropped, which is another fault. */
	if (holding & relayed_slots(packets) && relay_has_died(&packets->relay)) {
		holding &= ~relayed_slots(packets);
		packets->relay_died = true;
	}
	note_holds(packets, holding);

	uint64_t before =
		__atomic_exchange_n(&packets->skeleton->bss->holding, holding, __ATOMIC_SEQ_CST);

	if ((before ^ holding) & relayed_slots(packets))
		relay_update(&packets->relay,
			     holding & ~before & packets->slots_of[SF_PACKET_RESET]);
	return holding & relayed_slots(packets) ? MIN(next, clock_now() + RELAY_CHECK_INTERVAL)
						: next;
}

static void sync_engine(UNUSED struct engine *engine)
{
	await_programs();
}

static struct packet_losses losses(const struct engine *engine)
{
	const struct packets *packets = (const struct packets *)engine;

	return (struct packet_losses){ packets->skeleton->bss->unsent, packets->relay_died };
}

static void close_packets(struct engine *engine)
{
	struct packets *packets = (struct packets *)engine;

	relay_stop(&packets->relay);
	/* A process that was forked meanwhile may have copies of the links. */
	if (engine->program)
		packets->skeleton->bss->holding = 0;
	packets_bpf__destroy(packets->skeleton);
	free(packets);
}

/* Among rules with the same action, the later one comes first. */
static int choose_rules(struct packets *packets, const struct ruleset *set, struct error *err)
{
	struct error ignored;

	for (enum sf_packet_action action = 0; action < SF_PACKET_ACTIONS; action++) {
		for (size_t i = set->rules.count; i-- > 0;) {
			const struct rule *rule = &set->rules.items[i];

			if (action_of(rule) != action || packets_check_rule(rule, &ignored) < 0)
				continue;
			if (packets->rule_count == SF_MAX_PACKET_RULES)
				return error_code(err, E2BIG,
						  "cgroup BPF carries at most %d conditions",
						  SF_MAX_PACKET_RULES);
			struct sf_packet_rule *slot = &packets->rules[packets->rule_count];

			*slot = (struct sf_packet_rule){ .index = i, .action = action };
			memcpy(slot->endpoints, rule->endpoints, sizeof(slot->endpoints));
			packets->slots_of[action] |= UINT64_C(1) << packets->rule_count++;
		}
	}
	return 0;
}

static int load_programs(struct packets *packets, struct error *err)
{
	struct packets_bpf *skeleton = packets->skeleton = packets_bpf__open();

	if (!skeleton)
		return error_sys(err, "cannot open the cgroup BPF programs");
	skeleton->rodata->rule_count = packets->rule_count;
	bpf_map__set_max_entries(skeleton->maps.reports, packets->slots_of[SF_PACKET_DELAY]
								 ? RING_FOR_DELAYS
								 : RING_FOR_RESETS);
	bpf_program__set_autoload(skeleton->progs.sysfault_out, packets->slots_of[SF_PACKET_RESET]);
	if (packets_bpf__load(skeleton) < 0) {
		error_fill_errno(err, "the kernel refused the cgroup BPF programs");
		return error_hint(err,
				  err->code == EPERM
					  ? "they need root, or CAP_BPF, CAP_PERFMON and "
					    "CAP_NET_ADMIN"
					  : "they need CONFIG_CGROUP_BPF and "
					    "CONFIG_DEBUG_INFO_BTF; SYSFAULT_DEBUG=1 shows the "
					    "verifier's log");
	}
	memcpy(skeleton->bss->rules, packets->rules, sizeof(packets->rules));
	packets->engine.program = &skeleton->bss->program;
	return 0;
}

static int attach_program(struct bpf_program *program, const struct cgroup *cgroup,
			  struct bpf_link **out, struct error *err)
{
	if (!bpf_program__autoload(program) ||
	    (*out = bpf_program__attach_cgroup(program, cgroup->fd)))
		return 0;
	return error_sys(err, "cannot attach a BPF program to %s", cgroup->path);
}

static int attach_programs(struct packets_bpf *skeleton, const struct cgroup *cgroup,
			   struct error *err)
{
	if (attach_program(skeleton->progs.sysfault_in, cgroup, &skeleton->links.sysfault_in, err) <
	    0)
		return -1;
	return attach_program(skeleton->progs.sysfault_out, cgroup, &skeleton->links.sysfault_out,
			      err);
}

int packets_open(const struct packets_config *config, struct engine **out, struct error *err)
{
	static const struct engine_ops ops = {
		.accepts = accepts,
		.load = load,
		.poll = update,
		.sync = sync_engine,
		.carries = carries,
		.hold = hold_of,
		.packet_losses = losses,
		.close = close_packets,
	};
	struct packets *packets = NEW(struct packets);
	AUTO(engine_close_at) struct engine *engine = &packets->engine;

	*engine = (struct engine){ .ops = &ops, .name = "ebpf", .hook = PACKETS_HOOK, .fd = -1 };
	packets->target.cgroup = *config->cgroup;
	packets->is_running = config->is_running;
	libbpf_log_if_debugging();
	if (choose_rules(packets, config->rules, err) < 0 || load_programs(packets, err) < 0 ||
	    reach_check(&packets->target, packets->rules, packets->rule_count, err) < 0 ||
	    (!config->dry_run && attach_programs(packets->skeleton, config->cgroup, err) < 0))
		return -1;
	*out = TAKE(engine);
	return 0;
}
