#include "judge/judge.h"

#include "judge/output_diff.h"
#include "model/event.h"
#include "syscall/names.h"

#include <signal.h>
#include <sys/wait.h>

/* A flood is this many lines beyond what the golden runs and the requests explain. */
#define FLOOD_MARGIN 200
#define LINES_A_FAILURE 100 /* a request that fails may well log a stack trace */

struct hearing {
	const struct trial_facts *facts;
	const struct account *account;
	bool is_server;
	struct strings new_lines;
	struct judgement *out;
};

static bool noted(const struct note *note)
{
	return note->text[0] != '\0';
}

/* Takes over the texts. */
static bool find(const struct hearing *hearing, char *effect, char *evidence)
{
	hearing->out->effect = effect;
	hearing->out->evidence = evidence;
	return true;
}

static bool find_noted(const struct hearing *hearing, const struct note *note, const char *effect)
{
	return noted(note) && find(hearing, xstrdup(effect), xstrdup(note->text));
}

static bool ended_well(const struct hearing *hearing)
{
	const struct account *account = hearing->account;

	if (!account->ended)
		return false;
	if (!hearing->is_server)
		return (uint64_t)wait_status_code(account->wait_status) ==
		       hearing->facts->target->status;
	VEC_EACH(golden, &hearing->facts->baseline->runs)
		if (!account->quit && golden->account.wait_status == account->wait_status)
			return true;
	return account->wait_status == 0;
}

static bool not_triggered(const struct hearing *hearing)
{
	return !hearing->account->fired && find(hearing, xstrdup("never met the fault"), NULL);
}

static bool silent_corruption(const struct hearing *hearing)
{
	const struct trial_facts *facts = hearing->facts;

	if (hearing->is_server)
		return find_noted(hearing, &hearing->account->wrong, "gives a wrong reply") ||
		       find_noted(hearing, &hearing->account->lost, "loses acknowledged data");
	char *difference = ended_well(hearing) && !noted(&hearing->account->capped)
				   ? baseline_difference(facts->baseline, facts->target, facts->run)
				   : NULL;

	return difference &&
	       find(hearing,
		    xformat("gives a wrong result and exits %" PRIu64, facts->target->status),
		    difference);
}

static bool is_program_error(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGSYS;
}

static bool is_accounted_for(const struct hearing *hearing, const struct death *death)
{
	int signal = WTERMSIG(death->wait_status);

	/* Parents end their children with signals, and a writer dies when its reader has given up.
	 */
	if (!death->is_main && !is_program_error(signal) && signal != SIGABRT && signal != SIGTRAP)
		return true;
	if (signal == hearing->account->stop_signal || (signal == SIGPIPE && !hearing->is_server) ||
	    (signal == SIGKILL && noted(&hearing->account->capped)))
		return true;
	VEC_EACH(rule, &hearing->facts->rules->rules)
		if (rule->signal == signal)
			return true;
	VEC_EACH(golden, &hearing->facts->baseline->runs)
		for (size_t i = 0; i < golden->account.death_count; i++)
			if (WTERMSIG(golden->account.deaths[i].wait_status) == signal &&
			    strcmp(golden->account.deaths[i].comm, death->comm) == 0)
				return true;
	return false;
}

/* These come from the C library, which has found that the program damaged its own memory. */
static bool reports_damage(const char *line)
{
	static const char *const signs[] = {
		"free(): ",	    "malloc(): ",	 "realloc(): ",
		"munmap_chunk(): ", "double free",	 "corrupted ",
		"stack smashing",   "overflow detected", "ERROR: AddressSanitizer"
	};

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (strstr(line, signs[i]))
			return true;
	return false;
}

static bool said_why(const struct hearing *hearing, int signal)
{
	VEC_EACH(line, &hearing->new_lines)
		if (reports_damage(*line))
			return false;
	return hearing->new_lines.count && !is_program_error(signal) && signal != SIGPIPE;
}

const struct death *judge_unaccounted_death(const struct trial_facts *facts)
{
	const struct account *account = &facts->run->account;
	const struct hearing hearing = { .facts = facts,
					 .account = account,
					 .is_server = target_is_server(facts->target) };

	for (size_t i = 0; i < account->death_count; i++)
		if (WIFSIGNALED(account->deaths[i].wait_status) &&
		    !is_accounted_for(&hearing, &account->deaths[i]))
			return &account->deaths[i];
	return NULL;
}

static bool died(const struct hearing *hearing, bool on_purpose)
{
	const struct death *death = judge_unaccounted_death(hearing->facts);

	if (!death || said_why(hearing, WTERMSIG(death->wait_status)) != on_purpose)
		return false;
	hearing->out->death = death;
	return find(hearing,
		    xformat("%s with %s", on_purpose ? "aborts" : "crashes",
			    signal_label(WTERMSIG(death->wait_status)).text),
		    death->is_main ? NULL
				   : xformat("its child %s died, and was %sreplaced", death->comm,
					     death->replaced ? "" : "not "));
}

