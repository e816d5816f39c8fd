/* The versions that a bug report needs. They are stored, since a report may be written elsewhere.
 */
#pragma once

#include "model/manifest.h"
#include "model/trial_result.h"
#include "stack/packages.h"
#include "target/target.h"

/* Today's date and this system. The caller frees the result. */
struct origin origin_now(const struct target *target);
/* Fills in `result->versions`. */
void versions_take(const struct target *target, struct packages *packages,
		   struct trial_result *result);
