#include "judge/judge.h"

#include "judge/output_diff.h"
#include "model/event.h"
#include "syscall/names.h"

#include <signal.h>
#include <sys/wait.h>

/* A flood is this many lines beyond what the golden runs and the requests explain. */
#define FLOOD_MARGIN 200
#define LINES_A_FAILURE 100 /* a request that fails may well log a stack trace */

struct verdict_ctx {
	const struct trial_facts *facts;
	const struct run_stats *stats;
	bool is_server;
	struct strings new_lines;
	struct judgement *out;
};

static bool noted(const struct note *note)
{
	return note->text[0] != '\0';
}

/* Takes over the texts. */
static bool find(const struct verdict_ctx *ctx, char *effect, char *evidence)
{
	ctx->out->effect = effect;
	ctx->out->evidence = evidence;
	return true;
}

static bool find_noted(const struct verdict_ctx *ctx, const struct note *note, const char *effect)
{
	return noted(note) && find(ctx, xstrdup(effect), xstrdup(note->text));
}

static bool ended_well(const struct verdict_ctx *ctx)
{
	const struct run_stats *stats = ctx->stats;

	if (!stats->ended)
		return false;
	if (!ctx->is_server)
		return (uint64_t)wait_status_code(stats->wait_status) == ctx->facts->target->status;
	VEC_EACH(golden, &ctx->facts->baseline->runs)
		if (!stats->exited_early && golden->stats.wait_status == stats->wait_status)
			return true;
	return stats->wait_status == 0;
}

static bool not_triggered(const struct verdict_ctx *ctx)
{
	return !ctx->stats->fired && find(ctx, xstrdup("never met the fault"), NULL);
}

static bool silent_corruption(const struct verdict_ctx *ctx)
{
	const struct trial_facts *facts = ctx->facts;

	if (ctx->is_server)
		return find_noted(ctx, &ctx->stats->wrong, "gives a wrong reply") ||
		       find_noted(ctx, &ctx->stats->lost, "loses acknowledged data");
	char *difference = ended_well(ctx) && !noted(&ctx->stats->capped)
				   ? golden_difference(facts->baseline, facts->target, facts->run)
				   : NULL;

	return difference &&
	       find(ctx, xformat("gives a wrong result and exits %" PRIu64, facts->target->status),
		    difference);
}

static bool is_program_error(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGSYS;
}

