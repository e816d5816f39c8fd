/* A length of time for a reader: "1.25ms", "500ms", "90s", "12m 5s", "1h 30m". */
#pragma once

#include <stdint.h>

struct duration_label {
	char text[24];
};

struct duration_label duration_label(uint64_t ns);
