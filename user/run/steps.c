#include "run/steps.h"

#include "base/clock.h"
#include "base/hash.h"
#include "run/hang.h"
#include "run/injection.h"
#include "run/kept_replies.h"
#include "run/wait.h"
#include "target/step.h"

#include <stdio.h>
#include <sys/param.h>

#define MAX_FAILURES_IN_A_ROW 5 /* more repeats of the step would show nothing new */
#define MAX_STEP_NAME 47
#define MIN_PAUSE (300 * MICROSECOND)
#define MAX_PAUSE (50 * MILLISECOND)

struct step_list_run {
	struct step_runner *runner;
	struct run *run;
	enum steps_purpose purpose;
	uint64_t grace_end;
};

static struct deadlines deadlines_from_now(const struct step_list_run *list)
{
	const struct timeouts *timeouts = &list->run->spec->timeouts;
	uint64_t now = clock_now();
	struct deadlines deadlines = { now + timeouts->disarm_after_ns,
				       now + timeouts->request_ns };

	if (list->purpose == STEPS_READY)
		deadlines.timeout += timeouts->grace_ns;
	if (list->purpose == STEPS_CHECKS)
		deadlines.timeout = MAX(deadlines.timeout, list->grace_end);
	return deadlines;
}

static bool should_retry(const struct step_list_run *list, const struct step *step,
			 struct deadlines deadlines, uint64_t start, enum reply reply)
{
	struct run *run = list->run;
	uint64_t now = clock_now();

	if (reply == REPLY_OK || run->aborted || now >= deadlines.timeout ||
	    (list->purpose != STEPS_SETUP && !run->main.running))
		return false;
	/* The request has timed out, or the server is deadlocked. */
	if (reply == REPLY_NONE)
		return false;
	if (list->purpose == STEPS_READY && step->kind != STEP_RUN && reply != REPLY_REFUSED &&
	    run->spec->timeouts.not_ready_ns && now - start > run->spec->timeouts.not_ready_ns)
		return false;
	/* Data that is wrong stays wrong; only a step that waits for some state expects to see
	 * others. */
	if (list->purpose == STEPS_CHECKS)
		return (reply != REPLY_WRONG || step->until) && now < list->grace_end;
	if (list->purpose != STEPS_READY && !step->until)
		return false;
	if (list->purpose == STEPS_SETUP || now < deadlines.disarm || !run_fired(run))
		return true;
	/* The fault may have cost the server a job, such as a snapshot, that it will never do now.
	 */
	check_spinning_and_disarm(run);
	return list->purpose != STEPS_WORKLOAD;
}

/*
 * The user has not chosen this step as a sign of readiness, so an error that does not say "later"
 * is more likely a wrong request than a slow start. `since` starts as 0.
 */
static bool has_lasting_error(const struct step_list_run *list, const struct step *step,
			      const struct answer *answer, uint64_t *since)
{
	if (list->purpose != STEPS_READY || !step->golden || !answer->status ||
	    answer->status >= HTTP_STATUS_BAD_GATEWAY || list->run->spec->faults->count)
		return false;
	*since = *since ? *since : clock_now();
	return clock_now() - *since >= list->run->target->grace_ns;
}

static int request(const struct step_list_run *list, const struct step *step, uint64_t number,
		   struct answer *answer, struct error *err)
{
	struct run_stats *stats = list->run->stats;
	struct deadlines deadlines = deadlines_from_now(list);
	uint64_t start = clock_now(), first_error = 0;

	for (;;) {
		if (client_attempt(&list->runner->client, step, number, deadlines, answer, err) < 0)
			return -1;
		stats->attempts += answer->reply != REPLY_REFUSED;
		stats->failed_attempts += answer->reply != REPLY_REFUSED &&
					  answer->reply != REPLY_OK && answer->reply != REPLY_NONE;
		list->runner->has_failed |= answer->reply != REPLY_OK &&
					    answer->reply != REPLY_REFUSED && run_fired(list->run);
		if (!should_retry(list, step, deadlines, start, answer->reply) ||
		    has_lasting_error(list, step, answer, &first_error))
			break;
		run_sleep(list->run, MIN(MIN_PAUSE + (clock_now() - start) / 8, MAX_PAUSE));
	}
	if (step->until && answer->reply == REPLY_WRONG)
		answer->reply = REPLY_ERROR;
	if (step->kind != STEP_SLEEP)
		stats->longest_wait_ns = MAX(stats->longest_wait_ns, clock_now() - start);
	return 0;
}

static uint64_t name_key(const char *name, uint64_t number)
{
	return hash_number(hash_string(HASH_START, name), number);
}

