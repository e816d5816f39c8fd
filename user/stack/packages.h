/* What dpkg's database says about an installed file. */
#pragma once

struct packages;

/* `root` is "" or the directory of another system, and must outlast the result. */
struct packages *packages_new(const char *root);
void packages_free(struct packages *packages);

/* These return a new string, or NULL if dpkg did not install the file. The first call for a file is
 * slow. */

/* "coreutils-dbgsym" */
char *packages_debug_name(struct packages *packages, const char *path);
/* "coreutils 9.1-1" */
char *packages_version(struct packages *packages, const char *path);
