#include "faults/verdict.h"

#include "judge/key_lines.h"
#include "judge/output_diff.h"
#include "judge/panic.h"
#include "model/event.h"
#include "syscall/names.h"

#include <signal.h>
#include <sys/wait.h>

/* A flood is this many lines beyond what the golden runs and the requests explain. */
#define FLOOD_MARGIN 200
#define LINES_PER_FAILURE 100 /* a request that fails may well log a stack trace */

struct verdict_ctx {
	const struct judge_input *input;
	const struct run_stats *stats;
	bool is_server;
	struct strings new_lines;
	struct trial_result *out;
	const struct process_exit *crashed;
	struct reply_difference reply;
	struct panic panic; /* zeroed if there is none */
};

/* Takes over the texts. */
static bool set_effect(struct verdict_ctx *ctx, char *effect, char *evidence)
{
	ctx->out->effect = effect;
	ctx->out->evidence = evidence;
	return true;
}

static bool has_symptom(struct verdict_ctx *ctx, enum symptom symptom, const char *effect)
{
	const char *evidence = symptom_text(ctx->stats, symptom);

	return evidence && set_effect(ctx, xstrdup(effect), xstrdup(evidence));
}

static bool ended_well(struct verdict_ctx *ctx)
{
	const struct run_stats *stats = ctx->stats;

	if (!stats->exited)
		return false;
	if (!ctx->is_server)
		return target_succeeded(ctx->input->target, stats->wait_status);
	VEC_EACH(golden, &ctx->input->golden->runs)
		if (!stats->exited_early && golden->stats.wait_status == stats->wait_status)
			return true;
	return stats->wait_status == 0;
}

static bool not_triggered(struct verdict_ctx *ctx)
{
	return !run_result_fired(ctx->input->run) &&
	       set_effect(ctx, xstrdup("never met the fault"), NULL);
}

/* A server that answers before it syncs has never promised that those writes are on the disk. */
static bool lost_only_unsynced_requests(const struct verdict_ctx *ctx)
{
	bool any = false;

	VEC_EACH(op, &ctx->input->run->details.history.ops) {
		if (op->fate != FATE_KEPT && !op->acknowledged)
			return false;
		any |= op->fate != FATE_KEPT;
	}
	return any;
}

static bool has_other_reply(struct verdict_ctx *ctx)
{
	return ctx->reply.text && set_effect(ctx,
					     xstrdup(ctx->reply.is_lost ? "loses acknowledged data"
									: "gives a wrong reply"),
					     xstrdup(ctx->reply.text));
}

static bool loses_data(struct verdict_ctx *ctx)
{
	return has_symptom(ctx, SYMPTOM_DATA_LOSS, "loses acknowledged data") ||
	       has_other_reply(ctx);
}

static bool silent_corruption(struct verdict_ctx *ctx)
{
	const struct judge_input *input = ctx->input;

	if (ctx->is_server)
		return has_symptom(ctx, SYMPTOM_WRONG_REPLY, "gives a wrong reply") ||
		       (ctx->reply.was_served && has_other_reply(ctx)) ||
		       (!lost_only_unsynced_requests(ctx) && loses_data(ctx));
	/* What tests print and write is no result, and they check the results themselves. */
	if (input->is_test_suite)
		return false;
	char *difference = ended_well(ctx) && !symptom_text(ctx->stats, SYMPTOM_LIMIT)
				   ? golden_difference(input->golden, input->target, input->run)
				   : NULL;

	return difference &&
	       set_effect(ctx,
			  xformat("gives a wrong result and exits %" PRIu64, input->target->status),
			  difference);
}

/* A command's data is judged afterwards, by the rerun test. */
static bool data_loss(struct verdict_ctx *ctx)
{
	return ctx->is_server &&
	       has_symptom(ctx, SYMPTOM_CHECK_FAILED, "fails the check of its data");
}

/* These come from the C library, which has found that the program damaged its own memory. */
static bool reports_memory_corruption(const char *line)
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

static bool printed_diagnostic(struct verdict_ctx *ctx, int signal)
{
	VEC_EACH(line, &ctx->new_lines)
		if (reports_memory_corruption(*line))
			return false;
	return ctx->new_lines.count && !signal_is_program_error(signal) && signal != SIGPIPE;
}

static bool died(struct verdict_ctx *ctx, bool on_purpose)
{
	const struct process_exit *killed = find_unexpected_signal(ctx->input);

	if (!killed || printed_diagnostic(ctx, WTERMSIG(killed->wait_status)) != on_purpose)
		return false;
	ctx->crashed = killed;
	return set_effect(ctx,
			  xformat("%s with %s", on_purpose ? "aborts" : "crashes",
				  signal_label(WTERMSIG(killed->wait_status)).text),
			  killed->is_main ? NULL
					  : xformat("its child %s died, and was %sreplaced",
						    killed->comm, killed->replaced ? "" : "not "));
}

static bool panicked(struct verdict_ctx *ctx, bool is_hang)
{
	struct panic *panic = &ctx->panic;
	struct trial_result *out = ctx->out;

	if (!panic->name || panic->is_hang != is_hang)
		return false;
	*(is_hang ? &out->hang_stack : &out->crash_stack) = backtrace_copy(&panic->stack);
	out->test = ctx->input->is_test_suite ? TAKE(panic->test) : NULL;
	return set_effect(ctx, is_hang ? xstrdup("hangs") : xformat("crashes with %s", panic->name),
			  TAKE(panic->message));
}

