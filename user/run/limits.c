#include "run/limits.h"

#include "base/clock.h"
#include "sandbox/disk_store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define MEGABYTE (1 << 20)
#define DISK_POLL_SHARE 10 /* adding up the files takes at most a tenth of the time */

static uint64_t size_at(int directory, const char *name)
{
	struct stat info;

	return fstatat(directory, name, &info, 0) == 0 ? info.st_size : 0;
}

uint64_t run_output_size(const struct run *run)
{
	uint64_t size = size_at(run->scratch, RUN_STDOUT) + size_at(run->scratch, RUN_STDERR) +
			size_at(run->scratch, RUN_RERUN_OUTPUT);

	VEC_EACH(log, &run->target->logs)
		size += size_at(AT_FDCWD, *log);
	return size;
}

void check_memory_kills(struct run *run)
{
	const struct run_env *env = run->spec->env;

	if (worker_cgroups_memory_kills(env->cgroups, run->resources->slot) > run->memory_kills)
		symptom_add(run->stats, SYMPTOM_LIMIT, "it took more than %" PRIu64 " MB of memory",
			    env->limits.memory / MEGABYTE);
}

static void check_store(struct run *run)
{
	const struct run_resources *resources = run->resources;
	uint64_t limit = run->spec->env->limits.disk, start = clock_now();

	if (resources->store < 0 || start < run->next_disk_poll_ns)
		return;
	if (disk_store_usage(resources->store) > limit + resources->copied_bytes)
		symptom_add(run->stats, SYMPTOM_LIMIT, "it wrote more than %" PRIu64 " MB of files",
			    limit / MEGABYTE);
	run->next_disk_poll_ns = start + (clock_now() - start) * DISK_POLL_SHARE;
}

void check_limits(struct run *run)
{
	const struct limits *limits = &run->spec->env->limits;
	struct note *exceeded = &run->stats->symptoms[SYMPTOM_LIMIT];

	proc_scan(&run->scan);
	check_memory_kills(run);
	check_store(run);
	if (run->scan.resident > limits->memory)
		note_make(exceeded, "it took more than %" PRIu64 " MB of memory",
			  limits->memory / MEGABYTE);
	if (run->scan.threads.count > limits->processes)
		note_make(exceeded, "it made more than %" PRIu64 " processes and threads",
			  limits->processes);
	if (run_output_size(run) > limits->output)
		note_make(exceeded, "it printed more than %" PRIu64 " bytes", limits->output);
	if (target_is_server(run->target) &&
	    clock_now() - run->start > run->spec->timeouts.total_ns)
		note_make(exceeded, "the trial took more than %.1f s",
			  clock_seconds(run->spec->timeouts.total_ns));
	run->aborted = exceeded->text[0];
}
