/* Makes the faults that fail allocations, and reads their texts. */
#pragma once

#include "alloc/site.h"

/* "alloc=malloc:when=2+:site=ID". `fault` starts zeroed. */
void alloc_fault_make(const struct alloc_site *site, uint64_t number, bool lasting,
		      struct fault *fault);

struct alloc_timing {
	uint64_t number; /* 0 if the text is not that of such a fault */
	bool lasting;
};

struct alloc_timing alloc_fault_timing(const char *text);
