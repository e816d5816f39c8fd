/* File names in pages that are not in memory yet, which only a program that may sleep can read. */
#pragma once

#include "registers.h"

#define PATH_MAX 4096
#define NAME_PIECE 64

SF_GLOBAL int is_name_in_memory(__u64 name)
{
	char piece[NAME_PIECE];

	for (__u32 at = 0; at < PATH_MAX; at += NAME_PIECE - 1) {
		long length = bpf_probe_read_user_str(piece, NAME_PIECE, (void *)(name + at));

		if (length != NAME_PIECE)
			return length > 0;
	}
	return true;
}

/* Whether argument `arg` is a file name that cannot be read now. */
SF_INLINE bool is_absent_name(struct sf_program *program, const struct sf_call *call, int arg)
{
	return sf_info(program, call)->args[arg] == 'p' && call->args[arg] &&
	       !is_name_in_memory(call->args[arg]);
}

SF_INLINE bool needs_names(struct sf_program *program, const struct sf_call *call)
{
	return program->header.state == SF_ARMED && program->header.path_count &&
	       sf_info(program, call)->bindings;
}

/* Whether the current call cannot be matched yet. */
SF_GLOBAL int lacks_name(struct sf_program *program)
{
	struct sf_call call = { 0 };

	if (!SF_USES(SF_FEATURE_NAMES) || !program || !read_entry(&call) ||
	    !needs_names(program, &call))
		return false;
#pragma unroll
	for (int arg = 0; arg < SF_ARGS; arg++)
		if (is_absent_name(program, &call, arg))
			return true;
	return false;
}
