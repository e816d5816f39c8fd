#include "stack/packages.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"

#include <fnmatch.h>

#define LISTS "/var/lib/dpkg/info"
#define STATUS "/var/lib/dpkg/status"
#define MAX_LIST_SIZE (64 << 20)

struct packages {
	const char *root;
	struct map by_path; /* "" for a file of no package */
	struct text status; /* read when a version is first needed */
};

struct packages *packages_new(const char *root)
{
	struct packages *packages = NEW(struct packages);

	packages->root = root;
	return packages;
}

void packages_free(struct packages *packages)
{
	map_free(&packages->by_path, free);
	text_free(&packages->status);
	free(packages);
}

/* Since /bin and /lib became links into /usr, a package may list a file under either name. */
static bool lists_file(int directory, const char *list, const char *path)
{
	const char *outside = after_prefix(path, "/usr/") ? path + strlen("/usr") : path;
	AUTO_FREE char *line = xformat("\n%s\n", outside);
	AUTO_FREE char *line_in_usr = xformat("\n/usr%s\n", outside);
	AUTO_FD int fd = openat(directory, list, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO(text_free) struct text files = { 0 };

	text_add(&files, "\n");
	return fd >= 0 && fd_read_all(fd, MAX_LIST_SIZE, &files) >= 0 &&
	       (strstr(files.bytes, line) || strstr(files.bytes, line_in_usr));
}

/* A few packages have their own instead of the automatic one. */
static char *debug_package_of(const char *package)
{
	const char *python = strstr(package, "python3.");

	if (strcmp(package, "libc6") == 0)
		return xstrdup("libc6-dbg");
	if (fnmatch("python3.*", package, 0) == 0 || fnmatch("libpython3.*", package, 0) == 0)
		return xformat("%.*s-dbg", (int)strcspn(python, "-"), python);
	if (fnmatch("openjdk-*-j*", package, 0) == 0)
		return xformat("%.*s-dbg", (int)(strstr(package, "-j") - package), package);
	return xformat("%s-dbgsym", package);
}

static char *search(const char *root, const char *path)
{
	AUTO_FREE char *lists = xformat("%s" LISTS, root);
	AUTO_FD int directory = open(lists, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(strings_free) struct strings names = { 0 };

	if (directory < 0 || dir_list(directory, ".", &names) < 0)
		return xstrdup("");
	VEC_EACH(name, &names) {
		if (!has_suffix(*name, ".list") || !lists_file(directory, *name, path))
			continue;
		(*name)[strlen(*name) - strlen(".list")] = '\0';
		(*name)[strcspn(*name, ":")] = '\0';
		return xstrdup(*name);
	}
	return xstrdup("");
}

static bool may_be_installed(const char *path)
{
	static const char *const places[] = { "/usr/", "/lib", "/bin/", "/sbin/", "/opt/" };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (after_prefix(path, places[i]))
			return !after_prefix(path, "/usr/local/");
	return false;
}

static const char *package_of(struct packages *packages, const char *path)
{
	uint64_t key = hash_string(HASH_START, path);

	if (!may_be_installed(path))
		return NULL;
	if (!map_get(&packages->by_path, key))
		map_put(&packages->by_path, key, search(packages->root, path));
	const char *package = map_get(&packages->by_path, key);

	return *package ? package : NULL;
}

char *packages_debug_name(struct packages *packages, const char *path)
{
	const char *package = package_of(packages, path);

	return package ? debug_package_of(package) : NULL;
}

static void read_status(struct packages *packages)
{
	AUTO_FREE char *path = xformat("%s" STATUS, packages->root);
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	text_add(&packages->status, "\n");
	if (fd >= 0)
		fd_read_all(fd, MAX_LIST_SIZE, &packages->status);
}

char *packages_version(struct packages *packages, const char *path)
{
	const char *package = package_of(packages, path);

	if (!package)
		return NULL;
	if (!packages->status.length)
		read_status(packages);

	AUTO_FREE char *heading = xformat("\nPackage: %s\n", package);
	const char *entry = strstr(text_string(&packages->status), heading);
	const char *version = entry ? strstr(entry, "\nVersion: ") : NULL;

	if (!version)
		return xstrdup(package);
	version += strlen("\nVersion: ");
	return xformat("%s %.*s", package, (int)strcspn(version, "\n"), version);
}
