#include "report/describe.h"

#include "model/package.h"
#include "model/place.h"
#include "sources/registry.h"

const struct trial_description_ops *description_of(const struct trial_result *result)
{
	return description_of_source(source_named(or_empty(result->source)));
}

int error_unknown_name(struct error *err, const char *owner, const char *what, const char *name)
{
	error_fill(err, EINVAL, "%s has the unknown %s \"%s\"", owner, what, name);
	return error_hint(err, "the store is damaged, or a newer sysfault wrote it");
}

int check_source(const struct trial_result *result, struct error *err)
{
	if (source_named(or_empty(result->source)))
		return 0;

	AUTO_FREE char *trial = xformat("trial %" PRIu64, result->id);

	return error_unknown_name(err, trial, "source", or_empty(result->source));
}

bool lists_faults(const struct trial_result *result, const struct details *details)
{
	if (result->faults.count != 1)
		return result->faults.count > 1;
	VEC_EACH(row, &details->rows)
		if (row->topic == DETAIL_FAULT)
			return false;
	return true;
}

const char *fate_text(enum op_fate fate)
{
	return fate == FATE_KEPT ? NULL : fate == FATE_LOST ? "lost" : "partly lost";
}

char *place_text(const struct trial_result *result)
{
	struct place place = trial_result_place(result);

	if (!place.frame)
		return place.origin == ORIGIN_RUNTIME ? xstrdup("the runtime's own code") : NULL;

	AUTO_FREE char *frame = frame_text(place.frame);
	AUTO_FREE char *package = frame_package(place.frame);

	return place.origin == ORIGIN_OWN ? TAKE(frame) : xformat("%s, in %s", frame, package);
}

char *named_place_text(const struct trial_result *result)
{
	struct place place = trial_result_place(result);

	if (!place.frame)
		return NULL;
	if (place.frame->function || place.frame->file)
		return frame_text(place.frame);
	VEC_EACH(frame, &place.stack->frames)
		if (frame->function && frame->origin != ORIGIN_RUNTIME && frame < place.frame)
			return frame_text(frame);
	return NULL;
}

char *file_systems_text(const struct data_report *data)
{
	const struct strings *names = &data->file_systems;
	struct text text = { 0 };

	for (size_t i = 0; i < names->count; i++)
		text_format(&text, "%s%s",
			    !i			   ? ""
			    : i + 1 < names->count ? ", "
						   : " and ",
			    names->items[i]);
	VEC_EACH(entry, &data->timeline)
		if (entry->fate != FATE_KEPT && !text.length)
			text_add(&text, "any file system, if writeback is interrupted or fails");
	return text.bytes;
}

char *fault_hits_text(const struct trial_result *result, size_t index)
{
	if (index >= result->hits.count)
		return xstrdup("");

	const struct fault_outcome *hits = &result->hits.items[index];
	struct text text = { 0 };

	if (hits->fired > 1)
		text_format(&text, "fired %" PRIu64 " times", hits->fired);
	else
		text_add(&text, hits->fired ? "fired once" : "did not fire");
	if (hits->lie)
		text_format(&text, "; a lie: %s", hits->lie);
	return text_take(&text);
}

char *fault_with_hits(const struct trial_result *result, size_t index)
{
	AUTO_FREE char *fault = describe_fault(description_of(result), result, index);
	AUTO_FREE char *hits = fault_hits_text(result, index);

	return *hits ? xformat("%s (%s)", fault, hits) : xstrdup(fault);
}

char *fault_list_text(const struct trial_result *result)
{
	struct text list = { 0 };

	for (size_t i = 0; i < result->faults.count; i++) {
		AUTO_FREE char *fault = fault_with_hits(result, i);

		text_format(&list, "%s%zu. %s", i ? "; " : "", i + 1, fault);
	}
	return text_take(&list);
}
