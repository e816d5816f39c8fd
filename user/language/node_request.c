#include "language/node_request.h"

#include "base/path.h"
#include "base/process.h"
#include "language/node.h"

#include <limits.h>

#define TEMPLATE_END "XXXXXX"

static char *descriptor_name(pid_t tid, int fd)
{
	AUTO_FREE char *link = xformat("fd/%d", fd);

	return fd < 0 ? NULL : process_link(tid, link);
}

static void add_frame(struct backtrace *stack, struct json_object *fields)
{
	const char *file = json_string_at(fields, 0);
	uint64_t line = (uint32_t)json_object_get_int(json_at(fields, 2));
	uint64_t column = (uint32_t)json_object_get_int(json_at(fields, 3));

	backtrace_add(stack,
		      &(struct frame){ file, line << 32 | column, json_string_at(fields, 1), file,
				       line, LANGUAGE_JAVASCRIPT, .origin = node_origin(file) });
}

struct node_request *node_request_new(struct json_object *note, pid_t tid)
{
	struct json_object *frames = json_child(note, "frames"), *paths = json_child(note, "paths");
	struct node_request *request = NEW(struct node_request);

	request->tid = tid;
	request->calls = xstrdup(json_text(note, "calls"));
	request->fd = json_child(note, "fd") ? json_object_get_int(json_child(note, "fd")) : -1;
	request->fd_name = descriptor_name(tid, request->fd);
	for (size_t i = 0; i < json_count(paths); i++)
		strings_add(&request->paths, json_string_at(paths, i));
	for (size_t i = 0; i < json_count(frames) && i < MAX_SOURCE_FRAMES; i++)
		add_frame(&request->stack, json_at(frames, i));
	return request;
}

void node_request_free(void *value)
{
	struct node_request *request = value;

	if (!request)
		return;
	backtrace_free(&request->stack);
	free(request->calls);
	strings_free(&request->paths);
	free(request->fd_name);
	free(request);
}

struct pool_call pool_call_read(const struct stopped_thread *thread)
{
	const struct event *event = thread->call;
	int path_arg = syscall_find_arg(event->call, "p");
	int fd_arg = syscall_find_arg(event->call, "fd");
	struct pool_call call = { event->call, .fd = -1 };
	char path[PATH_MAX] = "";

	if (path_arg >= 0)
		memory_read(thread->tid, event->args[path_arg], path, sizeof(path) - 1);
	if (*path) {
		call.path = xstrdup(path);
	} else if (fd_arg >= 0) {
		call.fd = (int)event->args[fd_arg];
		call.fd_name = descriptor_name(thread->tid, call.fd);
		call.directory = process_link(thread->tid, "cwd");
	}
	return call;
}

void pool_call_free(struct pool_call *call)
{
	free(call->path);
	free(call->fd_name);
	free(call->directory);
}

/* One request makes a directory's parents too, and one for a temporary directory has a template. */
static bool makes_directory(const char *asked, const char *made)
{
	const char *rest = after_prefix(asked, made);
	size_t length = strlen(asked);

	return (rest && *rest == '/') ||
	       (has_suffix(asked, TEMPLATE_END) && strlen(made) == length &&
		strncmp(asked, made, length - strlen(TEMPLATE_END)) == 0);
}

static enum request_match match_path(const char *asked, const struct pool_call *call)
{
	if (call->path) {
		bool is_same = strcmp(asked, call->path) == 0 ||
			       (syscall_is_among(call->call, "mkdir mkdirat") &&
				makes_directory(asked, call->path));

		return is_same ? MATCH_EXACT : MATCH_NONE;
	}
	if (!call->fd_name || !call->directory)
		return MATCH_NONE;
	AUTO_FREE char *joined = path_join(call->directory, asked);
	AUTO_FREE char *resolved = path_resolve(joined);

	return strcmp(resolved, call->fd_name) == 0 ? MATCH_FILE : MATCH_NONE;
}

/* A file keeps its descriptor when it is renamed or removed, but stays a file. */
static bool is_same_descriptor(const struct node_request *request, const struct pool_call *call)
{
	return request->fd == call->fd && request->fd_name && call->fd_name &&
	       (strcmp(request->fd_name, call->fd_name) == 0 ||
		(!syscall_is_among(call->call, "close") && *call->fd_name == '/'));
}

enum request_match node_request_match(const struct node_request *request,
				      const struct pool_call *call)
{
	if ((request->fd >= 0 && !is_same_descriptor(request, call)) ||
	    !syscall_is_among(call->call, request->calls))
		return MATCH_NONE;
	if (request->fd >= 0)
		return MATCH_EXACT;
	/* Only a request that closes what it opens has descriptors of its own. */
	if (!call->path && !strstr(request->calls, "close"))
		return MATCH_NONE;
	VEC_EACH(path, &request->paths) {
		enum request_match match = match_path(*path, call);

		if (match)
			return match;
	}
	return MATCH_NONE;
}
