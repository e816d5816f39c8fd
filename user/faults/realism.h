/* The built-in errorload: how each call really fails, given what it works on. */
#pragma once

#include "model/verdict.h"
#include "profile/profile.h"

struct realistic_fault {
	int error; /* 0 for a short read or write */
	enum realism realism;
	bool after;	/* the call takes effect all the same */
	bool transient; /* the error cannot persist */
};

#define MAX_REALISTIC 8

/* Returns the number of faults written to `out`. */
size_t realism_faults(const struct site *site, const struct site_call *sample,
		      struct realistic_fault out[MAX_REALISTIC]);

/* For a rule that a user asked for. `why` gets the reason for a lie, or NULL. */
enum realism realism_of_rule(const struct rule *rule, const struct syscall *call,
			     enum sf_fd_kind fd_kind, const char **why);
