#include "strace/constants.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

/* It applies if the bits of `mask` have this value. */
struct constant {
	char kind;
	uint32_t value, mask;
	const char *name;
};

#define FLAG(kind, name)                                                                           \
	{                                                                                          \
		kind, name, name, #name                                                            \
	}
#define FIELD(kind, name, mask)                                                                    \
	{                                                                                          \
		kind, name, mask, #name                                                            \
	}
#define WHOLE(kind, name)                                                                          \
	{                                                                                          \
		kind, name, UINT32_MAX, #name                                                      \
	}
#define SOCKET_TYPE 0xf

/* In the order in which strace prints them. */
static const struct constant constants[] = {
	FIELD('O', O_RDONLY, O_ACCMODE),
	FIELD('O', O_WRONLY, O_ACCMODE),
	FIELD('O', O_RDWR, O_ACCMODE),
	FLAG('O', O_CREAT),
	FLAG('O', O_EXCL),
	FLAG('O', O_NOCTTY),
	FLAG('O', O_TRUNC),
	FLAG('O', O_APPEND),
	FLAG('O', O_NONBLOCK),
	FLAG('O', O_SYNC),
	FLAG('O', O_DSYNC),
	FLAG('O', O_DIRECT),
	FLAG('O', O_NOFOLLOW),
	FLAG('O', O_NOATIME),
	FLAG('O', O_CLOEXEC),
	FLAG('O', O_PATH),
	FLAG('O', O_TMPFILE),
	FLAG('O', O_DIRECTORY),
	WHOLE('R', F_OK),
	FLAG('R', R_OK),
	FLAG('R', W_OK),
	FLAG('R', X_OK),
	FLAG('T', AT_SYMLINK_NOFOLLOW),
	FLAG('T', AT_REMOVEDIR),
	FLAG('T', AT_SYMLINK_FOLLOW),
	FLAG('T', AT_NO_AUTOMOUNT),
	FLAG('T', AT_EMPTY_PATH),
	FLAG('N', RENAME_NOREPLACE),
	FLAG('N', RENAME_EXCHANGE),
	FLAG('N', RENAME_WHITEOUT),
	WHOLE('W', SEEK_SET),
	WHOLE('W', SEEK_CUR),
	WHOLE('W', SEEK_END),
	WHOLE('W', SEEK_DATA),
	WHOLE('W', SEEK_HOLE),
	WHOLE('C', F_DUPFD),
	WHOLE('C', F_DUPFD_CLOEXEC),
	WHOLE('C', F_GETFD),
	WHOLE('C', F_SETFD),
	WHOLE('C', F_GETFL),
	WHOLE('C', F_SETFL),
	WHOLE('C', F_GETLK),
	WHOLE('C', F_SETLK),
	WHOLE('C', F_SETLKW),
	WHOLE('C', F_OFD_GETLK),
	WHOLE('C', F_OFD_SETLK),
	WHOLE('C', F_OFD_SETLKW),
	FLAG('K', LOCK_SH),
	FLAG('K', LOCK_EX),
	FLAG('K', LOCK_NB),
	FLAG('K', LOCK_UN),
	WHOLE('D', AF_UNIX),
	WHOLE('D', AF_INET),
	WHOLE('D', AF_INET6),
	WHOLE('D', AF_NETLINK),
	FIELD('Y', SOCK_STREAM, SOCKET_TYPE),
	FIELD('Y', SOCK_DGRAM, SOCKET_TYPE),
	FIELD('Y', SOCK_RAW, SOCKET_TYPE),
	FIELD('Y', SOCK_SEQPACKET, SOCKET_TYPE),
	FLAG('Y', SOCK_CLOEXEC),
	FLAG('Y', SOCK_NONBLOCK),
};

bool log_constant(struct text *out, char kind, uint32_t value)
{
	size_t start = out->length;
	uint32_t named = 0;
	bool is_kind = false;

	for (const struct constant *each = constants; each < constants + COUNT_OF(constants);
	     each++) {
		is_kind |= each->kind == kind;
		if (each->kind != kind || named & each->mask || (value & each->mask) != each->value)
			continue;
		text_format(out, "%s%s", out->length > start ? "|" : "", each->name);
		named |= each->mask;
	}
	if (is_kind && (value & ~named || !named))
		text_format(out, "%s%#x", named ? "|" : "", value & ~named);
	return is_kind;
}
