#include "store/recover.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int copy_file(const char *from, const char *to, struct error *err)
{
	AUTO_FD int in = open(from, O_RDONLY | O_CLOEXEC);
	AUTO_FD int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t sent = in < 0 || out < 0 ? -1 : 1;

	while (sent > 0)
		sent = sendfile(out, in, NULL, INT_MAX);
	return sent < 0 ? error_sys(err, "cannot copy %s to %s", from, to) : 0;
}

/* The first read plays the journal back. */
static int open_and_read(const char *copy, const char *original, sqlite3 **out, struct error *err)
{
	if (sqlite3_open(copy, out) == SQLITE_OK &&
	    sqlite3_exec(*out, "SELECT count(*) FROM sqlite_master", NULL, NULL, NULL) == SQLITE_OK)
		return 0;
	return error_code(err, EIO, "%s: %s", original, sqlite3_errmsg(*out));
}

int recover_copy(const char *path, sqlite3 **out, struct error *err)
{
	AUTO_FREE char *directory =
		xformat("%s/sysfault-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);

	if (!mkdtemp(directory))
		return error_sys(err, "cannot create %s", directory);
	AUTO_FREE char *journal = xformat("%s-journal", path);
	AUTO_FREE char *copy = xformat("%s/db", directory);
	AUTO_FREE char *journal_copy = xformat("%s-journal", copy);
	bool failed = copy_file(journal, journal_copy, err) < 0 || copy_file(path, copy, err) < 0 ||
		      open_and_read(copy, path, out, err) < 0;

	unlink(journal_copy);
	unlink(copy);
	rmdir(directory);
	return failed ? -1 : 0;
}
