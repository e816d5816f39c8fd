#include "live/rates.h"

#include "base/clock.h"
#include "engine/compile.h"

void counter_snapshot_take(struct counter_snapshot *snapshot, const struct sf_stats *stats)
{
	memset(snapshot, 0, sizeof(*snapshot));
	snapshot->time_ns = clock_now();
	for (size_t stripe = 0; stripe < SF_STRIPES; stripe++)
		for (size_t call = 0; call < SF_MAX_CALLS; call++)
			for (size_t class = 0; class < SF_RESULT_CLASSES; class ++)
				snapshot->counts[call][class] += stats->counts[stripe][call][class];
}

static int compare_rates(const void *left, const void *right)
{
	struct json_object *a = *(struct json_object *const *)left;
	struct json_object *b = *(struct json_object *const *)right;
	uint64_t first = json_number(a, "calls"), second = json_number(b, "calls");

	if (first == second)
		return strcmp(json_text(a, "syscall"), json_text(b, "syscall"));
	return first < second ? 1 : -1;
}

struct json_object *rates_between(const struct counter_snapshot *before,
				  const struct counter_snapshot *after)
{
	struct json_object *rates = json_new_array();
	double seconds = clock_seconds(after->time_ns - before->time_ns + 1);

	for (unsigned index = 0; index < SF_MAX_CALLS; index++) {
		uint64_t counts[SF_RESULT_CLASSES], total = 0;

		for (size_t i = 0; i < SF_RESULT_CLASSES; i++)
			total += counts[i] = after->counts[index][i] - before->counts[index][i];
		const struct syscall *call = total ? compile_call_at(index) : NULL;

		if (!call)
			continue;
		struct json_object *rate = json_append(rates, json_new_object());

		json_put_string(rate, "syscall", call->name);
		if (index / SF_NUMBERS != ABI_64)
			json_put_string(rate, "abi", abi_name(index / SF_NUMBERS));
		json_put_u64(rate, "calls", total);
		json_put_real(rate, "per_second", (double)total / seconds, 1);
		json_put_u64(rate, "errors", counts[SF_RESULT_ERROR]);
		json_put_u64(rate, "waits", counts[SF_RESULT_WAIT]);
		json_put_u64(rate, "faults", counts[SF_RESULT_FAULT]);
	}
	if (json_count(rates))
		json_object_array_sort(rates, compare_rates);
	return rates;
}
