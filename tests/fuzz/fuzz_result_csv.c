/* SyscaLLM's result CSV. */
#include "fuzz.h"
#include "syscallm/result_csv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(result_rows_free) struct result_rows rows = { 0 };
	struct error err;

	result_csv_parse((const char *)data, size, &rows, &err);
	return 0;
}
