#include "profile/profile.h"

#include "base/hash.h"

static const char *const trait_names[TRAIT_COUNT] = {
	"kernel_file", "written", "creates", "tcp", "blocking", "interruptible", "edge_triggered",
};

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

static void put_sample(struct json_object *site, const char *key, const struct site_call *sample)
{
	if (!sample->number)
		return;
	struct json_object *object = json_put(site, key, json_new_object());

	json_put_u64(object, "number", sample->number);
	json_put_string(object, "path", sample->path);
	json_put_u64(object, "result", sample->result);

	struct json_object *args = json_put(object, "args", json_new_array());
	struct json_object *traits = json_put(object, "traits", json_new_object());

	for (size_t i = 0; i < SF_ARGS; i++)
		json_append(args, json_object_new_uint64(sample->args[i]));
	for (size_t i = 0; i < TRAIT_COUNT; i++)
		if (sample->traits >> i & 1)
			json_put_bool(traits, trait_names[i], true);
}

static struct site_call get_sample(struct json_object *object)
{
	struct site_call sample = {
		.number = json_number(object, "number"),
		.result = json_number(object, "result"),
		.path = json_child(object, "path") ? xstrdup(json_text(object, "path")) : NULL,
	};

	for (size_t i = 0; i < SF_ARGS; i++)
		sample.args[i] = json_object_get_uint64(json_at(json_child(object, "args"), i));
	for (size_t i = 0; i < TRAIT_COUNT; i++)
		sample.traits |= (unsigned)json_flag(json_child(object, "traits"), trait_names[i])
				 << i;
	return sample;
}

struct json_object *site_to_json(const struct site *site)
{
	struct json_object *object = json_new_object();
	AUTO(text_free) struct text key = { 0 };

	site_key_print(&site->key, &key);
	json_put_string(object, "syscall", site->call->name);
	json_put_string(object, "site", key.bytes);
	json_put_string(object, "fd", fd_kind_name(site->fd_kind));
	json_put_u64(object, "workload", site->workload);
	json_put_u64(object, "calls", site->calls);
	json_put_u64(object, "largest_result", site->largest_result);
	put_sample(object, "first", &site->first);
	put_sample(object, "later", &site->later);
	json_put(object, "stack", json_object_get(site->frames));
	return object;
}

struct json_object *profile_to_json(const struct profile *profile)
{
	struct json_object *document = json_new_document(PROFILE_FORMAT, PROFILE_VERSION);

	json_put_u64(document, "duration_ns", profile->duration_ns);
	json_put(document, "calls",
		 profile->counts ? json_object_get(profile->counts) : json_new_object());

	struct json_object *sites = json_put(document, "sites", json_new_array());

	VEC_EACH(site, &profile->sites)
		json_append(sites, site_to_json(site));
	return document;
}

static void merge_site(struct profile *profile, struct json_object *object, size_t workload)
{
	const struct syscall *call = syscall_named(json_text(object, "syscall"));
	enum sf_fd_kind fd_kind = fd_kind_named(json_text(object, "fd"));
	AUTO(site_key_free) struct site_key key = { 0 };
	struct error ignored;

	if (!call || site_key_parse(json_text(object, "site"), &key, &ignored) < 0)
		return;
	struct site *site = profile_find(profile, call, key.id, fd_kind);

	if (!site) {
		site = profile_add(profile, call, key.id, fd_kind);
		site->frames = json_object_get(json_child(object, "stack"));
		site->workload = workload;
		site->calls = json_number(object, "calls");
		site->largest_result = json_number(object, "largest_result");
		site->first = get_sample(json_child(object, "first"));
		site->later = get_sample(json_child(object, "later"));
	}
	VEC_EACH(layout, &key.layouts)
		site_key_learn(&site->key, layout);
}

void profile_merge(struct profile *profile, struct json_object *run, size_t workload)
{
	struct json_object *sites = json_child(run, "sites");

	for (size_t i = 0; i < json_count(sites); i++)
		merge_site(profile, json_at(sites, i), workload);
	if (!profile->counts)
		profile->counts = json_new_object();
	json_object_object_foreach(json_child(run, "calls"), name, count)
		if (json_object_get_uint64(count) > json_number(profile->counts, name))
			json_put(profile->counts, name, json_object_get(count));
	if (json_number(run, "duration_ns") > profile->duration_ns)
		profile->duration_ns = json_number(run, "duration_ns");
}

void profile_free(struct profile *profile)
{
	VEC_EACH(site, &profile->sites) {
		site_key_free(&site->key);
		json_object_put(site->frames);
		free(site->first.path);
		free(site->later.path);
	}
	VEC_FREE(&profile->sites);
	map_free(&profile->by_identity, NULL);
	json_object_put(TAKE(profile->counts));
}
