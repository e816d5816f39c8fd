#include "engine/compile.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	struct error err;

	ruleset_add(&rules, text, SPELLING_EXACT, "exact", &err);
	if (ruleset_add(&rules, text, SPELLING_LOOSE, "loose", &err))
		compile_check(&rules, &err);
	free(rule_display_text(text));
	return 0;
}
