/* Output that never makes its writer wait: a tracer that waits holds up its target. */
#pragma once

#include "base/text.h"

struct outlet {
	int fd;
	struct text waiting;
	uint64_t dropped; /* pieces that found the reader too far behind */
	int problem;	  /* the first errno of a write */
};

/* Adds all of the text, or none. */
void outlet_add(struct outlet *outlet, const char *text);
/* Writes what the reader has room for; when `patient`, waits until that is all. */
void outlet_flush(struct outlet *outlet, bool patient);
