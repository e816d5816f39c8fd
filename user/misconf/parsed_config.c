#include "misconf/parsed_config.h"

void parsed_config_free(struct parsed_config *parsed)
{
	VEC_EACH(entry, &parsed->entries) {
		free(entry->key);
		free(entry->value);
	}
	VEC_EACH(section, &parsed->sections)
		free(section->name);
	VEC_FREE(&parsed->entries);
	VEC_FREE(&parsed->sections);
}
