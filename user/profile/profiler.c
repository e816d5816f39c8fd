#include "profile/profiler.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/process_memory.h"
#include "base/process_path.h"
#include "profile/handlers.h"
#include "profile/profile_codec.h"
#include "profile/runtime_calls.h"
#include "syscall/names.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#define MAX_START_UP_SITES 16

static const struct codec_field faulted_fields[] = {
	ALWAYS(struct faulted_site, site, "site"),
	ALWAYS(struct faulted_site, number, "number"),
	OPTIONAL(struct faulted_site, short_length, "short"),
	ALWAYS(struct faulted_site, count, "count"),
	OPTIONAL(struct faulted_site, path, "path"),
	{ 0 },
};
static const struct codec faulted_codec = STRUCT_CODEC(struct faulted_site, faulted_fields);
static const struct codec faulted_list_codec = LIST_CODEC(&faulted_codec);
static const struct codec_field profiler_fields[] = {
	ALWAYS_AS(struct profiler, profile, NULL, &profile_codec),
	OPTIONAL_AS(struct profiler, faulted, "faulted", &faulted_list_codec),
	{ 0 },
};
const struct codec profiler_codec = STRUCT_CODEC(struct profiler, profiler_fields);

static bool writes(const struct event *event)
{
	return syscall_is_among(event->call, "write pwrite64 writev pwritev pwritev2 sendfile");
}

static void learn_from_call(struct profiler *profiler, const struct event *event)
{
	uint32_t events = 0;

	if (syscall_is_among(event->call, "epoll_ctl") && (int)event->args[1] != EPOLL_CTL_DEL &&
	    memory_read_all(event->tid, event->args[3], &events, sizeof(events)) &&
	    events & EPOLLET)
		profiler->edge_triggered = true;
	if (event->path && writes(event))
		map_put(&profiler->written, hash_string(HASH_START, event->path), profiler);
	if (!syscall_is_among(event->call, "brk") || !event->result)
		return;
	map_put(&profiler->breaks, event->pid, (void *)event->result);
	if (event->args[0])
		map_remove(&profiler->without_heap, event->pid);
}

static bool creates(const struct event *event)
{
	if (syscall_is_among(event->call, "open openat"))
		return event->args[syscall_find_arg(event->call, "p") + 1] & O_CREAT;
	return syscall_is_among(event->call, "creat");
}

/* Of a rename or a link. */
static bool crosses_directories(const struct event *event)
{
	const char *kinds = event->call->args;
	int last = (int)(strrchr(kinds, 'p') - kinds);
	int directory = kinds[last - 1] == 'd' ? (int)event->args[last - 1] : AT_FDCWD;
	AUTO_FREE char *start = process_fd_path(event->tid, directory);
	char name[PATH_MAX] = "";

	memory_read(event->tid, event->args[last], name, sizeof(name) - 1);
	if (!start)
		return false;
	AUTO_FREE char *target = path_join(start, name);
	AUTO_FREE char *from = path_join(event->path, "..");
	AUTO_FREE char *to = path_join(target, "..");

	return strcmp(from, to) != 0;
}

static unsigned path_traits(const struct profiler *profiler, const struct event *event)
{
	const char *path = event->path;
	unsigned traits = creates(event) ? TRAIT_CREATES : 0;

	if (!path_is_on_disk(path) && !path_is_under(path, "/dev/shm"))
		traits |= TRAIT_KERNEL_FILE;
	if (writes(event) || map_get(&profiler->written, hash_string(HASH_START, path)))
		traits |= TRAIT_WRITTEN;
	if (syscall_is_among(event->call, "rename renameat renameat2 link linkat") &&
	    crosses_directories(event))
		traits |= TRAIT_CROSSES_DIRECTORIES;
	return traits;
}

static const char *service_of(const struct profiler *profiler, const struct event *event)
{
	const struct profile_scope *scope = &profiler->scope;

	if (!scope->service_at || event->fd_kind != SF_FD_SOCKET ||
	    sockets_traits(&profiler->sockets, event) & TRAIT_ACCEPTED)
		return NULL;
	const struct socket_peer peer = sockets_peer(event);

	return scope->service_at(scope->services, peer.port, peer.path[0] ? peer.path : NULL);
}

static void take_sample(const struct profiler *profiler, const struct event *event, uint64_t number,
			struct site_call *sample)
{
	site_call_free(sample);
	*sample = (struct site_call){ .number = number,
				      .result = event->result,
				      .traits = handlers_traits(&profiler->handlers, event),
				      .path = copy_or_null(event->path),
				      .service = copy_or_null(service_of(profiler, event)) };
	sample->traits |= *profiler->scope.in_service ? TRAIT_IN_SERVICE : 0;
	memcpy(sample->args, event->args, sizeof(sample->args));
	if (profiler->edge_triggered)
		sample->traits |= TRAIT_EDGE_TRIGGERED;
	if (event->fd_kind & (SF_FD_SOCKET | SF_FD_PIPE))
		sample->traits |= sockets_traits(&profiler->sockets, event);
	if (event->path)
		sample->traits |= path_traits(profiler, event);
	if (syscall_is_among(event->call, "brk") &&
	    event->args[0] > (uint64_t)map_get(&profiler->breaks, event->pid))
		sample->traits |= map_get(&profiler->without_heap, event->pid)
					  ? TRAIT_GROWS | TRAIT_START_UP
					  : TRAIT_GROWS;
}

/* NULL if the profile is full. */
static struct site *site_of(struct profile *profile, const struct event *event)
{
	const struct stack *stack = event->stack;
	struct site *site = profile_find(profile, event->call, stack->id, event->fd_kind);