static bool is_accounted_for(const struct verdict_ctx *ctx, const struct process_exit *death)
{
	int signal = WTERMSIG(death->wait_status);

	/* Parents end their children with signals, and a writer dies when its reader has given up.
	 */
	if (!death->is_main && !is_program_error(signal) && signal != SIGABRT && signal != SIGTRAP)
		return true;
	if (signal == ctx->stats->stop_signal || (signal == SIGPIPE && !ctx->is_server) ||
	    (signal == SIGKILL && noted(&ctx->stats->capped)))
		return true;
	VEC_EACH(rule, &ctx->facts->rules->rules)
		if (rule->signal == signal)
			return true;
	VEC_EACH(golden, &ctx->facts->baseline->runs)
		for (size_t i = 0; i < golden->stats.exit_count; i++)
			if (WTERMSIG(golden->stats.exits[i].wait_status) == signal &&
			    strcmp(golden->stats.exits[i].comm, death->comm) == 0)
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

static bool printed_diagnostic(const struct verdict_ctx *ctx, int signal)
{
	VEC_EACH(line, &ctx->new_lines)
		if (reports_damage(*line))
			return false;
	return ctx->new_lines.count && !is_program_error(signal) && signal != SIGPIPE;
}

const struct process_exit *find_unexpected_signal(const struct trial_facts *facts)
{
	const struct run_stats *stats = &facts->run->stats;
	const struct verdict_ctx ctx = { .facts = facts,
					 .stats = stats,
					 .is_server = target_is_server(facts->target) };

	for (size_t i = 0; i < stats->exit_count; i++)
		if (WIFSIGNALED(stats->exits[i].wait_status) &&
		    !is_accounted_for(&ctx, &stats->exits[i]))
			return &stats->exits[i];
	return NULL;
}

static bool died(const struct verdict_ctx *ctx, bool on_purpose)
{
	const struct process_exit *death = find_unexpected_signal(ctx->facts);

	if (!death || printed_diagnostic(ctx, WTERMSIG(death->wait_status)) != on_purpose)
		return false;
	ctx->out->death = death;
	return find(ctx,
		    xformat("%s with %s", on_purpose ? "aborts" : "crashes",
			    signal_label(WTERMSIG(death->wait_status)).text),
		    death->is_main ? NULL
				   : xformat("its child %s died, and was %sreplaced", death->comm,
					     death->replaced ? "" : "not "));
}

static bool aborted(const struct verdict_ctx *ctx)
{
	return died(ctx, true);
}

static bool crash(const struct verdict_ctx *ctx)
{
	return died(ctx, false);
}

static bool no_recovery(const struct verdict_ctx *ctx)
{
	if (ctx->stats->exited_early && ended_well(ctx))
		return find(ctx, xstrdup("stops serving and exits 0"), NULL);
	return find_noted(ctx, &ctx->stats->unrecovered, "does not recover");
}

static bool hang(const struct verdict_ctx *ctx)
{
	return find_noted(ctx, &ctx->stats->capped, "runs away") ||
	       find_noted(ctx, &ctx->stats->unfinished, "hangs") ||
	       find_noted(ctx, &ctx->stats->unanswered, "never answers a request");
}

static void add_symptom(struct strings *effects, struct strings *evidence, const char *effect,
			char *proof)
{
	strings_add(effects, effect);
	strings_take(evidence, proof);
}

static bool degraded(const struct verdict_ctx *ctx)
{
	const struct run_stats *stats = ctx->stats;
	const struct run_result *run = ctx->facts->run;
	AUTO(strings_free) struct strings effects = { 0 };
	AUTO(strings_free) struct strings evidence = { 0 };

	if (!ctx->is_server || stats->exited_early)
		return false;
	struct golden_stats usual = golden_stats(ctx->facts->baseline);
	uint64_t lines = artifact_lines(&run->out) + artifact_lines(&run->err);
	uint64_t explained =
		2 * (uint64_t)stats->attempts + LINES_A_FAILURE * (uint64_t)stats->failed_attempts;

	if (noted(&stats->spinning) && !usual.spins)
		add_symptom(&effects, &evidence, "spins", xstrdup(stats->spinning.text));
	if (lines > 2 * usual.log_lines + explained + FLOOD_MARGIN)
		add_symptom(&effects, &evidence, "floods its log",
			    xformat("it logged %" PRIu64
				    " lines, where the golden run logs %" PRIu64,
				    lines, usual.log_lines));
	if (usual.logs_late && !stats->late_log_bytes)
		add_symptom(&effects, &evidence, "loses its log",
			    xstrdup("it logged nothing more once the faults had ended"));
	if (stats->processes <= usual.processes &&
	    stats->descriptors >= usual.descriptors + LEAK_THRESHOLD)
		add_symptom(&effects, &evidence, "leaks descriptors",
			    xformat("it holds %u descriptors, where the golden run holds %u",
				    stats->descriptors, usual.descriptors));
	return effects.count &&
	       find(ctx, strings_join(&effects, " and "), strings_join(&evidence, "; "));
}

static bool error_exit(const struct verdict_ctx *ctx)
{
	AUTO_FREE char *ending = wait_status_text(ctx->stats->wait_status);

	return !ended_well(ctx) && find(ctx, xformat("ends with a failure (%s)", ending), NULL);
}

static bool handled(const struct verdict_ctx *ctx)
{
	return find_noted(ctx, &ctx->stats->failed, "fails a request openly, and recovers");
}

static bool no_change(const struct verdict_ctx *ctx)
{
	return find(ctx, xstrdup("behaves as in the golden run"), NULL);
}

struct judgement judge_trial(const struct trial_facts *facts)
{
	static bool (*const applies[VERDICT_COUNT])(const struct verdict_ctx *) = {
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
	struct verdict_ctx ctx = {
		facts, &facts->run->stats, target_is_server(facts->target), { 0 }, &judgement
	};

	/* A command's standard output is its result, unless it died; a server's is a log. */
	golden_new_lines(facts->baseline, facts->run, ctx.is_server || !ended_well(&ctx),
			 &ctx.new_lines);
	while (!applies[judgement.verdict](&ctx))
		judgement.verdict++;
	if (ctx.new_lines.count)
		judgement.said = xstrdup(ctx.new_lines.items[0]);
	strings_free(&ctx.new_lines);
	return judgement;
}

void judgement_free(struct judgement *judgement)
{
	free(judgement->effect);
	free(judgement->evidence);
	free(judgement->said);
}
