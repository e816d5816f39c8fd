#include "run/steps.h"

#include "base/clock.h"
#include "base/hash.h"
#include "target/step.h"

#include <stdio.h>
#include <sys/param.h>

#define MAX_FAILURES_IN_A_ROW 5 /* more repeats of the step would show nothing new */
#define MIN_PAUSE (300 * MICROSECOND)
#define MAX_PAUSE (50 * MILLISECOND)

struct turn {
	struct step_runner *script;
	struct run *stage;
	enum steps_purpose purpose;
	uint64_t grace_end;
};

static struct wait wait_from_now(const struct turn *turn)
{
	const struct timeouts *timeouts = &turn->stage->play->timeouts;
	uint64_t now = clock_now();
	struct wait wait = { now + timeouts->patience, now + timeouts->answer };

	if (turn->purpose == STEPS_READY)
		wait.limit += timeouts->grace;
	if (turn->purpose == STEPS_CHECKS)
		wait.limit = MAX(wait.limit, turn->grace_end);
	return wait;
}

static bool tries_again(const struct turn *turn, const struct step *step, struct wait wait,
			uint64_t start, enum reply reply)
{
	struct run *stage = turn->stage;
	uint64_t now = clock_now();

	if (reply == REPLY_OK || stage->over || now >= wait.limit ||
	    (turn->purpose != STEPS_SETUP && !stage->main.running))
		return false;
	/* Either its time is up, or the server was seen to be stuck. */
	if (reply == REPLY_NONE)
		return false;
	if (turn->purpose == STEPS_READY && step->kind == STEP_SEND && reply != REPLY_REFUSED &&
	    stage->play->timeouts.not_ready_ns && now - start > stage->play->timeouts.not_ready_ns)
		return false;
	/* Data that is wrong stays wrong; only a step that waits for some state expects to see
	 * others. */
	if (turn->purpose == STEPS_CHECKS)
		return (reply != REPLY_WRONG || step->until) && now < turn->grace_end;
	if (turn->purpose != STEPS_READY && !step->until)
		return false;
	if (turn->purpose == STEPS_SETUP || now < wait.patience || !run_fired(stage))
		return true;
	/* The fault may have cost the server a job, such as a snapshot, that it will never do now.
	 */
	client_end_faults(&turn->script->client);
	return turn->purpose != STEPS_WORKLOAD;
}

static int request(const struct turn *turn, const struct step *step, uint64_t number,
		   struct answer *answer, struct error *err)
{
	struct run_stats *stats = turn->stage->stats;
	struct wait wait = wait_from_now(turn);
	uint64_t start = clock_now();

	for (;;) {
		if (client_attempt(&turn->script->client, step, number, wait, answer, err) < 0)
			return -1;
		stats->attempts += answer->reply != REPLY_REFUSED;
		stats->failed_attempts += answer->reply != REPLY_REFUSED &&
					  answer->reply != REPLY_OK && answer->reply != REPLY_NONE;
		if (!tries_again(turn, step, wait, start, answer->reply))
			break;
		run_sleep(turn->stage, MIN(MIN_PAUSE + (clock_now() - start) / 8, MAX_PAUSE));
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
static void collect_output(const struct turn *turn, const struct step *step, enum reply reply)
{
	struct step_runner *script = turn->script;
	bool counts = turn->purpose == STEPS_CONFIG_CHECK ||
		      (reply == REPLY_ERROR && turn->purpose != STEPS_STOP);

	if (!turn->stage->play->setup->of_config || !counts || step->ignored ||
	    !script->client.last_reply.length)
		return;
	text_append(&script->said, script->client.last_reply.bytes,
		    script->client.last_reply.length);
	text_add(&script->said, "\n");
}

static void record(const struct turn *turn, const struct step *step, uint64_t number,
		   const struct answer *answer)
{
	struct step_runner *script = turn->script;
	struct run_stats *stats = turn->stage->stats;
	bool in_service = turn->purpose == STEPS_WORKLOAD || turn->purpose == STEPS_CHECKS;

	if (in_service && (step->kind == STEP_SEND || step->kind == STEP_RUN))
		stats->replies[answer->reply]++;
	collect_output(turn, step, answer->reply);
	if (answer->reply == REPLY_OK) {
		if (step->name)
			map_put(&script->acknowledged, name_key(step->name, number), script);
		return;
	}
	if (in_service && answer->reply == REPLY_WRONG)
		note_make(&stats->wrong, "%s", answer->what.text);
	if (turn->purpose == STEPS_WORKLOAD)
		note_make(&stats->failed, "%s", answer->what.text);
	script->problem_reply = answer->reply;
	if (turn->purpose != STEPS_STOP &&
	    (turn->purpose != STEPS_WORKLOAD || answer->reply == REPLY_NONE))
		note_make(&script->problem, "%s", answer->what.text);
}

static bool goes_on(const struct turn *turn)
{
	const struct run *stage = turn->stage;

	return !stage->over && !turn->script->problem.text[0] &&
	       (turn->purpose != STEPS_WORKLOAD || stage->main.running);
}

static int run_step(const struct turn *turn, const struct step *step, struct error *err)
{
	struct step_runner *script = turn->script;
	uint64_t repeat = step->of ? (uintptr_t)map_get(&script->repeats, name_key(step->of, 0))
				   : step->repeat;
	unsigned failures = 0;

	if (step->name)
		map_put(&script->repeats, name_key(step->name, 0), (void *)(uintptr_t)step->repeat);
	for (uint64_t number = 1;
	     number <= repeat && failures < MAX_FAILURES_IN_A_ROW && goes_on(turn); number++) {
		struct answer answer;

		if (step->of && !map_get(&script->acknowledged, name_key(step->of, number)))
			continue;
		if (request(turn, step, number, &answer, err) < 0)
			return -1;
		record(turn, step, number, &answer);
		failures = answer.reply == REPLY_OK ? 0 : failures + 1;
	}
	return 0;
}

/* Tells the account during which step the first fault came. */
static void place_fault(const struct turn *turn, const struct step *step)
{
	struct run_stats *stats = turn->stage->stats;

	if (stats->fault_step[0] || turn->purpose == STEPS_SETUP || !run_fired(turn->stage))
		return;
	AUTO_FREE char *label = step_label(step, 1);

	snprintf(stats->fault_step, sizeof(stats->fault_step), "%s",
		 turn->purpose == STEPS_READY ? "start"
		 : step->name		      ? step->name
					      : label);
}

int steps_run(struct step_runner *script, const struct steps *steps, enum steps_purpose purpose,
	      struct error *err)
{
	struct run *stage = script->client.stage;
	const struct turn turn = { script, stage, purpose,
				   clock_now() + stage->play->timeouts.grace };

	script->problem.text[0] = '\0';
	script->client.faulted = purpose == STEPS_CONFIG_CHECK ||
				 (purpose == STEPS_WORKLOAD && stage->play->setup->with_clients);
	VEC_EACH(step, &steps->list) {
		if (purpose == STEPS_STOP && step->kind == STEP_SIGNAL)
			stage->stats->stop_signal = step->signal;
		if (goes_on(&turn) && run_step(&turn, step, err) < 0)
			return -1;
		place_fault(&turn, step);
	}
	client_disconnect(&script->client);
	return 0;
}
