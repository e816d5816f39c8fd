#include "profile/profile.h"

#include "base/hash.h"

#include <sys/param.h>

static uint64_t identity(const struct syscall *call, uint64_t id, enum sf_fd_kind fd_kind)
{
	return hash_number(hash_number(hash_string(HASH_START, call->name), id), fd_kind);
}

struct site *profile_find(const struct profile *profile, const struct syscall *call, uint64_t id,
			  enum sf_fd_kind fd_kind)
{
	size_t place = (size_t)map_get(&profile->by_identity, identity(call, id, fd_kind));

	return place ? &profile->sites.items[place - 1] : NULL;
}

struct site *profile_add(struct profile *profile, const struct syscall *call, uint64_t id,
			 enum sf_fd_kind fd_kind)
{
	struct site *site = VEC_ADD(&profile->sites);

	*site = (struct site){ .call = call, .fd_kind = fd_kind, .key.id = id };
	map_put(&profile->by_identity, identity(call, id, fd_kind), (void *)profile->sites.count);
	return site;
}

bool site_needs_fd_filter(const struct profile *profile, const struct site *site)
{
	for (unsigned kind = SF_FD_NONE; kind <= SF_FD_OTHER; kind++)
		if (kind != site->fd_kind && profile_find(profile, site->call, site->key.id, kind))
			return true;
	return false;
}

const struct site_call *site_call_to(const struct site *site, const char *service)
{
	VEC_EACH(call, &site->other_services)
		if (strcmp(call->service, service) == 0)
			return call;
	return site->first.service && strcmp(site->first.service, service) == 0 ? &site->first
										: NULL;
}

uint64_t *profile_count(struct profile *profile, const struct syscall *call)
{
	if (!profile->counts)
		profile->counts = xcalloc(syscall_count(), sizeof(*profile->counts));
	return &profile->counts[call - syscall_at(0)];
}

void site_call_free(struct site_call *call)
{
	free(call->path);
	free(call->service);
}

static bool has_file(const struct site *site, const char *path)
{
	VEC_EACH(call, &site->other_files)
		if (strcmp(call->path, path) == 0)
			return true;
	return strcmp(or_empty(site->first.path), path) == 0;
}

/* A trial finds a file by its name, which must therefore be the same in every run. */
static void keep_common_files(struct site *site, const struct site *again)
{
	size_t kept = 0;

	VEC_EACH(call, &site->other_files)
		if (has_file(again, call->path))
			site->other_files.items[kept++] = *call;
		else
			site_call_free(call);
	site->other_files.count = kept;
	site->has_more_files &= kept > 0;
}

static void merge_site(struct profile *profile, struct site *from, size_t workload)
{
	struct site *site = profile_find(profile, from->call, from->key.id, from->fd_kind);

	if (site) {
		VEC_EACH(layout, &from->key.layouts)
			site_key_learn(&site->key, layout);
		if (site->workload == workload)
			keep_common_files(site, from);
		return;
	}
	site = profile_add(profile, from->call, from->key.id, from->fd_kind);
	*site = *from;
	site->workload = workload;
	*from = (struct site){ 0 };
}

void profile_merge(struct profile *profile, struct profile *run, size_t workload)
{
	VEC_EACH(site, &run->sites)
		merge_site(profile, site, workload);
	for (size_t i = 0; run->counts && i < syscall_count(); i++) {
		uint64_t *count = profile_count(profile, syscall_at(i));

		*count = MAX(*count, run->counts[i]);
	}
	profile->duration_ns = MAX(profile->duration_ns, run->duration_ns);
}

void profile_mark_launchers(struct profile *profile, const struct strings *launchers)
{
	VEC_EACH(site, &profile->sites)
		VEC_EACH(frame, &site->stack.frames)
			site->in_launcher |= frame->language == LANGUAGE_SHELL &&
					     strings_find(launchers, frame->file) >= 0;
}

void profile_free(struct profile *profile)
{
	VEC_EACH(site, &profile->sites) {
		site_key_free(&site->key);
		backtrace_free(&site->stack);
		site_call_free(&site->first);
		site_call_free(&site->later);
		VEC_EACH(call, &site->other_files)
			site_call_free(call);
		VEC_FREE(&site->other_files);
		VEC_EACH(call, &site->other_services)
			site_call_free(call);
		VEC_FREE(&site->other_services);
		free(site->omitted);
	}
	VEC_FREE(&profile->sites);
	map_free(&profile->by_identity, NULL);
	free(TAKE(profile->counts));
}
