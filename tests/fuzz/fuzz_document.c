/* Each input is read as YAML and as JSON. What is accepted must survive being stored as JSON. */
#include "base/document.h"
#include "base/json_write.h"
#include "fuzz.h"
#include "target/target.h"

static void read_as(const char *name, const char *text)
{
	AUTO(target_free) struct target target = { 0 };
	AUTO(target_free) struct target stored = { 0 };
	struct json_object *document = NULL;
	struct error err;

	if (document_parse(name, text, &document, &err) < 0 ||
	    target_from_json(document, &target, &err) < 0)
		return;
	if (target_from_json(json_tokener_parse(json_line(document)), &stored, &err) < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);

	read_as("input.yaml", text);
	read_as("input.json", text);
	return 0;
}
