#include "live/recovery.h"

#include "base/process.h"
#include "model/event.h"

bool thread_is_running(pid_t tid)
{
	struct proc_stat stat;

	return proc_stat_read(tid, &stat) && stat.state == 'R';
}

static const struct rule *rule_with(const struct recovery *recovery, enum sf_health health)
{
	for (size_t i = 0; i < recovery->rules->rules.count; i++)
		if (recovery->stats->health[i] == health)
			return &recovery->rules->rules.items[i];
	return NULL;
}

bool recovery_is_complete(const struct recovery *recovery)
{
	return !rule_with(recovery, SF_HEALTH_FAULTED) && !rule_with(recovery, SF_HEALTH_FAILING);
}

/* Returns the state, and says why. */
static const char *assess(const struct recovery *recovery, const struct target_exit *target,
			  struct text *why)
{
	const struct rule *failing = rule_with(recovery, SF_HEALTH_FAILING);
	const struct rule *untried = rule_with(recovery, SF_HEALTH_FAULTED);

	if (target->ended && target->wait_status) {
		AUTO_FREE char *how =
			target->wait_status < 0 ? NULL : wait_status_text(target->wait_status);

		text_format(why, "the target has ended%s%s", how ? ": " : "", how ? how : "");
		return "not_recovered";
	}
	if (recovery->spinning_tid && thread_is_running(recovery->spinning_tid)) {
		text_format(why, "thread %d is still spinning", recovery->spinning_tid);
		return "not_recovered";
	}
	if (!failing && !untried) {
		text_add(why, "the calls that were failed have succeeded since");
		return "recovered";
	}
	AUTO_FREE char *rule = rule_display_text((failing ? failing : untried)->text);

	if (failing) {
		text_format(why, "the calls of %s now fail by themselves", rule);
		return "not_recovered";
	}
	text_format(why, "the target %s, and no call of %s has finished since its last fault",
		    target->ended ? "ended with exit status 0" : "is alive", rule);
	return "unknown";
}

void recovery_assess(const struct recovery *recovery, const struct target_exit *target,
		     struct json_object *out)
{
	AUTO(text_free) struct text why = { 0 };

	json_put_string(out, "state", assess(recovery, target, &why));
	if (recovery->crashes && !target->ended)
		text_format(&why, "; %" PRIu64 " of its processes crashed", recovery->crashes);
	json_put_string(out, "why", why.bytes);
	json_put_u64(out, "crashes", recovery->crashes);
}
