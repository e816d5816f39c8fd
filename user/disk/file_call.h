/* Decodes a stopped call that may change or sync a file. */
#pragma once

#include "model/event.h"

#define AT_POSITION UINT64_MAX /* as an offset: the descriptor's own */

struct file_call {
	enum file_call_kind {
		CALL_OPEN,
		CALL_WRITE,
		CALL_TRUNCATE, /* to `length` */
		CALL_ALLOCATE,
		CALL_MAKE, /* a directory, a symlink or a special file */
		CALL_LINK,
		CALL_RENAME,
		CALL_UNLINK,
		CALL_SYNC,
		CALL_SYNC_ALL,
		CALL_SYNC_MAPPING,
		CALL_ASYNC, /* starts I/O that no further call shows */
	} kind;
	int fd;		       /* -1 if it names its file */
	char *path, *new_path; /* absolute, with symlinks resolved; NULL if they lead nowhere */
	uint64_t offset, length;
	/* O_ flags of an open or a write, and otherwise those of fallocate, renameat2 or msync. */
	uint64_t flags;
	bool may_block; /* it copies from a pipe or a socket */
};

/* Every call that file_call_decode knows. */
struct call_set file_call_set(void);
/* Fills in all but the paths. `length` is how many bytes the call asks to move. */
struct file_call file_call_decode(const struct event *event, uint64_t length);
/* Fills in the paths. `root` is the sandbox's root directory. */
void file_call_resolve(struct file_call *call, const struct event *event, int root);
/* Of a write to a regular file of `size` bytes: settles its offset, and adds the open flags. */
void file_call_locate(struct file_call *call, pid_t tid, uint64_t size);
void file_call_free(struct file_call *call);
