#include "model/fault.h"

#include "base/hash.h"

static const char *const kind_names[FAULT_KIND_COUNT] = {
	[FAULT_CALL] = "call",		 [FAULT_CONFIG] = "config",	  [FAULT_KILL] = "kill",
	[FAULT_POWER_CUT] = "power_cut", [FAULT_CONDITION] = "condition", [FAULT_ALLOC] = "alloc",
};
static const char *const loss_names[] = {
	[LOSS_NOTHING] = "nothing",
	[LOSS_DATA_XFS] = "data_xfs",
	[LOSS_DATA_EXT4] = "data_ext4",
	[LOSS_DATA_BTRFS] = "data_btrfs",
	[LOSS_EVERYTHING] = "everything",
	[LOSS_NAMES] = "names",
	[LOSS_FILE] = "file",
	[LOSS_PAGE] = "page",
	[LOSS_TAIL] = "tail",
};
static const char *const trigger_names[] = {
	[TRIGGER_START] = "start",
	[TRIGGER_PHASE] = "phase",
	[TRIGGER_AFTER_FAULT] = "after_fault",
};
static const char *const fd_kind_names[] = {
	[SF_FD_FILE] = "file",
	[SF_FD_SOCKET] = "socket",
	[SF_FD_PIPE] = "pipe",
	[SF_FD_OTHER] = "other",
};

const struct codec fault_kind_codec = ENUM_CODEC(kind_names);
const struct codec fd_kind_codec = ENUM_CODEC(fd_kind_names);
static const struct codec trigger_kind_codec = ENUM_CODEC(trigger_names);

static const struct codec_field trigger_fields[] = {
	OPTIONAL_AS(struct trigger, kind, "kind", &trigger_kind_codec),
	OPTIONAL(struct trigger, phase, "phase"),
	OPTIONAL(struct trigger, fault, "fault"),
	{ 0 },
};
static const struct codec trigger_codec = STRUCT_CODEC(struct trigger, trigger_fields);

static const struct codec_field rule_spec_fields[] = {
	ALWAYS(struct rule_spec, text, "rule"),
	OPTIONAL_AS(struct rule_spec, paths, "paths", &byte_strings_codec),
	OPTIONAL_AS(struct rule_spec, except, "except", &byte_strings_codec),
	{ 0 },
};
const struct codec rule_spec_codec = STRUCT_CODEC(struct rule_spec, rule_spec_fields);

static const struct codec_field call_fields[] = {
	ALWAYS_AS(struct fault, call.rule, NULL, &rule_spec_codec),
	OPTIONAL(struct fault, call.syscall, "syscall"),
	OPTIONAL_AS(struct fault, call.fd_kind, "fd", &fd_kind_codec),
	OPTIONAL(struct fault, call.path, "path"),
	OPTIONAL(struct fault, call.service, "service"),
	FLAGGED_AS(struct fault, call.realism, "realism", &realism_codec, call.has_realism),
	OPTIONAL(struct fault, call.last_call, "last"),
	OPTIONAL(struct fault, call.spares_loader, "spares_loader"),
	OPTIONAL(struct fault, call.spares_runtime, "spares_runtime"),
	OPTIONAL(struct fault, call.unused_connection, "unused_connection"),
	{ 0 },
};

/* What goes into the configuration file keeps its bytes, UTF-8 or not. */
static const struct codec_field config_fields[] = {
	ALWAYS_AS(struct fault, config.option, "option", &bytes_codec),
	OPTIONAL_AS(struct fault, config.section, "section", &bytes_codec),
	OPTIONAL_AS(struct fault, config.first_word, "first_word", &bytes_codec),
	ALWAYS(struct fault, config.mutant, "mutant"),
	ALWAYS(struct fault, config.generator, "generator"),
	ALWAYS(struct fault, config.text, "text"),
	OPTIONAL(struct fault, config.original, "original"),
	OPTIONAL_AS(struct fault, config.key, "key", &bytes_codec),
	OPTIONAL_AS(struct fault, config.delimiter, "delimiter", &bytes_codec),
	OPTIONAL_AS(struct fault, config.value, "value", &bytes_codec),
	OPTIONAL_AS(struct fault, config.part, "part", &bytes_codec),
	OPTIONAL(struct fault, config.port, "port"),
	OPTIONAL(struct fault, config.busy_port, "busy_port"),
	OPTIONAL(struct fault, config.no_read_back, "no_read_back"),
	{ 0 },
};

