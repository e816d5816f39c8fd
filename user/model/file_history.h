/* The operations with which a run changed files, and what a power cut left of each. */
#pragma once

#include "model/backtrace.h"

enum file_op_kind {
	OP_CREATE, /* of a file, a directory, a symlink or a special file */
	OP_LINK,
	OP_RENAME,
	OP_EXCHANGE,
	OP_UNLINK,
	OP_TRUNCATE, /* any change of size that writes nothing */
	OP_WRITE,
	OP_SYNC,
};

enum op_fate {
	FATE_KEPT,
	FATE_LOST,
	FATE_TORN, /* a part of it was lost */
};

enum file_system {
	FS_EXT4 = 1 << 0,
	FS_XFS = 1 << 1,
	FS_BTRFS = 1 << 2,
	FS_ALL = FS_EXT4 | FS_XFS | FS_BTRFS,
};

struct file_op {
	enum file_op_kind kind;
	char *syscall;
	char *path, *new_path;	 /* absolute, with symlinks resolved; `new_path` of a rename */
	uint64_t file;		 /* numbers the regular files by inode, from 1; 0 for any other */
	uint64_t offset, length; /* of a write. `length` is also the size after a truncation */
	uint64_t old_size;	 /* of the file, or of the one that a rename replaces */
	uint64_t calls;		 /* consecutive writes are one operation */
	int pid;
	uint64_t request; /* identifies the step of a server's workload that was under way; or 0 */
	uint64_t stack;	  /* 1 + an index into the history's stacks; 0 if there is none */

	/* It overwrites, cuts off or unlinks data that was there before the run, or was synced. */
	bool destroys;
	/* 1 + the number of operations before that data was first opened for reading; or 0. */
	uint64_t read_at;

	bool acknowledged; /* its request was over by the time that its sync failed */
	enum op_fate fate;
	int file_systems; /* enum file_system: those that are known to lose it in this way */
};

struct file_history {
	bool recorded;
	bool detailed; /* it has `read_at` and `committed` */
	VEC(struct file_op) ops;
	VEC(struct backtrace) stacks;
	/* Files that were left with, or recovered to, a content that the program had committed. */
	struct strings committed;
};

extern const struct codec file_history_codec, op_fate_codec;

/* The name that the operation gives other content, or none. */
const char *file_op_target(const struct file_op *op);
/* The name that the operation's file has after the renames and links that follow it. */
const char *file_history_final_path(const struct file_history *history, const struct file_op *op);
