/* Follows the programs of a run: gets the shim into each, or notes why that cannot be done. */
#pragma once

#include "base/map.h"
#include "model/event.h"
#include "stack/elf_file.h"

struct programs {
	bool with_runtime;
	struct strings *not_covered; /* NULL if no notes are wanted */
	struct map files;	     /* struct elf_file, by path */
	struct map unreached; /* by pid: the paths of programs that have not yet loaded the shim */
	struct map patched;   /* the files that the shim was patched into, by path */
};

/* For each event of the run while the shim is wanted, and for the marks that follow. */
void programs_take(struct programs *programs, const struct event *event);
/* No more events will come. */
void programs_finish(struct programs *programs);

/* Says, once, that the program gets no fault by default. */
void programs_note_runtime(struct programs *programs, const char *path, const char *runtime);

const struct elf_file *programs_file(struct programs *programs, const char *path);
bool programs_is_patched(const struct programs *programs, const char *path);
