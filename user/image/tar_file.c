#include "image/tar_file.h"

#include "image/digest.h"

#define BLOCK_SIZE (256 << 10)

static int error_of(struct archive *reader, struct error *err)
{
	int code = archive_errno(reader);
	const char *text =
		archive_error_string(reader) ? archive_error_string(reader) : "it is damaged";

	/* libarchive gives EILSEQ or EINVAL for bad data. */
	if (code > 0 && code != EILSEQ && code != EINVAL)
		return error_code(err, code, "%s: %s", text, strerror(code));
	return error_code(err, EILSEQ, "%s", text);
}

static struct archive *new_decompressor(void)
{
	struct archive *reader = xcheck(archive_read_new());

	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_format_empty(reader);
	return reader;
}

static la_ssize_t read_data(struct archive *entries, void *context, const void **block)
{
	struct tar_file *file = context;
	la_int64_t offset = 0;
	size_t size = 0;
	int result = archive_read_data_block(file->data, block, &size, &offset);

	if (result == ARCHIVE_EOF)
		return 0;
	if (result != ARCHIVE_OK) {
		archive_copy_error(entries, file->data);
		return -1;
	}
	sha256_update(&file->digest, size, *block);
	return (la_ssize_t)size;
}

int tar_file_open(struct tar_file *file, const char *path, bool with_digest, struct error *err)
{
	struct archive *first = new_decompressor();
	struct archive_entry *whole = NULL;

	*(with_digest ? &file->data : &file->entries) = first;
	(with_digest ? archive_read_support_format_raw : archive_read_support_format_tar)(first);
	if (archive_read_open_filename(first, path, BLOCK_SIZE) != ARCHIVE_OK)
		return error_of(first, err);
	if (!with_digest)
		return 0;
	sha256_init(&file->digest);

	int result = archive_read_next_header(first, &whole);

	if (result != ARCHIVE_OK)
		return result == ARCHIVE_EOF ? 0 : error_of(first, err);
	file->entries = xcheck(archive_read_new());
	archive_read_support_format_tar(file->entries);
	if (archive_read_open(file->entries, file, NULL, read_data, NULL) != ARCHIVE_OK)
		return error_of(file->entries, err);
	return 0;
}

int tar_file_next(struct tar_file *file, struct archive_entry **entry, struct error *err)
{
	int result = file->entries ? archive_read_next_header(file->entries, entry) : ARCHIVE_EOF;

	/* It warns of a name that is not ASCII, and then gives the name's own bytes. */
	if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
		return 1;
	return result == ARCHIVE_EOF ? 0 : error_of(file->entries, err);
}

int tar_file_copy(struct tar_file *file, int fd, struct error *err)
{
	return archive_read_data_into_fd(file->entries, fd) == ARCHIVE_OK
		       ? 0
		       : error_of(file->entries, err);
}

int tar_file_digest(struct tar_file *file, char **out, struct error *err)
{
	const void *padding = NULL;
	la_ssize_t size = file->entries != NULL;

	while (size > 0)
		size = read_data(file->entries, file, &padding);
	if (size < 0)
		return error_of(file->entries, err);
	*out = digest_finish(&file->digest);
	return 0;
}

void tar_file_close(struct tar_file *file)
{
	archive_read_free(file->entries);
	archive_read_free(file->data);
}
