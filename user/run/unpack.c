#include "run/unpack.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>
#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#define DEEPEST 6 /* a .deb holds a .tar.xz that holds .gz files */
#define MAX_OF_ALL ((size_t)1 << 30)
#define MAX_MEMBERS 100000
#define KEEP_OF_ONE ((size_t)4 << 20) /* bytes of a member; a larger one is known by its hash */
#define KEEP_OF_ALL ((size_t)32 << 20)
#define TAR_BLOCK ((size_t)512)
#define GZIP_TRAILER 8

DEFINE_AUTO(struct archive *, archive_read_free)

struct bytes {
	const char *at;
	size_t size;
};

/* What is left of the limits. */
struct unpacker {
	size_t total, kept;    /* for all files of the run */
	size_t bytes, members; /* for the one at hand */
	bool exceeded;
};

static struct unpacked *unpack(struct unpacker *unpacker, struct bytes packed, int depth);

static void note_damage(struct unpacked *out, const char *damage)
{
	if (!out->damage)
		out->damage = xstrdup(damage ? damage : "its data is not valid");
}

static uint64_t hash_attributes(struct archive_entry *entry)
{
	AUTO_FREE char *acl = archive_entry_acl_to_text(entry, NULL, 0);
	uint64_t hash = hash_string(HASH_START, or_empty(acl));
	const char *name;
	const void *value;
	size_t size;

	hash = hash_number(hash_number(hash, archive_entry_uid(entry)), archive_entry_gid(entry));
	hash = hash_number(hash, archive_entry_rdev(entry));
	archive_entry_xattr_reset(entry);
	while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK)
		hash += hash_bytes(hash_string(HASH_START, name), value, size);
	return hash;
}

static void read_data(struct unpacker *unpacker, struct archive *reader, struct text *data,
		      struct unpacked *out)
{
	char buffer[65536];
	la_ssize_t got = 0;

	while (!unpacker->exceeded &&
	       (got = archive_read_data(reader, buffer, sizeof(buffer))) > 0) {
		unpacker->exceeded = (size_t)got > unpacker->bytes;
		unpacker->bytes -= MIN(unpacker->bytes, (size_t)got);
		text_append(data, buffer, got);
	}
	if (got < 0)
		note_damage(out, archive_error_string(reader));
}

/* Takes over the data. */
static void add_member(struct unpacker *unpacker, struct artifact member, struct text *data,
		       int depth, struct unpacked *out)
{
	member.size = data->length;
	member.hash = hash_bytes(HASH_START, data->bytes, data->length);
	member.unpacked = unpack(unpacker, (struct bytes){ data->bytes, data->length }, depth + 1);
	if (!member.unpacked && member.size <= MIN(KEEP_OF_ONE, unpacker->kept)) {
		unpacker->kept -= member.size;
		text_append(&member.content, data->bytes, data->length);
	}
	text_free(data);
	*VEC_ADD(&out->members.list) = member;
	unpacker->exceeded |= !--unpacker->members;
}

/* An archive may hold one name several times, and a name that has no form in this locale. */
static char *member_name(struct archive_entry *entry, struct map *uses)
{
	const char *name = archive_entry_pathname(entry);

	name = name && *name ? name : "?";
	uint64_t number = map_count_up(uses, hash_string(HASH_START, name));

	if (number > 1)
		return xformat("%s (%" PRIu64 ")", name, number);
	return xstrndup(name, strlen(name) - (name[1] && has_suffix(name, "/")));
}

static bool is_all_zero(struct bytes packed, size_t from)
{
	while (from < packed.size && !packed.at[from])
		from++;
	return from >= packed.size;
}

/* libarchive takes the end of the file for the end of a tar archive, and ignores what follows one.
 */
static void check_end(struct archive *reader, struct bytes packed, struct unpacked *out)
{
	int format = archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK;

	if (format == ARCHIVE_FORMAT_TAR &&
	    archive_read_header_position(reader) + 2 * TAR_BLOCK > packed.size)
		note_damage(out, "its end is missing");
	if ((format == ARCHIVE_FORMAT_TAR || format == ARCHIVE_FORMAT_CPIO) &&
	    !is_all_zero(packed, archive_filter_bytes(reader, 0)))
		note_damage(out, "other data follows its end");
}

static void read_archive(struct unpacker *unpacker, struct bytes packed, int depth,
			 struct unpacked *out)
{
	AUTO(archive_read_free_at) struct archive *reader = xcheck(archive_read_new());
	struct archive_entry *entry;
	struct map uses = { 0 };
	int status = ARCHIVE_EOF;

