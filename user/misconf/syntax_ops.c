#include "misconf/syntax_ops.h"

bool same_key_exactly(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

char *format_delimited(const struct setting_text *setting)
{
	return xformat("%s%s%s%s", setting->key, setting->delimiter, setting->value,
		       setting->ending);
}

char *replace_delimited(const struct entry *entry, const struct setting_text *setting,
			struct range *cut)
{
	*cut = (struct range){ entry->key_bytes.start, entry->value_bytes.end };
	return xformat("%s%s%s", setting->key, setting->delimiter, setting->value);
}
