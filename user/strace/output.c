#include "strace/output.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#define SHARED UINT32_MAX /* the key of the file for all threads */
#define CANNOT_WRITE "cannot write the call log to %s"

bool log_goes_to_command(const struct log_destination *to)
{
	return to->name && (to->name[0] == '|' || to->name[0] == '!');
}

static struct log_file *add_file(struct log_output *output, uint64_t key, int fd)
{
	struct log_file *file = NEW(struct log_file);

	file->writer = (struct nonblocking_writer){ .fd = fd, .error = fd < 0 ? errno : 0 };
	map_put(&output->files, key, file);
	return file;
}

static int open_file(const struct log_destination *to, const char *path, int unless_appending)
{
	return open(path,
		    O_WRONLY | O_CREAT | O_CLOEXEC | (to->append ? O_APPEND : unless_appending),
		    0666);
}

int log_output_open(struct log_output *output, struct error *err)
{
	const struct log_destination *to = &output->to;

	if (log_goes_to_command(to))
		return 0;
	if (to->per_thread) {
		AUTO_FREE char *file = xformat("%s.1", to->name);
		AUTO_FREE char *path = path_absolute(file), *directory = path_join(path, "..");

		return access(directory, W_OK) < 0 ? error_sys(err, CANNOT_WRITE, to->name) : 0;
	}
	int fd = to->name ? open_file(to, to->name, 0) : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_sys(err, CANNOT_WRITE, to->name ? to->name : "standard error");
	add_file(output, SHARED, fd);
	return 0;
}

static _Noreturn void run_reader(const char *command, int input)
{
	sigset_t none;

	dup2(input, STDIN_FILENO);
	closefrom(STDERR_FILENO + 1);

	pid_t shell = process_clone(0, SIGCHLD, -1);

	if (shell == 0) {
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(EXIT_SYSFAULT);
	}
	close(STDIN_FILENO);
	_exit(shell < 0 || process_reap(shell) != 0);
}

/*
 * A session lasts until waitpid finds no child, and it does not find one that has no exit signal.
 * An exec would give it one, so that child only waits for the shell.
 */
static int start_command(struct log_output *output, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, CANNOT_WRITE, output->to.name);
	AUTO_FD int input = ends[0];

	add_file(output, SHARED, ends[1]);
	output->reader = process_clone(0, 0, -1);
	if (output->reader == 0)
		run_reader(output->to.name + 1, input);
	return output->reader < 0 ? error_sys(err, CANNOT_WRITE, output->to.name) : 0;
}

int log_output_start(struct log_output *output, struct error *err)
{
	const struct log_destination *to = &output->to;
	const struct log_file *file = map_get(&output->files, SHARED);

	if (log_goes_to_command(to))
		return start_command(output, err);
	/* A pipe or a device has no length. */
	if (file && to->name && !to->append && ftruncate(file->writer.fd, 0) < 0 && errno != EINVAL)
		return error_sys(err, CANNOT_WRITE, to->name);
	return 0;
}

struct log_file *log_output_file(struct log_output *output, pid_t tid)
{
	struct log_file *file =
		map_get(&output->files, output->to.per_thread ? (uint64_t)tid : SHARED);

	if (file)
		return file;
	AUTO_FREE char *path = xformat("%s.%d", output->to.name, tid);

	return add_file(output, tid, open_file(&output->to, path, O_TRUNC));
}

/* At once, since scripts watch the log to learn that a call has begun. */
void log_output_write(struct log_output *output, struct log_file *file, const char *text)
{
	const char *newline = strrchr(text, '\n');

	file->column = newline ? strlen(newline + 1) : file->column + strlen(text);
	nonblocking_writer_add(&file->writer, text);
	nonblocking_writer_flush(&file->writer, !output->to.nonblocking);
}

bool log_output_flush(struct log_output *output)
{
	struct log_file *file = map_get(&output->files, SHARED);

	if (file)
		nonblocking_writer_flush(&file->writer, false);
	return file && file->writer.waiting.length;
}

static void close_file(struct log_output *output, struct log_file *file)
{
	struct nonblocking_writer *writer = &file->writer;
	const char *name = output->to.name ? output->to.name : "standard error";

	nonblocking_writer_flush(writer, true);
	if (file->unfinished)
		nonblocking_writer_add(writer, " <detached ...>\n");
	nonblocking_writer_flush(writer, true);
	if (writer->fd >= 0 && close(writer->fd) < 0 && !writer->error)
		writer->error = errno;
	errno = writer->error;
	if (writer->error && !output->problem.code)
		error_fill_errno(&output->problem, CANNOT_WRITE, name);
	else if (writer->dropped && !output->problem.code)
		error_fill(&output->problem, EAGAIN,
			   "%s was read too slowly, so %" PRIu64
			   " parts of the call log are missing",
			   name, writer->dropped);
	text_free(&writer->waiting);
	free(file);
}

void log_output_thread_ended(struct log_output *output, pid_t tid)
{
	struct log_file *file = map_remove(&output->files, tid);

	if (file)
		close_file(output, file);
}

void log_output_close(struct log_output *output)
{
	MAP_EACH(entry, &output->files)
		close_file(output, entry->value);
	map_free(&output->files, NULL);
	if (output->reader > 0)
		process_reap(output->reader);
	output->reader = 0;
}
