/* Whether a call passes a rule's filters, such as -P, peer= and site=. */
#pragma once

#include "call.h"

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
		return sf_host_is_at_site(call, rule->site);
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
