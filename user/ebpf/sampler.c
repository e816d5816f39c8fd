#include "ebpf/sampler.h"

#include "base/clock.h"
#include "ebpf/sleepers.h"
#include "observe/peer_gaps.h"

#include "sysfault.skel.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>

#define POLL_INTERVAL (20 * MILLISECOND)
#define STACKS_INTERVAL (50 * MILLISECOND) /* for which SF_STACK_QUOTA counts */
#define SITES_INTERVAL (250 * MILLISECOND) /* for which SF_SITE_QUOTA counts */
#define SCAN_INTERVAL SECOND
#define SCAN_INTERVAL_IN_GAP (100 * MILLISECOND)
#define SCAN_SHARE 50 /* scans take at most one part in so many of the time */

/* The calls that the tracepoints may slow. A window ends when they are used up. */
#define CALLS_A_SECOND 30000
#define MOST_CALLS 60000
#define CALLS_TO_REOPEN 15000

struct sampler {
	struct sysfault_bpf *skeleton;
	struct sf_sampling *sampling;
	struct engine_run run;
	struct attach_target target; /* only a cgroup, which it does not own */
	size_t rule_count, indexes[SF_SAMPLED_RULES];
	struct peer_rule rules[SF_SAMPLED_RULES];
	struct peer_waits *waits;
	struct sleepers sleepers;
	struct bpf_link *iterator, *entries, *returns; /* the last two only in a window */

	int64_t calls_left;
	uint64_t counted_calls, counted_ns, opened_ns, lost_events;
	uint64_t next_stacks_ns, next_sites_ns, next_scan_ns;
};

static const struct {
	enum sf_role role;
	const char *calls;
} roles[] = {
	{ SF_ROLE_WAIT_FOR_ANY, "epoll_wait epoll_pwait epoll_pwait2" },
	{ SF_ROLE_ACCEPT, "accept accept4" },
	{ SF_ROLE_RESTART, "restart_syscall" },
	{ SF_ROLE_CONNECT, "connect" },
	{ SF_ROLE_SEND, "write writev sendto sendmsg sendmmsg sendfile" },
	{ SF_ROLE_RECEIVE, "read readv recvfrom recvmsg recvmmsg splice" },
	{ SF_ROLE_POLL, "poll ppoll" },
	{ SF_ROLE_SELECT, "select pselect6" },
	{ SF_ROLE_ERROR_QUERY, "getsockopt" },
	{ SF_ROLE_CLOSE, "close" },
};

size_t sampler_rule_count(const struct engine *injector, const struct ruleset *rules)
{
	size_t count = 0;

	for (size_t i = 0; i < rules->rules.count; i++)
		count += engine_rule_on_packets(injector, i);
	return count;
}

void sampler_configure(struct sysfault_bpf *skeleton, size_t rule_count)
{
	struct bpf_program *const programs[] = { skeleton->progs.sample_entered,
						 skeleton->progs.sample_returned,
						 skeleton->progs.list_sleepers };

	skeleton->rodata->sampled_rules = MIN(rule_count, SF_SAMPLED_RULES);
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		bpf_program__set_autoload(programs[i], rule_count);
		bpf_program__set_autoattach(programs[i], false);
	}
	if (rule_count)
		return;
	bpf_map__set_value_size(skeleton->maps.sampling_state, sizeof(uint64_t));
	bpf_map__set_max_entries(skeleton->maps.tracked_sockets, 1);
}

static void describe_calls(struct sf_sampling *sampling)
{
	for (size_t i = 0; i < syscall_count(); i++) {
		const struct syscall *call = syscall_at(i);

		for (size_t row = 0; row < COUNT_OF(roles); row++) {
			if (!syscall_is_among(call, roles[row].calls))
				continue;
			for (int abi = 0; abi < ABI_COUNT; abi++)
				if (call->number[abi] >= 0)
					sampling->roles[SF_CALL_INDEX(abi, call->number[abi])] =
						roles[row].role;
		}
	}
}

static void describe_rules(struct sampler *sampler)
{
	const struct ruleset *set = sampler->run.rules;
	const struct engine *injector = sampler->run.sampled_engine;

	for (size_t i = 0; i < set->rules.count && sampler->rule_count < SF_SAMPLED_RULES; i++) {
		if (!engine_rule_on_packets(injector, i))
			continue;
		size_t slot = sampler->rule_count++;

		sampler->indexes[slot] = i;
		sampler->rules[slot] = (struct peer_rule){ &set->rules.items[i],
							   .health = &injector->stats->health[i] };
		memcpy(sampler->sampling->endpoints[slot], set->rules.items[i].endpoints,
		       sizeof(sampler->sampling->endpoints[slot]));
	}
}