static const struct codec loss_codec = ENUM_CODEC(loss_names);
static const struct codec_field crash_fields[] = {
	ALWAYS(struct fault, crash.text, "text"),
	OPTIONAL(struct fault, crash.rule, "rule"),
	OPTIONAL(struct fault, crash.syscall, "syscall"),
	OPTIONAL(struct fault, crash.path, "path"),
	OPTIONAL(struct fault, crash.site_id, "site"),
	OPTIONAL(struct fault, crash.number, "number"),
	OPTIONAL(struct fault, crash.torn, "torn"),
	OPTIONAL(struct fault, crash.kills_recovery, "kills_recovery"),
	OPTIONAL_AS(struct fault, crash.loss.kind, "loses", &loss_codec),
	OPTIONAL(struct fault, crash.loss.nth, "nth"),
	{ 0 },
};

const struct codec stack_pattern_codec = LIST_CODEC(&u64_codec);
static const struct codec_field alloc_fields[] = {
	ALWAYS(struct fault, alloc.text, "text"),
	ALWAYS(struct fault, alloc.function, "function"),
	ALWAYS(struct fault, alloc.site_id, "site"),
	ALWAYS(struct fault, alloc.number, "number"),
	ALWAYS_AS(struct fault, alloc.pattern, "pattern", &stack_pattern_codec),
	OPTIONAL(struct fault, alloc.lasting, "lasting"),
	OPTIONAL(struct fault, alloc.patched, "patched"),
	OPTIONAL(struct fault, alloc.with_runtime, "with_runtime"),
	{ 0 },
};

static const struct codec_field *fields_of_kind(const void *fault)
{
	static const struct codec_field *const fields[FAULT_KIND_COUNT] = {
		[FAULT_CALL] = call_fields,	 [FAULT_CONFIG] = config_fields,
		[FAULT_KILL] = crash_fields,	 [FAULT_POWER_CUT] = crash_fields,
		[FAULT_CONDITION] = call_fields, [FAULT_ALLOC] = alloc_fields,
	};

	return fields[((const struct fault *)fault)->kind];
}

static const struct codec_field fault_fields[] = {
	ALWAYS_AS(struct fault, kind, "kind", &fault_kind_codec),
	OPTIONAL_AS(struct fault, trigger, "trigger", &trigger_codec),
	{ 0 },
};
const struct codec fault_codec = { CODEC_STRUCT, sizeof(struct fault), .fields = fault_fields,
				   .variant = fields_of_kind };

const char *fault_text(const struct fault *fault)
{
	if (fault_is_crash(fault))
		return or_empty(fault->crash.text);
	if (fault->kind == FAULT_ALLOC)
		return or_empty(fault->alloc.text);
	return or_empty(fault_is_rule(fault) ? fault->call.rule.text : fault->config.text);
}

const char *fault_rule(const struct fault *fault)
{
	if (fault_is_crash(fault))
		return fault->crash.rule;
	return fault_is_rule(fault) ? fault_text(fault) : NULL;
}

static uint64_t hash_config(uint64_t hash, const struct config_fault *edit)
{
	const char *const texts[] = { edit->option, edit->section,   edit->first_word, edit->mutant,
				      edit->key,    edit->delimiter, edit->value };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		hash = hash_string(hash_number(hash, texts[i] != NULL), or_empty(texts[i]));
	return hash_number(hash_number(hash, edit->busy_port), edit->no_read_back);
}

uint64_t fault_hash(uint64_t hash, const struct fault *fault)
{
	const struct trigger *trigger = &fault->trigger;

	hash = hash_string(hash_string(hash, kind_names[fault->kind]),
			   trigger_names[trigger->kind]);
	hash = hash_number(hash_string(hash, or_empty(trigger->phase)), trigger->fault);
	if (fault->kind == FAULT_CONFIG)
		return hash_config(hash, &fault->config);
	hash = hash_string(hash, fault_text(fault));
	if (fault_is_crash(fault) || fault->kind == FAULT_ALLOC)
		return hash;
	return hash_strings(hash_strings(hash, &fault->call.rule.paths), &fault->call.rule.except);
}
