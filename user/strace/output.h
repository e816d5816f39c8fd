/* Where a call log goes: standard error, a file, a file for each thread, or a command. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/nonblocking_writer.h"

#include <sys/types.h>

struct log_destination {
	const char *name; /* a file, "|COMMAND" or "!COMMAND"; NULL for standard error */
	bool append;
	bool per_thread;  /* NAME.TID */
	bool nonblocking; /* drop text rather than let a slow reader stop the target */
};

/* Starts zeroed but for `to`, and needs log_output_close even after a failure. */
struct log_output {
	struct log_destination to;
	struct map files;     /* struct log_file, by tid; or one for all threads */
	pid_t reader;	      /* the process that waits for the command; or 0 */
	struct error problem; /* the first; its message is empty if there was none */
};

struct log_file {
	struct nonblocking_writer writer;
	pid_t unfinished; /* the thread whose line has not ended; or 0 */
	size_t column;
};

bool log_goes_to_command(const struct log_destination *to);
/* Opens the file, which may block, and leaves its content alone. */
int log_output_open(struct log_output *output, struct error *err);
/* Empties the file or starts the command. Called in the process that will write. */
int log_output_start(struct log_output *output, struct error *err);
struct log_file *log_output_file(struct log_output *output, pid_t tid);
void log_output_write(struct log_output *output, struct log_file *file, const char *text);
/* Writes what a slow reader has left waiting. Returns whether some still waits. */
bool log_output_flush(struct log_output *output);
void log_output_thread_ended(struct log_output *output, pid_t tid);
/* Waits for the command too. */
void log_output_close(struct log_output *output);
