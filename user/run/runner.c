#include "run/runner.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/run.h"
#include "run/tail.h"
#include "sandbox/fs_diff.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define INIT_SLACK (120 * SECOND) /* beyond all that an init may wait for */
#define KEPT_OUTPUT ((size_t)16 << 20)

struct init_args {
	const struct run_spec *spec;
	struct run_resources resources;
};

int runner_open(struct runner *runner, const struct run_env *env, size_t slot, struct error *err)
{
	const struct target *target = env->target;
	const struct sandbox_settings settings = { target->root, target->directory,
						   &target->writable, env->hidden,
						   env->limits.disk };

	*runner = (struct runner){
		.env = env,
		.resources.slot = slot,
		.resources.stats = mmap(NULL, sizeof(struct run_stats), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		.resources.prepare_tar_fd = memfd_create("prepared", MFD_CLOEXEC),
	};
	if (runner->resources.stats == MAP_FAILED)
		return error_sys(err, "cannot map memory");
	return sandbox_open(&runner->sandbox, &settings, err);
}

void runner_close(struct runner *runner)
{
	sandbox_close(&runner->sandbox);
	fd_close(&runner->resources.prepare_tar_fd);
}

static int init_body(void *context, int scratch, struct error *err)
{
	const struct init_args *args = context;

	return run_main(args->spec, &args->resources, scratch, err);
}

static int read_details(int fd, const struct codec *extension, struct run_result *out,
			struct error *err)
{
	AUTO(text_free) struct text lines = { 0 };
	char *second = NULL;

	if (lseek(fd, 0, SEEK_SET) < 0 || fd_read_all(fd, SIZE_MAX - 1, &lines) < 0 ||
	    !(second = strchr(text_string(&lines), '\n')))
		return error_sys(err, "cannot read what the run showed");
	*second++ = '\0';
	codec_parse(&run_details_codec, lines.bytes, &out->details);
	if (extension) {
		out->extension_codec = extension;
		out->extension = xcalloc(1, extension->size);
		codec_parse(extension, second, out->extension);
	}
	return 0;
}

static void read_stream(int scratch, const char *name, struct artifact *out)
{
	fs_diff_read_file(scratch, name, KEPT_OUTPUT, out);
	if (out->size == out->content.length)
		return;
	AUTO_FD int fd = openat(scratch, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	read_end(fd, ARTIFACT_END_SIZE, &out->end);
}

int runner_run(struct runner *runner, const struct run_spec *spec, struct run_result *out,
	       struct error *err)
{
	AUTO_FD int details = memfd_create("details", MFD_CLOEXEC);
	AUTO_FD int scratch = -1;
	struct init_args args = { spec, runner->resources };
	const struct sandbox_run run = { init_body, &args,
					 clock_now() + spec->timeouts.total_ns + INIT_SLACK };

	args.resources.details_fd = details;
	*args.resources.stats = (struct run_stats){ 0 };
	if (sandbox_run(&runner->sandbox, &run, &scratch, err) < 0 ||
	    read_details(details, spec->extension.codec, out, err) < 0)
		return -1;
	out->stats = *args.resources.stats;
	read_stream(scratch, RUN_STDOUT, &out->out);
	read_stream(scratch, RUN_STDERR, &out->err);
	out->has_files = spec->compare_files;
	if (spec->compare_files)
		fs_diff_collect(&runner->sandbox, scratch, &runner->env->target->ignore, out);
	return 0;
}
