/*
 * Records samples of the calls on the sockets that conditions on packets concern, with their stacks
 * and the thread's next calls. No thread is stopped. observe/peer_waits.h makes sense of them.
 */
#pragma once

#include "events.h"
#include "samples_abi.h"

#define SOL_SOCKET 1
#define SO_ERROR 4
#define IPPROTO_TCP 6
#define IPPROTO_UDP 17
#define NONBLOCKING_FILE 04000
#define POLL_INPUT 1

#define SITE_FRAMES 24
#define SITE_STACK_SIZE (64 << 10)
#define SMALLEST_STACK 2048    /* a goroutine's */
#define CALLS_AFTER_REQUEST 16 /* enough to see how the thread waits for the answer */

const volatile __u32 sampled_rules = 0;

/* These two are made tiny when they are not needed. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__uint(value_size, sizeof(struct sf_sampling));
} sampling_state SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, SF_SAMPLED_SOCKETS);
	__type(key, __u64);
	__type(value, struct sf_tracked_socket);
} tracked_sockets SEC(".maps");

TASK_STORAGE(python_stacks, struct sf_python_stack);

SF_INLINE struct sf_sampling *sampling_map_value(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&sampling_state, &only);
}

SF_INLINE __u16 *sampled_thread(struct sf_sampling *sampling)
{
	return &sampling->threads[SF_BELOW(current_tid(), SF_THREAD_SLOTS)];
}

/* Whether that is the only descriptor in the sets of a select that is being entered. */
SF_INLINE bool selects_only(const struct sf_call *call, int fd)
{
	__u64 word = (__u32)fd / 64 * sizeof(__u64);

	return (user_word(call->args[1] + word) | user_word(call->args[2] + word)) ==
	       1ULL << (fd & 63);
}

/* Sets the descriptor that the call uses, or -1, and refines its role. */
SF_INLINE void find_descriptor(const struct sf_call *call, bool entering,
			       struct sf_socket_call *out)
{
	out->fd = out->role >= SF_ROLE_CONNECT ? (int)call->args[0] : -1;
	if (out->role == SF_ROLE_POLL) {
		__u64 first = user_word(call->args[0]); /* a struct pollfd */

		out->fd = (__u32)call->args[1] == 1 ? (int)first : -1;
		out->for_input = first >> 32 & POLL_INPUT;
		out->may_block = true;
	} else if (out->role == SF_ROLE_SELECT) {
		out->fd = !entering || selects_only(call, out->fd - 1) ? out->fd - 1 : -1;
		out->for_input = call->args[1] && !call->args[2];
		out->may_block = true;
		out->role = SF_ROLE_POLL;
	} else if (out->role == SF_ROLE_ERROR_QUERY &&
		   ((__u32)call->args[1] != SOL_SOCKET || (__u32)call->args[2] != SO_ERROR)) {
		out->fd = -1;
		out->role = SF_ROLE_NONE;
	}
	if (out->role == SF_ROLE_POLL && out->fd < 0)
		out->role = SF_ROLE_WAIT_FOR_ANY;
}

SF_GLOBAL int sampled_rule_matches(struct sf_socket *socket, __u32 rule)
{
	if (!(records & SF_RECORD_SOCKETS))
		return false;
	struct sf_sampling *sampling = sampling_map_value();

	return sampling && socket &&
	       sf_socket_matches(sampling->endpoints[SF_BELOW(rule, SF_SAMPLED_RULES)], socket);
}

/* Returns whether the descriptor of `out` is a socket that some rule concerns, and describes it. */
SF_GLOBAL int find_socket(struct sf_program *program, struct sf_call *call,
			  struct sf_socket_call *out, struct sf_socket *ends)
{
	if (!(records & SF_RECORD_SOCKETS) || !program || !call || !out || !ends ||
	    !sf_host_socket(call, out->fd, ends))
		return false;
	if (out->role == SF_ROLE_CONNECT || out->role == SF_ROLE_SEND)
		sf_read_named_end(sf_info(program, call), call, &ends->ends[SF_END_PEER]);

