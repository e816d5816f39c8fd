#include "errorload/man_roff.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *source = input_text(data, size);

	free(roff_to_text(source));
	return 0;
}
