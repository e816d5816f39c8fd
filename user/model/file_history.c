#include "model/file_history.h"

static const char *const kind_names[] = { "create", "link",	"rename", "exchange",
					  "unlink", "truncate", "write",  "sync" };
static const char *const fate_names[] = { "kept", "lost", "torn" };
static const struct codec kind_codec = ENUM_CODEC(kind_names);
const struct codec op_fate_codec = ENUM_CODEC(fate_names);

static const struct codec_field op_fields[] = {
	OPTIONAL_AS(struct file_op, kind, "kind", &kind_codec),
	OPTIONAL(struct file_op, syscall, "syscall"),
	OPTIONAL_AS(struct file_op, path, "path", &bytes_codec),
	OPTIONAL_AS(struct file_op, new_path, "new_path", &bytes_codec),
	OPTIONAL(struct file_op, file, "file"),
	OPTIONAL(struct file_op, offset, "offset"),
	OPTIONAL(struct file_op, length, "length"),
	OPTIONAL(struct file_op, old_size, "old_size"),
	OPTIONAL(struct file_op, calls, "calls"),
	OPTIONAL(struct file_op, pid, "pid"),
	OPTIONAL(struct file_op, request, "request"),
	OPTIONAL(struct file_op, stack, "stack"),
	OPTIONAL(struct file_op, destroys, "destroys"),
	OPTIONAL(struct file_op, read_at, "read_at"),
	OPTIONAL(struct file_op, acknowledged, "acknowledged"),
	OPTIONAL_AS(struct file_op, fate, "fate", &op_fate_codec),
	OPTIONAL(struct file_op, file_systems, "file_systems"),
	{ 0 },
};
static const struct codec op_codec = STRUCT_CODEC(struct file_op, op_fields);
static const struct codec ops_codec = LIST_CODEC(&op_codec);
static const struct codec stacks_codec = LIST_CODEC(&backtrace_codec);

static const struct codec_field history_fields[] = {
	OPTIONAL(struct file_history, recorded, "recorded"),
	OPTIONAL(struct file_history, detailed, "detailed"),
	OPTIONAL_AS(struct file_history, ops, "ops", &ops_codec),
	OPTIONAL_AS(struct file_history, stacks, "stacks", &stacks_codec),
	OPTIONAL_AS(struct file_history, committed, "committed", &byte_strings_codec),
	{ 0 },
};
const struct codec file_history_codec = STRUCT_CODEC(struct file_history, history_fields);

const char *file_op_target(const struct file_op *op)
{
	return or_empty(op->new_path ? op->new_path : op->path);
}

const char *file_history_final_path(const struct file_history *history, const struct file_op *op)
{
	const char *path = file_op_target(op);

	for (const struct file_op *later = op + 1;
	     op->file && later < history->ops.items + history->ops.count; later++)
		if (later->file == op->file && (later->kind == OP_RENAME || later->kind == OP_LINK))
			path = file_op_target(later);
	return path;
}
