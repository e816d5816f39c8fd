#include "judge/size_diff.h"

#include "base/memory.h"

#include <inttypes.h>
#include <sys/param.h>

bool size_fits(uint64_t size, uint64_t min, uint64_t max)
{
	uint64_t slack = 2 * (max - min) + MAX(8, min / 10);

	return (size > 0 || min == 0) && size + slack >= min && size <= max + slack;
}

char *describe_size(uint64_t size, uint64_t golden)
{
	if (size == golden)
		return xformat("has other content in its %" PRIu64 " bytes", size);
	if (!size)
		return xformat("is empty, where the golden run has %" PRIu64 " bytes", golden);
	return xformat("has %" PRIu64 " bytes, where the golden run has %" PRIu64, size, golden);
}
