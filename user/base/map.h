/* A hash table from 64-bit keys to pointers that are not NULL. A zeroed map is empty. */
#pragma once

#include "base/memory.h"

struct map_entry {
	uint64_t key;
	void *value;
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

/* Nothing may be added or removed during the iteration. */
#define MAP_EACH(entry, map)                                                                       \
	for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
/* For a map of counts: adds one to the key's count, and returns that. */
size_t map_count_up(struct map *map, uint64_t key);
/* Returns the value that was there, or NULL. */
void *map_remove(struct map *map, uint64_t key);
struct map_entry *map_next(const struct map *map, struct map_entry *previous);
/* Calls `release`, if given, on each value. */
void map_free(struct map *map, void (*release)(void *value));
