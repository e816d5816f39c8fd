#include "packets/held.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/vec.h"

#include <sys/param.h>

#define MAX_BYTES (256 << 20)

struct entry {
	struct entry *next;
	uint64_t due;
	struct sf_packet packet; /* and its segment */
};

struct queue {
	struct entry *first, *last;
};

static size_t size_of(const struct sf_packet *packet)
{
	return sizeof(struct entry) + packet->length;
}

bool held_add(struct held_packets *held, const struct sf_packet *packet, uint64_t due)
{
	uint64_t key = hash_bytes(hash_number(HASH_START, packet->slot), &packet->flow,
				  sizeof(packet->flow));
	struct queue *queue = map_get(&held->flows, key);

	if (held->bytes + size_of(packet) > MAX_BYTES)
		return false;
	struct entry *entry = xcalloc(1, size_of(packet));

	entry->due = due;
	memcpy((char *)entry + offsetof(struct entry, packet), packet,
	       sizeof(*packet) + packet->length);
	held->bytes += size_of(packet);
	if (queue) {
		queue->last = queue->last->next = entry;
		return true;
	}
	held->next_due = MIN(held_next_due(held), due);
	map_put(&held->flows, key, xmemdup(&(struct queue){ entry, entry }, sizeof(*queue)));
	return true;
}

void held_release(struct held_packets *held, uint64_t now, uint64_t holding,
		  void (*deliver)(void *context, struct sf_packet *packet), void *context)
{
	VEC(uint64_t) emptied = { 0 };

	held->next_due = NEVER;
	MAP_EACH(flow, &held->flows) {
		struct queue *queue = flow->value;
		struct entry *entry = NULL;

		while ((entry = queue->first) &&
		       (entry->due <= now || !(holding >> entry->packet.slot & 1))) {
			queue->first = entry->next;
			held->bytes -= size_of(&entry->packet);
			deliver(context, &entry->packet);
			free(entry);
		}
		if (entry)
			held->next_due = MIN(held->next_due, entry->due);
		else
			*VEC_ADD(&emptied) = flow->key;
	}
	VEC_EACH(key, &emptied)
		free(map_remove(&held->flows, *key));
	VEC_FREE(&emptied);
}

uint64_t held_next_due(const struct held_packets *held)
{
	return held->flows.count ? held->next_due : NEVER;
}
