#include "misconf/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "misconf/apply.h"
#include "misconf/read_back.h"
#include "misconf/scripts.h"
#include "observe/failed_call.h"
#include "run/hang.h"
#include "run/processes.h"
#include "run/setup.h"
#include "run/tail.h"
#include "run/wait.h"

#include <sys/param.h>
#include <unistd.h>

#define MAX_FAILED_CALLS 10000

struct config_run {
	VEC(struct applied_mutant) applied; /* by the index of the fault */
	struct file_tail tail;
	struct text printed;
	size_t listeners;	 /* before the target started */
	struct map failed_calls; /* the hashes of those that are recorded */
};

static struct config_run *state_of(struct config_run_data *data)
{
	if (!data->state)
		data->state = NEW(struct config_run);
	return data->state;
}

static struct config_run_data *data_of(const struct run *run)
{
	return run->recorder.extension;
}

static void fail(const struct run *run, enum config_stage stage, const char *what)
{
	struct config_run_data *data = data_of(run);

	if (data->stage)
		return;
	data->stage = stage;
	data->failure = xstrdup(or_empty(what));
}

static bool has_failed(const struct run *run)
{
	return data_of(run)->stage || run->aborted;
}

/* Taking the stack ends the run. */
static void hang(struct run *run, enum config_stage stage, const char *what)
{
	fail(run, stage, what);
	data_of(run)->deadlocked = run_is_deadlocked(run, run->start);
	describe_hang(run, SYMPTOM_NO_REPLY, what);
	run->aborted = true;
}

/* Reads what the target has printed or logged since the last call, and keeps it or drops it. */
static void read_new_output(const struct run *run, bool keep)
{
	struct config_run *state = state_of(data_of(run));
	struct text *out = keep ? &state->printed : NULL;

	tail_read(&state->tail, run->scratch, RUN_STDOUT, out);
	tail_read(&state->tail, run->scratch, RUN_STDERR, out);
	VEC_EACH(log, &run->target->logs)
		tail_read(&state->tail, AT_FDCWD, *log, out);
}

static size_t count_in(const char *path, const char *mark)
{
	AUTO(text_free) struct text table = { 0 };
	size_t count = 0;

	file_read_at(AT_FDCWD, path, &table);
	for (const char *at = text_string(&table); (at = strstr(at, mark)); at++)
		count++;
	return count;
}

/* In the sandbox's network. */
static size_t count_listeners(void)
{
	return count_in("/proc/net/tcp", ":0000 0A ") + count_in("/proc/net/tcp6", ":0000 0A ") +
	       count_in("/proc/net/unix", " 00010000 ");
}

static int check_config(struct phase_context *context, struct error *err)
{
	struct step_runner *steps = &context->steps;
	struct run *run = context->run;

	read_new_output(run, false);
	if (steps_run(steps, &run->target->config.check, STEPS_CONFIG_CHECK, err) < 0)
		return -1;
	if (steps_timed_out(steps))
		hang(run, STAGE_CHECK, steps->failure.text);
	else if (steps_failed(steps))
		fail(run, STAGE_CHECK, steps->failure.text);
	return 0;
}

/* Records how the list of steps that has just run failed, if it did. */
static void classify_failure(struct phase_context *context, enum config_stage stage)
{
	const struct step_runner *steps = &context->steps;
	struct run *run = context->run;
	const char *failure = steps_failed(steps)
				      ? steps->failure.text
				      : symptom_text(run->stats, SYMPTOM_REQUEST_FAILED);

	if (failure)
		run_await(run, &run->main, clock_now() + EXIT_DELAY);
	if (run->aborted) {
		fail(run, stage, symptom_text(run->stats, SYMPTOM_LIMIT));
	} else if (!run->main.running) {
		AUTO_FREE char *ending = wait_status_text(run->main.wait_status);
		AUTO_FREE char *what = xformat("it ended by itself (%s)", ending);

		fail(run, stage, what);
	} else if (steps_timed_out(steps)) {
		hang(run, stage, failure);
	} else if (failure && !run->stats->became_ready && steps->failure_reply != REPLY_RESET &&
		   count_listeners() <= state_of(data_of(run))->listeners) {
		/* A server that listens at another address is not stuck; it is in the wrong place.
		 */
		hang(run, stage, "it never began to listen");
	} else if (failure) {
		fail(run, stage, failure);
	}
}

static int run_list(struct phase_context *context, const struct steps *steps,
		    enum steps_purpose purpose, struct error *err)
{
	if (has_failed(context->run))
		return 0;
	if (steps_run(&context->steps, steps, purpose, err) < 0)
		return -1;
	context->run->stats->became_ready |= !steps_failed(&context->steps);
	classify_failure(context, purpose == STEPS_READY ? STAGE_START : STAGE_WORKLOAD);
	return 0;
}

static int start_server(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;

	if (has_failed(run))
		return 0;
	proc_scan(&run->scan);
	state_of(data_of(run))->listeners =
		run->scan.processes || run->target->services.list.count ? count_listeners() : 0;
	if (run_start_target(run, true, err) < 0)
		return -1;
	return run_list(context, &run->target->ready, STEPS_READY, err);
}

static int run_workload(struct phase_context *context, struct error *err)
{
	const struct run *run = context->run;

	if (run_list(context, &run->target->workloads.items[run->spec->workload].steps,
		     STEPS_WORKLOAD, err) < 0)
		return -1;
	return run_list(context, &run->target->checks, STEPS_CHECKS, err);
}

