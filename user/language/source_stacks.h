/*
 * Extends native stacks with what the source shows: an interpreter's frames, the lines of the
 * scripts that started the program, and the names of Go's and Rust's frames.
 */
#pragma once

#include "language/language.h"

struct source_stacks;

struct source_stacks *source_stacks_new(void);
void source_stacks_free(struct source_stacks *stacks);
/* The processes' files lie under this directory, which may be NULL. */
void source_stacks_set_root(struct source_stacks *stacks, const char *root);
/* As for symbolize_origins. */
void source_stacks_want_lines(struct source_stacks *stacks, bool with_lines);
/* As in struct engine_run. */
void source_stacks_set_entry_scripts(struct source_stacks *stacks, const struct strings *names);

/* The result lasts as long as `native` or `stacks`, whichever ends first. Its names last. */
const struct stack *source_stacks_extend(struct source_stacks *stacks,
					 const struct stopped_thread *thread,
					 const struct stack *native);
/* The id that the extended stack would have. This is quicker. */
uint64_t source_stacks_id(struct source_stacks *stacks, const struct stopped_thread *thread,
			  const struct stack *native);

/* Returns false unless the process runs a CPython whose frames can be read. */
bool source_stacks_python_layout(struct source_stacks *stacks, pid_t pid,
				 struct sf_python_layout *out);

/* The calls that source_stacks_take_call must see at their entry. */
struct call_set source_stacks_calls(void);
/* Whether the call is a note to sysfault, and none of the program's. */
bool call_is_note(const struct event *call);
void source_stacks_take_call(struct source_stacks *stacks, const struct stopped_thread *thread);

void source_stacks_fork(struct source_stacks *stacks, pid_t child, pid_t parent);
void source_stacks_exec(struct source_stacks *stacks, pid_t pid);
void source_stacks_exit(struct source_stacks *stacks, pid_t pid);
