#include "live/recovery.h"

#include "base/process.h"

bool thread_is_running(pid_t tid)
{
	struct proc_stat stat;

	return proc_stat_read(tid, &stat) && stat.state == 'R';
}

static bool holds_throughout(const struct rule *rule)
{
	return rule->condition && !rule->duration_ns && !rule->max_faults && rule->probability == 1;
}

static enum sf_health health_of(const struct recovery *recovery, size_t rule)
{
	enum sf_health health = recovery->stats->health[rule];

	if (health && !recovery->faults_ended &&
	    holds_throughout(&recovery->rules->rules.items[rule]))
		return SF_HEALTH_FAULTED;
	return health;
}

void recovery_end_faults(struct recovery *recovery)
{
	for (size_t i = 0; i < recovery->rules->rules.count; i++)
		if (holds_throughout(&recovery->rules->rules.items[i]))
			recovery->stats->health[i] = health_of(recovery, i);
	recovery->faults_ended = true;
}

static const struct rule *rule_with(const struct recovery *recovery, enum sf_health health)
{
	for (size_t i = 0; i < recovery->rules->rules.count; i++)
		if (health_of(recovery, i) == health)
			return &recovery->rules->rules.items[i];
	return NULL;
}

bool recovery_is_complete(const struct recovery *recovery)
{
	return !rule_with(recovery, SF_HEALTH_FAULTED) && !rule_with(recovery, SF_HEALTH_FAILING);
}

/* Returns the state, and appends the explanation to `reason`. */
static enum recovery_state assess(const struct recovery *recovery, const struct target_exit *target,
				  struct text *reason)
{
	const struct rule *failing = rule_with(recovery, SF_HEALTH_FAILING);
	const struct rule *unconfirmed = rule_with(recovery, SF_HEALTH_FAULTED);

	if (target->exited && target->wait_status) {
		AUTO_FREE char *how =
			target->wait_status < 0 ? NULL : wait_status_text(target->wait_status);

		text_format(reason, "the target has ended%s%s", how ? ": " : "", how ? how : "");
		return RECOVERY_NOT_RECOVERED;
	}
	if (recovery->spinning_tid && thread_is_running(recovery->spinning_tid)) {
		text_format(reason, "thread %d is still spinning", recovery->spinning_tid);
		return RECOVERY_NOT_RECOVERED;
	}
	if (!failing && !unconfirmed) {
		text_add(reason, "the calls that were failed have succeeded since");
		return RECOVERY_RECOVERED;
	}
	AUTO_FREE char *rule = rule_display_text((failing ? failing : unconfirmed)->text);

	if (failing) {
		text_format(reason, "the calls of %s now fail by themselves", rule);
		return RECOVERY_NOT_RECOVERED;
	}
	if (!recovery->faults_ended && holds_throughout(unconfirmed))
		text_format(reason, "the target ended with exit status 0 while %s held", rule);
	else
		text_format(reason,
			    "the target %s, and no call of %s has finished since its last fault",
			    target->exited ? "ended with exit status 0" : "is alive", rule);
	return RECOVERY_UNKNOWN;
}

struct recovery_result recovery_assess(const struct recovery *recovery,
				       const struct target_exit *target)
{
	struct recovery_result result = { .crashes = recovery->crashes };

	result.state = assess(recovery, target, &result.reason);
	if (recovery->crashes && !target->exited)
		text_format(&result.reason, "; %" PRIu64 " of its processes crashed",
			    recovery->crashes);
	return result;
}

void recovery_result_free(struct recovery_result *result)
{
	text_free(&result->reason);
}
