/* Errorloads, SyscaLLM's configurations, lists of expressions, and generated values. */
#include "errorload/load_tree.h"
#include "errorload/value_list.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FD int fd = -1;
	AUTO_FREE char *path = input_file(data, size, &fd);
	AUTO_FREE char *text = input_text(data, size);
	AUTO(errorload_free) struct errorload load = { 0 };
	AUTO(strings_free) struct strings warnings = { 0 };
	AUTO(value_list_free) struct value_list values = { 0 };
	AUTO_JSON struct json_object *document = NULL;
	struct error err;

	errorload_read_faults(path, &load, &warnings, &err);
	if (value_list_parse(text, &document, &err) == 0) {
		value_list_read(document, syscall_named("read"), RESULT_VALUE, &values, &err);
		value_list_read(document, syscall_named("read"), RESULT_ERROR, &values, &err);
	}
	return 0;
}
