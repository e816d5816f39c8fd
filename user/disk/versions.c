#include "disk/versions.h"

#include "base/file.h"
#include "base/hash.h"
#include "disk/checksum.h"

#include <sys/stat.h>

#define MAX_VERSIONS 100000
#define MAX_PATHS 3000

void versions_commit(struct versions *versions, const char *path, uint64_t size, uint64_t checksum)
{
	uint64_t name = hash_string(HASH_START, path);
	uint64_t key = hash_number(hash_number(name, size), checksum);

	if (versions->mode == VERSIONS_MATCH && map_get(&versions->known, key) &&
	    strings_find(&versions->matched, path) < 0)
		strings_add(&versions->matched, path);
	if (versions->mode != VERSIONS_COLLECT || !size || versions->known.count >= MAX_VERSIONS)
		return;
	if (!map_get(&versions->known, name) && versions->paths.count < MAX_PATHS)
		strings_add(&versions->paths, path);
	map_put(&versions->known, name, versions);
	map_put(&versions->known, key, versions);
}

void versions_match_files(struct versions *versions)
{
	versions->mode = VERSIONS_MATCH;
	VEC_EACH(path, &versions->paths) {
		AUTO_FD int fd = open(*path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
		struct stat info;

		if (fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode))
			versions_commit(versions, *path, info.st_size, checksum_file(fd));
	}
}
