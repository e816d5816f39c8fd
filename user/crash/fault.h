/* Makes the kills and power cuts for the moments that a recorded run showed. */
#pragma once

#include "model/cut_site.h"

/* Both fill in a zeroed fault. A kill at the site's `torn` point comes in the middle of the call.
 */
void crash_fault_kill(const struct cut_site *site, const struct cut_point *point,
		      struct fault *out);
void crash_fault_power_cut(const struct cut_site *site, const struct cut_point *point,
			   struct power_loss loss, struct fault *out);
