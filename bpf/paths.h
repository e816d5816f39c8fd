/*
 * The files that a call names. bpf_d_path is not allowed in these hooks, so dentries are walked to
 * the root, and a name from user space is joined to that. Symlinks in such a name are not followed.
 */
#pragma once

#include "maps.h"

#define MAX_WALK 256

enum step {
	STEP_CONTINUE,
	STEP_DONE,
	STEP_FAILED
};

SF_INLINE struct file *file_of(int fd)
{
	struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
	struct file *file = NULL;

	if ((unsigned int)fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(__u64), table->fd + fd);
	return file;
}

SF_GLOBAL int walk_up(struct sf_header *header, struct scratch *scratch)
{
	if (!header || !scratch)
		return STEP_FAILED;
	struct vfsmount *vfsmount = (void *)scratch->mount;
	struct dentry *dentry = (void *)scratch->dentry;

	if (scratch->dentry == header->root_dentry && scratch->mount == header->root_mount)
		return STEP_DONE;
	if (dentry == BPF_CORE_READ(vfsmount, mnt_root)) {
		__u64 offset = bpf_core_field_offset(struct mount, mnt);
		struct mount *mount = (void *)(scratch->mount - offset);
		struct mount *parent = BPF_CORE_READ(mount, mnt_parent);

		scratch->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		scratch->mount = (__u64)parent + offset;
		return parent == mount ? STEP_DONE : STEP_CONTINUE;
	}
	scratch->dentry = (__u64)BPF_CORE_READ(dentry, d_parent);
	scratch->names[SF_BELOW(scratch->depth++, SF_PATH_DEPTH)] =
		(__u64)BPF_CORE_READ(dentry, d_name.name);
	/* A pipe or a socket is its own parent, and has no path. */
	return scratch->dentry == (__u64)dentry ? STEP_FAILED : STEP_CONTINUE;
}

/*
 * Fills `names` and `depth` with the directory that `name` starts from; with no name, with the path
 * of the descriptor itself. Leaves the name in `user_name`.
 */
SF_GLOBAL int walk_from(struct sf_header *header, struct scratch *scratch, int fd, __u64 name)
{
	struct fs_struct *fs = bpf_get_current_task_btf()->fs;
	struct path *start = NULL;
	char first = 0;

	if (!header || !scratch)
		return false;
	if (name && bpf_probe_read_user(&first, 1, (void *)name)) {
		scratch->unreadable = true;
		return false;
	}
	if (first == '/') {
		start = &fs->root;
	} else if (fd == AT_FDCWD) {
		start = &fs->pwd;
	} else {
		struct file *file = file_of(fd);

		if (!file)
			return false;
		start = &file->f_path;
	}
	scratch->mount = (__u64)BPF_CORE_READ(start, mnt);
	scratch->dentry = (__u64)BPF_CORE_READ(start, dentry);
	scratch->user_name = first ? name : 0;
	scratch->depth = 0;
	for (int i = 0; i < MAX_WALK; i++) {
		int step = walk_up(header, scratch);

		if (step != STEP_CONTINUE)
			return step == STEP_DONE;
	}
	return false;
}

/* Hashes `name` up to its first slash, as the component at `level`. Sets `length`. */
SF_GLOBAL int hash_component(struct scratch *scratch, __u32 level)
{
	__u64 hash = 0;
	__u32 length = 0;

	if (!scratch)
		return 0;
	for (; length < SF_NAME_SIZE - 1; length++) {
		char byte = scratch->name[length];

		if (!byte || byte == '/')
			break;
		hash = sf_hash_byte(hash, byte);
	}
	scratch->length = length;
	barrier();
	if (level < SF_PATH_DEPTH)
		scratch->hashes[SF_BELOW(level, SF_PATH_DEPTH)] = sf_mix(
			level ? scratch->hashes[SF_BELOW(level - 1, SF_PATH_DEPTH)] : 0, hash);
	return 0;
}

SF_INLINE const void *walked_name(const struct scratch *scratch, __u32 level)
{
	return (void *)scratch->names[SF_BELOW(scratch->depth - 1 - level, SF_PATH_DEPTH)];
}

