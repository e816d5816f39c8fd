/* Which Debian package has the debug information of an installed file. */
#pragma once

struct debug_packages;

/* `root` is "" or the directory of another system, and must outlast the result. */
struct debug_packages *debug_packages_new(const char *root);
void debug_packages_free(struct debug_packages *packages);

/* "coreutils-dbgsym"; NULL if dpkg did not install the file. The first call for a file is slow. */
const char *debug_packages_find(struct debug_packages *packages, const char *path);
