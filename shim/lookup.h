/*
 * Finds functions in the loaded files. Unlike dlsym, this allocates nothing, leaves dlerror alone,
 * and needs no libdl under an older C library.
 */
#pragma once

#include <stdint.h>

/* Each returns 0 if no file defines the function. */
uintptr_t lookup_anywhere(const char *name);
/* As with RTLD_NEXT. */
uintptr_t lookup_next(const char *name);

struct code_range {
	uintptr_t start, end;
};

/* The code of glibc's dynamic loader; empty under any other. */
struct code_range lookup_loader(void);
