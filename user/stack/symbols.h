/* Function names and source lines for the frames of a stack, from the modules' files. */
#pragma once

#include "model/backtrace.h"
#include "stack/packages.h"

struct symbols;

/* The modules' paths are taken as being under `root`, which may be NULL. */
struct symbols *symbols_new(const char *root);
void symbols_free(struct symbols *symbols);
DEFINE_AUTO(struct symbols *, symbols_free)
/* Of the same root. They last as long as `symbols`. */
struct packages *symbols_packages(struct symbols *symbols);

/*
 * An inlined function gets a frame of its own, with the module and offset of the one that it lies
 * in. A frame that was named during a run only gains its lines. One that stays without a name gets
 * its debug package.
 */
struct backtrace symbolize_frames(struct symbols *symbols, const struct frame *frames,
				  size_t depth);
/* The same in place. */
void symbolize_backtrace(struct symbols *symbols, struct backtrace *backtrace);

/* LANGUAGE_GO or LANGUAGE_RUST for such a program, and otherwise LANGUAGE_NATIVE. */
enum language symbols_language(struct symbols *symbols, const char *module);
/*
 * Symbolizes only the frames of Go and Rust programs, whose origin their names tell. That is done
 * during a run, since a test binary may be gone after it. Without `with_lines`, it reads no DWARF.
 */
void symbolize_origins(struct symbols *symbols, struct backtrace *backtrace, bool with_lines);

/* How far the Go function of a raw frame has lowered the stack pointer; -1 for other code. */
int symbols_go_frame_size(struct symbols *symbols, const struct frame *frame);
/* The function that a raw caller lies in. It lasts as long as `symbols`. */
const struct frame *symbols_caller(struct symbols *symbols, const struct frame *caller);