/* Keeps where the component at `level` is, for the globs to read it again. */
SF_INLINE void keep_start(struct scratch *scratch, __u32 level, __u64 address, bool in_user_space)
{
	if (!SF_USES(SF_FEATURE_GLOBS) || level >= SF_PATH_DEPTH)
		return;
	scratch->starts[SF_BELOW(level, SF_PATH_DEPTH)] = address;
	scratch->user_starts &= ~(1ULL << level);
	scratch->user_starts |= (__u64)in_user_space << level;
}

SF_GLOBAL int hash_user_component(struct scratch *scratch)
{
	if (!scratch ||
	    bpf_probe_read_user_str(scratch->name, SF_NAME_SIZE, (void *)scratch->user_name) < 0)
		return STEP_FAILED;
	hash_component(scratch, scratch->depth);
	keep_start(scratch, scratch->depth, scratch->user_name, true);

	const char *name = scratch->name;
	__u32 length = scratch->length;

	if (length == 2 && name[0] == '.' && name[1] == '.')
		scratch->depth -= scratch->depth > 0;
	else if (length > 1 || (length == 1 && name[0] != '.'))
		scratch->depth++;
	scratch->user_name += length + 1;
	return name[SF_BELOW(length, SF_NAME_SIZE)] ? STEP_CONTINUE : STEP_DONE;
}

/* Turns what walk_from left into `hashes` and `depth`. */
SF_GLOBAL int hash_path(struct scratch *scratch)
{
	if (!scratch)
		return false;
	for (__u32 level = 0; level < SF_PATH_DEPTH && level < scratch->depth; level++) {
		bpf_probe_read_kernel_str(scratch->name, SF_NAME_SIZE, walked_name(scratch, level));
		hash_component(scratch, level);
		keep_start(scratch, level, (__u64)walked_name(scratch, level), false);
	}
	if (!scratch->user_name)
		return true;
	for (int i = 0; i < MAX_WALK; i++) {
		int step = hash_user_component(scratch);

		if (step == STEP_DONE)
			return true;
		if (step == STEP_FAILED)
			break;
	}
	scratch->unreadable = true;
	return false;
}

/* Advances `glob_state` over the component at `level`, and over a slash unless it is the last. */
SF_GLOBAL int glob_component(struct sf_glob *glob, struct scratch *scratch, __u32 level, int last)
{
	if (!SF_USES(SF_FEATURE_GLOBS) || !glob || !scratch)
		return 0;
	const void *start = (void *)scratch->starts[SF_BELOW(level, SF_PATH_DEPTH)];
	__u64 state = scratch->glob_state;

	if (scratch->user_starts >> SF_BELOW(level, SF_PATH_DEPTH) & 1)
		bpf_probe_read_user_str(scratch->name, SF_NAME_SIZE, start);
	else
		bpf_probe_read_kernel_str(scratch->name, SF_NAME_SIZE, start);
	for (__u32 i = 0; i < SF_NAME_SIZE - 1; i++) {
		__u8 byte = scratch->name[i];

		if (!byte || byte == '/')
			break;
		state = sf_glob_step(glob, state, byte);
	}
	scratch->glob_state = last ? state : sf_glob_step(glob, state, '/');
	return 0;
}

SF_INLINE bool glob_matches(struct sf_glob *glob, const struct sf_path *path,
			    struct scratch *scratch)
{
	if (path->depth + path->glob_depth > scratch->depth)
		return false;
	scratch->glob_state = 1;
	for (__u32 i = 0; i < SF_PATH_DEPTH && i < path->glob_depth; i++)
		glob_component(glob, scratch, path->depth + i, i + 1 == path->glob_depth);
	return scratch->glob_state & glob->end;
}

SF_GLOBAL int mark_if_under(struct sf_program *program, struct sf_call *call,
			    struct scratch *scratch, __u32 index, int only_if_exact)
{
	if (!program || !call || !scratch)
		return 0;
	const struct sf_path *path = &program->paths[SF_BELOW(index, SF_MAX_PATHS)];

