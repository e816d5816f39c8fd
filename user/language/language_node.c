/* Node's frames come from the notes of node_preload.js, and not from V8's memory. */
#include "base/map.h"
#include "base/path.h"
#include "base/process.h"
#include "language/node_preload.h"
#include "language/node_request.h"

/* node::Start. Bun and Deno define much of Node's interface for addons, but not this. */
#define START_SYMBOL "_ZN4node5StartEiPPc"

struct node {
	char *unsupported;
	struct map
		running; /* by thread: each that runs JavaScript has a request, if an empty one */
	struct map pending; /* the requests to the pool, by thread and id */
};

static void *open_node(const struct loaded_module *module)
{
	if (!module_symbol(module, START_SYMBOL))
		return NULL;
	struct node *node = NEW(struct node);

	if (!node_preload_is_enabled(module->pid))
		node->unsupported = xstrdup("Node was started without sysfault's NODE_OPTIONS");
	return node;
}

static void close_node(void *state)
{
	struct node *node = state;

	free(node->unsupported);
	map_free(&node->running, node_request_free);
	map_free(&node->pending, node_request_free);
	free(node);
}

static void take_note(void *state, const struct stopped_thread *thread, const char *text)
{
	struct node *node = state;
	AUTO_JSON struct json_object *note = json_tokener_parse(text);
	uint32_t id = (uint32_t)json_number(note, "id");
	struct map *requests = id ? &node->pending : &node->running;
	uint64_t key = (uint64_t)id << 32 | (uint32_t)thread->tid;

	if (!node->unsupported && json_child(note, "unsupported"))
		node->unsupported = xstrdup(json_text(note, "unsupported"));
	node_request_free(map_remove(requests, key));
	if (!id || json_child(note, "frames"))
		map_put(requests, key, node_request_new(note, thread->tid));
}

static bool have_same_stack(const struct node_request *a, const struct node_request *b)
{
	return stack_id(a->stack.frames.items, a->stack.frames.count) ==
	       stack_id(b->stack.frames.items, b->stack.frames.count);
}

/* NULL also if the call may be that of either of two callers. */
static const struct node_request *find_pending(const struct node *node,
					       const struct stopped_thread *thread)
{
	AUTO(pool_call_free) struct pool_call call = pool_call_read(thread);
	const struct node_request *found = NULL;
	enum request_match best = MATCH_NONE;

	MAP_EACH(entry, &node->pending) {
		const struct node_request *request = entry->value;
		enum request_match match = node_request_match(request, &call);

		if (match > best) {
			found = request;
			best = match;
		} else if (match == best && found && !have_same_stack(found, request)) {
			found = NULL;
		}
	}
	/* A worker that was terminated has not ended its requests. */
	if (found && !proc_stat_read_thread(thread->pid, found->tid, &(struct proc_stat){ 0 }))
		return NULL;
	return found;
}

/* Whether memory is mapped or a lock is awaited during a request depends on the collector. */
static bool serves_request(const struct event *call)
{
	unsigned classes = call->call->classes;

	return call->abi == ABI_64 && !(classes & CLASS_MEMORY) &&
	       classes & (CLASS_FILE | CLASS_DESC | CLASS_NET | CLASS_PROCESS);
}

static void read_node(void *state, const struct stopped_thread *thread, struct source_frames *out)
{
	const struct node *node = state;
	const struct node_request *request = map_get(&node->running, thread->tid);

	out->unsupported = node->unsupported;
	if (node->unsupported || (thread->call && !serves_request(thread->call)))
		return;
	if (!request && thread->call && node->pending.count)
		request = find_pending(node, thread);
	if (request)
		out->stack = backtrace_copy(&request->stack);
}

/* Distributions build Node as a small program and shared libraries. */
static bool owns_module(const char *path)
{
	static const char *const libraries[] = { "libnode.so", "libuv.so", "libcares.so", "libicu",
						 "libstdc++.so" };
	const char *name = path_last(path);

	for (size_t i = 0; i < COUNT_OF(libraries); i++)
		if (after_prefix(name, libraries[i]))
			return true;
	return strcmp(name, "node") == 0 || strcmp(name, "nodejs") == 0;
}

static bool loads_code(const struct frame *frame)
{
	return after_prefix(frame->module, "node:internal/modules/");
}

const struct language_ops node_language = {
	.open = open_node,
	.close = close_node,
	.read = read_node,
	.owns_module = owns_module,
	.loads_code = loads_code,
	.take_note = take_note,
};
