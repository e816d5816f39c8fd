#include "trial/sandbox_cause.h"

#include "base/optional.h"
#include "base/path.h"
#include "base/pattern.h"
#include "sandbox/layers.h"

#include <sys/stat.h>

#define NO_TERMINAL                                                                                \
	"the sandbox has no terminal; give the program the option that makes it need none"
#define NO_NETWORK                                                                                 \
	"the sandbox has no network but its own loopback, and does not reach this machine's "      \
	"servers; start those in the target's \"setup\""
#define HIDDEN "the campaign's own directory is empty and read-only in the sandbox; give another -o"
#define READ_ONLY_FOR_ROOT                                                                         \
	"/proc/sys, /sys, read-only mounts and directories that lie on two overlays cannot be "    \
	"written to in the sandbox; have it write elsewhere"
#define MOUNT_BELOW                                                                                \
	"without root, a directory that has a mount under it, or lies on two overlays, stays "     \
	"read-only in the sandbox; use sudo"
#define NO_XATTRS                                                                                  \
	"without root, moving or removing this directory needs Linux 6.6, or $TMPDIR on ext4, "    \
	"XFS or btrfs outside the writable directories; or use sudo"
#define MOVED_DIRECTORY                                                                            \
	"without root, the sandbox cannot move a directory that is too large to copy, or into "    \
	"another of its file systems; use sudo"
#define TWO_FILE_SYSTEMS                                                                           \
	"without root, /tmp, the working directory and each --writable directory are separate "    \
	"file systems in the sandbox; set TMPDIR to a directory in the working one, or use sudo"
#define FOREIGN_FILE                                                                               \
	"without root, the sandbox can change a file of another user or group only by copying "    \
	"it, and this one is too large or unreadable; use chgrp or sudo"

static bool is_call(const struct call_failure *failure, const char *pattern)
{
	return string_matches(failure->call, pattern);
}

/* Its mode on the machine, or 0. */
static mode_t machine_mode(const struct sandbox *sandbox, const char *name)
{
	AUTO_FREE char *source = layer_source_path(layers_find(sandbox, name), name);
	struct stat info;

	return lstat(source, &info) == 0 ? info.st_mode : 0;
}

static const char *network_cause(const struct sandbox *sandbox, const struct call_failure *failure)
{
	int code = failure->code;

	if (failure->object[0] == '/')
		return S_ISSOCK(machine_mode(sandbox, failure->object)) ? NO_NETWORK : NULL;
	return code == ENETUNREACH || code == EHOSTUNREACH || code == EADDRNOTAVAIL ||
			       code == ECONNREFUSED
		       ? NO_NETWORK
		       : NULL;
}

static const char *rootless_cause(const struct sandbox *sandbox, const struct call_failure *failure,
				  const char *path)
{
	const struct layer *layer = layers_find(sandbox, path);
	bool lacks_xattrs = sandbox->lacks_xattrs && !layer->is_copy;
	int code = failure->code;

	if (code == EROFS)
		return layer->writable ? MOUNT_BELOW
				       : "name the directory that it writes to with --writable";
	if (code == EIO && lacks_xattrs && is_call(failure, "^(?:rmdir|unlinkat|mkdir|rename)"))
		return NO_XATTRS;
	if (code == EXDEV && S_ISDIR(machine_mode(sandbox, path)))
		return lacks_xattrs ? NO_XATTRS : MOVED_DIRECTORY;
	if (code == EXDEV)
		return lacks_xattrs ? TWO_FILE_SYSTEMS
			       "; before Linux 6.6, a directory in them may "
			       "not move either"
				    : TWO_FILE_SYSTEMS;
	if (code == EOVERFLOW)
		return FOREIGN_FILE;
	if ((code == EINVAL || code == EPERM) && is_call(failure, "chown|^set\\w*(?:id|groups)"))
		return "without root, the sandbox has only your own user and group; use sudo";
	return NULL;
}

const char *sandbox_cause(const struct sandbox *sandbox, const struct call_failure *failure)
{
	const char *path = or_empty(failure->object), *hidden = sandbox->settings.hidden;
	int code = failure->code;

	if (failure->wants_terminal)
		return NO_TERMINAL;
	if (failure->is_network)
		return network_cause(sandbox, failure);
	if (hidden && path_is_under(path, hidden) && (code == EROFS || code == EBUSY))
		return HIDDEN;
	if (code == ENOSPC && failure->object && strcmp(path, "/dev/full") != 0)
		return "raise --max-disk";
	if (code == ENOENT && path_is_under(path, "/dev") && machine_mode(sandbox, path))
		return "the sandbox has a /dev of its own, with only the basic devices";
	if (code == EPERM && is_call(failure, "^mknod|module$|settime|^reboot"))
		return "the sandbox does not allow that";
	if (sandbox->rootless)
		return rootless_cause(sandbox, failure, path[0] == '/' ? path : "/");
	return code == EROFS ? READ_ONLY_FOR_ROOT : NULL;
}
