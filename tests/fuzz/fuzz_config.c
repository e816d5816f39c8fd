/* Every syntax but the lenses reads each input, and each entry must lie within it. */
#include "fuzz.h"
#include "misconf/syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);

	for (enum syntax syntax = 0; syntax < SYNTAX_AUGEAS; syntax++) {
		const struct syntax_options syntax_options = {
			syntax, syntax_default_delimiter(syntax, text), "", NULL
		};
		AUTO(parsed_config_free) struct parsed_config parsed = { 0 };
		struct error err;

		if (syntax_parse(&syntax_options, (const char *)data, size, &parsed, &err) < 0)
			continue;
		VEC_EACH(entry, &parsed.entries)
			if (entry->key_bytes.start > entry->key_bytes.end ||
			    entry->key_bytes.end > size ||
			    entry->value_bytes.start > entry->value_bytes.end ||
			    entry->value_bytes.end > size ||
			    (syntax != SYNTAX_XML &&
			     entry->key_bytes.end > entry->value_bytes.start))
				abort();
	}
	return 0;
}
