#include "model/data_report.h"

static const struct codec_field entry_fields[] = {
	ALWAYS(struct timeline_entry, text, "text"),
	OPTIONAL(struct timeline_entry, syscall, "syscall"),
	OPTIONAL_AS(struct timeline_entry, fate, "fate", &op_fate_codec),
	OPTIONAL(struct timeline_entry, blamed, "blamed"),
	OPTIONAL_AS(struct timeline_entry, stack, "stack", &backtrace_codec),
	{ 0 },
};
static const struct codec entry_codec = STRUCT_CODEC(struct timeline_entry, entry_fields);
static const struct codec timeline_codec = LIST_CODEC(&entry_codec);

static const struct codec_field report_fields[] = {
	OPTIONAL(struct data_report, file, "file"),
	OPTIONAL(struct data_report, copy, "copy"),
	OPTIONAL_AS(struct data_report, timeline, "timeline", &timeline_codec),
	OPTIONAL(struct data_report, file_systems, "file_systems"),
	OPTIONAL(struct data_report, cure, "cure"),
	{ 0 },
};
const struct codec data_report_codec = STRUCT_CODEC(struct data_report, report_fields);

const struct timeline_entry *data_report_blamed(const struct data_report *report)
{
	VEC_EACH(entry, &report->timeline)
		if (entry->blamed)
			return entry;
	return NULL;
}
