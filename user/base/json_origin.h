/*
 * Where the members and items of a document stood in the user's file. Each object and list carries
 * the origins of what it holds, so they last as long as it does.
 */
#pragma once

#include "base/memory.h"

#include <json-c/json.h>

/* A member of an object, or with no key an item of a list. */
struct json_slot {
	struct json_object *parent;
	const char *key;
	size_t index;
};

struct json_origin {
	uint32_t line; /* from 1; 0 if unknown */
	bool plain; /* a YAML scalar without quotes, whose type is the one that its reader wants */
};

void json_origin_set(struct json_slot slot, struct json_origin origin);
struct json_origin json_origin_get(struct json_slot slot);
/* Takes over `value`. The slot must have an origin. Its old value lives as long as the parent. */
void json_slot_replace(struct json_slot slot, struct json_object *value);

/* Records the lines of a document that json_parse has made from `text`. */
void json_origins_find(const char *text, struct json_object *document);

/* A deep copy with its origins. json_object_deep_copy refuses a value that has any. */
struct json_object *json_copy(struct json_object *value);
