/* The seccomp filter that stops a tracee at the calls that matter, and at no others. */
#pragma once

#include "model/call_set.h"

#define SECCOMP_FILTER_MARK                                                                        \
	0x5346 /* the SECCOMP_RET_DATA of our stops; a target's own filter has others              \
		*/

/* Installs it in the calling thread. Returns -1 and sets errno. */
int seccomp_filter_install(const struct call_set *calls);
