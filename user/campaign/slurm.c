#include "campaign/slurm.h"

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/quote.h"
#include "base/subprocess.h"
#include "campaign/settings.h"

#include <inttypes.h>
#include <spawn.h>
#include <sys/param.h>
#include <unistd.h>

/* Of `scontrol show config`; UINT64_MAX if it has no such setting. */
static uint64_t setting_of(const char *config, const char *name)
{
	const char *start = strstr(config, name), *equals = start ? strchr(start, '=') : NULL;

	return equals ? strtoull(equals + 1, NULL, 10) : UINT64_MAX;
}

/* Shards count from 1, and an index must be below MaxArraySize. Otherwise sbatch has the last word.
 */
static int check_array_size(uint64_t count, struct error *err)
{
	AUTO(subprocess_free) struct subprocess scontrol = { 0 };

	subprocess_start(&scontrol, (const char *[]){ "scontrol", "show", "config", NULL });
	subprocess_finish(&scontrol);

	uint64_t size = setting_of(text_string(&scontrol.reply), "MaxArraySize");
	uint64_t tasks = setting_of(text_string(&scontrol.reply), "max_array_tasks");
	uint64_t most = MIN(size ? size - 1 : 0, tasks);

	if (count <= most)
		return 0;
	error_fill(err, EINVAL,
		   "--slurm %" PRIu64 ": the cluster's %s allows at most %" PRIu64 " shards", count,
		   most == tasks ? "max_array_tasks" : "MaxArraySize", most);
	return error_hint(err, most ? "ask for fewer, and give each more CPUs with -j"
				    : "submit a job for each --shard");
}

int slurm_check(uint64_t count, struct error *err)
{
	AUTO_FREE char *sbatch = path_find_program("sbatch");

	if (sbatch)
		return check_array_size(count, err);
	error_fill(err, ENOENT, "--slurm: sbatch: command not found");
	return error_hint(err,
			  "run it where jobs are submitted, or use --shard with any scheduler");
}

/* Slurm's own requeueing covers a lost node and preemption; the loop covers a killed process. */
static void write_shard_script(const struct slurm_request *request, struct text *script)
{
	AUTO_FREE char *head = quote_command(request->head);
	AUTO_FREE char *tail = quote_command(request->tail);

	/* A cluster need not confine a job to its CPUs, so the node's cores are no guide. */
	if (!request->workers)
		text_format(script, "cpus=${SLURM_CPUS_ON_NODE:-1}\n[ $cpus -le %d ] || cpus=%d\n",
			    CAMPAIGN_MAX_WORKERS, CAMPAIGN_MAX_WORKERS);
	text_format(script,
		    "shard=$directory/shard.$SLURM_ARRAY_TASK_ID\n"
		    "exec >>\"$shard.log\" 2>&1\n"
		    "for attempt in 1 2 3; do\n"
		    "\t%s%s --slurm 0 --plan-from \"$directory\" -o \"$shard\" \\\n"
		    "\t\t--shard \"$SLURM_ARRAY_TASK_ID/%" PRIu64 "\" -- %s\n"
		    "\tstatus=$?\n"
		    "\t[ $status -gt 128 ] || break\n"
		    "done\n"
		    "[ $status -le 1 ]\n",
		    head, request->workers ? "" : " -j $cpus", request->count, tail);
}

static void write_merge_script(const struct slurm_request *request, struct text *script)
{
	AUTO_FREE char *merge = quote_command(request->merge);

	text_format(script,
		    "exec >\"$directory/report.txt\" 2>&1\n"
		    "for store in \"$directory\"/shard.*/campaign.db; do\n"
		    "\tset -- \"$@\" \"${store%%/*}\"\n"
		    "done\n"
		    "exec %s -o \"$directory\" \"$@\"\n",
		    merge);
}

static int run_sbatch(char *const *argv, uint64_t *job, struct error *err)
{
	AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	AUTO(text_free) struct text printed = { 0 };
	int ends[2];
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot make a pipe");
	AUTO_FD int reader = ends[0];
	AUTO_FD int writer = ends[1];

	posix_spawn_file_actions_adddup2(&actions, writer, STDOUT_FILENO);
	errno = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	if (errno)
		return error_sys(err, "cannot run sbatch");
	fd_close(&writer);
	fd_read_all(reader, 4096, &printed);
	process_reap(pid);
	/* Not its status: with SBATCH_WAIT that is the job's. */
	*job = strtoull(text_string(&printed), NULL, 10);
	if (*job)
		return 0;
	error_fill(err, EIO, "sbatch did not take the job");
	return error_hint(err, "SBATCH_PARTITION, SBATCH_ACCOUNT, SBATCH_TIMELIMIT and the like "
			       "pass options to it");
}

static int submit(const struct slurm_request *request, const char *name,
		  void (*write_script)(const struct slurm_request *, struct text *), char *option,
		  uint64_t cpus, uint64_t *job, struct error *err)
{
	AUTO_FREE char *directory = path_absolute(request->directory);
	AUTO_FREE char *path = xformat("%s/slurm.%s.sh", directory, name);
	AUTO_FREE char *job_name = xformat("--job-name=sysfault-%s", name);
	AUTO_FREE char *cpus_per_task = xformat("--cpus-per-task=%" PRIu64, cpus);
	AUTO(text_free) struct text script = { 0 };

	text_add(&script, "#!/bin/sh\ndirectory=");
	quote_shell(&script, directory);
	text_add(&script, "\n");
	write_script(request, &script);
	if (file_replace(path, script.bytes, script.length, err) < 0)
		return -1;
	return run_sbatch((char *[]){ "sbatch", "--parsable", "--requeue", "--output=/dev/null",
				      job_name, cpus_per_task, option, path, NULL },
			  job, err);
}

int slurm_submit(const struct slurm_request *request, struct slurm_jobs *out, struct error *err)
{
	AUTO_FREE char *array = xformat("--array=1-%" PRIu64, request->count);

	if (submit(request, "shard", write_shard_script, array, MAX(request->workers, 1),
		   &out->array, err) < 0)
		return -1;
	/* Whatever became of them, so that the merge can name the shards that are missing. */
	AUTO_FREE char *after = xformat("--dependency=afterany:%" PRIu64, out->array);

	return submit(request, "merge", write_merge_script, after, 1, &out->merge, err);
}
