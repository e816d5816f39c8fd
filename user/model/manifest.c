#include "model/manifest.h"

#include <string.h>

static struct json_object *encode_document(const void *value)
{
	return json_object_get(*(struct json_object *const *)value);
}

static void decode_document(struct json_object *json, void *value)
{
	*(struct json_object **)value = json_object_get(json);
}

static void release_document(void *value)
{
	json_object_put(*(struct json_object **)value);
}

static const struct codec document_codec = { CODEC_CUSTOM, sizeof(struct json_object *),
					     .encode = encode_document, .decode = decode_document,
					     .release = release_document };

/* Messages name a difference by its key. */
static const struct codec_field manifest_fields[] = {
	ALWAYS(struct manifest, name, "name"),
	ALWAYS(struct manifest, command, "command"),
	OPTIONAL(struct manifest, kind, "kind"),
	OPTIONAL(struct manifest, configuration, "configuration"),
	OPTIONAL(struct manifest, mutants, "choice of mutants"),
	ALWAYS_AS(struct manifest, target, "target", &document_codec),
	ALWAYS(struct manifest, program, "program"),
	ALWAYS(struct manifest, engine, "--engine"),
	ALWAYS(struct manifest, plan, "--plan"),
	OPTIONAL(struct manifest, kinds, "--kinds"),
	OPTIONAL(struct manifest, depth, "--depth"),
	ALWAYS(struct manifest, faults, "--faults"),
	ALWAYS(struct manifest, sample, "--sample"),
	ALWAYS(struct manifest, seed, "--seed"),
	OPTIONAL(struct manifest, paths, "-P"),
	OPTIONAL(struct manifest, except, "--except"),
	ALWAYS(struct manifest, with_loader, "--include loader"),
	OPTIONAL(struct manifest, with_runtime, "--include runtime"),
	ALWAYS(struct manifest, with_clients, "--include clients"),
	ALWAYS(struct manifest, timeout_ns, "--timeout"),
	ALWAYS(struct manifest, max_memory, "--max-memory"),
	ALWAYS(struct manifest, max_processes, "--max-processes"),
	ALWAYS(struct manifest, max_output, "--max-output"),
	ALWAYS(struct manifest, max_disk, "--max-disk"),
	{ 0 },
};
const struct codec manifest_codec = STRUCT_CODEC(struct manifest, manifest_fields);

static const struct codec_field origin_fields[] = {
	OPTIONAL(struct origin, date, "date"),
	OPTIONAL(struct origin, sysfault, "sysfault"),
	OPTIONAL(struct origin, kernel, "kernel"),
	OPTIONAL(struct origin, architecture, "architecture"),
	OPTIONAL(struct origin, distribution, "distribution"),
	OPTIONAL(struct origin, libc, "libc"),
	{ 0 },
};
const struct codec origin_codec = STRUCT_CODEC(struct origin, origin_fields);

static const struct codec_field shard_fields[] = {
	ALWAYS(struct shard, index, "index"),
	ALWAYS(struct shard, count, "count"),
	{ 0 },
};
const struct codec shard_codec = STRUCT_CODEC(struct shard, shard_fields);

const char *manifest_kind(const struct manifest *manifest)
{
	return manifest->kind ? manifest->kind : CAMPAIGN_SYSCALLS;
}

const char *manifest_difference(const struct manifest *one, const struct manifest *other)
{
	AUTO_JSON struct json_object *left = codec_encode(&manifest_codec, one);
	AUTO_JSON struct json_object *right = codec_encode(&manifest_codec, other);

	/* The target holds the command too, which earlier releases quoted in another way. */
	if (json_object_equal(one->target, other->target)) {
		json_object_object_del(left, "command");
		json_object_object_del(right, "command");
	}
	for (const struct codec_field *field = manifest_fields; field->codec; field++)
		if (field->offset != offsetof(struct manifest, name) &&
		    !json_object_equal(json_child(left, field->key), json_child(right, field->key)))
			return field->key;
	return NULL;
}

void manifest_free(struct manifest *manifest)
{
	codec_free(&manifest_codec, manifest);
}

void origin_free(struct origin *origin)
{
	codec_free(&origin_codec, origin);
}