static void close_window(struct sampler *sampler)
{
	bpf_link__destroy(TAKE(sampler->entries));
	bpf_link__destroy(TAKE(sampler->returns));
}

static bool open_window(struct sampler *sampler)
{
	memset(sampler->sampling->threads, 0, sizeof(sampler->sampling->threads));
	sampler->returns = bpf_program__attach(sampler->skeleton->progs.sample_returned);
	if (sampler->returns)
		sampler->entries = bpf_program__attach(sampler->skeleton->progs.sample_entered);
	if (!sampler->entries)
		close_window(sampler);
	sampler->opened_ns = clock_now();
	sampler->next_scan_ns = 0;
	return sampler->entries;
}

int sampler_open(struct sysfault_bpf *skeleton, const struct engine_run *run,
		 const struct cgroup *cgroup, struct sampler **out, struct error *err)
{
	void *shared = mmap(NULL, sizeof(struct sf_sampling), PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(skeleton->maps.sampling_state), 0);

	if (shared == MAP_FAILED)
		return error_sys(err, "cannot map the state of the samples");
	struct sampler *sampler = *out = NEW(struct sampler);

	*sampler = (struct sampler){ skeleton,
				     shared,
				     *run,
				     .target.cgroup = *cgroup,
				     .calls_left = MOST_CALLS,
				     .counted_ns = clock_now() };
	describe_calls(sampler->sampling);
	describe_rules(sampler);
	sampler->waits = peer_waits_new(sampler->rules, sampler->rule_count, run->sink);
	sampler->iterator = bpf_program__attach_iter(skeleton->progs.list_sleepers, NULL);
	if (!sampler->iterator || !open_window(sampler))
		return error_sys(err, "cannot attach the eBPF programs that take samples");
	sampler->sleepers = (struct sleepers){ bpf_link__fd(sampler->iterator),
					       bpf_map__fd(skeleton->maps.tracked_sockets), shared,
					       .rule_count = sampler->rule_count };
	return 0;
}

static bool asks_not_to_block(const struct event *call)
{
	if (syscall_is_among(call->call, "poll"))
		return !(uint32_t)call->args[2];
	if (syscall_is_among(call->call, "recvmsg sendmsg"))
		return call->args[2] & MSG_DONTWAIT;
	return syscall_is_among(call->call, "recvfrom sendto recvmmsg sendmmsg") &&
	       call->args[3] & MSG_DONTWAIT;
}

static void take(void *context, const struct event *event)
{
	struct sampler *sampler = context;
	struct event call = *event;

	if (call.on.socket && asks_not_to_block(&call))
		call.on.may_block = false;
	if (call.type == EVENT_SAMPLE || call.type == EVENT_EXIT)
		peer_waits_take(sampler->waits, &call);
}

struct event_sink sampler_sink(struct sampler *sampler)
{
	return (struct event_sink){ take, NULL, sampler };
}

/* Returns whether some rule has begun since the last time. */
static bool update_rules(struct sampler *sampler)
{
	const struct engine *injector = sampler->run.sampled_engine;
	bool has_begun = false;

	for (size_t i = 0; i < sampler->rule_count; i++) {
		struct peer_rule *rule = &sampler->rules[i];
		struct rule_hold hold = engine_rule_hold(injector, sampler->indexes[i]);

		has_begun |= hold.begin_ns != rule->hold.begin_ns;
		rule->hold = hold;
		rule->has_fired = engine_rule_counts(injector, sampler->indexes[i]).fired;
	}
	return has_begun;
}

/* Whether some rule has held at or after that time. */
static bool has_held_since(const struct sampler *sampler, uint64_t time_ns)
{
	for (size_t i = 0; i < sampler->rule_count; i++) {
		struct rule_hold hold = sampler->rules[i].hold;

		if (hold.begin_ns && (!hold.end_ns || hold.end_ns > time_ns))
			return true;
	}
	return false;
}

static void renew_quotas(struct sampler *sampler, uint64_t now)
{
	if (now >= sampler->next_stacks_ns) {
		sampler->sampling->stacks = 0;
		sampler->next_stacks_ns = now + STACKS_INTERVAL;
	}
	if (now >= sampler->next_sites_ns) {
		memset(sampler->sampling->sites, 0, sizeof(sampler->sampling->sites));
		sampler->next_sites_ns = now + SITES_INTERVAL;
	}
}

