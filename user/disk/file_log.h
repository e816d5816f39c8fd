/*
 * The log of a run's file operations, and of how far each has reached the disk. It is an undo log:
 * the files themselves hold what was written, so it keeps only what an operation replaced, and only
 * until that operation is synced. It lives in the sandbox's init, and is never freed.
 */
#pragma once

#include "disk/versions.h"
#include "model/file_history.h"
#include "target/target.h"

#include <sys/stat.h>

#define DISK_PAGE UINT64_C(4096)
#define RECENT_FILES 16
/* Past any of these, all that the log holds counts as synced. docs/durability.md states them. */
#define MAX_LOGGED_OPS 20000
#define MAX_LOGGED_FILES 3000
#define MAX_SAVED_BYTES (UINT64_C(256) << 20)

/* A file's writes before the operation `op` are on the disk, and make a file of this size. */
struct write_mark {
	size_t op;
	uint64_t size;
};

/* One inode. */
struct logged_file {
	uint64_t id, key;
	int fd; /* for reading; it keeps the content of a file that was unlinked. -1 once released
		 */
	char *path;
	uint64_t size;
	bool has_checksum;
	uint64_t checksum; /* of the content that the logged operations imply */
	bool ignored;	   /* no part of the result, so its data is never lost */
	bool holds_old;	   /* it has data that was there before the run, or was synced */
	bool rewritten;	   /* the run made or emptied it, so it may be half written when synced */

	uint64_t write_calls;
	size_t last_write, last_name_op, last_truncate; /* 1 + an index of `ops`; or 0 */
	uint64_t dirty_start, dirty_end;		/* enclose the bytes that are not synced */
	struct write_mark synced;
	/* File systems start to write a file that was emptied when it is closed, and some do the
	 * same when it is renamed over another. */
	struct write_mark closed, renamed;
	/* XFS writes what was appended before it changes the size. `size` is where that begins. */
	struct write_mark resized;
	bool copy_refused; /* by the sandbox's overlay, so it is written in place of a copy */
	bool emptied;
	pid_t writer;
	int writer_fd;
};

struct logged_op {
	struct file_op op;
	uint64_t saved_at, saved_length; /* in the undo file: the bytes that it replaced */
	bool dropped;			 /* a failed sync has given up on this write */

	/* What an unlink or a rename removed. `mode` is 0 if there was nothing. */
	struct removed_name {
		mode_t mode;
		uid_t owner;
		gid_t group;
		char *link_target;
		struct logged_file *file;
		bool was_last; /* of the file's names */
		uint64_t held; /* its share of the log's `held` */
	} removed;
};

struct file_log {
	const struct target *target;
	bool detailed; /* see struct file_history */
	int root, undo;
	size_t max_files; /* MAX_LOGGED_FILES, unless descriptors are scarcer */
	uint64_t undo_end;
	uint64_t held; /* bytes that only the log keeps in memory */

	VEC(struct logged_op) ops;
	VEC(struct backtrace) stacks;
	struct map stack_numbers;	 /* by a stack's id */
	VEC(struct logged_file *) files; /* by id, less one */
	VEC(struct logged_file *) open_files, emptied;
	struct logged_file *recent[RECENT_FILES]; /* the one that was written last comes first */
	struct map by_inode;
	struct map reads; /* file_op.read_at, by the hash of a path */
	struct versions versions;
	bool pristine; /* a file that the log has not met is as it was before the run */

	size_t committed; /* the changes of names and sizes before this operation are on the disk */
	size_t merge_from; /* no write merges into an earlier operation than this */
	/* Counters that identify the state: such changes made and committed, and syncs of data. */
	uint64_t name_changes, committed_changes, data_syncs;

	uint64_t request; /* for the operations from now on */
	bool overflowed, uses_async;
};

/* Returns -1 and sets errno on failure. */
int file_log_open(struct file_log *log, const struct target *target, bool detailed);
bool file_log_ignores(const struct file_log *log, const char *path);

/*
 * The regular file that `path` leads to, which is added if it is new. NULL if it is not on a file
 * system that stands for a disk. `info` is its status.
 */
struct logged_file *file_log_find(struct file_log *log, const char *path, const struct stat *info);
/* After an operation: reads the size again, and the inode number, which a copy-up may change. */
void file_log_refresh(struct file_log *log, struct logged_file *file);
/* Before the first change of the file's content. */
void file_log_add_checksum(struct file_log *log, struct logged_file *file);
/* Whether the file has content that the log cannot account for, as after a write through mmap. */
bool logged_file_differs(const struct logged_file *file);

static inline bool logged_file_is_dirty(const struct logged_file *file)
{
	return file->last_write > file->synced.op;
}

static inline bool file_op_changes_names(const struct file_op *op)
{
	return op->kind <= OP_TRUNCATE;
}

/* For file_op.stack. `stack` may be NULL. */
uint64_t file_log_add_stack(struct file_log *log, const struct stack *stack);
/* Copies a range of the file to the end of the undo file. False if the limit forbids that. */
bool file_log_save(struct file_log *log, const struct logged_file *file, uint64_t offset,
		   struct logged_op *op);
/* Frees what file_log_save has kept for the operation. */
void file_log_discard(struct file_log *log, struct logged_op *op);
/* Moves the operations to the end of `out`. All must be synced. */
void file_log_take_history(struct file_log *log, struct file_history *out);
/* Drops the operations, or what is known of the files. All must be synced. */
void file_log_clear_ops(struct file_log *log);
void file_log_clear_files(struct file_log *log);
