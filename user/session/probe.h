/* Tests which mechanisms work here, by trying each on a child process. */
#pragma once

#include "engine/engine.h"

/* The child is this program again, with this as its only argument. */
#define PROBE_ARGUMENT "--be-probed"

/* The child's main function. Exits with the errno that its call got. */
int probe_child(void);

int probe_cgroup(struct error *why_not);
int probe_injection(enum engine_choice choice, struct error *why_not);
int probe_packets(struct error *why_not);
int probe_recording(struct error *why_not);
