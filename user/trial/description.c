#include "trial/description.h"

struct detail *details_add(struct details *details, enum detail_topic topic, const char *label,
			   const char *title)
{
	struct detail *row = VEC_ADD(&details->rows);

	*row = (struct detail){ .topic = topic, .label = label, .title = title };
	return row;
}

void detail_append(struct detail *row, enum span_style style, const char *text)
{
	if (text && *text)
		*VEC_ADD(&row->spans) = (struct detail_span){ style, xstrdup(text) };
}

void details_free(struct details *details)
{
	VEC_EACH(row, &details->rows) {
		VEC_EACH(span, &row->spans)
			free(span->text);
		VEC_FREE(&row->spans);
	}
	VEC_FREE(&details->rows);
}

const struct campaign_terms *describe_terms(const struct trial_description_ops *ops)
{
	static const struct campaign_terms defaults = {
		.subject = "call",
		.site = "site",
		.fault = "fault",
		.object_heading = "on",
		.each_run_has = "a fault",
		.coverage_note = "Code that the workload never runs was not tested.",
		.plots_failures = true,
	};

	return ops->terms ? ops->terms : &defaults;
}

char *describe_sentence(const struct trial_description_ops *ops, const char *target_name,
			const struct trial_result *result)
{
	if (ops->sentence)
		return ops->sentence(target_name, result);

	struct text sentence = { 0 };

	if (result->effect)
		text_format(&sentence, "%s %s", target_name, result->effect);
	else
		text_format(&sentence, "%s gets the verdict %s", target_name,
			    verdict_name(result->verdict));
	for (size_t i = 0; i < result->faults.count; i++) {
		AUTO_FREE char *fault = describe_fault(ops, result, i);

		text_format(&sentence, "%s%s", i ? " and " : " under ", fault);
	}
	return text_take(&sentence);
}

struct trial_facts describe_facts(const struct trial_description_ops *ops,
				  const struct trial_result *result)
{
	const struct strings *faults = &result->faults;
	struct trial_facts facts = {
		.subject = result->call.syscall,
		.fault_name = faults->count ? faults->items[faults->count - 1] : NULL,
		.object =
			result->call.path ? result->call.path : fd_kind_name(result->call.fd_kind),
		.step = result->step,
		.said = result->said,
		.has_realism = result->call.has_realism,
		.realism = result->call.realism,
		.lie = result->call.lie,
	};

	if (ops->facts)
		ops->facts(result, &facts);
	return facts;
}

struct signature_parts describe_signature(const struct trial_description_ops *ops,
					  const struct trial_result *result)
{
	struct signature_parts parts = {
		.path = result->data.file ? result->data.file : result->call.path,
		.fd = result->data.file ? NULL : fd_kind_name(result->call.fd_kind),
		.step = result->step,
		.call_stack = trial_result_culprit(result),
		.crash_stack = &result->crash_stack,
	};

	if (ops->signature)
		ops->signature(result, &parts);
	return parts;
}

struct details describe_details(const struct trial_description_ops *ops,
				const struct trial_result *result)
{
	struct details details = { 0 };

	if (ops->details)
		ops->details(result, &details);
	return details;
}

char *describe_fault(const struct trial_description_ops *ops, const struct trial_result *result,
		     size_t index)
{
	return ops->fault_text ? ops->fault_text(result, index)
			       : xstrdup(result->faults.items[index]);
}
