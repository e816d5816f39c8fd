/* Adds a call to the file log: what it is about to replace at its entry, and the rest at its exit.
 */
#pragma once

#include "disk/file_call.h"
#include "disk/file_log.h"

/* A call between its entry and its exit. */
struct logged_call {
	struct file_call call;
	struct logged_file *file; /* that it works on; may be NULL */
	struct logged_op entry;	  /* the operation that it will be if it succeeds */
	bool creates;
	bool too_large; /* what it replaces could not be saved */
};

/* Returns false if the call concerns no file on a disk. `out` needs freeing either way. */
bool log_call_enter(struct file_log *log, const struct event *event, uint64_t length,
		    struct logged_call *out);
/* Returns whether the call changed or synced a file that is not ignored. */
bool log_call_leave(struct file_log *log, const struct event *event, struct logged_call *call);
void logged_call_free(struct logged_call *call);
/* Notes that the run reads the file. */
void log_read(struct file_log *log, const char *path);
