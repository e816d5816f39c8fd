#include "base/root_path.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>

#define MAX_LINKS 40 /* as in the kernel */

static void replace(char **variable, char *value)
{
	free(*variable);
	*variable = value;
}

char *root_path(const char *root, const char *path)
{
	AUTO_FREE char *done = xstrdup("/");
	AUTO_FREE char *rest = xstrdup(path);
	unsigned links = 0;

	for (const char *at = rest; *(at += strspn(at, "/"));) {
		AUTO_FREE char *name = xstrndup(at, strcspn(at, "/"));
		AUTO_FREE char *next = path_join(done, name);
		AUTO_FREE char *outside = xformat("%s%s", root, next);
		AUTO_FREE char *link = path_read_link(AT_FDCWD, outside);

		at += strlen(name);
		if (!link) {
			replace(&done, TAKE(next));
			continue;
		}
		if (++links > MAX_LINKS) {
			errno = ELOOP;
			return NULL;
		}
		if (*link == '/')
			replace(&done, xstrdup("/"));
		replace(&rest, xformat("%s/%s", link, at));
		at = rest;
	}
	return xformat("%s%s", root, done);
}
