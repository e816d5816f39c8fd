#include "misconf/apply.h"

#include "base/atomic_file.h"
#include "base/file.h"
#include "misconf/edit.h"
#include "misconf/mutant.h"

#include <netinet/in.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define BIND_COPY "/dev/shm/.sysfault-mutant"

/* A file that cannot be written, as /etc's without root, gets another mounted over it. */
static int open_bind_copy(const char *path)
{
	AUTO_FD int fd = open(BIND_COPY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct stat info;

	if (fd < 0 || stat(path, &info) < 0 || fchmod(fd, info.st_mode & 0777) < 0 ||
	    (geteuid() == 0 && fchown(fd, info.st_uid, info.st_gid) < 0 && errno != EINVAL) ||
	    mount(BIND_COPY, path, NULL, MS_BIND, NULL) < 0 || unlink(BIND_COPY) < 0)
		return -1;
	return TAKE_FD(fd);
}

static int write_mutant(const struct config_file *file, const struct splices *splices,
			struct applied_mutant *out, struct error *err)
{
	/* The kernel brings a time of access that is older than the last change up to date. */
	const struct timespec never_read[2] = { { .tv_sec = 0 }, { .tv_nsec = UTIME_OMIT } };
	AUTO(text_free) struct text content = { 0 };
	AUTO_FD int fd = open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if (fd < 0 || futimens(fd, never_read) < 0) {
		fd_close(&fd);
		fd = open_bind_copy(file->path);
	}
	edit_apply(file, splices, &content);
	if (fd < 0 || fd_write_all(fd, content.bytes, content.length) < 0 ||
	    futimens(fd, never_read) < 0)
		return error_sys(err, "cannot put the mutant of %s into the sandbox", file->path);
	/* A script that is still open for writing cannot be run. */
	*VEC_ADD(&out->files) = open(file->path, O_PATH | O_CLOEXEC);
	return 0;
}

static int create_fixtures(struct error *err)
{
	static const char *const files[] = { FIXTURE_EMPTY_FILE, FIXTURE_LOCKED_FILE };

	if (dir_make(FIXTURE_EMPTY_DIR, err) < 0 || dir_make(FIXTURE_LOCKED, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (file_replace(files[i], "", 0, err) < 0)
			return -1;
	if (chmod(FIXTURE_DIR, 0755) < 0 || chmod(FIXTURE_EMPTY_DIR, 0777) < 0 ||
	    chmod(FIXTURE_EMPTY_FILE, 0666) < 0 || chmod(FIXTURE_LOCKED_FILE, 0) < 0)
		return error_sys(err, "cannot set the modes in " FIXTURE_DIR);
	return 0;
}

/* It does not listen, so that no client takes it for the server. It has the sandbox's network. */
static int hold_port(uint16_t port, struct error *err)
{
	static const int types[] = { SOCK_STREAM, SOCK_DGRAM };
	const struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		int fd = socket(AF_INET, types[i] | SOCK_CLOEXEC, 0);

		if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
			return error_sys(err, "cannot occupy port %u", port);
	}
	return 0;
}

int mutant_apply(const struct target *target, const struct config_fault *edit,
		 struct applied_mutant *out, struct error *err)
{
	const struct change change = {
		.locator = { or_empty(edit->option), edit->section, edit->first_word },
		.key = edit->key,
		.delimiter = edit->delimiter,
		.value = or_empty(edit->value),
	};
	AUTO(config_free) struct config config = { 0 };
	AUTO(splices_free) struct splices splices = { 0 };

	if (config_load(target, true, &config, err) < 0 ||
	    edit_plan(&config, &change, &splices, err) < 0)
		return error_wrap(err, "%s", change.locator.key);
	VEC_EACH(splice, &splices.list) {
		bool is_first = splice == splices.list.items;

		if (is_first) {
			out->path = xstrdup(splice->file->path);
			out->line = splice->line;
		}
		if ((is_first || splice->file != splice[-1].file) &&
		    write_mutant(splice->file, &splices, out, err) < 0)
			return -1;
	}
	if (strstr(change.value, FIXTURE_DIR) && create_fixtures(err) < 0)
		return -1;
	return edit->busy_port ? hold_port(edit->busy_port, err) : 0;
}

bool mutant_was_read(const struct applied_mutant *applied)
{
	struct stat info;

	VEC_EACH(fd, &applied->files)
		if (fstat(*fd, &info) == 0 && info.st_atim.tv_sec)
			return true;
	return false;
}

const char *mutant_fault_rule(const struct config_fault *edit, const char **path)
{
	*path = FIXTURE_LOCKED;
	if (!strstr(or_empty(edit->value), FIXTURE_LOCKED))
		return NULL;
	return "inject=?open,openat,openat2,?creat,?mkdir,mkdirat,chdir,chroot,?access,faccessat,"
	       "faccessat2:error=EACCES";
}
