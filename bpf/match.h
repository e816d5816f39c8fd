/*
 * Decides whether a call gets a fault. Compiled into the BPF programs, the ptrace engine and the
 * unit tests. The including file defines the sf_host_ functions, which are called only when a rule
 * needs their result.
 */
#pragma once

#include "condition_tests.h"
#include "layout.h"
#include "sockets.h"

#define SF_NO_RULE (-1)

struct sf_call {
	__u64 args[SF_ARGS];
	__u64 paths;  /* valid once paths_known */
	__s64 result; /* if not 0, it replaces the result of the rule that fires */
	__u32 index;  /* SF_CALL_INDEX */
	__s32 winner;
	__u8 paths_known, unreadable, fd_kind_known, fd_kind;
	__u8 ignored_args; /* a bit for each one whose file sf_host_paths leaves out */
	__u8 unused[3];
};

/* Adds one to the binding's counter in this thread or process, and returns it. 0 on failure. */
static __u64 sf_host_count(struct sf_call *call, __u32 binding, enum sf_scope scope);
/*
 * Sets a bit in call->paths for each of the program's paths that the call names, or names something
 * under. Returns false if a name could not be read.
 */
static bool sf_host_paths(struct sf_program *program, struct sf_call *call);
static enum sf_fd_kind sf_host_fd_kind(struct sf_call *call, int fd);
/* Fills in a zeroed `socket`. Returns 1 for an IPv4 or IPv6 socket, 0 if not, and -1 if unknown. */
static int sf_host_socket(struct sf_call *call, int fd, struct sf_socket *socket);
/* Copies from the thread's memory. */
static bool sf_host_read(struct sf_call *call, __u64 address, void *out, __u32 size);
/* The thread's name, padded with NULs. */
static void sf_host_comm(struct sf_call *call, __u64 comm[2]);
/* The word at a place of layout.h; 0 if it cannot be read. */
static __u64 sf_host_word(struct sf_call *call, __u32 place);
/* The id of the call's site, by unwinding. */
static __u64 sf_host_site(struct sf_call *call);
/* How many bytes the call asks to move. */
static __u64 sf_host_length(struct sf_call *call);
static __u64 sf_host_now(void);
/*
 * Whether the call meets the condition, which is the rule with that index. It has passed the rule's
 * filters and sf_args_pass, and gets the fault if this says so.
 */
static bool sf_host_meets(struct sf_program *program, struct sf_call *call, __u32 rule,
			  enum sf_test test);

SF_INLINE struct sf_call_info *sf_info(struct sf_program *program, const struct sf_call *call)
{
	return &program->calls[SF_BELOW(call->index, SF_MAX_CALLS)];
}

SF_GLOBAL int sf_digest_slot(struct sf_call *call, struct sf_digest *digest, __u32 slot)
{
	if (call && digest)
		sf_digest_add(digest, slot, sf_host_word(call, SF_SLOT_PLACE(slot)));
	return 0;
}

SF_GLOBAL int sf_layout_matches(struct sf_layout *layout, struct sf_call *call)
{
	struct sf_digest digest = { 0 };

	if (!layout || !call)
		return false;
	for (__u32 i = 0; i < SF_MAX_FRAMES && i < layout->frames; i++)
		sf_digest_slot(call, &digest, layout->slots[i]);
	return (__u32)digest.value == layout->digest;
}

SF_INLINE bool sf_site_matches(struct sf_program *program, const struct sf_rule *rule,
			       struct sf_call *call)
{
	if (!rule->layouts)
		return sf_host_site(call) == rule->site;
	for (__u32 i = 0; i < SF_SITE_LAYOUTS && i < rule->layouts; i++)
		if (sf_layout_matches(
			    &program->layouts[SF_BELOW(rule->first_layout + i, SF_MAX_LAYOUTS)],
			    call))
			return true;
	return false;
}

SF_GLOBAL int sf_args_match(struct sf_rule *rule, struct sf_call_info *info, struct sf_call *call)
{
	if (!rule || !info || !call)
		return false;
	for (int i = 0; i < SF_ARGS; i++) {
		__u64 difference = (call->args[i] ^ rule->arg_value[i]) & rule->arg_mask[i];
		char kind = info->args[i];

		/* The kernel ignores the upper half of an int, and callers leave anything there. */
		if (kind == 'i' || kind == 'f' || kind == 'd' ||
		    call->index / SF_NUMBERS == SF_ABI_32)
			difference = (__u32)difference;
		if (difference)
			return false;
	}
	return true;
}

