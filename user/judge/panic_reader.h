/* What the readers of each language's panics share. Each reader is in a file panic_NAME.c. */
#pragma once

#include "base/matches.h"
#include "model/backtrace.h"

struct panic {
	char *name;    /* as in "crashes with AttributeError" */
	char *message; /* the first line of the runtime's report */
	char *test;    /* that was running, if the report tells; or NULL */
	bool is_hang;  /* the runtime has found a deadlock, or a test that does not end */
	struct backtrace stack;
};

struct panic_reader {
	const char *directory; /* the target's, to which printed paths are relative */
	bool any_failed;       /* some process of the run exited with a failure */
	VEC(struct panic) found;
};

void read_python_panics(struct panic_reader *reader, const char *text);
void read_pytest_panics(struct panic_reader *reader, const char *text);
void read_go_panics(struct panic_reader *reader, const char *text);
void read_rust_panics(struct panic_reader *reader, const char *text);
void read_node_panics(struct panic_reader *reader, const char *text);
void read_java_panics(struct panic_reader *reader, const char *text);

/* A frame as a runtime prints it. `function` and `line` may be NULL. */
struct printed_frame {
	enum language language;
	const char *function, *file, *line;
};

void reader_add_frame(const struct panic_reader *reader, struct backtrace *stack,
		      struct printed_frame printed);
/* Copies the texts, of which `test` may be NULL, and takes over the stack. */
struct panic *reader_add_panic(struct panic_reader *reader, const char *name, const char *message,
			       const char *test, struct backtrace *stack);
void panic_free(struct panic *panic);
void reader_free(struct panic_reader *reader);

/* For a stack that was printed with its innermost frame last. */
void reverse_frames(struct backtrace *stack);
