/* Files of accepted findings. A list that parses must match itself. */
#include "fuzz.h"
#include "report/known_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	AUTO_JSON struct json_object *document = NULL;
	AUTO(known_list_free) struct known_list known = { 0 };
	struct error err;

	if (json_parse(text, &document, &err) < 0 || known_list_parse(document, &known, &err) < 0)
		return 0;
	AUTO(signature_list_free) struct signature_list signatures = known_list_signatures(&known);
	AUTO_FREE size_t *matches = signatures_match(&signatures, &signatures);

	for (size_t i = 0; i < known.entries.count; i++)
		if (matches[i] != i)
			abort();
	return 0;
}
