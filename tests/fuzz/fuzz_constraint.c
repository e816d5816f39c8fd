#include "fuzz.h"
#include "misconf/constraint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	AUTO(constraints_free) struct constraints constraints = { 0 };
	struct error err;

	constraints_parse(text, &constraints, &err);
	return 0;
}