	bool has_peer = ends->ends[SF_END_PEER].family;

	for (__u32 i = 0; i < sampled_rules && has_peer; i++)
		out->rules |= (__u64)(sampled_rule_matches(ends, i) & 1) << i;
	if (has_peer && !out->rules)
		return false;

	struct file *file = file_of(out->fd);
	struct socket *socket = BPF_CORE_READ(file, private_data);
	__u16 protocol = BPF_CORE_READ(socket, sk, sk_protocol);
	__u64 inode = BPF_CORE_READ(file, f_inode, i_ino);
	/* A UDP socket that is not connected has the peer of its latest request. */
	struct sf_tracked_socket *tracked =
		has_peer ? NULL : bpf_map_lookup_elem(&tracked_sockets, &inode);

	if (tracked) {
		out->rules = tracked->call.rules;
		ends->ends[SF_END_PEER] = tracked->peer;
	}
	if (!out->rules || (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
		return false;
	out->socket = inode;
	out->is_stream = protocol == IPPROTO_TCP;
	/* It inherits that from its listener. */
	out->is_accepted = BPF_CORE_READ(socket, sk, sk_max_ack_backlog) > 0;
	if (out->role != SF_ROLE_POLL)
		out->may_block = !(BPF_CORE_READ(file, f_flags) & NONBLOCKING_FILE);
	return true;
}

/* Tells most call stacks apart without unwinding: by depth, frame pointers and Python's frames. */
SF_GLOBAL int digest_site(struct sf_socket_call *out)
{
	if (!(records & SF_RECORD_SOCKETS) || !out)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = user_registers(task);
	struct sf_python_stack *python = STORAGE_OF(python_stacks, task);
	__u64 sp = regs->sp, frame = USER_FRAME(regs);
	__u64 site = sf_mix(USER_PC(regs), out->rules);

	if (python)
		copy_python_stack(python);
	if (python && python->depth) {
		/* An interpreter's own frames change as it optimizes the code. */
		for (__u32 i = 0; i < SITE_FRAMES && i < python->depth; i++)
			site = sf_mix(site + python->frames[i].code,
				      (__u32)python->frames[i].instruction);
		out->site = site;
		return 0;
	}
	site = sf_mix(site, sp % SMALLEST_STACK);
	for (__u32 i = 0; i < SITE_FRAMES && frame - sp < SITE_STACK_SIZE; i++) {
		site = sf_mix(site, user_word(frame + sizeof(__u64)));
		frame = user_word(frame);
	}
	out->site = site;
	return 0;
}

/* Each site has a quota, so that a busy one hides no rare one. */
SF_INLINE bool may_copy_stack(struct sf_sampling *sampling, __u64 site)
{
	__u8 *taken = &sampling->sites[SF_BELOW(site, SF_SAMPLED_SITES)];

	if (*taken >= SF_SITE_QUOTA || sampling->stacks >= SF_STACK_QUOTA)
		return false;
	++*taken;
	return true;
}

/* A call that is being entered or is returning. */
struct sample {
	struct sf_socket_call on;
	struct sf_socket ends;
	__s64 result;
	__u32 slot;
	bool returned, with_stack;
};

SF_GLOBAL int record_sample(struct sf_program *program, struct sf_call *call, struct sample *sample)
{
	if (!(records & SF_RECORD_SOCKETS) || !program || !call || !sample)
		return 0;
	struct scratch *scratch = event_scratch(&program->header);

	if (!scratch)
		return 0;
	struct sf_event *event = &scratch->event;

	describe_call(program, call, scratch);
	event->type = SF_EVENT_SAMPLE;
	event->on = sample->on;
	event->returned = sample->returned;
	event->result = sample->result;
	if (sample->on.socket) {
		event->text_length = 0;
		event->data_length = sizeof(struct sf_sockaddr);
		bpf_probe_read_kernel(event->text, sizeof(struct sf_sockaddr),
				      &sample->ends.ends[SF_END_PEER]);
	}
	if (!sample->with_stack || !submit_with_stack(event, sample->slot))
		submit_event(&program->header, sample->slot, event);
	return 0;
}

/* Older kernels take a map's key only from the stack, not from an argument of a global function. */
SF_INLINE struct sf_tracked_socket *find_tracked(__u64 inode)
{
	return bpf_map_lookup_elem(&tracked_sockets, &inode);
}

SF_INLINE void untrack(__u64 inode)
{
	bpf_map_delete_elem(&tracked_sockets, &inode);
}

SF_INLINE void track(const struct sample *sample, enum sf_tracking tracking)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct sf_tracked_socket tracked = { .call = sample->on,
						   .peer = sample->ends.ends[SF_END_PEER],
						   .time_ns = bpf_ktime_get_ns(),
						   .pid = visible_pid(task->group_leader),
						   .tid = visible_pid(task),
						   .inner_tid = pid_at(task, ~0U),
						   .tracking = tracking };
	__u64 inode = sample->on.socket;

	bpf_map_update_elem(&tracked_sockets, &inode, &tracked, BPF_ANY);
}

/* At the entry of a call on such a socket. Returns whether it must be recorded. */
SF_GLOBAL int choose_sample(struct sample *sample)
{
	if (!(records & SF_RECORD_SOCKETS) || !sample)
		return false;
	struct sf_sampling *sampling = sampling_map_value();
	struct sf_socket_call *on = &sample->on;
	struct sf_tracked_socket *tracked = find_tracked(on->socket);
	enum sf_tracking tracking = tracked ? tracked->tracking : SF_UNSAMPLED;
	bool requests = on->role == SF_ROLE_CONNECT || on->role == SF_ROLE_SEND;

	if (on->role == SF_ROLE_CLOSE)
		untrack(on->socket);
	if (!sampling || on->role == SF_ROLE_CLOSE || on->role == SF_ROLE_ERROR_QUERY)
		return tracking != SF_UNSAMPLED;
	if (!requests && tracking == SF_SAMPLED)
		return true;
	digest_site(on);
	sample->with_stack =
		(!requests && tracking == SF_SAMPLED_REQUEST) || may_copy_stack(sampling, on->site);
	sampling->stacks += sample->with_stack;
	if (sample->with_stack)
		track(sample, requests ? SF_SAMPLED_REQUEST : SF_SAMPLED);
	else if (requests && tracking == SF_UNSAMPLED)
		track(sample, SF_UNSAMPLED);
	return sample->with_stack;
}

SF_INLINE void follow_thread(__u16 *thread, __u16 calls)
{
	if ((*thread & SF_FOLLOW_MASK) < calls)
		*thread = (*thread & ~SF_FOLLOW_MASK) | calls;
}

SEC("tp_btf/sys_enter")
int sample_entered(__u64 *context)
{
	__u32 slot = 0;
	struct sf_program *program = current_program(&slot);
	struct sf_sampling *sampling = sampling_map_value();

	(void)context;
	if (!program || !sampling)
		return 0;
	struct sf_call call = { 0 };
	__u16 *thread = sampled_thread(sampling);
	__u16 left = *thread & SF_FOLLOW_MASK;

	sampling->calls[SF_BELOW(bpf_get_smp_processor_id(), SF_STRIPES)].count++;
	if (*thread)
		*thread = left - (left > 0);
	if (!read_call(program, &call))
		return 0;

	__u8 role = sampling->roles[SF_BELOW(call.index, SF_MAX_CALLS)];

	if (!left && role < SF_ROLE_CONNECT)
		return 0;
	struct sample sample = { .on.role = role, .slot = slot };

	find_descriptor(&call, true, &sample.on);

	bool chosen = sample.on.fd >= 0 && find_socket(program, &call, &sample.on, &sample.ends) &&
		      choose_sample(&sample);

	if (!chosen && !left)
		return 0;
	if (chosen)
		follow_thread(thread,
			      role == SF_ROLE_CLOSE ? SF_FOLLOW_CALLS : CALLS_AFTER_REQUEST);
	if ((sample.on.socket && role != SF_ROLE_CLOSE) || role == SF_ROLE_RESTART)
		*thread |= SF_THREAD_AWAITED;
	record_sample(program, &call, &sample);
	return 0;
}

/* At the return of a call on such a socket. Returns whether it must be recorded. */
SF_GLOBAL int end_sample(struct sample *sample)
{
	if (!(records & SF_RECORD_SOCKETS) || !sample)
		return false;
	struct sf_sampling *sampling = sampling_map_value();
	struct sf_socket_call *on = &sample->on;
	bool failed = sf_is_peer_error(sample->result);
	bool ends = failed || (on->role == SF_ROLE_RECEIVE && sample->result >= 0);
	struct sf_tracked_socket *tracked = find_tracked(on->socket);
	bool sampled = tracked && tracked->tracking != SF_UNSAMPLED;

	if (!sampling)
		return false;
	if (ends && tracked)
		untrack(on->socket);
	if (failed) {
		digest_site(on);
		sample->with_stack = may_copy_stack(sampling, sf_mix(on->site, 0));
		sampling->stacks += sample->with_stack;
	}
	if ((sampled || sample->with_stack) && (failed || (!ends && sample->result <= 0)))
		follow_thread(sampled_thread(sampling), SF_FOLLOW_CALLS);
	return sample->with_stack || (sampled && ends);
}

SEC("tp_btf/sys_exit")
int sample_returned(__u64 *context)
{
	__u32 slot = 0;
	struct sf_program *program = current_program(&slot);
	struct sf_sampling *sampling = sampling_map_value();
	struct sf_call call = { 0 };

	if (!program || !sampling || !read_call(program, &call))
		return 0;
	__u16 *thread = sampled_thread(sampling);
	__u8 role = sampling->roles[SF_BELOW(call.index, SF_MAX_CALLS)];
	bool awaited = *thread & SF_THREAD_AWAITED;
	__s64 result = is_i386(&call) ? sf_result_32((__s64)context[1]) : (__s64)context[1];

	if (!awaited && role != SF_ROLE_RECEIVE && role != SF_ROLE_ERROR_QUERY &&
	    !sf_is_peer_error(result))
		return 0;
	struct sample sample = {
		.on.role = role, .slot = slot, .returned = true, .result = result
	};

	if (awaited)
		*thread &= SF_FOLLOW_MASK;
	find_descriptor(&call, false, &sample.on);
	if (sample.on.role == SF_ROLE_ERROR_QUERY && !result)
		sample.result = -(__s64)(__s32)user_word(call.args[3]);
	if ((sample.on.fd >= 0 && find_socket(program, &call, &sample.on, &sample.ends) &&
	     end_sample(&sample)) ||
	    awaited)
		record_sample(program, &call, &sample);
	return 0;
}

/* Finds the threads that began to wait while the tracepoints were not attached. */
SEC("iter/task")
int list_sleepers(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct sf_sampling *sampling = sampling_map_value();

	if (!task || !sampling || !task->mm || !task->__state)
		return 0;
	struct pt_regs *regs = user_registers(task);
	struct sf_call call = { .index = call_index(task, regs) };

	if (call.index == NO_CALL ||
	    sampling->roles[SF_BELOW(call.index, SF_MAX_CALLS)] < SF_ROLE_RESTART)
		return 0;
	/* The stack has no room for it. Only one reader runs the iterator. */
	struct sf_sleeper *out = &sampling->sleeper;

	call_arguments(regs, &call);
	bpf_probe_read_kernel(out->registers, USER_REGISTERS * sizeof(__u64), regs);
	__builtin_memcpy(out->args, call.args, sizeof(out->args));
	out->thread_pointer = THREAD_POINTER(task);
	out->switches = task->nvcsw;
	out->pid = visible_pid(task->group_leader);
	out->tid = visible_pid(task);
	out->inner_pid = pid_at(task->group_leader, ~0U);
	out->inner_tid = pid_at(task, ~0U);
	out->call = call.index;
	bpf_probe_read_kernel_str(out->comm, sizeof(out->comm), task->comm);
	bpf_seq_write(context->meta->seq, out, sizeof(*out));
	return 0;
}
