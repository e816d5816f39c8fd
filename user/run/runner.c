#include "run/runner.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "observe/failure_log.h"
#include "run/debugger.h"
#include "run/kept_replies.h"
#include "run/run.h"
#include "run/tail.h"
#include "run/test_build.h"
#include "run/unpack.h"
#include "sandbox/copy_plan.h"
#include "sandbox/extract.h"
#include "sandbox/keep.h"
#include "syscall/program_abi.h"
#include "target/test_command.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define INIT_SLACK (120 * SECOND) /* beyond all that an init may wait for */
#define MAX_STARTS 3		  /* of a command: the run, a rerun that is killed, and the last */
#define MAX_REPEATS 32		  /* of a run for which more files have to be copied */
#define KEPT_OUTPUT ((size_t)16 << 20)

/* A run under way. */
struct running {
	const struct runner *runner;
	const struct run_spec *spec;
	struct run_resources resources;
	int scratch;
	struct file_set set_up; /* the files that the set-up has changed */
	struct failure_log failures;
	bool partly_extracted, has_kept, partly_kept;
	struct run_result *out;
};

static struct strings writable_directories(const struct target *target)
{
	AUTO(strings_free) struct strings of_build = { 0 };
	struct strings all = { 0 };

	strings_add_all(&all, &target->writable);
	if (!target->root)
		test_build_directories(target, &of_build);
	VEC_EACH(directory, &of_build)
		if (!path_is_under(*directory, target->directory) && access(*directory, W_OK) == 0)
			strings_add(&all, *directory);
	return all;
}

static bool is_32_bit(const struct target *target)
{
	const char *name = target->argv.count ? target->argv.items[0] : "";
	AUTO_FREE char *program =
		strchr(name, '/') ? path_join(target->directory, name) : path_find_program(name);

	return program_file_abi(or_empty(program)) != ABI_64;
}

