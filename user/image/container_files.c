#include "image/container_files.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/root_path.h"
#include "base/tree.h"
#include "image/layer.h"

#include <sys/stat.h>
#include <unistd.h>

static int write_in_etc(const char *root, const char *name, const char *content, struct error *err)
{
	AUTO_FREE char *etc = root_path(root, "/etc");
	AUTO_FREE char *path = path_join(etc ? etc : root, name);

	tree_remove(path);

	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0 || fchmod(fd, 0644) < 0 || fd_write_all(fd, content, strlen(content)) < 0)
		return error_sys(err, "cannot write /etc/%s", name);
	return 0;
}

/* A symlink in its place would lead the mount out of the image. */
static int make_mount_point(const char *root, const char *name, struct error *err)
{
	AUTO_FREE char *path = path_join(root, name);

	tree_remove(path);
	return layer_make_directory(root, name, err);
}

/*
 * Many programs look their own user up. Without root that is the caller. With root it may be a
 * number that the image does not list, and for which Podman adds an entry too.
 */
static int add_user(const char *root, const char *user, struct error *err)
{
	AUTO_FREE char *path = root_path(root, "/etc/passwd");
	AUTO_FREE char *id =
		geteuid() ? xformat("%u", geteuid()) : xstrndup(user, strcspn(user, ":"));
	AUTO_FREE char *entry = xformat("(?m)^[^:\\n]*:[^:\\n]*:%s:", id);
	AUTO(text_free) struct text users = { 0 };
	struct stat info;

	if (!string_matches(id, "^[1-9]\\d*\\z") || !path || stat(path, &info) < 0 ||
	    !S_ISREG(info.st_mode) || file_read_at(AT_FDCWD, path, &users) < 0 ||
	    string_matches(text_string(&users), entry))
		return 0;
	text_format(&users, "%ssysfault:x:%s:%u::/:/bin/sh\n",
		    !users.length || has_suffix(users.bytes, "\n") ? "" : "\n", id,
		    geteuid() ? getegid() : 0);
	return write_in_etc(root, "passwd", users.bytes, err);
}

int container_files_add(const char *root, const struct text *config, struct error *err)
{
	AUTO_JSON struct json_object *document = json_parse_leniently(text_string(config));
	struct json_object *settings = json_child(document, "config"),
			   *volumes = json_child(settings, "Volumes");

	if (make_mount_point(root, "dev", err) < 0 || make_mount_point(root, "proc", err) < 0 ||
	    make_mount_point(root, "sys", err) < 0 || layer_make_directory(root, "/etc", err) < 0 ||
	    layer_make_directory(root, json_text(settings, "WorkingDir"), err) < 0 ||
	    add_user(root, json_text(settings, "User"), err) < 0 ||
	    write_in_etc(root, "hostname", IMAGE_HOST_NAME "\n", err) < 0 ||
	    write_in_etc(root, "resolv.conf", "nameserver 127.0.0.1\n", err) < 0 ||
	    write_in_etc(root, "hosts",
			 "127.0.0.1\tlocalhost\n127.0.0.1\t" IMAGE_HOST_NAME "\n"
			 "::1\tlocalhost ip6-localhost ip6-loopback\n",
			 err) < 0)
		return -1;
	if (!json_object_is_type(volumes, json_type_object))
		return 0;
	json_object_object_foreach(volumes, volume, unused) {
		(void)unused;
		if (layer_make_directory(root, volume, err) < 0)
			return -1;
	}
	return 0;
}
