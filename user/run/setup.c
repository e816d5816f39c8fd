#include "run/setup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "image/container_files.h"
#include "run/kill.h"
#include "run/phases.h"
#include "run/saved_directory.h"
#include "run/services.h"
#include "run/test_build.h"
#include "sandbox/sandbox.h"

#include <unistd.h>

static int give_to_user(const struct run *run, const char *path, struct error *err)
{
	if (run->changes_user && chown(path, run->account.user, run->account.group) < 0)
		return error_sys(err, "user: cannot give %s to %s", path,
				 or_empty(run->target->user));
	return 0;
}

/* An image's own working directory keeps its owner, as in a container. */
static bool is_given_to_user(const struct target *target, const char *directory)
{
	return path_is_under(directory, target->directory) && target->user &&
	       (!target->image.name || strcmp(target->directory, target->image.directory) != 0);
}

static int write_file(struct run *run, const struct target_file *file, struct error *err)
{
	AUTO_FREE char *path = path_absolute(file->name);
	AUTO_FREE char *directory = path_join(path, "..");

	if (dir_make(directory, err) < 0 ||
	    (is_given_to_user(run->target, directory) && give_to_user(run, directory, err) < 0))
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

/* A worker's first run executes the steps. Its later runs unpack the resulting directory.
 */
static int prepare(struct step_runner *runner, struct error *err)
{
	struct run *run = runner->client.run;
	int archive = run->resources->prepare_tar_fd;

	if (!run->target->prepare.list.count)
		return services_set_up(run, err) < 0 ? -1 : services_save(run, err);
	if (lseek(archive, 0, SEEK_END) > 0)
		return saved_directory_restore(archive, err) < 0
			       ? error_wrap(err, "prepare: cannot restore the directory")
			       : 0;
	if (services_set_up(run, err) < 0 ||
	    run_steps(runner, &run->target->prepare, "prepare", err) < 0 ||
	    services_save(run, err) < 0)
		return -1;
	/* The campaign's own directory is an empty read-only mount, which cannot be restored. */
	if (saved_directory_write(archive, run->spec->env->hidden, err) < 0)
		return error_wrap(err, "prepare: cannot save the directory");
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
	    (!has_steps && !target->files.list.count && !target->services.list.count))
		return 0;
	return sandbox_ask(run->resources->channel, ASK_SET_UP, err);
}

static int enter_image(const struct run *run, struct error *err)
{
	sethostname(IMAGE_HOST_NAME, strlen(IMAGE_HOST_NAME));
	clearenv();
	setenv("HOME", run->account.home ? run->account.home : "/", true);
	VEC_EACH(variable, &run->target->image.environment)
		putenv(*variable);
	return services_add_host_names(&run->target->services, err);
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
	if (run->target->image.name && enter_image(run, err) < 0)
		return -1;
	VEC_EACH(variable, &run->target->environment)
		putenv(*variable);
	if (is_given_to_user(run->target, run->target->directory) &&
	    give_to_user(run, ".", err) < 0)
		return -1;
	VEC_EACH(file, &run->target->files.list)
		if (write_file(run, file, err) < 0)
			return -1;
	if (prepare(runner, err) < 0 || services_start(run, err) < 0 ||
	    run_steps(runner, &run->target->setup, "setup", err) < 0 ||
	    test_build_provide(run, err) < 0)
		return -1;
	return note_state(run, err);
}

const struct phase phase_set_up = { "set_up", set_up };
