/* The seccomp filter that stops a tracee at the calls that matter, and at no others. */
#pragma once

#include "model/call_set.h"

/* The SECCOMP_RET_DATA of sysfault's stops. A target's own filter has other values. */
#define SECCOMP_FILTER_MARK 0x5346

/* Installs the filter in the calling thread. Returns -1 and sets errno on failure. */
int seccomp_filter_install(const struct call_set *calls);
