#include "run/processes.h"

#include "base/file.h"
#include "base/path.h"
#include "language/node_preload.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

struct streams {
	const struct run *run;
	int in, out, err;
	uint64_t data_limit;
	bool is_tested; /* it is the target, or gets faults as the target does */
	char *const *argv;
};

static int prepare(void *context)
{
	const struct streams *streams = context;
	const struct run *run = streams->run;

	worker_cgroups_join(run->spec->env->cgroups, run->resources->slot);
	if (streams->is_tested && run->spec->extension.before_exec)
		run->spec->extension.before_exec();
	/* A reproducer must hold without sysfault. */
	if (streams->is_tested && !run->spec->prefix)
		node_preload_enable(streams->argv);
	if (streams->data_limit)
		setrlimit(RLIMIT_DATA,
			  &(struct rlimit){ streams->data_limit, streams->data_limit });
	if (run->changes_user && account_enter(&run->account) < 0)
		return -1;
	setpgid(0, 0);
	if (dup2(streams->in, STDIN_FILENO) < 0 || dup2(streams->out, STDOUT_FILENO) < 0 ||
	    dup2(streams->err, STDERR_FILENO) < 0)
		return -1;
	/* A descriptor that sysfault inherited would lead out of the sandbox. */
	return close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
}

static int start(struct run *run, struct run_process *process, char *const *argv,
		 struct streams streams, bool with_faults, struct error *err)
{
	const struct run_spec *spec = run->spec;
	const struct spawn spawn = {
		.argv = argv,
		.engine = with_faults || spec->record & RECORD_INPUTS || spec->failures
				  ? run->engine
				  : NULL,
		.cgroup = worker_cgroups_at(spec->env->cgroups, run->resources->slot, with_faults),
		.prepare = prepare,
		.context = &streams,
	};

	/* The engine sees a process only from its exec on. */
	AUTO_FREE char *program = spec->record & RECORD_INPUTS ? path_find_program(argv[0]) : NULL;

	if (program)
		recorder_add_input(&run->recorder, program);
	streams.argv = argv;
	*process = (struct run_process){ .running = true };
	return spawn_start(&run->loop, &spawn, &process->child, err);
}

int run_start_target(struct run *run, bool with_faults, struct error *err)
{
	const char *input = run->target->input ? run->target->input : "/dev/null";
	AUTO_FD int in = open(input, O_RDONLY | O_CLOEXEC);
	AUTO(strings_free) struct strings argv = { 0 };

	if (in < 0)
		return error_sys(err, "cannot open %s for standard input", input);
	recorder_add_input(&run->recorder, input);
	if (with_faults && run->spec->prefix)
		strings_add_all(&argv, run->spec->prefix);
	strings_add_all(&argv, &run->target->argv);
	if (start(run, &run->main, argv.items,
		  (struct streams){ run, in, run->out, run->err, run->spec->data_limit,
				    .is_tested = true },
		  with_faults, err) < 0)
		return -1;
	run->recorder.main = run->main.child.pid;
	run->stopping = false;
	run->sees_timers = with_faults && run->spec->faults->rules.rules.count > run->rule_count;
	return 0;
}

int run_start_helper(struct run *run, char *const *argv, int output, bool with_faults,
		     struct error *err)
{
	AUTO_FD int in = open("/dev/null", O_RDONLY | O_CLOEXEC);

	return start(run, &run->helper, argv,
		     (struct streams){ run, in, output, output, .is_tested = with_faults },
		     with_faults, err);
}

void run_stop_recording(struct run *run)
{
	if (run->engine)
		engine_flush(run->engine);
	/* In a flood, eBPF may have lost the event. */
	if (!run->recorder.stopped && !run->main.running && !recorder_saw_main_exit(&run->recorder))
		recorder_add_exit(&run->recorder, run->main.child.pid, run->target->name,
				  run->main.wait_status);
	run->recorder.stopped = true;
}

void run_kill_all(struct run *run)
{
	run_stop_recording(run);
	sandbox_kill_others();
	run->main.running = run->helper.running = false;
}
