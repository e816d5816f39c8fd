/* A length of time as users type it, to three digits: "1.25ms", "500ms", "90s". */
#pragma once

#include <stdint.h>

struct duration_label {
	char text[24];
};

struct duration_label duration_label(uint64_t ns);
