#include "faults/corrections.h"

#include "base/hash.h"
#include "profile/profiler.h"

#define MAX_MESSAGE 4096

bool call_refuses_unused_connection(const struct trial *trial)
{
	return trial->faults.count == 1 && trial->faults.faults[0].call.unused_connection &&
	       fault_set_rule(&trial->faults, 0)->reset && !target_is_server(trial->env->target);
}

/* The kernel tells of a refusal only when it is asked, so the result is the same as on success. */
void judge_unnoticed_refusal(struct trial *trial)
{
	const struct profiler *seen = trial->run.extension;
	struct trial_result *result = &trial->result;
	size_t connects = 0, unused = 0;

	if (!seen || !call_refuses_unused_connection(trial) ||
	    result->verdict != VERDICT_NO_CHANGE || result->said)
		return;
	VEC_EACH(site, &seen->profile.sites) {
		connects += syscall_is_among(site->call, "connect") ? site->calls : 0;
		unused += site->key.id == fault_set_rule(&trial->faults, 0)->site.id &&
			  site->first.traits & TRAIT_UNUSED;
	}
	/* Another connection may be a retry, or may have won a race with this one. */
	if (connects != 1 || !unused)
		return;
	trial_result_clear_verdict(result);
	result->verdict = VERDICT_SILENT_CORRUPTION;
	result->effect = xformat("takes a refused connection for a good one and exits %" PRIu64,
				 trial->env->target->status);
	result->evidence =
		xstrdup("after EINPROGRESS it never read SO_ERROR or used the socket, and "
			"its result is the one that it gives when the peer is there");
}

static uint64_t digest_without_digits(const struct run_result *run)
{
	uint64_t digest = hash_without_digits(HASH_START, text_string(&run->out.content));

	VEC_EACH(file, &run->files.list)
		digest = hash_without_digits(hash_without_digits(digest, file->name),
					     text_string(&file->content));
	return digest;
}

/* A program that prints how long it took is right to print more under a delay. */
void excuse_timings(struct trial *trial)
{
	const struct rule *rule = fault_set_rule(&trial->faults, 0);
	struct trial_result *result = &trial->result;

	if (result->verdict != VERDICT_SILENT_CORRUPTION || result->is_server ||
	    !(condition_info(rule->condition)->needs_delay ||
	      condition_info(rule->condition)->is_silence) ||
	    digest_without_digits(&trial->run) !=
		    digest_without_digits(trial->scenario->baseline->golden.runs.items))
		return;
	trial_result_clear_verdict(result);
	result->verdict = VERDICT_NO_CHANGE;
	result->warned = false;
	result->effect = xstrdup("behaves as in the golden run, but for some numbers");
	strings_add(&result->not_covered,
		    "numbers that change under a delay were taken for times, and not compared");
}

void mark_lost_message(struct trial *trial)
{
	const struct golden_runs *golden = &trial->scenario->baseline->golden;
	const struct run_result *usual = golden->runs.items;
	struct run_result with_message = trial->run;

	if (trial->result.verdict != VERDICT_SILENT_CORRUPTION || trial->result.is_server ||
	    !usual->files.list.count || usual->out.size > MAX_MESSAGE ||
	    strcmp(or_empty(trial->result.call.path), "standard output") != 0)
		return;
	with_message.out = usual->out;

	AUTO_FREE char *difference = golden_difference(golden, trial->env->target, &with_message);

	trial->result.only_message = !difference;
}
