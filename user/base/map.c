#include "base/map.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The key's entry, or the free one where it would go. */
static struct map_entry *locate(const struct map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->entries[at].value && map->entries[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	MAP_EACH(entry, &old)
		*locate(map, entry->key) = *entry;
	free(old.entries);
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? locate(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
	if (2 * map->count >= map->capacity)
		grow(map);
	struct map_entry *entry = locate(map, key);

	map->count += !entry->value;
	*entry = (struct map_entry){ key, value };
}

void *map_remove(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);

	if (!value)
		return NULL;
	size_t at = (size_t)(locate(map, key) - map->entries);

	map->entries[at].value = NULL;
	map->count--;
	/* Entries that had probed past this one must be placed again. */
	for (at = (at + 1) & (map->capacity - 1); map->entries[at].value;
	     at = (at + 1) & (map->capacity - 1)) {
		struct map_entry moved = map->entries[at];

		map->entries[at].value = NULL;
		*locate(map, moved.key) = moved;
	}
	return value;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
	for (size_t at = previous ? (size_t)(previous - map->entries) + 1 : 0; at < map->capacity;
	     at++)
		if (map->entries[at].value)
			return &map->entries[at];
	return NULL;
}

void map_free(struct map *map, void (*release)(void *value))
{
	MAP_EACH(entry, map)
		if (release)
			release(entry->value);
	free(map->entries);
	*map = (struct map){ 0 };
}

size_t map_count_up(struct map *map, uint64_t key)
{
	size_t count = (uintptr_t)map_get(map, key) + 1;

	map_put(map, key, (void *)count);
	return count;
}