static bool aborted(const struct hearing *hearing)
{
	return died(hearing, true);
}

static bool crash(const struct hearing *hearing)
{
	return died(hearing, false);
}

static bool no_recovery(const struct hearing *hearing)
{
	if (hearing->account->quit && ended_well(hearing))
		return find(hearing, xstrdup("stops serving and exits 0"), NULL);
	return find_noted(hearing, &hearing->account->unrecovered, "does not recover");
}

static bool hang(const struct hearing *hearing)
{
	return find_noted(hearing, &hearing->account->capped, "runs away") ||
	       find_noted(hearing, &hearing->account->unfinished, "hangs") ||
	       find_noted(hearing, &hearing->account->unanswered, "never answers a request");
}

static void add_symptom(struct strings *effects, struct strings *evidence, const char *effect,
			char *proof)
{
	strings_add(effects, effect);
	strings_take(evidence, proof);
}

static bool degraded(const struct hearing *hearing)
{
	const struct account *account = hearing->account;
	const struct observation *run = hearing->facts->run;
	AUTO(strings_free) struct strings effects = { 0 };
	AUTO(strings_free) struct strings evidence = { 0 };

	if (!hearing->is_server || account->quit)
		return false;
	struct usual usual = baseline_usual(hearing->facts->baseline);
	uint64_t lines = artifact_lines(&run->out) + artifact_lines(&run->err);
	uint64_t explained = 2 * (uint64_t)account->attempts +
			     LINES_A_FAILURE * (uint64_t)account->failed_attempts;

	if (noted(&account->spinning) && !usual.spins)
		add_symptom(&effects, &evidence, "spins", xstrdup(account->spinning.text));
	if (lines > 2 * usual.log_lines + explained + FLOOD_MARGIN)
		add_symptom(&effects, &evidence, "floods its log",
			    xformat("it logged %" PRIu64
				    " lines, where the golden run logs %" PRIu64,
				    lines, usual.log_lines));
	if (usual.logs_late && !account->late_log_bytes)
		add_symptom(&effects, &evidence, "loses its log",
			    xstrdup("it logged nothing more once the faults had ended"));
	if (account->processes <= usual.processes &&
	    account->descriptors >= usual.descriptors + LEAK_THRESHOLD)
		add_symptom(&effects, &evidence, "leaks descriptors",
			    xformat("it holds %u descriptors, where the golden run holds %u",
				    account->descriptors, usual.descriptors));
	return effects.count &&
	       find(hearing, strings_join(&effects, " and "), strings_join(&evidence, "; "));
}

static bool error_exit(const struct hearing *hearing)
{
	AUTO_FREE char *ending = wait_status_text(hearing->account->wait_status);

	return !ended_well(hearing) &&
	       find(hearing, xformat("ends with a failure (%s)", ending), NULL);
}

static bool handled(const struct hearing *hearing)
{
	return find_noted(hearing, &hearing->account->failed,
			  "fails a request openly, and recovers");
}

static bool no_change(const struct hearing *hearing)
{
	return find(hearing, xstrdup("behaves as in the golden run"), NULL);
}

struct judgement judge_trial(const struct trial_facts *facts)
{
	static bool (*const applies[VERDICT_COUNT])(const struct hearing *) = {
		[VERDICT_NOT_TRIGGERED] = not_triggered,
		[VERDICT_SILENT_CORRUPTION] = silent_corruption,
		[VERDICT_ABORTED] = aborted,
		[VERDICT_CRASH] = crash,
		[VERDICT_NO_RECOVERY] = no_recovery,
		[VERDICT_HANG] = hang,
		[VERDICT_DEGRADED] = degraded,
		[VERDICT_ERROR_EXIT] = error_exit,
		[VERDICT_HANDLED] = handled,
		[VERDICT_NO_CHANGE] = no_change,
	};
	struct judgement judgement = { 0 };
	struct hearing hearing = {
		facts, &facts->run->account, target_is_server(facts->target), { 0 }, &judgement
	};

	/* A command's standard output is its result, unless it died; a server's is a log. */
	baseline_new_lines(facts->baseline, facts->run, hearing.is_server || !ended_well(&hearing),
			   &hearing.new_lines);
	while (!applies[judgement.verdict](&hearing))
		judgement.verdict++;
	if (hearing.new_lines.count)
		judgement.said = xstrdup(hearing.new_lines.items[0]);
	strings_free(&hearing.new_lines);
	return judgement;
}

void judgement_free(struct judgement *judgement)
{
	free(judgement->effect);
	free(judgement->evidence);
	free(judgement->said);
}
