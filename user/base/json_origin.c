#include "base/json_origin.h"

#include "base/hash.h"
#include "base/map.h"

/* json-c's user data of an object or a list. */
struct origins {
	struct map by_slot;
	struct json_object *replaced; /* a list, or NULL */
};

static void origins_free(UNUSED struct json_object *parent, void *data)
{
	struct origins *origins = data;

	map_free(&origins->by_slot, free);
	json_object_put(origins->replaced);
	free(origins);
}

static struct origins *origins_of(struct json_object *parent)
{
	bool is_container = json_object_is_type(parent, json_type_object) ||
			    json_object_is_type(parent, json_type_array);

	return is_container ? json_object_get_userdata(parent) : NULL;
}

static uint64_t slot_hash(struct json_slot slot)
{
	return slot.key ? hash_bytes(HASH_START, slot.key, strlen(slot.key)) : slot.index;
}

static void put_origin(struct json_object *parent, uint64_t hash, const struct json_origin *origin)
{
	struct origins *origins = origins_of(parent);

	if (!origins) {
		origins = NEW(struct origins);
		json_object_set_userdata(parent, origins, origins_free);
	}
	free(map_get(&origins->by_slot, hash));
	map_put(&origins->by_slot, hash, xmemdup(origin, sizeof(*origin)));
}

void json_origin_set(struct json_slot slot, struct json_origin origin)
{
	put_origin(slot.parent, slot_hash(slot), &origin);
}

struct json_origin json_origin_get(struct json_slot slot)
{
	const struct origins *origins = origins_of(slot.parent);
	const struct json_origin *found =
		origins ? map_get(&origins->by_slot, slot_hash(slot)) : NULL;

	return found ? *found : (struct json_origin){ 0 };
}

static struct json_object *slot_value(struct json_slot slot)
{
	return slot.key ? json_object_object_get(slot.parent, slot.key)
			: json_object_array_get_idx(slot.parent, slot.index);
}

void json_slot_replace(struct json_slot slot, struct json_object *value)
{
	struct origins *origins = json_object_get_userdata(slot.parent);

	if (!origins->replaced)
		origins->replaced = xcheck(json_object_new_array());
	json_object_array_add(origins->replaced, json_object_get(slot_value(slot)));
	if (slot.key)
		json_object_object_add(slot.parent, slot.key, value);
	else
		json_object_array_put_idx(slot.parent, slot.index, value);
}

struct scan {
	const char *at;
	uint32_t line;
};

/* Moves to the next key, value or closing bracket. */
static void skip_separators(struct scan *scan)
{
	for (; *scan->at && strchr(" \t\r\n,:", *scan->at); scan->at++)
		scan->line += *scan->at == '\n';
}

static void skip_string(struct scan *scan)
{
	for (scan->at++; *scan->at != '"'; scan->at += 1 + (*scan->at == '\\'))
		scan->line += *scan->at == '\n';
	scan->at++;
}

static struct json_object *scan_key(struct scan *scan)
{
	const char *start = scan->at;

	skip_string(scan);

	AUTO_FREE char *token = xstrndup(start, scan->at - start);

	skip_separators(scan);
	return json_tokener_parse(token);
}

/* `value` is NULL, or of another type than the text, if a later key has replaced this one. */
static void scan_value(struct scan *scan, struct json_object *value)
{
	if (*scan->at == '"') {
		skip_string(scan);
		return;
	}
	if (*scan->at != '{' && *scan->at != '[') {
		scan->at += 1 + strcspn(scan->at + 1, " \t\r\n,]}");
		return;
	}

	bool is_object = *scan->at++ == '{';
	bool matches = json_object_is_type(value, is_object ? json_type_object : json_type_array);

	skip_separators(scan);
	for (size_t index = 0; !strchr("]}", *scan->at); index++) {
		struct json_origin origin = { .line = scan->line };
		struct json_object *key = is_object ? scan_key(scan) : NULL;
		struct json_slot slot = { value, json_object_get_string(key), index };
		bool known = matches && (key || !is_object);

		if (known)
			json_origin_set(slot, origin);
		scan_value(scan, known ? slot_value(slot) : NULL);
		json_object_put(key);
		skip_separators(scan);
	}
	scan->at++;
}

void json_origins_find(const char *text, struct json_object *document)
{
	struct scan scan = { text, 1 };

	skip_separators(&scan);
	scan_value(&scan, document);
}

static int copy_one(struct json_object *from, struct json_object *parent, const char *key,
		    size_t index, struct json_object **to)
{
	enum {
		USER_DATA_IS_COPIED = 2
	};
	const struct origins *origins = origins_of(from);
	int result = json_c_shallow_copy_default(from, parent, key, index, to);

	if (result < 0 || !origins)
		return result;
	MAP_EACH(entry, &origins->by_slot)
		put_origin(*to, entry->key, entry->value);
	return USER_DATA_IS_COPIED;
}

struct json_object *json_copy(struct json_object *value)
{
	struct json_object *copy = NULL;

	if (value)
		xcheck(json_object_deep_copy(value, &copy, copy_one) == 0 ? copy : NULL);
	return copy;
}
