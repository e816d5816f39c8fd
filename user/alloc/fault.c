#include "alloc/fault.h"

#include "model/stack.h"

#define WHEN ":when="

void alloc_fault_make(const struct alloc_site *site, uint64_t number, bool lasting,
		      struct fault *fault)
{
	const char *function = shim_function_names[site->function];

	fault->kind = FAULT_ALLOC;
	fault->alloc = (struct alloc_fault){
		.text = xformat("alloc=%s" WHEN "%" PRIu64 "%s:site=" SITE_ID_FORMAT, function,
				number, lasting ? "+" : "", alloc_site_id(site)),
		.function = xstrdup(function),
		.site_id = alloc_site_id(site),
		.number = number,
		.lasting = lasting,
		.patched = site->patched,
	};
	codec_copy(&stack_pattern_codec, &site->pattern, &fault->alloc.pattern);
}

struct alloc_timing alloc_fault_timing(const char *text)
{
	const char *when = strstr(or_empty(text), WHEN);
	char *end = NULL;
	uint64_t number = when ? strtoull(when + strlen(WHEN), &end, 10) : 0;

	return (struct alloc_timing){ number, end && *end == '+' };
}