SF_INLINE bool sf_comm_matches(const struct sf_rule *rule, struct sf_call *call)
{
	__u64 comm[2] = { 0 };

	sf_host_comm(call, comm);
	return comm[0] == rule->comm[0] && comm[1] == rule->comm[1];
}

SF_INLINE __u8 sf_fd_kind(const struct sf_call_info *info, struct sf_call *call)
{
	__u64 arg = info->fd_arg;

	SF_OPAQUE(arg);
	if (!call->fd_kind_known && arg < SF_ARGS)
		call->fd_kind = sf_host_fd_kind(call, (int)call->args[arg]);
	call->fd_kind_known = true;
	return call->fd_kind;
}

SF_INLINE bool sf_paths_match(struct sf_program *program, const struct sf_rule *rule,
			      struct sf_call *call)
{
	if (!call->paths_known && !sf_host_paths(program, call)) {
		call->unreadable = true;
		__sync_fetch_and_add(&program->header.losses.unreadable, 1);
	}
	call->paths_known = true;
	/* The unreadable name could be one that --except protects. */
	if (call->unreadable)
		return false;
	return !(call->paths & rule->except) && (!rule->paths || call->paths & rule->paths);
}

/*
 * Overwrites `end` with the socket address that the call names, if it names one. Returns false if
 * that cannot be read.
 */
SF_INLINE bool sf_read_named_end(const struct sf_call_info *info, struct sf_call *call,
				 struct sf_sockaddr *end)
{
	__u64 arg = info->address_arg, address = 0;
	__u32 length = 0;

	SF_OPAQUE(arg);
	if (arg < SF_ARGS - 1) {
		address = call->args[arg];
		length = call->args[arg + 1];
	} else if (info->traits & SF_TRAIT_SENDS_MESSAGE) {
		__u32 words[3] = { 0 }; /* msg_name and msg_namelen */
		bool wide = call->index / SF_NUMBERS == SF_ABI_64;

		if (!sf_host_read(call, call->args[1], words, sizeof(words)))
			return false;
		address = words[0] | (wide ? (__u64)words[1] << 32 : 0);
		length = wide ? words[2] : words[1];
	}
	if (!address || !length)
		return true;
	end->family = 0;
	if (length >= SF_SOCKADDR_IPV4_SIZE &&
	    !sf_host_read(call, address, end, SF_SOCKADDR_IPV4_SIZE))
		return false;
	if (end->family != SF_AF_INET6)
		return true;
	if (length >= sizeof(*end))
		return sf_host_read(call, address, end, sizeof(*end));
	end->family = 0;
	return true;
}

/* Whether argument `arg` is a socket that meets peer= and local=. */
SF_GLOBAL int sf_socket_arg_matches(struct sf_program *program, struct sf_rule *rule,
				    struct sf_call *call, __u64 arg)
{
	if (!SF_USES(SF_FEATURE_SOCKETS) || !program || !rule || !call || arg >= SF_ARGS)
		return false;
	const struct sf_call_info *info = sf_info(program, call);
	struct sf_socket socket = { 0 };

	if (info->args[arg] != 'f')
		return false;
	int found = sf_host_socket(call, (int)call->args[arg], &socket);
	struct sf_sockaddr *named = info->traits & SF_TRAIT_BINDS ? &socket.ends[SF_END_LOCAL]
								  : &socket.ends[SF_END_PEER];

	if (found > 0 && sf_read_named_end(info, call, named))
		return sf_socket_matches(rule->endpoints, &socket);
	if (found)
		__sync_fetch_and_add(&program->header.losses.unknown_ends, 1);
	return false;
}

SF_INLINE bool sf_has_endpoints(const struct sf_rule *rule)
{
	return SF_USES(SF_FEATURE_SOCKETS) &&
	       rule->endpoints[SF_END_PEER].given | rule->endpoints[SF_END_LOCAL].given;
}

SF_INLINE bool sf_endpoints_match(struct sf_program *program, struct sf_rule *rule,
				  struct sf_call *call)
{
	for (__u64 arg = 0; arg < SF_ARGS; arg++)
		if (sf_socket_arg_matches(program, rule, call, arg))
			return true;
	return false;
}

SF_INLINE bool sf_is_condition(const struct sf_rule *rule)
{
	return SF_USES(SF_FEATURE_CONDITIONS) && rule->is_condition;
}

