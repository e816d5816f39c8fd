#include "campaign/old_findings.h"

#include "base/path.h"
#include "store/lookup.h"
#include "store/plan.h"
#include "store/read.h"

static void add_trial(struct old_findings *old, size_t finding, const struct trial_result *result)
{
	struct old_trial *trial = VEC_ADD(&old->trials);

	trial->finding = finding;
	trial->is_best = result == &old->findings.list.items[finding].best;
	codec_copy(&trial_result_codec, result, &trial->result);
}

static void take_other_trial(void *context, struct trial_result *result)
{
	struct old_findings *old = context;

	VEC_EACH(finding, &old->findings.list)
		if (strcmp(finding->id, or_empty(result->finding)) == 0 &&
		    result->id != finding->best.id && trial_result_is_finding(result))
			add_trial(old, finding - old->findings.list.items, result);
}

/* Undoes display_path. */
static char *absolute_path(const struct target *target, const char *shown)
{
	static const char *const streams[] = { "/stdout", "/stderr" };

	for (size_t i = 0; shown && i < COUNT_OF(streams); i++)
		if (strcmp(shown, display_path(target, streams[i])) == 0)
			return xstrdup(streams[i]);
	return shown ? path_join(target->directory, shown) : NULL;
}

int old_findings_load(struct store *store, const struct target *target, struct old_findings *out,
		      struct error *err)
{
	const struct site_file_sink files = { old_files_add, &out->build.files };

	if (store_check(store, err) < 0 || store_findings(store, &out->findings, err) < 0 ||
	    store_each_site_file(store, files, err) < 0)
		return -1;
	VEC_EACH(finding, &out->findings.list)
		add_trial(out, finding - out->findings.list.items, &finding->best);
	if (store_each_result(store, (struct result_sink){ take_other_trial, out }, err) < 0)
		return -1;
	VEC_EACH(trial, &out->trials) {
		struct call_place place;

		if (store_load_trial(store, trial->result.id, &trial->spec, err) < 0)
			return -1;
		trial->path = absolute_path(target, trial->result.call.path);
		for (size_t i = 0; i < trial->spec.faults.count; i++)
			if (old_trial_place(trial, i, &place))
				*VEC_ADD(&out->build.faulted.list) = place;
	}
	return 0;
}

void old_findings_free(struct old_findings *old)
{
	findings_free(&old->findings);
	VEC_EACH(trial, &old->trials) {
		trial_result_free(&trial->result);
		trial_spec_free(&trial->spec);
		free(trial->path);
	}
	VEC_FREE(&old->trials);
	old_files_free(&old->build.files);
	places_free(&old->build.faulted);
}

size_t old_trial_first_faults(const struct old_trial *trial)
{
	const struct fault *faults = trial->spec.faults.items;
	size_t count = 1;

	while (count < trial->spec.faults.count && !fault_aim(&faults[count]).call)
		count++;
	return count;
}

static const struct backtrace *stack_of(const struct trial_result *result, size_t fault)
{
	static const struct backtrace none;

	if (fault < result->hits.count && result->hits.items[fault].stack.frames.count)
		return &result->hits.items[fault].stack;
	return fault || result->call.in_order ? &none : &result->stack;
}

bool old_trial_place(const struct old_trial *trial, size_t fault, struct call_place *out)
{
	*out = (struct call_place){ fault_aim(&trial->spec.faults.items[fault]),
				    .stack = stack_of(&trial->result, fault) };
	if (out->aim.call)
		return true;
	/* Of an errorload's rule, only the result tells where it hit. */
	out->aim.call = trial->result.call.syscall;
	out->aim.path = trial->path;
	out->aim.fd_kind = trial->result.call.fd_kind;
	return (out->aim.has_site || out->aim.by_count) && trial->spec.faults.count == 1 &&
	       out->aim.call && out->stack->frames.count;
}
