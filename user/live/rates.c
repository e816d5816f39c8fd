#include "live/rates.h"

#include "base/clock.h"

_Static_assert(ABI_COUNT *SF_NUMBERS <= SF_MAX_CALLS, "every call needs a counter");

void counter_snapshot_take(struct counter_snapshot *snapshot, const struct sf_stats *stats)
{
	memset(snapshot, 0, sizeof(*snapshot));
	snapshot->time_ns = clock_now();
	for (size_t stripe = 0; stripe < SF_STRIPES; stripe++)
		for (size_t call = 0; call < SF_MAX_CALLS; call++)
			for (size_t i = 0; i < SF_RESULT_CLASSES; i++)
				snapshot->counts[call][i] += stats->counts[stripe][call][i];
}

static int compare_rates(const void *left, const void *right)
{
	const struct call_rate *a = left, *b = right;

	if (a->calls == b->calls)
		return strcmp(a->call->name, b->call->name);
	return a->calls < b->calls ? 1 : -1;
}

struct call_rates call_rates_between(const struct counter_snapshot *before,
				     const struct counter_snapshot *after)
{
	struct call_rates calls = { 0 };
	double seconds = clock_seconds(after->time_ns - before->time_ns + 1);

	/* `index` is an SF_CALL_INDEX. */
	for (unsigned index = 0; index < ABI_COUNT * SF_NUMBERS; index++) {
		enum abi abi = index / SF_NUMBERS;
		uint64_t counts[SF_RESULT_CLASSES], total = 0;

		for (size_t i = 0; i < SF_RESULT_CLASSES; i++)
			total += counts[i] = after->counts[index][i] - before->counts[index][i];
		const struct syscall *call =
			total ? syscall_numbered(abi, index % SF_NUMBERS) : NULL;

		if (!call)
			continue;
		*VEC_ADD(&calls.rates) = (struct call_rate){
			.call = call,
			.abi = abi,
			.calls = total,
			.errors = counts[SF_RESULT_ERROR],
			.waits = counts[SF_RESULT_WAIT],
			.faults = counts[SF_RESULT_FAULT],
			.per_second = (double)total / seconds,
		};
	}
	VEC_SORT(&calls.rates, compare_rates);
	return calls;
}

struct call_rates call_rates_copy(const struct call_rates *calls)
{
	struct call_rates copy = { 0 };

	VEC_EACH(rate, &calls->rates)
		*VEC_ADD(&copy.rates) = *rate;
	return copy;
}

void call_rates_free(struct call_rates *calls)
{
	VEC_FREE(&calls->rates);
}
