#include "profile/profile_codec.h"

#include "model/fault.h"

static const char *const trait_names[TRAIT_COUNT] = {
	"kernel_file",
	"written",
	"creates",
	"tcp",
	"blocking",
	"interruptible",
	"edge_triggered",
	"handles_signals",
	"udp",
	"unix",
	"own_peer",
	"accepted",
	"dns",
	"unused",
	"crosses_directories",
	"grows",
	"start_up",
	"in_service",
};

static struct json_object *encode_traits(const void *value)
{
	struct json_object *object = json_new_object();

	for (size_t i = 0; i < TRAIT_COUNT; i++)
		if (*(const unsigned *)value >> i & 1)
			json_put_bool(object, trait_names[i], true);
	return object;
}

static void decode_traits(struct json_object *json, void *value)
{
	for (size_t i = 0; i < TRAIT_COUNT; i++)
		*(unsigned *)value |= (unsigned)json_flag(json, trait_names[i]) << i;
}

static struct json_object *encode_args(const void *value)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < SF_ARGS; i++)
		json_append(array, codec_encode(&u64_codec, (const uint64_t *)value + i));
	return array;
}

static void decode_args(struct json_object *json, void *value)
{
	for (size_t i = 0; i < SF_ARGS; i++)
		codec_decode(&u64_codec, json_at(json, i), (uint64_t *)value + i);
}

static const struct codec traits_codec = { CODEC_CUSTOM, sizeof(unsigned), .encode = encode_traits,
					   .decode = decode_traits };
static const struct codec args_codec = { CODEC_CUSTOM, sizeof(uint64_t[SF_ARGS]),
					 .encode = encode_args, .decode = decode_args };

static const struct codec_field *fields_of_call(const void *call)
{
	static const struct codec_field fields[] = {
		OPTIONAL(struct site_call, path, "path"),
		OPTIONAL(struct site_call, service, "service"),
		OPTIONAL(struct site_call, filtered, "filtered"),
		ALWAYS(struct site_call, result, "result"),
		ALWAYS_AS(struct site_call, args, "args", &args_codec),
		ALWAYS_AS(struct site_call, traits, "traits", &traits_codec),
		{ 0 },
	};

	return ((const struct site_call *)call)->number ? fields : NULL;
}

static const struct codec_field call_fields[] = {
	ALWAYS(struct site_call, number, "number"),
	{ 0 },
};
static const struct codec call_codec = { CODEC_STRUCT, sizeof(struct site_call),
					 .fields = call_fields, .variant = fields_of_call };

static const struct codec calls_codec = LIST_CODEC(&call_codec);

static struct json_object *encode_syscall(const void *value)
{
	return json_new_string((*(const struct syscall *const *)value)->name);
}

static void decode_syscall(struct json_object *json, void *value)
{
	*(const struct syscall **)value = syscall_named(json_object_get_string(json));
}

static struct json_object *encode_key(const void *key)
{
	AUTO(text_free) struct text text = { 0 };

	site_key_print(key, &text);
	return json_new_string(text.bytes);
}

static void decode_key(struct json_object *json, void *key)
{
	site_key_parse(json_object_get_string(json), key, &(struct error){ 0 });
}

static void release_key(void *key)
{
	site_key_free(key);
}

static const struct codec syscall_codec = { CODEC_CUSTOM, sizeof(const struct syscall *),
					    .encode = encode_syscall, .decode = decode_syscall };
static const struct codec key_codec = { CODEC_CUSTOM, sizeof(struct site_key), .encode = encode_key,
					.decode = decode_key, .release = release_key };

static const struct codec_field site_fields[] = {
	ALWAYS_AS(struct site, call, "syscall", &syscall_codec),
	ALWAYS_AS(struct site, key, "site", &key_codec),
	OPTIONAL_AS(struct site, fd_kind, "fd", &fd_kind_codec),
	ALWAYS(struct site, workload, "workload"),
	ALWAYS(struct site, calls, "calls"),
	ALWAYS(struct site, largest_result, "largest_result"),
	OPTIONAL(struct site, received, "received"),
	OPTIONAL_AS(struct site, first, "first", &call_codec),
	OPTIONAL_AS(struct site, later, "later", &call_codec),
	OPTIONAL_AS(struct site, other_files, "other_files", &calls_codec),
	OPTIONAL(struct site, has_more_files, "has_more_files"),
	OPTIONAL_AS(struct site, other_services, "other_services", &calls_codec),
	OPTIONAL(struct site, runtime_calls, "runtime_calls"),
	OPTIONAL(struct site, filtered_calls, "filtered_calls"),
	OPTIONAL(struct site, in_launcher, "in_launcher"),
	ALWAYS_AS(struct site, stack, "stack", &backtrace_codec),
	OPTIONAL(struct site, omitted, "omitted"),
	{ 0 },
};
const struct codec site_codec = STRUCT_CODEC(struct site, site_fields);
static const struct codec sites_codec = LIST_CODEC(&site_codec);

static struct json_object *encode_counts(const void *value)
{
	const uint64_t *counts = *(uint64_t *const *)value;
	struct json_object *object = counts ? json_new_object() : NULL;

	for (size_t i = 0; counts && i < syscall_count(); i++)
		if (counts[i])
			json_put_u64(object, syscall_at(i)->name, counts[i]);
	return object;
}

static void decode_counts(struct json_object *json, void *value)
{
	uint64_t *counts = *(uint64_t **)value = xcalloc(syscall_count(), sizeof(*counts));

	for (size_t i = 0; i < syscall_count(); i++)
		counts[i] = json_number(json, syscall_at(i)->name);
}

static const struct codec counts_codec = { CODEC_CUSTOM, sizeof(uint64_t *),
					   .encode = encode_counts, .decode = decode_counts,
					   .release = free_pointee };

static const struct codec_field profile_fields[] = {
	ALWAYS(struct profile, duration_ns, "duration_ns"),
	ALWAYS_AS(struct profile, counts, "calls", &counts_codec),
	ALWAYS_AS(struct profile, sites, "sites", &sites_codec),
	{ 0 },
};
const struct codec profile_codec = STRUCT_CODEC(struct profile, profile_fields);

int profile_write_file(const struct profile *profile, const char *path, struct error *err)
{
	AUTO_JSON struct json_object *document = json_new_document(PROFILE_FORMAT, PROFILE_VERSION);

	codec_encode_into(&profile_codec, profile, document);
	return json_write_file(path, document, err);
}
