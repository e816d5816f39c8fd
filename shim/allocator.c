/*
 * The functions that stand in for the allocator's. Each ends in a jump to the real one, so that no
 * stack shows the shim while the allocator runs.
 */
#include "filter.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#pragma weak __errno_location

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(function, name) ((__typeof__(&name))shim_state.next[function])
/* No allocator can give this much, and rounding it up does not overflow. */
#define IMPOSSIBLE_SIZE (SIZE_MAX / 4)

/* A request for no bytes may give NULL in any case, so it is left alone. */
#define FAILS(function, wanted)                                                                    \
	(!filter_is_idle() &&                                                                      \
	 (start(),                                                                                 \
	  (wanted) &&                                                                              \
		  filter_fails(function, (struct caller){ (uintptr_t)__builtin_return_address(0),  \
							  __builtin_dwarf_cfa() })))

static inline void start(void)
{
	if (!shim_state.started)
		filter_start();
}

/* A copy that a tracer has mapped cannot reach errno, so it lets the allocator fail by itself. */
static void *fail(void)
{
	if (shim_state.mapped_by_tracer)
		return NEXT(SHIM_MALLOC, malloc)(IMPOSSIBLE_SIZE);
	errno = ENOMEM;
	return NULL;
}

/* Real allocators need no memory for a block that has the room already. */
static bool grows(void *block, size_t size)
{
	size_t (*usable_size)(void *) = (size_t(*)(void *))shim_state.usable_size;

	return size && (!block || !usable_size || size > usable_size(block));
}

EXPORTED void *malloc(size_t size)
{
	return FAILS(SHIM_MALLOC, size) ? fail() : NEXT(SHIM_MALLOC, malloc)(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	return FAILS(SHIM_CALLOC, nmemb && size) ? fail() : NEXT(SHIM_CALLOC, calloc)(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	return FAILS(SHIM_REALLOC, grows(ptr, size)) ? fail()
						     : NEXT(SHIM_REALLOC, realloc)(ptr, size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	return FAILS(SHIM_POSIX_MEMALIGN, size)
		       ? ENOMEM
		       : NEXT(SHIM_POSIX_MEMALIGN, posix_memalign)(memptr, alignment, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return FAILS(SHIM_ALIGNED_ALLOC, size)
		       ? fail()
		       : NEXT(SHIM_ALIGNED_ALLOC, aligned_alloc)(alignment, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return FAILS(SHIM_MEMALIGN, size) ? fail() : NEXT(SHIM_MEMALIGN, memalign)(alignment, size);
}

EXPORTED void *valloc(size_t size)
{
	return FAILS(SHIM_VALLOC, size) ? fail() : NEXT(SHIM_VALLOC, valloc)(size);
}

EXPORTED void *pvalloc(size_t size)
{
	return FAILS(SHIM_PVALLOC, size) ? fail() : NEXT(SHIM_PVALLOC, pvalloc)(size);
}
