#include "report/time_text.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

static struct label in_units(uint64_t ns, uint64_t unit, const char *name)
{
	uint64_t tenths = (ns + unit / 20) / (unit / 10);
	struct label label;

	if (tenths % 10 && (tenths < 100 || unit == SECOND))
		snprintf(label.text, sizeof(label.text), "%.1f %s", (double)tenths / 10, name);
	else
		snprintf(label.text, sizeof(label.text), "%u %s",
			 (unsigned)((ns + unit / 2) / unit), name);
	return label;
}

static struct label in_sixtieths(uint64_t count, const char *large, const char *small)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), count % 60 ? "%u %s %u %s" : "%u %s",
		 (unsigned)(count / 60), large, (unsigned)(count % 60), small);
	return label;
}

struct label time_label(uint64_t ns)
{
	uint64_t seconds = (ns + SECOND / 2) / SECOND;

	if (ns < MILLISECOND / 20)
		return (struct label){ "0 ms" };
	if (ns < SECOND - MILLISECOND / 2)
		return in_units(ns, MILLISECOND, "ms");
	if (seconds < 60)
		return in_units(ns, SECOND, "s");
	if (seconds < 3600)
		return in_sixtieths(seconds, "min", "s");
	return in_sixtieths((seconds + 30) / 60, "h", "min");
}