	if (SF_USES(SF_FEATURE_EXACT_PATHS) &&
	    (path->exact ? path->depth + path->glob_depth != scratch->depth : only_if_exact))
		return 0;
	if (path->depth &&
	    (path->depth > scratch->depth ||
	     path->hash != scratch->hashes[SF_BELOW(path->depth - 1, SF_PATH_DEPTH)]))
		return 0;
	if (!SF_USES(SF_FEATURE_GLOBS) || !path->glob_depth ||
	    glob_matches(&program->globs[SF_BELOW(index, SF_MAX_PATHS)], path, scratch))
		call->paths |= 1ULL << (index % SF_MAX_PATHS);
	return 0;
}

/* Starts the walk for argument `arg`, if that is a descriptor or a name. */
SF_GLOBAL int walk_argument(struct sf_program *program, struct sf_call *call,
			    struct scratch *scratch, __u64 arg)
{
	if (!program || !call || !scratch || arg >= SF_ARGS)
		return false;
	const char *kinds = sf_info(program, call)->args;
	__u64 before = arg - 1;
	int fd = (int)call->args[arg];

	if (kinds[arg] == 'f')
		return fd >= 0 && walk_from(&program->header, scratch, fd, 0);
	if (kinds[arg] != 'p')
		return false;
	SF_OPAQUE(before);
	fd = before < SF_ARGS && kinds[before] == 'd' ? (int)call->args[before] : AT_FDCWD;
	if (fd == AT_FDCWD && !call->args[arg])
		return false;
	return walk_from(&program->header, scratch, fd, call->args[arg]);
}

/* As in strace, a call is also on the directory that a name starts from, if it is a descriptor. */
SF_GLOBAL int walk_directory(struct sf_program *program, struct sf_call *call,
			     struct scratch *scratch, __u64 arg)
{
	if (!SF_USES(SF_FEATURE_EXACT_PATHS) || !program || !call || !scratch || arg >= SF_ARGS)
		return false;
	int fd = (int)call->args[arg];

	return sf_info(program, call)->args[arg] == 'd' && fd >= 0 &&
	       walk_from(&program->header, scratch, fd, 0);
}

SF_GLOBAL int mark_paths(struct sf_program *program, struct sf_call *call, struct scratch *scratch,
			 __u32 arg)
{
	bool is_directory =
		SF_USES(SF_FEATURE_EXACT_PATHS) && walk_directory(program, call, scratch, arg);

	if (!program || (!is_directory && !walk_argument(program, call, scratch, arg)) ||
	    !hash_path(scratch))
		return 0;
	for (__u32 i = 0; i < SF_MAX_PATHS && i < program->header.path_count; i++)
		mark_if_under(program, call, scratch, i, is_directory);
	return 0;
}

SF_GLOBAL int copy_component(struct scratch *scratch, __u64 name, int in_user_space)
{
	if (!scratch)
		return 0;
	struct sf_event *event = &scratch->event;
	__u64 at = event->text_length;

	SF_OPAQUE(at);
	if (at >= SF_TEXT_SIZE)
		return 0;
	char *text = &event->text[at];
	long copied = in_user_space
			      ? bpf_probe_read_user_str(text + 1, SF_NAME_SIZE, (void *)name)
			      : bpf_probe_read_kernel_str(text + 1, SF_NAME_SIZE, (void *)name);

	text[0] = '/';
	if (copied > 0)
		event->text_length = at + copied;
	return 0;
}

/* Puts the path of the call's first file in the event. */
SF_GLOBAL int copy_path(struct sf_program *program, struct sf_call *call, struct scratch *scratch)
{
	if (!scratch)
		return 0;
	scratch->event.text_length = 0;
	for (__u32 arg = 0; !walk_argument(program, call, scratch, arg); arg++)
		if (arg == SF_ARGS - 1)
			return 0;
	scratch->event.text[0] = '/';
	scratch->event.text_length = 1;
	for (__u32 level = 0; level < SF_PATH_DEPTH && level < scratch->depth; level++)
		copy_component(scratch, (__u64)walked_name(scratch, level), false);
	return copy_component(scratch, scratch->user_name, true);
}
