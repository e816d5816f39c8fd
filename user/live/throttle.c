#include "live/throttle.h"

#include "base/hash.h"
#include "base/optional.h"

#define MAX_FAULTS_PER_SECOND 10
#define MAX_SIMILAR_PER_SECOND 3

/* Increments the key's count, and returns the previous count. */
static uintptr_t count_key(struct throttle *throttle, uint64_t key)
{
	uintptr_t previous = (uintptr_t)map_get(&throttle->counts, key);

	map_put(&throttle->counts, key, (void *)(previous + 1));
	return previous;
}

bool throttle_allow_fault(struct throttle *throttle, const struct event *fault)
{
	uint64_t key = hash_number(HASH_START, fault->stack ? fault->stack->id : 0);

	key = hash_string(hash_string(key, fault->rule->text), or_empty(fault->path));
	if (throttle->shown_faults < MAX_FAULTS_PER_SECOND &&
	    count_key(throttle, key) < MAX_SIMILAR_PER_SECOND) {
		throttle->shown_faults++;
		return true;
	}
	throttle->hidden_faults++;
	return false;
}

bool throttle_allow_error(struct throttle *throttle, const struct event *error)
{
	uint64_t key = hash_number(hash_string(HASH_START, error->call->name), error->result);
	const char *operand = error->address ? error->address : or_empty(error->path);

	return !count_key(throttle, hash_string(key, operand)) &&
	       count_key(throttle, key) < MAX_SIMILAR_PER_SECOND;
}

void throttle_reset(struct throttle *throttle)
{
	map_free(&throttle->counts, NULL);
	*throttle = (struct throttle){ 0 };
}
