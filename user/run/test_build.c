#include "run/test_build.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/tree.h"
#include "run/processes.h"
#include "run/wait.h"
#include "target/test_command.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_newer(const struct timespec *time, const struct timespec *since)
{
	return time->tv_sec != since->tv_sec ? time->tv_sec > since->tv_sec
					     : time->tv_nsec >= since->tv_nsec;
}

static int list_new_files(const struct target *target, const struct timespec *since, int out,
			  struct error *err)
{
	AUTO(strings_free) struct strings directories = { 0 };

	test_build_directories(target, &directories);
	AUTO(tree_close)
	FTS *tree = directories.count ? fts_open(directories.items,
						 FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)
				      : NULL;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		/* The runner need not have made each of the directories. */
		errno = entry->fts_errno == ENOENT ? 0 : entry->fts_errno;
		if (errno)
			return error_sys(err, "cannot read %s", entry->fts_path);
		if (tree_check_listing(tree, entry, err) < 0)
			return -1;
		if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
		    is_newer(&entry->fts_statp->st_ctim, since))
			fd_write_all(out, entry->fts_path, entry->fts_pathlen + 1);
	}
	return 0;
}

static void run_tar(char *const *argv, int in, int out)
{
	pid_t pid = process_clone(0, SIGCHLD, -1);

	if (pid == 0) {
		lseek(in, 0, SEEK_SET);
		dup2(in, STDIN_FILENO);
		dup2(out, STDOUT_FILENO);
		execvp(argv[0], argv);
		_exit(EXIT_SYSFAULT);
	}
	if (pid > 0)
		process_reap(pid);
}

static int build_and_pack(struct run *run, char *const *command, int nowhere, struct error *err)
{
	/* Cargo compares times to the nanosecond, which only this format keeps. */
	char *const pack[] = { "tar", "-cPf", "-", "--format=posix", "--null", "-T", "-", NULL };
	AUTO_FD int names = memfd_create("built", MFD_CLOEXEC);
	struct timespec start;

	clock_gettime(CLOCK_REALTIME_COARSE, &start);
	if (run_start_helper(run, command, nowhere, false, err) < 0)
		return -1;
	if (!run_await(run, &run->helper, clock_now() + MAX_TEST_BUILD)) {
		error_fill(err, ETIMEDOUT, "%s did not compile the tests: %s", command[0],
			   run->aborted ? or_empty(symptom_text(run->stats, SYMPTOM_LIMIT))
					: "it took too long");
		return error_hint(err, "run the tests once before the campaign, so that it finds "
				       "them compiled");
	}
	if (spawn_finish(&run->helper.child, command[0], err) < 0)
		return -1;
	if (list_new_files(run->target, &start, names, err) < 0)
		return error_wrap(err, "cannot save the compiled tests");
	run_tar(pack, names, run->resources->build_tar_fd);
	run->start = clock_now();
	return 0;
}

int test_build_provide(struct run *run, struct error *err)
{
	AUTO(strings_free) struct strings command = test_build_command(run->target);
	AUTO_FREE char *go_flags = test_go_flags(run->target);
	int archive = run->resources->build_tar_fd;

	if (go_flags)
		setenv("GOFLAGS", go_flags, true);
	if (!command.count)
		return 0;
	AUTO_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (lseek(archive, 0, SEEK_END) <= 0)
		return build_and_pack(run, command.items, nowhere, err);
	run_tar((char *[]){ "tar", "-xpPf", "-", NULL }, archive, nowhere);
	run->start = clock_now();
	return 0;
}