/* What a server tells its client may name the culprit as well as its log does. */
static void collect_output(const struct step_list_run *list, const struct step *step,
			   enum reply reply)
{
	struct step_runner *runner = list->runner;
	bool counts = list->purpose == STEPS_CONFIG_CHECK ||
		      (reply == REPLY_ERROR && list->purpose != STEPS_STOP);

	if (list->purpose != STEPS_DATA_CHECK &&
	    (!list->run->spec->collect_output || !counts || step->ignored))
		return;
	if (!runner->client.last_reply.length)
		return;
	text_append(&runner->output, runner->client.last_reply.bytes,
		    runner->client.last_reply.length);
	if (list->purpose != STEPS_DATA_CHECK)
		text_add(&runner->output, "\n");
}

static bool stores_data(const struct target *target, const struct step *step)
{
	if (!step_is_request(step))
		return false;
	VEC_EACH(check, &target->after_restart.list) {
		if (step->name && check->of && strcmp(check->of, step->name) == 0)
			return true;
		VEC_EACH(capture, &step->captures.list)
			if (!check->of && strings_find(&check->uses, capture->name) >= 0)
				return true;
	}
	return false;
}

/* What later steps know the request by, as in struct file_op; or 0. */
static uint64_t request_key(const struct step_list_run *list, const struct step *step,
			    uint64_t number)
{
	if (step->name)
		return name_key(step->name, number);
	return step->captures.list.count && list->purpose == STEPS_WORKLOAD
		       ? name_key(step->place.path, number)
		       : 0;
}

/* The earlier request that a step asks about, as in struct file_op; or 0. */
static uint64_t subject_of(const struct step_runner *runner, const struct step *step,
			   uint64_t number)
{
	return step->of ? name_key(step->of, number)
			: captured_request(&runner->client.captured, step, number);
}

/* Whether the server says that it does not have what it has acknowledged. */
static bool denies_subject(const struct step_runner *runner, const struct step *step,
			   uint64_t number, const struct answer *answer)
{
	return answer->reply == REPLY_ERROR &&
	       (answer->status == HTTP_STATUS_NOT_FOUND || answer->status == HTTP_STATUS_GONE) &&
	       http_request_is_safe(&step->http) && subject_of(runner, step, number) &&
	       !map_get(&runner->failed_writes, number) && !map_get(&runner->failed_writes, 0);
}

/* Under a fault, a 404 may only mean that a read failed. Without faults it means a loss. */
static int check_for_loss(const struct step_list_run *list, const struct step *step,
			  uint64_t number, const struct answer *answer, struct error *err)
{
	struct run *run = list->run;
	struct answer again = *answer;

	if (!denies_subject(list->runner, step, number, answer))
		return 0;
	if (list->purpose == STEPS_WORKLOAD && !step->until && run_fired(run)) {
		if (run->armed)
			check_spinning_and_disarm(run);
		if (request(list, step, number, &again, err) < 0)
			return -1;
	} else if (list->purpose != STEPS_CHECKS) {
		return 0;
	}
	if (denies_subject(list->runner, step, number, &again))
		symptom_add(run->stats, SYMPTOM_DATA_LOSS, "after the faults, %s", again.what.text);
	return 0;
}

static void record(const struct step_list_run *list, const struct step *step, uint64_t number,
		   const struct answer *answer)
{
	struct step_runner *runner = list->runner;
	struct run_stats *stats = list->run->stats;
	bool in_service = list->purpose == STEPS_WORKLOAD || list->purpose == STEPS_CHECKS;

	if (in_service && step_is_request(step))
		stats->replies.of[answer->reply]++;
	collect_output(list, step, answer->reply);
	if (answer->reply == REPLY_OK) {
		if (step->name)
			map_put(&runner->acknowledged, name_key(step->name, number), runner);
		runner->holds_data |=
			list->purpose != STEPS_READY && stores_data(list->run->target, step);
		return;
	}
	if (in_service && answer->reply == REPLY_WRONG)
		symptom_add(stats, SYMPTOM_WRONG_REPLY, "%s", answer->what.text);
	if (list->purpose == STEPS_WORKLOAD)
		symptom_add(stats, SYMPTOM_REQUEST_FAILED, "%s", answer->what.text);
	runner->failure_reply = answer->reply;
	runner->failure_request = subject_of(runner, step, number);
	if (list->purpose != STEPS_STOP &&
	    (list->purpose != STEPS_WORKLOAD || answer->reply == REPLY_NONE))
		note_make(&runner->failure, "%s", answer->what.text);
}

