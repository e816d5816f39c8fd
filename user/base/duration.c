#include "base/duration.h"

#include "base/clock.h"

#include <stdio.h>

struct duration_label duration_label(uint64_t ns)
{
	struct duration_label label;
	double seconds = clock_seconds(ns);

	if (seconds >= 100)
		snprintf(label.text, sizeof(label.text), "%.0fs", seconds);
	else if (seconds >= 0.9995 || !ns)
		snprintf(label.text, sizeof(label.text), "%.3gs", seconds);
	else
		snprintf(label.text, sizeof(label.text), "%.3gms", seconds * 1000);
	return label;
}
