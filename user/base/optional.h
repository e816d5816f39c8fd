/* Strings in which NULL means "absent". */
#pragma once

#include "base/memory.h"

static inline const char *or_empty(const char *string)
{
	return string ? string : "";
}

static inline char *copy_or_null(const char *string)
{
	return string ? xstrdup(string) : NULL;
}
