#include "ebpf/ring.h"

#include "base/path.h"
#include "ebpf/stacks.h"
#include "engine/compile.h"

#include <bpf/libbpf.h>

/* More than the largest ring holds, so one drain empties a ring that nobody writes to. */
#define MAX_BATCH 40000

struct ebpf_ring {
	struct ring_buffer *buffer;
	struct engine_run run;
	struct ebpf_stacks *stacks; /* if stacks are wanted */
	bool live;
	unsigned taken;
	pid_t ended[8]; /* the latest processes whose exit was delivered */
	unsigned ended_count;
};

/* Threads that end together may each report the end of their process. */
static bool is_repeat(struct ebpf_ring *ring, const struct sf_event *raw)
{
	for (size_t i = 0; i < COUNT_OF(ring->ended); i++) {
		if (ring->ended[i] != (pid_t)raw->pid)
			continue;
		if (raw->type == SF_EVENT_EXIT)
			return true;
		if (raw->type == SF_EVENT_START)
			ring->ended[i] = 0;
	}
	if (raw->type == SF_EVENT_EXIT)
		ring->ended[ring->ended_count++ % COUNT_OF(ring->ended)] = (pid_t)raw->pid;
	return false;
}

static void decode_call(const struct ebpf_ring *ring, const struct sf_event *raw,
			struct event *event)
{
	event->call = compile_call_at(raw->call);
	event->abi = raw->call / SF_NUMBERS;
	event->fd_kind = raw->fd_kind;
	memcpy(event->args, raw->args, sizeof(event->args));
	if (raw->type == SF_EVENT_SAMPLE)
		event->on = raw->on;
	if (raw->data_length && event->call && !event->on.socket &&
	    !after_prefix(event->call->args, "fa")) {
		event->text = raw->text + raw->text_length;
		event->text_length = raw->data_length;
	}
	if (raw->type == SF_EVENT_FAULT) {
		event->rule = &ring->run.rules->rules.items[raw->rule];
		/* A refused brk has no errno. */
		if (!event->rule->condition || !event->call ||
		    !syscall_is_among(event->call, "brk"))
			event->action = rule_action(event->rule, 0);
		return;
	}
	event->returned = raw->returned;
	event->result = raw->result;
	event->duration_ns = raw->duration_ns;
}

static void deliver(const struct ebpf_ring *ring, const struct sf_event *raw, size_t size)
{
	static const enum event_type types[] = {
		[SF_EVENT_FAULT] = EVENT_FAULT,	  [SF_EVENT_CALL] = EVENT_CALL,
		[SF_EVENT_START] = EVENT_START,	  [SF_EVENT_EXEC] = EVENT_EXEC,
		[SF_EVENT_EXIT] = EVENT_EXIT,	  [SF_EVENT_ERROR] = EVENT_ERROR,
		[SF_EVENT_SAMPLE] = EVENT_SAMPLE,
	};
	AUTO_FREE char *text = xstrndup(raw->text, raw->text_length);
	AUTO_FREE char *path = text[0] == '/' ? path_join("/", text) : NULL;
	AUTO_FREE char *address = NULL;
	struct event event = {
		.type = types[raw->type],
		.time_ns = raw->time_ns,
		.pid = (pid_t)raw->pid,
		.tid = (pid_t)raw->tid,
		.inner_pid = (pid_t)raw->inner_pid,
		.inner_tid = (pid_t)raw->inner_tid,
		.comm = raw->comm,
		.path = path,
	};

	if (event.type == EVENT_START) {
		event.other_pid = (pid_t)raw->result;
	} else if (event.type == EVENT_EXIT) {
		event.wait_status = (int)raw->result;
	} else if (event.type == EVENT_EXEC) {
		event.path = text;
	} else {
		decode_call(ring, raw, &event);
		if (!event.call)
			return;
		if (raw->data_length && !event.text)
			event.address = address =
				socket_address_text(raw->text + raw->text_length, raw->data_length);
	}
	if (size == sizeof(struct sf_stacked_event) && ring->stacks)
		event.stack = ebpf_stacks_unwind(ring->stacks, &event, (const void *)raw);
	ring->run.sink.take(ring->run.sink.context, &event);
}

static int take_record(void *context, void *data, size_t size)
{
	struct ebpf_ring *ring = context;
	const struct sf_event *raw = data;

	if (!ring->live)
		return 0;
	if (ring->stacks)
		ebpf_stacks_track(ring->stacks, raw);
	if (raw->type != SF_EVENT_MAPPING && !is_repeat(ring, raw))
		deliver(ring, raw, size);
	return ++ring->taken < MAX_BATCH ? 0 : -EAGAIN;
}

int ebpf_ring_open(int fd, int python_layouts, const struct engine_run *run, struct ebpf_ring **out,
		   struct error *err)
{
	struct ebpf_ring *ring = NEW(struct ebpf_ring);

	ring->run = *run;
	ring->buffer = ring_buffer__new(fd, take_record, ring, NULL);
	if (!ring->buffer) {
		error_fill_errno(err, "cannot map the eBPF ring buffer");
		free(ring);
		return -1;
	}
	ring_buffer__consume(ring->buffer);
	if (python_layouts >= 0)
		ring->stacks = ebpf_stacks_new(python_layouts);
	ring->live = true;
	*out = ring;
	return 0;
}

void ebpf_ring_add_processes(struct ebpf_ring *ring, const char *root, const struct pids *pids)
{
	if (ring->stacks)
		ebpf_stacks_add_processes(ring->stacks, root, pids);
}

struct ebpf_stacks *ebpf_ring_stacks(struct ebpf_ring *ring)
{
	return ring->stacks;
}

bool ebpf_ring_drain(struct ebpf_ring *ring)
{
	ring->taken = 0;
	ring_buffer__consume(ring->buffer);
	if (ring->stacks)
		ebpf_stacks_poll(ring->stacks);
	if (ring->taken && ring->run.sink.flush)
		ring->run.sink.flush(ring->run.sink.context);
	return ring->taken < MAX_BATCH;
}

void ebpf_ring_close(struct ebpf_ring *ring)
{
	if (!ring)
		return;
	ring_buffer__free(ring->buffer);
	if (ring->stacks)
		ebpf_stacks_free(ring->stacks);
	free(ring);
}
