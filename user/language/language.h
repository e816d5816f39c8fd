/*
 * A language reads the interpreted frames of a stopped thread from its process. Each is the
 * NAME_language of a file language_NAME.c. All that a language reads may be half built or damaged,
 * so it bounds every loop, and gives no frame rather than a doubtful one.
 */
#pragma once

#include "model/backtrace.h"
#include "model/event.h"
#include "stack/elf_file.h"
#include "stack/thread_view.h"

#define MAX_SOURCE_FRAMES 256

/*
 * Code that sysfault has added to a runtime sends a note with preadv on this descriptor, which no
 * process has. The first buffer holds the text. The call fails, and counts for no rule.
 */
#define NOTE_CALL "preadv"
#define NOTE_FD 0x73660010
#define MAX_NOTE_SIZE (64 << 10)

/* A file that a process has mapped. It may not have been relocated or initialized yet. */
struct loaded_module {
	pid_t pid;
	const char *path;
	const struct elf_file *file; /* it outlasts the language's state */
	uint64_t bias;		     /* added to an address in the file */
};

/* The symbol's address in the process; 0 if the module does not define it. */
static inline uint64_t module_symbol(const struct loaded_module *module, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(module->file, name);

	return symbol ? symbol->address + module->bias : 0;
}

/* A thread that is stopped under ptrace or asleep, or one whose view is a copy. */
struct stopped_thread {
	pid_t pid, tid;
	pid_t inner_tid; /* in its own PID namespace */
	struct thread_view *view;
	const struct event *call; /* with its arguments, at its entry; NULL outside a call */
	uint32_t exit_place;	  /* that of its native stack, if `view` is a copy */
};

struct source_frames {
	struct backtrace stack; /* innermost first, each with its language and origin */
	/* Why this runtime cannot be read at all, as in "CPython 3.8 is not supported"; or NULL. */
	const char *unsupported;
};

/* `state` is what `open` returned for the process. A forked child gets its own. */
struct language_ops {
	/* NULL unless the module is this language's runtime. It is called for every module. */
	void *(*open)(const struct loaded_module *module);
	void (*close)(void *state);
	/* `out` starts zeroed. A thread that runs no interpreted code leaves it so. */
	void (*read)(void *state, const struct stopped_thread *thread, struct source_frames *out);
	/* Whether a native module other than the one that was opened is part of the runtime. */
	bool (*owns_module)(const char *path);
	bool reads_32_bits; /* it knows a 32-bit build of the runtime too */
	bool reads_copies;  /* it needs nothing of the thread itself but a copied view */

	/* The rest may be NULL. */

	/*
	 * Whether the frame imports a module, loads a class or starts the runtime. A call is the
	 * runtime's own business if such a frame is nearer to it than any frame of the user's.
	 */
	bool (*loads_code)(const struct frame *frame);
	void (*take_note)(void *state, const struct stopped_thread *thread, const char *text);
};

#define LANGUAGE(name) extern const struct language_ops name;
#include "languages.inc"
#undef LANGUAGE
