#include "trial/omitted_sites.h"

#include "language/node_preload.h"

const char *site_out_of_scope(const struct site *site, bool with_runtime)
{
	if (site->in_launcher && !with_runtime)
		return "launcher";
	if (site->first.path && strcmp(site->first.path, NODE_PRELOAD_PATH) == 0)
		return "no_fault";
	if (site->first.number)
		return NULL;
	return site->runtime_calls		      ? "runtime"
	       : !site->calls && site->filtered_calls ? "filtered"
						      : NULL;
}
