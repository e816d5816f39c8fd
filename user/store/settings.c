#include "store/settings.h"

#include "store/database.h"

static const struct codec_field identity_fields[] = {
	ALWAYS(struct plan_identity, digest, "digest"),
	ALWAYS_AS(struct plan_identity, manifest, "campaign", &manifest_codec),
	{ 0 },
};
const struct codec plan_identity_codec = STRUCT_CODEC(struct plan_identity, identity_fields);

void plan_identity_free(struct plan_identity *identity)
{
	manifest_free(&identity->manifest);
}

int store_get_text(struct store *store, const char *key, char **out, struct error *err)
{
	return QUERY(store, take_text, out, err, "SELECT value FROM settings WHERE key = ?", key);
}

int store_set_text(struct store *store, const char *key, const char *json, struct error *err)
{
	return RUN(store, err, "INSERT OR REPLACE INTO settings VALUES(?, ?)", key, json);
}

int store_get(struct store *store, const char *key, const struct codec *codec, void *out,
	      struct error *err)
{
	AUTO_FREE char *json = NULL;

	if (store_get_text(store, key, &json, err) < 0)
		return -1;
	bool has_limit =
		strcmp(key, SETTING_INPUTS) != 0; /* a target may read any number of files */

	if (json && has_limit && json_check_size(json, err) < 0)
		return error_wrap(err, "%s is damaged: its setting \"%s\"", store->path, key);
	if (json && !codec_parse_any_size(codec, json, out))
		return error_set(err, "%s is damaged: its setting \"%s\" is not JSON", store->path,
				 key);
	return 0;
}

int store_set(struct store *store, const char *key, const struct codec *codec, const void *value,
	      struct error *err)
{
	AUTO_FREE char *json = codec_print(codec, value);

	return store_set_text(store, key, json, err);
}
