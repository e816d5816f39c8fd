#include "campaign/mutant_sample.h"

#include "base/sampler.h"

void mutants_sample(struct json_object *plan, uint64_t count, uint64_t seed)
{
	struct json_object *all = json_child(plan, "trials");
	AUTO(sampler_free) struct sampler sampler = { 0 };

	if (!count || count >= json_count(all))
		return;

	struct json_object *kept = json_new_array();

	sampler_start(&sampler, json_count(all), count, seed);
	for (uint64_t index = 0; sampler_next(&sampler, &index);)
		json_append(kept, json_object_get(json_at(all, index)));
	json_put(plan, "trials", kept);
}
