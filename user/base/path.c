#include "base/path.h"

#include "base/text.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *directory, const char *name)
{
	AUTO(strings_free) struct strings parts = { 0 };
	struct text path = { 0 };

	if (name[0] != '/')
		strings_split(&parts, directory, "/");
	strings_split(&parts, name, "/");
	VEC_EACH(part, &parts) {
		if (strcmp(*part, "..") == 0) {
			while (path.length && path.bytes[--path.length] != '/')
				;
			text_add(&path, "");
		} else if (strcmp(*part, ".") != 0) {
			text_add(&path, "/");
			text_add(&path, *part);
		}
	}
	if (!path.length)
		text_add(&path, "/");
	return text_take(&path);
}

char *path_absolute(const char *name)
{
	AUTO_FREE char *directory = getcwd(NULL, 0);

	return path_join(directory ? directory : "/", name);
}

char *path_resolve(const char *path)
{
	for (size_t length = strlen(path); length > 0;) {
		AUTO_FREE char *head = xstrndup(path, length);
		AUTO_FREE char *real = realpath(head, NULL);

		if (real)
			return path_join(real, path + length + strspn(path + length, "/"));
		while (length > 0 && path[--length] != '/')
			;
	}
	return path_join("/", path);
}

char *path_read_link(int directory, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(directory, name, target, sizeof(target));

	return length < 0 ? NULL : xstrndup(target, length);
}

bool path_is_under(const char *path, const char *directory)
{
	const char *rest = after_prefix(path, directory);

	return rest && (!*rest || *rest == '/' || strcmp(directory, "/") == 0);
}

bool path_is_ignored(const char *path, const struct strings *ignore, const char *home)
{
	AUTO_FREE char *closed =
		xformat("%s/", path + (path_is_under(path, home) ? strlen(home) - 1 : 0));

	if (path_is_under(home, path))
		closed[0] = '\0';
	VEC_EACH(ignored, ignore)
		if (path_is_under(path, *ignored))
			return true;
	return strstr(closed, "/__pycache__/") || strstr(closed, "/.pytest_cache/") ||
	       strstr(closed, "/.cache/") || after_prefix(closed, "/tmp/hsperfdata_");
}

bool path_is_on_disk(const char *path)
{
	return !path_is_under(path, "/proc") && !path_is_under(path, "/sys") &&
	       !path_is_under(path, "/dev") && strncmp(path, "/memfd:", strlen("/memfd:")) != 0;
}

const char *path_last(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_find_program(const char *program)
{
	const char *search = getenv("PATH");
	char *unusable = NULL;

	if (strchr(program, '/'))
		return access(program, F_OK) == 0 || errno != ENOENT ? xstrdup(program) : NULL;
	for (const char *at = search ? search : "/usr/bin:/bin";; at++) {
		int length = (int)strcspn(at, ":");
		AUTO_FREE char *path = xformat("%.*s%s%s", length, at, length ? "/" : "", program);
		struct stat info;

		if (stat(path, &info) == 0 && S_ISREG(info.st_mode)) {
			if (access(path, X_OK) == 0) {
				free(unusable);
				return TAKE(path);
			}
			if (!unusable)
				unusable = TAKE(path);
		}
		at += length;
		if (!*at)
			return unusable;
	}
}

char *path_beside_self(const char *name)
{
	AUTO_FREE char *self = path_read_link(AT_FDCWD, "/proc/self/exe");

	return xformat("%.*s%s", self ? (int)(path_last(self) - self) : 0, self ? self : "", name);
}