static int keep_reply(const struct step_list_run *list, const struct step *step, uint64_t number,
		      const struct answer *answer, struct error *err)
{
	const struct step_runner *runner = list->runner;
	bool is_late = list->purpose >= STEPS_CHECKS;

	if (!step->golden || answer->reply != REPLY_OK)
		return 0;
	AUTO_FREE char *label = step_label(step, &(struct bindings){ .number = number });
	const struct kept_reply reply = {
		.occasion = hash_number(name_key(step->place.path, number), list->purpose),
		.request = hash_string(
			hash_string(name_key(step->http.path, number), step->http.method),
			or_empty(step->http.body)),
		.label = label,
		.status = answer->status,
		.is_write = !http_request_is_safe(&step->http),
		.after_faults = is_late,
		.after_restart = list->purpose == STEPS_RESTART,
		.after_failure = runner->has_failed,
		.after_failed_write =
			runner->failed_writes.count || (is_late && !runner->has_run_workload),
	};

	return kept_replies_add(list->run, reply, &runner->client.last_reply, err);
}

/* For a repetition that failed or was left out. */
static void record_undone(const struct step_list_run *list, const struct step *step,
			  uint64_t number)
{
	struct step_runner *runner = list->runner;

	captured_forget(&runner->client.captured, step, number);
	runner->has_failed |= list->purpose == STEPS_WORKLOAD;
	if (list->purpose == STEPS_WORKLOAD && step_is_request(step) &&
	    (step->kind != STEP_HTTP || !http_request_is_safe(&step->http)))
		map_put(&runner->failed_writes, step_is_repeated(step) ? number : 0, runner);
}

static bool should_continue(const struct step_list_run *list)
{
	const struct run *run = list->run;

	return !run->aborted && !list->runner->failure.text[0] &&
	       (list->purpose != STEPS_WORKLOAD || run->main.running);
}

/* A step is left out if the request that it builds on has failed. */
static bool has_inputs(const struct step_runner *runner, const struct step *step, uint64_t number)
{
	return (!step->of || map_get(&runner->acknowledged, name_key(step->of, number))) &&
	       captured_has_all(&runner->client.captured, step, number);
}

static int run_step(const struct step_list_run *list, const struct step *step, struct error *err)
{
	struct step_runner *runner = list->runner;
	uint64_t repeat = step->of ? (uintptr_t)map_get(&runner->repeats, name_key(step->of, 0))
				   : step->repeat;
	unsigned failures = 0;

	if (step->name && repeat)
		map_put(&runner->repeats, name_key(step->name, 0), (void *)(uintptr_t)repeat);
	for (uint64_t number = 1; number <= repeat; number++) {
		struct answer answer = { .reply = REPLY_NONE };

		if (failures < MAX_FAILURES_IN_A_ROW && should_continue(list) &&
		    has_inputs(runner, step, number)) {
			list->run->request = request_key(list, step, number);
			if (request(list, step, number, &answer, err) < 0 ||
			    check_for_loss(list, step, number, &answer, err) < 0 ||
			    keep_reply(list, step, number, &answer, err) < 0)
				return -1;
			record(list, step, number, &answer);
			failures = answer.reply == REPLY_OK ? 0 : failures + 1;
		}
		if (answer.reply != REPLY_OK)
			record_undone(list, step, number);
	}
	return 0;
}

/* Notes the step for each fault that has fired for the first time. */
static void record_fault_step(const struct step_list_run *list, const struct step *step)
{
	if (list->purpose == STEPS_SETUP || !target_is_server(list->run->target) ||
	    !run_fired(list->run))
		return;
	AUTO_FREE char *label = step_label(step, &(struct bindings){ .number = 1 });
	AUTO_FREE char *name = xstrndup(list->purpose == STEPS_READY ? "start"
					: step->name		     ? step->name
								     : label,
					MAX_STEP_NAME);

	run_count_hits(list->run, name);
}

int steps_run(struct step_runner *runner, const struct steps *steps, enum steps_purpose purpose,
	      struct error *err)
{
	struct run *run = runner->client.run;
	const struct step_list_run list = { runner, run, purpose,
					    clock_now() + run->spec->timeouts.grace_ns };

	runner->failure.text[0] = '\0';
	runner->has_run_workload |= purpose == STEPS_WORKLOAD;
	runner->client.awaits_start = purpose == STEPS_READY;
	runner->client.faulted = purpose == STEPS_CONFIG_CHECK ||
				 (purpose == STEPS_WORKLOAD && run->spec->env->with_clients);
	VEC_EACH(step, &steps->list) {
		if (purpose == STEPS_STOP && step->kind == STEP_SIGNAL)
			run->stats->stop_signal = step->signal;
		if (run_step(&list, step, err) < 0)
			return -1;
		record_fault_step(&list, step);
	}
	run->request = 0;
	client_disconnect(&runner->client);
	return 0;
}
