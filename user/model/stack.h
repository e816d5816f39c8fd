/* A site is a system call together with the user call stack that made it. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"
#include "layout.h"

#include <inttypes.h>

enum language {
	LANGUAGE_NATIVE, /* C, C++, or compiled code that has not been symbolized */
	LANGUAGE_GO,
	LANGUAGE_RUST,
	/* The frames of these are interpreted. */
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_SHELL,
};

/* Whose code a frame is. */
enum code_origin {
	ORIGIN_UNKNOWN, /* only in a raw stack; a backtrace has one of the others */
	ORIGIN_OWN,
	ORIGIN_LIBRARY,
	ORIGIN_RUNTIME, /* the C library, an interpreter, or a language's standard library */
};

/*
 * An interpreted frame has its source file as `module`, and as `offset` whatever tells the calls
 * of one function apart: the place in its bytecode, or else its line.
 */
struct frame {
	const char *module; /* the file's path; owned by the unwinder or by a backtrace */
	uint64_t offset;    /* of the return address from the module's start */
	/* Set by symbolizing, as far as symbols and debug information tell. */
	const char *function, *file;
	uint64_t line;
	enum language language;
	enum code_origin origin;
	const char *symbol;	   /* the function's name in the file, if that is not `function` */
	const char *debug_package; /* of a frame without a name: the package that would give one */
	const char *run_as; /* the link by which the program was run, if it has another name */
};

static inline bool frame_is_interpreted(const struct frame *frame)
{
	return frame->language >= LANGUAGE_PYTHON;
}

struct stack {
	uint64_t id; /* of the modules' file names and the offsets: the same in every run */
	size_t depth;
	struct frame *frames;	 /* innermost first; at most SF_MAX_FRAMES native ones */
	struct sf_layout layout; /* empty if interpreted frames are part of the id */
	uint32_t exit_place;	 /* of the return address that leads to generated code; or 0 */

	/* Set by language/source_stacks.h. */
	const struct stack *native;	 /* as it was unwound; NULL if that is this stack */
	const struct strings *launchers; /* the scripts that its process ran before; or NULL */
	bool is_managed;		 /* an interpreter or Go's runtime runs the process */
	bool is_shell;			 /* that interpreter is a shell */
	bool loads_code;		 /* a runtime is importing a module or loading a class */
	const char *unsupported;	 /* why an interpreter's frames are missing; or NULL */
};

/* What site= holds. Without layouts, only unwinding can tell whether a call is at the site. */
struct site_key {
	uint64_t id;
	VEC(struct sf_layout) layouts;
};

#define SITE_ID_FORMAT "%012" PRIx64

uint64_t stack_id(const struct frame *frames, size_t depth);
/* Replaces `copy`, which gets its own frames but shares the module names. */
void stack_copy(struct stack *copy, const struct stack *stack);
void stack_free(struct stack *stack);

/* ID[/LAYOUT]... */
int site_key_parse(const char *text, struct site_key *out, struct error *err);
void site_key_print(const struct site_key *key, struct text *out);
/* Adds the layout, unless the key has that layout or is full. */
void site_key_learn(struct site_key *key, const struct sf_layout *layout);
void site_key_free(struct site_key *key);