	archive_read_support_format_tar(reader);
	archive_read_support_format_cpio(reader);
	archive_read_support_format_ar(reader);
	/* These two are also found at the end of another file, whose start would go uncompared. */
	if (memcmp(packed.at, "PK", 2) == 0)
		archive_read_support_format_zip_seekable(reader);
	if (memcmp(packed.at, "7z", 2) == 0)
		archive_read_support_format_7zip(reader);
	if (archive_read_open_memory(reader, packed.at, packed.size) != ARCHIVE_OK)
		return;
	while (!unpacker->exceeded &&
	       ((status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
		status == ARCHIVE_WARN)) {
		const struct artifact member = { .name = member_name(entry, &uses),
						 .mode = archive_entry_mode(entry),
						 .attributes = hash_attributes(entry) };
		struct text data = { 0 };

		text_add(&data, or_empty(archive_entry_symlink(entry)));
		text_add(&data, or_empty(archive_entry_hardlink(entry)));
		read_data(unpacker, reader, &data, out);
		add_member(unpacker, member, &data, depth, out);
	}
	map_free(&uses, NULL);
	if (status == ARCHIVE_EOF)
		check_end(reader, packed, out);
	else
		note_damage(out, archive_error_string(reader));
	file_set_sort(&out->members);
}

/* Of all the formats, gzip is the one whose checksum libarchive does not test. */
static bool ends_with_checksum(struct bytes packed, const struct text *data)
{
	const uint32_t trailer[] = {
		htole32(crc32_z(0, (const Bytef *)text_string(data), data->length)),
		htole32(data->length),
	};

	return memcmp(packed.at + packed.size - GZIP_TRAILER, trailer, GZIP_TRAILER) == 0;
}

/* Only the filters that libarchive has itself: for the others it would run programs. */
static void read_compressed(struct unpacker *unpacker, struct bytes packed, int depth,
			    struct unpacked *out)
{
	AUTO(archive_read_free_at) struct archive *reader = xcheck(archive_read_new());
	struct archive_entry *entry;
	struct text data = { 0 };

	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_lzma(reader);
	archive_read_support_filter_lzip(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_filter_lz4(reader);
	archive_read_support_format_raw(reader);
	archive_read_support_format_empty(reader);
	if (archive_read_open_memory(reader, packed.at, packed.size) != ARCHIVE_OK ||
	    archive_filter_count(reader) < 2)
		return;
	if (archive_read_next_header(reader, &entry) == ARCHIVE_OK)
		read_data(unpacker, reader, &data, out);
	if ((size_t)archive_filter_bytes(reader, -1) < packed.size)
		note_damage(out, "other data follows its end");
	out->checksum_holds = ends_with_checksum(packed, &data);
	add_member(unpacker, (struct artifact){ .name = xstrdup(""), .mode = S_IFREG }, &data,
		   depth, out);
}

/* Most files are text, and asking libarchive about each would slow down every trial. */
static bool starts_as_text(struct bytes bytes)
{
	for (size_t i = 0; i < MIN(bytes.size, TAR_BLOCK); i++)
		if (!isprint((unsigned char)bytes.at[i]) && !isspace((unsigned char)bytes.at[i]))
			return false;
	return true;
}

/* A file that starts with a block of zeros would pass for a tar archive with no members. */
static struct unpacked *unpack(struct unpacker *unpacker, struct bytes packed, int depth)
{
	if (depth >= DEEPEST || packed.size <= GZIP_TRAILER || starts_as_text(packed) ||
	    unpacker->exceeded)
		return NULL;
	AUTO(artifact_free) struct artifact owner = { .unpacked = NEW(struct unpacked) };

	owner.unpacked->users = 1;
	read_compressed(unpacker, packed, depth, owner.unpacked);
	if (!owner.unpacked->members.list.count)
		read_archive(unpacker, packed, depth, owner.unpacked);
	return owner.unpacked->members.list.count && !unpacker->exceeded ? TAKE(owner.unpacked)
									 : NULL;
}

static void unpack_large(struct unpacker *unpacker, struct artifact *file, int directory,
			 const char *name)
{
	const struct open_how how = { .flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };
	AUTO_FD int fd = (int)syscall(SYS_openat2, directory, name, &how, sizeof(how));
	struct stat info;

	if (fstat(fd, &info) < 0 || (uint64_t)info.st_size != file->size)
		return;
	void *mapped = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (mapped == MAP_FAILED)
		return;
	file->unpacked = unpack(unpacker, (struct bytes){ mapped, file->size }, 0);
	munmap(mapped, file->size);
}

static void unpack_one(struct unpacker *unpacker, struct artifact *file,
		       const struct artifact *golden, int directory, const char *name)
{
	size_t allowed = MIN(unpacker->total, (size_t)UNPACK_MAX_MIB << 20);

	*unpacker =
		(struct unpacker){ unpacker->total, unpacker->kept, allowed, MAX_MEMBERS, false };
	if (golden && golden->hash == file->hash && golden->size == file->size) {
		if ((file->unpacked = golden->unpacked))
			file->unpacked->users++;
	} else if (file->content.length == file->size) {
		file->unpacked =
			unpack(unpacker, (struct bytes){ file->content.bytes, file->size }, 0);
	} else {
		unpack_large(unpacker, file, directory, name);
	}
	unpacker->total -= allowed - unpacker->bytes;
}

void unpack_files(struct file_set *files, const struct file_set *golden, int root)
{
	struct unpacker unpacker = { MAX_OF_ALL, .kept = KEEP_OF_ALL };

	VEC_EACH(file, &files->list)
		if (S_ISREG(file->mode))
			unpack_one(&unpacker, file,
				   golden ? file_set_find(golden, file->name) : NULL, root,
				   file->name);
}

void unpack_stream(struct artifact *stream, const struct artifact *golden, int directory,
		   const char *name)
{
	struct unpacker unpacker = { MAX_OF_ALL, .kept = KEEP_OF_ALL };

	unpack_one(&unpacker, stream, golden, directory, name);
}
