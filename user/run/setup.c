#include "run/setup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "run/kill.h"
#include "run/phases.h"
#include "run/services.h"
#include "run/test_build.h"
#include "sandbox/sandbox.h"

#include <unistd.h>

static int give_to_user(const struct run *run, const char *path, struct error *err)
{
	if (run->user && chown(path, run->user, run->group) < 0)
		return error_sys(err, "user: cannot give %s to %s", path, run->target->user);
	return 0;
}

static int write_file(struct run *run, const struct target_file *file, struct error *err)
{
	AUTO_FREE char *path = path_absolute(file->name);
	AUTO_FREE char *directory = path_join(path, "..");

	if (dir_make(directory, err) < 0 || (path_is_under(directory, run->target->directory) &&
					     give_to_user(run, directory, err) < 0))
		return -1;
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0 || fd_write_all(fd, file->content.bytes, file->content.length) < 0)
		return error_sys(err, "files: cannot write %s", file->name);
	file_access_add_written(&run->recorder.accesses, path);
	return give_to_user(run, path, err);
}

static int run_steps(struct step_runner *runner, const struct steps *steps, const char *key,
		     struct error *err)
{
	if (steps_run(runner, steps, STEPS_SETUP, err) < 0)
		return -1;
	return runner->failure.text[0] ? error_set(err, "%s: %s", key, runner->failure.text) : 0;
}

/* The campaign's own directory is an empty read-only mount, which tar could not unpack. */
static struct strings tar_command(const struct run *run, bool packing)
{
	const char *directory = run->target->directory, *hidden = run->spec->env->hidden;
	struct strings argv = { 0 };

	strings_add_argv(&argv, (char *[]){ "tar", packing ? "-cf" : "-xpf", "-", NULL });
	if (packing && hidden && path_is_under(hidden, directory)) {
		const char *below = hidden + strlen(directory);

		strings_add(&argv, "--no-wildcards");
		strings_take(&argv, xformat("--exclude=./%s", below + strspn(below, "/")));
	}
	strings_add(&argv, ".");
	return argv;
}

static int run_tar(const struct run *run, bool packing, struct error *err)
{
	AUTO(strings_free) struct strings argv = tar_command(run, packing);
	int archive = run->resources->prepare_tar_fd;
	pid_t pid = process_clone(0, SIGCHLD, -1);

	if (pid == 0) {
		lseek(archive, 0, SEEK_SET);
		dup2(archive, packing ? STDOUT_FILENO : STDIN_FILENO);
		execvp(argv.items[0], argv.items);
		_exit(EXIT_SYSFAULT);
	}
	if (pid > 0 && process_reap(pid) == 0)
		return 0;
	return error_set(err, "prepare: tar cannot %s the directory", packing ? "pack" : "unpack");
}

/* A worker's first run executes the steps. Its later runs unpack the resulting directory.
 */
static int prepare(struct step_runner *runner, struct error *err)
{
	struct run *run = runner->client.run;
	int archive = run->resources->prepare_tar_fd;

	if (!run->target->prepare.list.count)
		return services_set_up(run, err) < 0 ? -1 : services_save(run, err);
	if (lseek(archive, 0, SEEK_END) > 0)
		return run_tar(run, false, err);
	if (services_set_up(run, err) < 0 ||
	    run_steps(runner, &run->target->prepare, "prepare", err) < 0 ||
	    services_save(run, err) < 0 || run_tar(run, true, err) < 0)
		return -1;
	run->start = clock_now();
	run->stats->longest_wait_ns = 0;
	return 0;
}

/* What the set-up has made is the state before the run. */
static int note_state(struct run *run, struct error *err)
{
	const struct target *target = run->target;
	bool has_steps = target->prepare.list.count || target->setup.list.count;

	if (has_steps)
		kill_spare_running(run);
	if (!run->spec->compare_files ||
	    (!has_steps && !target->files.count && !run->service_mounts.count))
		return 0;
	return sandbox_ask(run->resources->channel, ASK_SET_UP, err);
}

static int set_up(struct phase_context *context, struct error *err)
{
	struct step_runner *runner = &context->steps;
	struct run *run = runner->client.run;

	/* However sysfault was started, as by nohup, every run starts alike. */
	for (int signal = 1; signal <= SIGTERM; signal++)
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	for (unsigned i = 0; i < run->spec->pid_offset; i++) {
		pid_t pid = process_clone(0, SIGCHLD, -1);

		if (pid == 0)
			_exit(0);
		process_reap(pid);
	}
	VEC_EACH(variable, &run->target->environment)
		putenv(*variable);
	if (give_to_user(run, ".", err) < 0)
		return -1;
	VEC_EACH(file, &run->target->files)
		if (write_file(run, file, err) < 0)
			return -1;
	if (prepare(runner, err) < 0 || services_start(run, err) < 0 ||
	    run_steps(runner, &run->target->setup, "setup", err) < 0 ||
	    test_build_provide(run, err) < 0)
		return -1;
	return note_state(run, err);
}

const struct phase phase_set_up = { "set_up", set_up };
