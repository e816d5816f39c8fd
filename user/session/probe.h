/* Finds out what works here by trying it, on a child of our own. */
#pragma once

#include "engine/engine.h"

/* The child is this program again, with this as its only argument. */
#define PROBE_ARGUMENT "--be-probed"

/* What that child does. It exits with the errno that it got. */
int probe_child(void);

int probe_cgroup(struct error *why_not);
int probe_injection(enum engine_choice choice, struct error *why_not);
int probe_recording(struct error *why_not);
