/* What happens in a run before the target starts. */
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "run/phases.h"

#include <unistd.h>

static int give_to_user(const struct run *stage, const char *path, struct error *err)
{
	if (stage->user && chown(path, stage->user, stage->group) < 0)
		return error_sys(err, "user: cannot give %s to %s", path, stage->target->user);
	return 0;
}

static int write_file(const struct run *stage, const struct target_file *file, struct error *err)
{
	AUTO_FREE char *path = path_absolute(file->name);
	AUTO_FREE char *directory = path_join(path, "..");

	if (dir_make(directory, err) < 0 || (path_is_under(directory, stage->target->directory) &&
					     give_to_user(stage, directory, err) < 0))
		return -1;
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0 || fd_write_all(fd, file->content.bytes, file->content.length) < 0)
		return error_sys(err, "files: cannot write %s", file->name);
	return give_to_user(stage, path, err);
}

static int run_steps(struct step_runner *script, const struct steps *steps, const char *key,
		     struct error *err)
{
	if (steps_run(script, steps, STEPS_SETUP, err) < 0)
		return -1;
	return script->problem.text[0] ? error_set(err, "%s: %s", key, script->problem.text) : 0;
}

static int run_tar(int archive, bool packing, struct error *err)
{
	pid_t pid = process_clone(0, SIGCHLD, -1);

	if (pid == 0) {
		lseek(archive, 0, SEEK_SET);
		dup2(archive, packing ? STDOUT_FILENO : STDIN_FILENO);
		execlp("tar", "tar", packing ? "-cf" : "-xpf", "-", ".", NULL);
		_exit(EXIT_SYSFAULT);
	}
	if (pid > 0 && process_reap(pid) == 0)
		return 0;
	return error_set(err, "prepare: tar cannot %s the folder", packing ? "pack" : "unpack");
}

/* The first run of a worker carries the steps out, and the others get the folder as it left it. */
static int prepare(struct step_runner *script, struct error *err)
{
	struct run *stage = script->client.stage;
	int archive = stage->play->prepared;

	if (!stage->target->prepare.list.count)
		return 0;
	if (lseek(archive, 0, SEEK_END) > 0)
		return run_tar(archive, false, err);
	if (run_steps(script, &stage->target->prepare, "prepare", err) < 0 ||
	    run_tar(archive, true, err) < 0)
		return -1;
	stage->start = clock_now();
	stage->stats->longest_wait_ns = 0;
	return 0;
}

int play_set_up(struct step_runner *script, struct error *err)
{
	const struct run *stage = script->client.stage;

	/* However sysfault was started, as by nohup, every run starts alike. */
	for (int signal = 1; signal <= SIGTERM; signal++)
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	for (unsigned i = 0; i < stage->play->pid_offset; i++) {
		pid_t pid = process_clone(0, SIGCHLD, -1);

		if (pid == 0)
			_exit(0);
		process_reap(pid);
	}
	VEC_EACH(variable, &stage->target->environment)
		putenv(*variable);
	if (give_to_user(stage, ".", err) < 0)
		return -1;
	VEC_EACH(file, &stage->target->files)
		if (write_file(stage, file, err) < 0)
			return -1;
	if (prepare(script, err) < 0)
		return -1;
	return run_steps(script, &stage->target->setup, "setup", err);
}