/* A runtime may end a panic with SIGABRT. */
static bool aborted(struct verdict_ctx *ctx)
{
	return !ctx->panic.name && died(ctx, true);
}

static bool crash(struct verdict_ctx *ctx)
{
	return panicked(ctx, false) || (!ctx->panic.name && died(ctx, false));
}

static bool no_recovery(struct verdict_ctx *ctx)
{
	if (ctx->stats->exited_early && ended_well(ctx))
		return set_effect(ctx, xstrdup("stops serving and exits 0"), NULL);
	return has_symptom(ctx, SYMPTOM_NO_RECOVERY, "does not recover");
}

static bool hang(struct verdict_ctx *ctx)
{
	return panicked(ctx, true) || has_symptom(ctx, SYMPTOM_LIMIT, "runs away") ||
	       has_symptom(ctx, SYMPTOM_NO_EXIT, "hangs") ||
	       has_symptom(ctx, SYMPTOM_NO_REPLY, "never answers a request");
}

static void add_symptom(struct strings *effects, struct strings *evidence, const char *effect,
			char *proof)
{
	strings_add(effects, effect);
	strings_take(evidence, proof);
}

static bool degraded(struct verdict_ctx *ctx)
{
	const struct run_stats *stats = ctx->stats;
	const struct run_result *run = ctx->input->run;
	AUTO(strings_free) struct strings effects = { 0 };
	AUTO(strings_free) struct strings evidence = { 0 };

	if (!ctx->is_server || stats->exited_early)
		return false;
	struct golden_stats usual = golden_stats(ctx->input->golden);
	uint64_t lines = artifact_lines(&run->out) + artifact_lines(&run->err);
	uint64_t explained = 2 * (uint64_t)stats->attempts +
			     LINES_PER_FAILURE * (uint64_t)stats->failed_attempts;

	if (symptom_text(stats, SYMPTOM_SPIN) && !usual.spins)
		add_symptom(&effects, &evidence, "spins",
			    xstrdup(symptom_text(stats, SYMPTOM_SPIN)));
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
	       set_effect(ctx, strings_join(&effects, " and "), strings_join(&evidence, "; "));
}

static bool error_exit(struct verdict_ctx *ctx)
{
	AUTO_FREE char *ending = wait_status_text(ctx->stats->wait_status);

	if (ctx->input->is_test_suite && !ended_well(ctx))
		return set_effect(ctx, xformat("fails its tests (%s)", ending), NULL);
	return !ended_well(ctx) &&
	       set_effect(ctx, xformat("ends with a failure (%s)", ending), NULL);
}

static bool handled(struct verdict_ctx *ctx)
{
	return has_symptom(ctx, SYMPTOM_REQUEST_FAILED, "fails a request openly, and recovers");
}

static bool no_change(struct verdict_ctx *ctx)
{
	return set_effect(ctx, xstrdup("behaves as in the golden run"), NULL);
}

const struct process_exit *call_verdict(const struct judge_input *input,
					struct trial_result *result)
{
	static bool (*const applies[VERDICT_COUNT])(struct verdict_ctx *) = {
		[VERDICT_NOT_TRIGGERED] = not_triggered,
		[VERDICT_SILENT_CORRUPTION] = silent_corruption,
		[VERDICT_DATA_LOSS] = data_loss,
		[VERDICT_ABORTED] = aborted,
		[VERDICT_CRASH] = crash,
		[VERDICT_NO_RECOVERY] = no_recovery,
		[VERDICT_HANG] = hang,
		[VERDICT_DEGRADED] = degraded,
		[VERDICT_NOT_DURABLE] = loses_data,
		[VERDICT_ERROR_EXIT] = error_exit,
		[VERDICT_HANDLED] = handled,
		[VERDICT_NO_CHANGE] = no_change,
	};
	struct verdict_ctx ctx = { .input = input,
				   .stats = &input->run->stats,
				   .is_server = target_is_server(input->target),
				   .out = result,
				   .reply = golden_reply_difference(input->golden, input->run) };

	trial_result_clear_verdict(result);
	free(TAKE(result->test));
	backtrace_free(&result->crash_stack);
	backtrace_free(&result->hang_stack);
	/* A command's standard output is its result, unless it failed; a server's is a log. */
	golden_new_lines(input->golden, input->run, ctx.is_server || !ended_well(&ctx),
			 &ctx.new_lines);
	if (run_result_fired(input->run))
		find_panic(input, &ctx.panic, &result->not_covered);
	while (!applies[result->verdict] || !applies[result->verdict](&ctx))
		result->verdict++;
	result->durable = result->verdict == VERDICT_NOT_DURABLE && input->target->durable;
	result->said = copy_or_null(key_lines_choose(&ctx.new_lines, NULL, &result->key_lines));
	strings_free(&ctx.new_lines);
	reply_difference_free(&ctx.reply);
	panic_free(&ctx.panic);
	return ctx.crashed;
}