/* fd= and site=. */
SF_INLINE bool sf_place_matches(struct sf_program *program, const struct sf_rule *rule,
				struct sf_call *call)
{
	if (rule->fd_kinds && !(rule->fd_kinds & sf_fd_kind(sf_info(program, call), call)))
		return false;
	return !(rule->flags & SF_RULE_SITE) || sf_site_matches(program, rule, call);
}

/* The cheapest checks come first. */
SF_GLOBAL int sf_filters_match(struct sf_program *program, struct sf_rule *rule,
			       struct sf_call *call)
{
	if (!program || !rule || !call)
		return false;
	if (rule->flags & SF_RULE_ARGS && !sf_args_match(rule, sf_info(program, call), call))
		return false;
	if (rule->flags & SF_RULE_COMM && !sf_comm_matches(rule, call))
		return false;
	/* A condition's site is only where it begins. */
	if (!(sf_is_condition(rule) && rule->flags & SF_RULE_SITE) &&
	    !sf_place_matches(program, rule, call))
		return false;
	if (sf_has_endpoints(rule) && !sf_endpoints_match(program, rule, call))
		return false;
	return !(rule->paths | rule->except) || sf_paths_match(program, rule, call);
}

/* Whether the rule is paused, or still waits for its trigger to fire on an earlier call. */
SF_INLINE bool sf_is_inactive(const struct sf_program *program, const struct sf_rule *rule,
			      const struct sf_call *call)
{
	if (!(rule->flags & SF_RULE_WAITS) || rule->flags & SF_RULE_PAUSED)
		return rule->flags & SF_RULE_PAUSED;
	__u64 fired = program->rule_stats[SF_BELOW(rule->trigger, SF_MAX_RULES)].fired;

	return fired <= (call->winner == rule->trigger);
}

/* One test that lets an ordinary rule skip sf_is_inactive and sf_filters_match. */
SF_INLINE bool sf_has_filters(const struct sf_rule *rule)
{
	return (rule->flags &
		(SF_RULE_ARGS | SF_RULE_COMM | SF_RULE_SITE | SF_RULE_WAITS | SF_RULE_PAUSED)) |
	       rule->fd_kinds | rule->paths | rule->except | sf_has_endpoints(rule);
}

SF_INLINE bool sf_when_matches(struct sf_program *program, const struct sf_rule *rule,
			       struct sf_call *call, __u64 binding)
{
	__u64 count = rule->scope == SF_SCOPE_ALL
			      ? __sync_fetch_and_add(&program->binding_count[binding], 1) + 1
			      : sf_host_count(call, binding, rule->scope);

	if (!count)
		__sync_fetch_and_add(&program->header.losses.uncounted, 1);
	return count >= rule->first && count <= rule->last &&
	       (count - rule->first) % rule->step == 0;
}

SF_INLINE void sf_fire(const struct sf_rule *rule, struct sf_rule_stats *counts,
		       struct sf_call *call, __u64 number)
{
	if (__sync_fetch_and_add(&counts->fired, 1) < rule->max_faults || !rule->max_faults)
		call->winner = (__s32)number;
	else
		__sync_fetch_and_sub(&counts->fired, 1);
}

/* Of sendfile, splice and copy_file_range, the descriptor that they read from; else SF_ARGS. */
SF_INLINE __u32 sf_source_arg(const struct sf_call_info *info)
{
	return info->args[2] == 'f' ? 0 : info->args[1] == 'f' ? 1 : SF_ARGS;
}

SF_INLINE void sf_ignore_args(struct sf_call *call, __u8 bits)
{
	if (call->ignored_args != bits)
		call->paths = call->paths_known = 0;
	call->ignored_args = bits;
}

/* A copy needs space, and the right to write, only where it writes. */
SF_INLINE bool sf_condition_concerns(struct sf_program *program, struct sf_rule *rule,
				     struct sf_call *call, enum sf_test test)
{
	__u32 source = sf_source_arg(sf_info(program, call));

	if (!sf_args_pass(test, call->args))
		return false;
	if (source < SF_ARGS && (test == SF_TEST_GROWS_FILE || test == SF_TEST_WRITES_FILE))
		sf_ignore_args(call, 1 << source);
	bool concerns = sf_filters_match(program, rule, call);

	sf_ignore_args(call, 0);
	return concerns;
}