	if (!site && profile->sites.count >= PROFILE_MAX_SITES)
		return NULL;
	if (!site) {
		site = profile_add(profile, event->call, stack->id, event->fd_kind);
		site->stack = backtrace_of_stack(stack);
	}
	site_key_learn(&site->key, &stack->layout);
	return site;
}

/* An interpreter, or a loop over a list, makes the calls on many files with one stack. */
static void sample_file(struct profiler *profiler, const struct event *event, struct site *site,
			uint64_t number)
{
	VEC_EACH(known, &site->other_files)
		if (strcmp(known->path, event->path) == 0)
			return;
	if (strcmp(or_empty(site->first.path), event->path) == 0 ||
	    !is_data_file(event->path, path_traits(profiler, event), profiler->scope.directory))
		return;
	site->has_more_files = site->other_files.count + 1 == MAX_SITE_FILES;
	if (!site->has_more_files)
		take_sample(profiler, event, number, VEC_ADD(&site->other_files));
}

/* One function may talk to all of a program's services. */
static void sample_service(const struct profiler *profiler, const struct event *event,
			   struct site *site)
{
	const char *service = service_of(profiler, event);

	if (!service || site_call_to(site, service))
		return;
	struct site_call *sample = VEC_ADD(&site->other_services);

	take_sample(profiler, event, site->calls, sample);
	sample->filtered = site->filtered_calls;
}

/* Returns the call's number among those of its site on its file; 0 if that is of no use. */
static uint64_t count_on_file(struct profiler *profiler, const struct event *event,
			      const struct site *site)
{
	if (!event->path || site->has_more_files)
		return 0;
	uint64_t key = hash_string(hash_number(HASH_START, site - profiler->profile.sites.items),
				   event->path);
	uint64_t number = (uint64_t)map_get(&profiler->file_calls, key) + 1;

	map_put(&profiler->file_calls, key, (void *)number);
	return number;
}

static bool is_left_to_runtime(const struct profiler *profiler, const struct event *event)
{
	if (profiler->scope.with_runtime || !event->stack->native)
		return false;
	unsigned traits = event->path ? path_traits(profiler, event) : 0;

	if (event->fd_kind == SF_FD_SOCKET)
		traits |= sockets_traits(&profiler->sockets, event);
	return is_runtime_call(event, traits, profiler->scope.directory);
}

static void count_at_site(struct profiler *profiler, const struct event *event, struct site *site)
{
	int error = errno_of_result(event->result);

	if (event->is_filtered) {
		site->filtered_calls++;
		return;
	}
	site->calls++;
	if (is_left_to_runtime(profiler, event)) {
		site->runtime_calls++;
		return;
	}
	uint64_t on_file = count_on_file(profiler, event, site);

	if (error && error != EINPROGRESS)
		return;
	if (on_file && site->first.number)
		sample_file(profiler, event, site, on_file);
	if (site->first.number)
		sample_service(profiler, event, site);
	if (!error && (uint64_t)event->result > site->largest_result)
		site->largest_result = event->result;
	/* The later call moves on each time that the count has grown fourfold: 2, 8, 32 and so on.
	 */
	if (site->first.number && site->calls < 4 * site->later.number)
		return;
	struct site_call *sample = site->first.number ? &site->later : &site->first;

	take_sample(profiler, event, site->calls, sample);
	sample->filtered = site->filtered_calls;
}

/* A static C library ends its start-up by making its relocated data read-only. */
static void end_start_up(struct profiler *profiler, const struct event *event)
{
	size_t first = (size_t)map_remove(&profiler->starts, event->pid);
	struct profile *profile = &profiler->profile;

	if (!first || event->args[2] != PROT_READ ||
	    profile->sites.count - first > MAX_START_UP_SITES)
		return;
	for (size_t i = first - 1; i < profile->sites.count; i++)
		if (syscall_is_among(profile->sites.items[i].call, "brk"))
			profile->sites.items[i].first.traits |= TRAIT_START_UP;
}

static void take_call(struct profiler *profiler, const struct event *event, struct site *site)
{
	++*profile_count(&profiler->profile, event->call);
	if (site)
		count_at_site(profiler, event, site);
	learn_from_call(profiler, event);
	if (syscall_is_among(event->call, "mprotect"))
		end_start_up(profiler, event);
	if (event->fd_kind == SF_FD_SOCKET)
		sockets_take(&profiler->sockets, event, &profiler->profile,
			     site && !event->is_filtered && site->first.number == site->calls
				     ? site
				     : NULL);
}

/* The fault comes before the event of its call. */
static void take_fault(struct profiler *profiler, const struct event *event,
		       const struct site *site)
{
	size_t index = site - profiler->profile.sites.items;
	size_t known = (size_t)map_get(&profiler->was_faulted, index);

	if (known) {
		profiler->faulted.items[known - 1].count++;
		return;
	}
	map_put(&profiler->was_faulted, index, (void *)(profiler->faulted.count + 1));
	*VEC_ADD(&profiler->faulted) =
		(struct faulted_site){ index, site->calls + site->filtered_calls + 1,
				       event->action.short_length, 1, copy_or_null(event->path) };
}

void profiler_take(void *context, const struct event *event)
{
	struct profiler *profiler = context;

	handlers_take(&profiler->handlers, event);
	if (event->type == EVENT_EXEC) {
		map_put(&profiler->starts, event->pid, (void *)(profiler->profile.sites.count + 1));
		map_put(&profiler->without_heap, event->pid, profiler);
	}
	if ((event->type != EVENT_CALL && event->type != EVENT_FAULT) || event->abi == ABI_X32)
		return;
	struct site *site =
		event->stack && event->stack->depth ? site_of(&profiler->profile, event) : NULL;

	if (event->type == EVENT_CALL)
		take_call(profiler, event, site);
	else if (site)
		take_fault(profiler, event, site);
}
