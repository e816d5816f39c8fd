/* The built-in errorload: how each call really fails, given what it works on. */
#pragma once

#include "model/verdict.h"
#include "profile/profile.h"

struct realistic_fault {
	int error; /* 0 for a short read or write */
	enum realism realism;
	enum {
		REPEATS_FOR_EVER,
		REPEATS_BRIEFLY,
		REPEATS_NEVER,
	} repeats;
	bool after;	   /* the call takes effect all the same */
	bool resets;	   /* the connection really ends, or is really refused */
	bool has_fallback; /* programs often answer it by trying another way */
};

#define MAX_REALISTIC 10

/* Returns the number of faults written to `out`, the most common first. */
size_t realism_faults(const struct site *site, const struct site_call *sample,
		      struct realistic_fault out[MAX_REALISTIC]);
/* How common the error is at the call, wherever it can happen at all. */
enum realism realism_of_error(const struct syscall *call, int error);
