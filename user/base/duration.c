#include "base/duration.h"

#include "base/clock.h"

#include <stdio.h>

struct duration_label duration_label(uint64_t ns)
{
	struct duration_label label;
	double seconds = clock_seconds(ns);
	uint64_t whole = (uint64_t)(seconds + 0.5);
	unsigned minutes = (unsigned)((whole + 30) / 60);

	if (whole >= 3600)
		snprintf(label.text, sizeof(label.text), minutes % 60 ? "%uh %um" : "%uh",
			 minutes / 60, minutes % 60);
	else if (whole >= 120)
		snprintf(label.text, sizeof(label.text), whole % 60 ? "%um %us" : "%um",
			 (unsigned)(whole / 60), (unsigned)(whole % 60));
	else if (seconds >= 100)
		snprintf(label.text, sizeof(label.text), "%.0fs", seconds);
	else if (seconds >= 0.9995 || !ns)
		snprintf(label.text, sizeof(label.text), "%.3gs", seconds);
	else
		snprintf(label.text, sizeof(label.text), "%.3gms", seconds * 1000);
	return label;
}