/* A server may log the question, which names the option. That is no diagnosis, so it is dropped. */
static int read_back_option(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;
	const struct fault *fault = run->spec->faults->faults;

	if (has_failed(run) || !fault || fault->config.no_read_back ||
	    !run->target->config.read_back.list.count)
		return 0;
	read_new_output(run, true);
	if (read_back(&context->steps.client, fault->config.option, &data_of(run)->read_back, err) <
	    0)
		return -1;
	if (run->main.running)
		read_new_output(run, false);
	return 0;
}

static uint64_t largest_data_segment(struct run *run)
{
	long max_kb = 0;

	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads) {
		AUTO(text_free) struct text status = { 0 };
		const char *row = NULL;

		if (thread->tid == thread->pid &&
		    process_read(thread->pid, "status", &status) == 0 &&
		    (row = strstr(text_string(&status), "VmData:")))
			max_kb = MAX(max_kb, strtol(row + strlen("VmData:"), NULL, 10));
	}
	return (uint64_t)max_kb << 10;
}

static int stop_if_started(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;

	if (!run->spec->faults->count)
		data_of(run)->data_bytes = largest_data_segment(run);
	return run->aborted || !run->main.child.pid ? 0 : stop_server(context, err);
}

static int run_command(struct phase_context *context, struct error *err)
{
	const struct run *run = context->run;

	if (has_failed(run))
		return 0;
	if (phase_command.run(context, err) < 0)
		return -1;
	if (run->stats->exited && !target_succeeded(run->target, run->stats->wait_status)) {
		AUTO_FREE char *ending = wait_status_text(run->stats->wait_status);

		fail(run, STAGE_WORKLOAD, ending);
	}
	return 0;
}

static int run_scripts(struct phase_context *context, struct error *err)
{
	struct run *run = context->run;

	return scripts_run(run, run->spec->extension.input, &data_of(run)->steps, err);
}

static int collect_output(struct phase_context *context, UNUSED struct error *err)
{
	const struct text *of_steps = &context->steps.output;
	const struct run *run = context->run;
	struct config_run *state = state_of(data_of(run));

	text_append(&state->printed, of_steps->bytes, of_steps->length);
	read_new_output(run, true);
	VEC_ADD(&data_of(run)->steps.list)->log = tail_abridge(&state->printed, "");
	lseek(run->err, 0, SEEK_END);
	fd_write_all(run->err, of_steps->bytes, of_steps->length);
	return 0;
}

/* An edit has fired if its file was read. */
static int count_reads(struct phase_context *context, UNUSED struct error *err)
{
	const struct config_run *state = state_of(data_of(context->run));

	for (size_t i = 0; i < state->applied.count; i++)
		if (mutant_was_read(&state->applied.items[i]))
			recorder_count_fired(&context->run->recorder, i, 1);
	return 0;
}

const struct phase *const *config_default_phases(const struct target *target)
{
	static const struct phase check = { "config_check", check_config };
	static const struct phase start = { "config_start", start_server };
	static const struct phase workload = { "config_workload", run_workload };
	static const struct phase read_value = { "read_back", read_back_option };
	static const struct phase stop = { "config_stop", stop_if_started };
	static const struct phase command = { "config_command", run_command };
	static const struct phase scripts = { "scripts", run_scripts };
	static const struct phase output = { "collect_output", collect_output };
	static const struct phase reads = { "count_reads", count_reads };
	static const struct phase *const of_scripts[] = { &phase_set_up, &scripts, &reads, NULL };
	static const struct phase *const of_command[] = { &phase_set_up, &check, &command,
							  &output,	 &reads, NULL };
	static const struct phase *const of_server[] = { &phase_set_up, &check,	     &start,
							 &workload,	&read_value, &stop,
							 &output,	&reads,	     NULL };

	if (target->config.scripts.count)
		return of_scripts;
	return target_is_server(target) ? of_server : of_command;
}

static int apply_edit(struct phase_context *context, size_t fault, struct error *err)
{
	struct run *run = context->run;
	const struct config_fault *edit = &run->spec->faults->faults[fault].config;
	struct config_run_data *data = data_of(run);
	struct config_run *state = state_of(data);

	while (state->applied.count <= fault)
		*VEC_ADD(&state->applied) = (struct applied_mutant){ 0 };
	struct applied_mutant *applied = &state->applied.items[fault];

	if (mutant_apply(run->target, edit, applied, err) < 0)
		return -1;
	if (edit->port)
		run->port = edit->port;
	if (!data->file) {
		data->file = applied->path;
		data->line = applied->line;
	}
	return 0;
}

static void record_failed_call(void *context, const struct event *event)
{
	struct config_run_data *data = context;
	AUTO_FREE char *text = event->type == EVENT_CALL ? failed_call_text(event) : NULL;

	if (!text || data->failed_calls.count == MAX_FAILED_CALLS ||
	    map_get(&state_of(data)->failed_calls, hash_string(HASH_START, text)))
		return;
	map_put(&state_of(data)->failed_calls, hash_string(HASH_START, text), data);
	strings_take(&data->failed_calls, TAKE(text));
}

struct run_extension config_run_extension(const struct step_outputs *golden)
{
	return (struct run_extension){ .codec = &config_run_data_codec,
				       .input = golden,
				       .observe = record_failed_call,
				       .apply = apply_edit };
}