int runner_open(struct runner *runner, const struct run_env *env, size_t slot, struct error *err)
{
	const struct target *target = env->target;
	const struct sandbox_settings settings = { target->root,      target->directory,
						   &runner->writable, env->hidden,
						   env->limits.disk,  is_32_bit(target) };

	*runner = (struct runner){
		.env = env,
		.resources.slot = slot,
		.resources.stats = mmap(NULL, sizeof(struct run_stats), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		.resources.prepare_tar_fd = memfd_create("prepared", MFD_CLOEXEC),
		.resources.build_tar_fd = memfd_create("built", MFD_CLOEXEC),
		.writable = writable_directories(target),
	};
	if (runner->resources.stats == MAP_FAILED)
		return error_sys(err, "cannot map memory");
	if (sandbox_open(&runner->sandbox, &settings, err) < 0 ||
	    service_keepers_open(env, &runner->sandbox, &runner->keepers, err) < 0)
		return -1;
	runner->resources.services = runner->keepers.links.items;
	return 0;
}

void runner_close(struct runner *runner)
{
	service_keepers_close(&runner->keepers);
	sandbox_close(&runner->sandbox);
	fd_close(&runner->resources.prepare_tar_fd);
	fd_close(&runner->resources.build_tar_fd);
	strings_free(&runner->writable);
	known_ports_free(&runner->ports);
}

static void running_free(struct running *running)
{
	fd_close(&running->resources.details_fd);
	fd_close(&running->scratch);
	file_set_free(&running->set_up);
	failure_log_free(&running->failures);
}

static int init_body(void *context, struct sandbox_inside inside, struct error *err)
{
	struct running *running = context;

	running->resources.channel = inside.channel;
	running->resources.store = inside.store;
	return run_main(running->spec, &running->resources, inside.scratch, err);
}

static struct fs_diff diff_of(const struct running *running, int root)
{
	const struct target *target = running->runner->env->target;

	return (struct fs_diff){
		&running->runner->sandbox, running->scratch, root,
		&target->ignore,	   &running->set_up, .kept = &target->keep
	};
}

/* Before a rerun can write them again; or else at the end. */
static int keep(struct running *running, int root, struct error *err)
{
	const char *kept = running->runner->env->kept;

	if (!kept || !running->spec->keep_as || running->has_kept)
		return 0;
	AUTO_FREE char *destination = path_join(kept, running->spec->keep_as);
	int partly = keep_files(diff_of(running, root), destination, err);

	running->has_kept = true;
	running->partly_kept = partly > 0;
	return partly;
}

static void collect(const struct running *running, int root, struct file_set *out)
{
	const struct fs_diff diff = diff_of(running, root);
	struct file_set files = { 0 };

	fs_diff_collect(&diff, &files);
	if (running->spec->compare_files && out != &running->set_up)
		unpack_files(&files, running->spec->usual ? &running->spec->usual->files : NULL,
			     root);
	*out = files;
}

static int debug(const struct running *running, struct error *err)
{
	const struct run_stats *stats = running->resources.stats;
	const struct debuggee debuggee = { running->runner->sandbox.unreaped_init,
					   stats->debugged_pid, stats->debugged_tid,
					   running->runner->env->target->directory };

	return debugger_run(&debuggee, err);
}

static enum rerun_need choose_rerun(struct running *running)
{
	const struct run_spec *spec = running->spec;
	const struct run_stats *stats = running->resources.stats;
	struct run_result *out = running->out;
	enum rerun_need need =
		spec->needs_rerun ? spec->needs_rerun(spec->golden, &out->files) : RERUN_NONE;

	out->rerun_skipped = need && spec->reruns_only_failures && stats->exited &&
			     target_succeeded(spec->env->target, stats->wait_status);
	return out->rerun_skipped ? RERUN_NONE : need;
}

static int answer(void *context, int question, int root, struct error *err)
{
	struct running *running = context;
	const struct run_spec *spec = running->spec;
	struct run_result *out = running->out;

	if (question == ASK_DEBUG)
		return debug(running, err);
	collect(running, root,
		question == ASK_SET_UP	? &running->set_up
		: question == ASK_RERUN ? &out->files
					: &out->rerun_files);
	if (question != ASK_RERUN)
		return 0;
	out->data_tested = spec->compare_files;
	int partly = spec->extract ? extract_files(&running->runner->sandbox, root, &out->files,
						   spec->extract, err)
				   : 0;

	running->partly_extracted = partly > 0;
	if (partly < 0 || keep(running, root, err) < 0)
		return -1;
	return (int)choose_rerun(running);
}

static int read_details(struct running *running, struct error *err)
{
	const struct codec *extension = running->spec->extension.codec;
	struct run_result *out = running->out;
	int fd = running->resources.details_fd;
	AUTO(text_free) struct text lines = { 0 };

	if (lseek(fd, 0, SEEK_SET) < 0 || fd_read_all(fd, SIZE_MAX - 1, &lines) < 0 ||
	    !lines.length)
		return error_sys(err, "cannot read what the run showed");
	char *rest = lines.bytes;

	codec_parse_any_size(&run_details_codec, strsep(&rest, "\n"), &out->details);
	codec_parse_any_size(&failure_log_codec, or_empty(strsep(&rest, "\n")), &running->failures);
	if (extension) {
		out->extension_codec = extension;
		out->extension = xcalloc(1, extension->size);
		codec_parse_any_size(extension, or_empty(rest), out->extension);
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

static void read_reply_bodies(int scratch, struct run_result *out)
{
	for (size_t i = 0; i < out->details.replies.list.count; i++) {
		AUTO_FREE char *name = kept_reply_file(i);

		read_stream(scratch, name, VEC_ADD(&out->reply_bodies.list));
	}
}

/* Returns whether the overlays have made the run differ from one outside, and no longer will. */
static bool plan_copies(struct sandbox *sandbox, const struct running *running)
{
	AUTO_FD int uppers = sandbox_open_uppers(sandbox, running->scratch);
	uint64_t before = sandbox->copied.entries;

	VEC_EACH(failure, &running->failures.list)
		if (failure->object && !failure->is_network)
			copy_plan_add_refused(sandbox, failure->object, failure->code);
	copy_plan_add_split_links(sandbox, uppers);
	return sandbox->copied.entries > before;
}

/* A 32-bit child may refuse a file whose inode number has 64 bits. Returns whether that is new. */
static bool shrink_inodes(struct sandbox *sandbox, const struct run_stats *stats)
{
	if (sandbox->settings.small_inodes || !stats->ran_32_bit_program)
		return false;
	sandbox->settings.small_inodes = true;
	return true;
}

/* Returns 1 if the run has to be made again. */
static int run_once(struct runner *runner, const struct run_spec *spec, bool may_repeat,
		    struct run_result *out, struct error *err)
{
	AUTO(running_free)
	struct running running = { runner, spec, runner->resources, -1, .out = out };
	bool may_compile = target_test_runner(runner->env->target);
	const struct sandbox_run run = { init_body, answer, &running,
					 clock_now() + MAX_STARTS * spec->timeouts.total_ns +
						 INIT_SLACK + (may_compile ? MAX_TEST_BUILD : 0) +
						 services_longest_wait(
							 &runner->env->target->services) };

	running.resources.details_fd = memfd_create("details", MFD_CLOEXEC);
	running.resources.refusable_calls = copy_plan_refusable_calls(&runner->sandbox);
	running.resources.copied_bytes = extent_size(runner->sandbox.copied);
	running.resources.ports = known_ports_of(&runner->ports, spec->workload);
	*running.resources.stats = (struct run_stats){ 0 };
	int ran = sandbox_run(&runner->sandbox, &run, &running.scratch, err);

	runner->resources.has_saved_services |= running.resources.stats->saved_services;
	/* Whatever the target did without its service says nothing about it. */
	if (service_keepers_end_run(&runner->keepers, err) < 0 || ran < 0 ||
	    read_details(&running, err) < 0)
		return -1;
	if (may_repeat && (shrink_inodes(&runner->sandbox, running.resources.stats) ||
			   plan_copies(&runner->sandbox, &running)))
		return 1;
	if (keep(&running, -1, err) < 0)
		return -1;
	if (spec->failures)
		codec_copy(&failure_log_codec, &running.failures, spec->failures);
	out->stats = *running.resources.stats;
	read_stream(running.scratch, RUN_STDOUT, &out->out);
	read_stream(running.scratch, RUN_STDERR, &out->err);
	read_reply_bodies(running.scratch, out);
	if (out->stats.checked)
		read_stream(running.scratch, RUN_CHECK_OUTPUT, &out->check_out);
	if (out->stats.recovery.ran)
		read_stream(running.scratch, RUN_RERUN_OUTPUT, &out->rerun_out);
	if (running.partly_extracted)
		strings_add(
			&out->details.not_covered,
			"the working directory is larger than --max-disk, so only the files that "
			"changed were extracted");
	if (running.partly_kept)
		strings_take(&out->details.not_covered,
			     xformat("--keep saves at most %d MiB of a trial, so some files were "
				     "left out",
				     KEEP_MAX_MIB));
	out->has_files = spec->compare_files;
	if (spec->compare_files && !out->data_tested)
		collect(&running, -1, &out->files);
	if (spec->compare_files)
		unpack_stream(&out->out, spec->usual ? &spec->usual->out : NULL, running.scratch,
			      RUN_STDOUT);
	return 0;
}

static int run_adapted(struct runner *runner, const struct run_spec *spec, struct run_result *out,
		       struct error *err)
{
	/* The user sees these two, which follow a run of the same trial anyway. */
	int repeats = spec->debug || spec->extract ? 0 : MAX_REPEATS, result;

	while ((result = run_once(runner, spec, repeats-- > 0, out, err)) > 0)
		run_result_free(out);
	return result < 0 ? -1 : known_ports_check(&runner->ports, runner->env->target, out, err);
}

/* The search sends requests that no other run does, so it takes a run of its own. */
static int search_ports(struct runner *runner, const struct run_spec *spec, struct error *err)
{
	AUTO(fault_set_free) struct fault_set none = { 0 };
	AUTO(run_result_free) struct run_result run = { 0 };
	const struct run_spec search = port_search_spec(spec, &none);

	if (run_adapted(runner, &search, &run, err) < 0)
		return -1;
	known_ports_add(&runner->ports, spec->workload, &run);
	return 0;
}

int runner_run(struct runner *runner, const struct run_spec *spec, struct run_result *out,
	       struct error *err)
{
	const struct target *target = runner->env->target;

	if (runner->ports.failure.code) {
		*err = runner->ports.failure;
		return -1;
	}
	/* These two must see the steps of "prepare", which only a worker's first run has. */
	if (!target->port && steps_have_http(&target->ready) &&
	    !known_ports_of(&runner->ports, spec->workload) && !(spec->record & RECORD_INPUTS) &&
	    !spec->failures && search_ports(runner, spec, err) < 0)
		return -1;
	return run_adapted(runner, spec, out, err);
}
