/* One attempt of a probe. Each returns -1 with the reason if the probe did not hold. */
#pragma once

#include "base/text.h"
#include "model/probe.h"

#define REPLY_LIMIT ((size_t)1 << 20) /* a pattern is looked for in this much */

/* These fail with ETIMEDOUT at the deadline, and append what they receive to `reply`. */
int attempt_http(const struct probe *probe, struct text *reply, struct error *err);
int attempt_tcp(const struct probe *probe, uint64_t deadline, struct text *reply,
		struct error *err);
int attempt_command(const struct probe *probe, uint64_t deadline, struct text *reply,
		    struct error *err);
