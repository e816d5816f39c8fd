/* It starts from the built-in targets. */
#include "fuzz.h"
#include "target/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	AUTO(target_free) struct target target = { 0 };
	struct json_object *document = NULL;
	struct error err;

	if (json_parse(text, &document, &err) == 0)
		target_from_json(document, &target, &err);
	return 0;
}
