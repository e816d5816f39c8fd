/* Finds the interpreter, if any, among the files that a process has mapped. */
#pragma once

#include "base/map.h"
#include "language/language.h"

/* Of one process, until it execs. A zeroed one has found nothing yet. */
struct interpreter {
	const struct language_ops *ops; /* NULL if there is none */
	void *state;
	char *module;
	struct map tried;	 /* the hashes of the files' paths */
	unsigned blind_searches; /* for stacks that showed only the C library */
};

/* Tries the files that it has not tried. `files` keeps each one's struct elf_file, by inode. */
void interpreter_search(struct interpreter *interpreter, pid_t pid, struct map *files);
/* The same, but only if the stack has a module that is new to it. */
void interpreter_search_for(struct interpreter *interpreter, pid_t pid, struct map *files,
			    const struct stack *native);
bool interpreter_owns(const struct interpreter *interpreter, const char *module);
void interpreter_free(struct interpreter *interpreter);
void interpreter_files_free(struct map *files);
