#include "language/node.h"

#include "language/node_preload.h"

enum code_origin node_origin(const char *file)
{
	if (after_prefix(file, "node:") || strcmp(file, NODE_PRELOAD_PATH) == 0)
		return ORIGIN_RUNTIME;
	/* Debian keeps its packages of modules in directories named nodejs. */
	return strstr(file, "/node_modules/") || after_prefix(file, "node_modules/") ||
			       (after_prefix(file, "/usr/") && strstr(file, "/nodejs/"))
		       ? ORIGIN_LIBRARY
		       : ORIGIN_OWN;
}
