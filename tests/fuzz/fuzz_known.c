/* Files of accepted findings. Whatever is read must pair off with itself. */
#include "fuzz.h"
#include "report/known.h"
#include "report/signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	AUTO_JSON struct json_object *document = NULL;
	AUTO_JSON struct json_object *known = NULL;
	struct error err;

	if (json_parse(text, &document, &err) < 0 || known_from_json(document, &known, &err) < 0)
		return 0;
	AUTO_FREE size_t *partners = signature_pair(known, known);

	for (size_t i = 0; i < json_count(known); i++)
		if (partners[i] != i)
			abort();
	return 0;
}