/* A condition begins at the call that when= and site= choose, and then holds at every site. */
SF_GLOBAL int sf_try_condition(struct sf_program *program, struct sf_call *call, __u32 index)
{
	if (!SF_USES(SF_FEATURE_CONDITIONS) || !program || !call)
		return 0;
	__u64 binding = SF_BELOW(index, SF_MAX_BINDINGS);
	__u64 number = SF_BELOW(program->binding_rule[binding], SF_MAX_RULES);
	struct sf_rule *rule = &program->rules[number];
	struct sf_rule_stats *counts = &program->rule_stats[number];
	enum sf_test test = program->binding_test[binding];
	bool awaits_site = !counts->began_ns && rule->flags & SF_RULE_SITE;

	if (sf_is_inactive(program, rule, call))
		return 0;
	if (awaits_site ? !sf_place_matches(program, rule, call)
			: !sf_condition_concerns(program, rule, call, test)) {
		__sync_fetch_and_add(&counts->filtered, 1);
		return 0;
	}
	__u64 earlier = __sync_fetch_and_add(&counts->matched, 1);

	if (!counts->began_ns && earlier + 1 < rule->first)
		return 0;
	if (!counts->began_ns)
		counts->began_ns = sf_host_now();
	if ((rule->duration_ns && sf_host_now() - counts->began_ns >= rule->duration_ns) ||
	    (awaits_site && !sf_condition_concerns(program, rule, call, test)) ||
	    (rule->flags & SF_RULE_PROBABILITY && sf_mix(rule->seed, earlier) >= rule->threshold) ||
	    (rule->max_faults && counts->fired >= rule->max_faults))
		return 0;
	if (call->winner != SF_NO_RULE)
		__sync_fetch_and_add(&counts->shadowed, 1);
	else if (sf_host_meets(program, call, number, test))
		sf_fire(rule, counts, call, number);
	return 0;
}

/* Counts the call for one rule, and makes that rule the winner if it is due and none has won. */
SF_INLINE void sf_try_binding(struct sf_program *program, struct sf_call *call, __u32 index)
{
	__u64 binding = SF_BELOW(index, SF_MAX_BINDINGS);
	__u64 number = SF_BELOW(program->binding_rule[binding], SF_MAX_RULES);
	struct sf_rule *rule = &program->rules[number];
	struct sf_rule_stats *counts = &program->rule_stats[number];

	if (sf_is_condition(rule)) {
		sf_try_condition(program, call, index);
		return;
	}
	if (sf_has_filters(rule)) {
		if (sf_is_inactive(program, rule, call))
			return;
		if (!sf_filters_match(program, rule, call)) {
			__sync_fetch_and_add(&counts->filtered, 1);
			return;
		}
	}
	__u64 earlier = __sync_fetch_and_add(&counts->matched, 1);

	if (rule->flags & SF_RULE_COUNTED && !sf_when_matches(program, rule, call, binding))
		return;
	/*
	 * The draw uses the rule's count. With a per-thread count, all children of a server would
	 * draw the same values.
	 */
	if (rule->flags & SF_RULE_PROBABILITY && sf_mix(rule->seed, earlier) >= rule->threshold)
		return;
	if (rule->max_faults && counts->fired >= rule->max_faults)
		return;
	if (rule->short_length && sf_host_length(call) <= rule->short_length)
		return;
	if (call->winner != SF_NO_RULE)
		__sync_fetch_and_add(&counts->shadowed, 1);
	else
		sf_fire(rule, counts, call, number);
}

SF_GLOBAL int sf_try_one_of_many(struct sf_program *program, struct sf_call *call, __u32 index)
{
	if (program && call)
		sf_try_binding(program, call, index);
	return 0;
}

/*
 * Returns the rule that fires, or SF_NO_RULE. `call` has its index and arguments and is otherwise
 * zero. No call has more than `max` bindings.
 */
SF_INLINE int sf_match(struct sf_program *program, struct sf_call *call, __u32 max)
{
	const struct sf_call_info *info = sf_info(program, call);

	call->winner = SF_NO_RULE;
	/* One rule on each call is the usual case, and needs neither a loop nor a function call. */
	if (max == 1 && info->bindings)
		sf_try_binding(program, call, info->first_binding);
	for (__u32 i = 0; max > 1 && i < max && i < info->bindings; i++)
		sf_try_one_of_many(program, call, info->first_binding + i);
	return call->winner;
}