static void count_calls(struct sampler *sampler, uint64_t now)
{
	uint64_t earned =
		(now - sampler->counted_ns) / MICROSECOND * CALLS_A_SECOND / (SECOND / MICROSECOND);
	uint64_t total = 0;

	for (size_t i = 0; i < SF_STRIPES; i++)
		total += sampler->sampling->calls[i].count;
	sampler->calls_left += (int64_t)earned - (int64_t)(total - sampler->counted_calls);
	sampler->calls_left = MIN(sampler->calls_left, MOST_CALLS);
	sampler->counted_calls = total;
	sampler->counted_ns = now;
}

/* The requests that were under way, with no stack of their own, when a rule began. */
static void take_unsampled_requests(struct sampler *sampler)
{
	int map = sampler->sleepers.tracked_sockets;
	struct sf_tracked_socket tracked;
	uint64_t inode = 0;

	for (size_t i = 0; i < SF_SAMPLED_SOCKETS && !bpf_map_get_next_key(map, &inode, &inode);
	     i++) {
		if (bpf_map_lookup_elem(map, &inode, &tracked) < 0 ||
		    tracked.tracking != SF_UNSAMPLED || tracked.time_ns < sampler->opened_ns)
			continue;
		AUTO_FREE char *address = socket_address_text(&tracked.peer, sizeof(tracked.peer));
		const struct event request = { .time_ns = tracked.time_ns,
					       .pid = (pid_t)tracked.pid,
					       .tid = (pid_t)tracked.tid,
					       .inner_tid = (pid_t)tracked.inner_tid,
					       .address = address,
					       .on = tracked.call };

		tracked.tracking = SF_SAMPLED;
		if (bpf_map_update_elem(map, &inode, &tracked, BPF_EXIST) == 0)
			peer_gap_take_request(sampler->waits, &request);
	}
}

/* `is_blind`: there are no events of the time since the previous scan. */
static void scan(struct sampler *sampler, struct ebpf_ring *ring, bool is_blind)
{
	AUTO(text_free) struct text list = { 0 };
	AUTO(pids_free) struct pids processes = { 0 };
	uint64_t now = clock_now(), used = clock_read(CLOCK_THREAD_CPUTIME_ID);
	bool is_whole = sleepers_list(&sampler->sleepers, &list);

	attach_target_processes(&sampler->target, -1, &processes);
	used = clock_read(CLOCK_THREAD_CPUTIME_ID) - used;
	ebpf_ring_drain(ring);
	sleepers_report(&sampler->sleepers, &list, now, &processes, ebpf_ring_stacks(ring),
			sampler->waits);
	if (is_blind && is_whole)
		peer_gap_check(sampler->waits, now);
	sampler->next_scan_ns = now + MAX(sampler->entries ? SCAN_INTERVAL : SCAN_INTERVAL_IN_GAP,
					  used * SCAN_SHARE);
}

uint64_t sampler_poll(struct sampler *sampler, struct ebpf_ring *ring, uint64_t lost_events)
{
	uint64_t now = clock_now();
	bool was_holding = has_held_since(sampler, now);
	bool has_begun = update_rules(sampler), holds = has_held_since(sampler, now);
	bool is_blind = !sampler->entries;

	count_calls(sampler, now);
	if (has_begun || was_holding != holds) {
		sampler->calls_left =
			has_begun ? MOST_CALLS : MAX(sampler->calls_left, CALLS_TO_REOPEN);
		sampler->next_stacks_ns = sampler->next_sites_ns = sampler->next_scan_ns = 0;
		sleepers_forget(&sampler->sleepers);
	}
	renew_quotas(sampler, now);
	if (sampler->entries && (sampler->calls_left < 0 || lost_events != sampler->lost_events))
		close_window(sampler);
	sampler->lost_events = lost_events;
	if (!ebpf_ring_drain(ring))
		return now;
	if (!sampler->entries && !is_blind)
		peer_gap_begin(sampler->waits);
	/* A busy target is left alone while no rule holds, except to see it recover. */
	if (is_blind && sampler->calls_left >= CALLS_TO_REOPEN &&
	    has_held_since(sampler, now - MIN(now, SECOND)))
		open_window(sampler);
	if (now >= sampler->next_scan_ns && (holds || was_holding)) {
		scan(sampler, ring, is_blind);
		if (sampler->entries && !is_blind)
			take_unsampled_requests(sampler);
	}
	peer_waits_tick(sampler->waits, now);
	if (sampler->run.sink.flush)
		sampler->run.sink.flush(sampler->run.sink.context);
	return now + POLL_INTERVAL;
}

void sampler_finish(struct sampler *sampler)
{
	peer_waits_finish(sampler->waits);
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	close_window(sampler);
	bpf_link__destroy(sampler->iterator);
	sleepers_forget(&sampler->sleepers);
	peer_waits_free(sampler->waits);
	munmap(sampler->sampling, sizeof(*sampler->sampling));
	free(sampler);
}
