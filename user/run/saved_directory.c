#include "run/saved_directory.h"

#include "base/file.h"
#include "base/optional.h"
#include "base/path.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#define BLOCK_SIZE (256 << 10)
#define AUTO_ARCHIVE AUTO(archive_free_at)

DEFINE_AUTO(struct archive *, archive_free)
DEFINE_AUTO(struct archive_entry *, archive_entry_free)
DEFINE_AUTO(struct archive_entry_linkresolver *, archive_entry_linkresolver_free)

static int error_of(struct archive *archive, struct error *err)
{
	return error_set(err, "%s", or_empty(archive_error_string(archive)));
}

static int pack_entry(struct archive *disk, struct archive_entry *entry, struct archive *out,
		      struct error *err)
{
	AUTO_FREE char *block = xcalloc(1, BLOCK_SIZE);
	la_ssize_t size = 0;

	if (archive_write_header(out, entry) < ARCHIVE_WARN)
		return error_of(out, err);
	while (archive_entry_size(entry) && (size = archive_read_data(disk, block, BLOCK_SIZE)) > 0)
		if (archive_write_data(out, block, size) < 0)
			return error_of(out, err);
	return size < 0 ? error_of(disk, err) : 0;
}

int saved_directory_write(int fd, const char *excluded, struct error *err)
{
	AUTO_FREE char *here = path_absolute(".");
	AUTO_ARCHIVE struct archive *disk = xcheck(archive_read_disk_new());
	AUTO_ARCHIVE struct archive *out = xcheck(archive_write_new());
	AUTO(archive_entry_linkresolver_free_at)
	struct archive_entry_linkresolver *links = xcheck(archive_entry_linkresolver_new());

	/* This format takes names as they are, whatever the locale. */
	archive_write_set_format_gnutar(out);
	archive_entry_linkresolver_set_strategy(links, ARCHIVE_FORMAT_TAR_GNUTAR);
	archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL |
						     ARCHIVE_READDISK_NO_FFLAGS);
	if (archive_write_open_fd(out, fd) != ARCHIVE_OK)
		return error_of(out, err);
	if (archive_read_disk_open(disk, ".") != ARCHIVE_OK)
		return error_of(disk, err);
	for (;;) {
		AUTO(archive_entry_free_at)
		struct archive_entry *entry = xcheck(archive_entry_new());
		struct archive_entry *deferred = NULL;
		int result = archive_read_next_header2(disk, entry);

		if (result == ARCHIVE_EOF)
			return archive_write_close(out) == ARCHIVE_OK ? 0 : error_of(out, err);
		if (result < ARCHIVE_WARN)
			return error_of(disk, err);

		AUTO_FREE char *path = path_join(here, archive_entry_pathname(entry));

		if (strcmp(path, or_empty(excluded)) == 0 ||
		    archive_entry_filetype(entry) == AE_IFSOCK)
			continue;
		archive_read_disk_descend(disk);
		archive_entry_linkify(links, &entry, &deferred);
		if (pack_entry(disk, entry, out, err) < 0)
			return error_wrap(err, "%s", path);
	}
}

int saved_directory_restore(int fd, struct error *err)
{
	AUTO_ARCHIVE struct archive *in = xcheck(archive_read_new());
	AUTO_ARCHIVE struct archive *disk = xcheck(archive_write_disk_new());
	struct archive_entry *entry = NULL;
	int result = 0;

	archive_read_support_format_tar(in);
	archive_write_disk_set_options(disk, ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_TIME |
						     (geteuid() ? 0 : ARCHIVE_EXTRACT_OWNER));
	if (lseek(fd, 0, SEEK_SET) < 0 || archive_read_open_fd(in, fd, BLOCK_SIZE) != ARCHIVE_OK)
		return error_of(in, err);
	while ((result = archive_read_next_header(in, &entry)) == ARCHIVE_OK ||
	       result == ARCHIVE_WARN)
		if (archive_read_extract2(in, entry, disk) != ARCHIVE_OK)
			return error_set(err, "%s: %s", archive_entry_pathname(entry),
					 or_empty(archive_error_string(in)));
	if (result != ARCHIVE_EOF)
		return error_of(in, err);
	return archive_write_close(disk) == ARCHIVE_OK ? 0 : error_of(disk, err);
}
