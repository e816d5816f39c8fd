#include "trial/timeouts.h"

#include "base/clock.h"

#include <sys/param.h>

#define SLOWDOWN 10 /* what a busy machine, or recording every call, may cost a run */
#define MIN_GOLDEN_REQUEST (30 * SECOND)
#define GOLDEN_SUITE_TIME (3600 * SECOND) /* for a script that is waited for */
#define SERVER_ALLOWANCE (60 * SECOND)	  /* a server's requests have timeouts of their own */

static bool runs_scripts(const struct run_env *env, const struct trial_policy *policy)
{
	return policy->runs_scripts && env->target->config.scripts.count;
}

/* Scripts have timeouts of their own, and the run needs time for them all. */
static void allow_for_scripts(const struct target_config *config, struct timeouts *timeouts)
{
	VEC_EACH(script, &config->scripts)
		timeouts->total_ns +=
			timeouts->scale * (script->timeout_ns + config->interval_ns + SECOND) +
			(script->waits ? timeouts->request_ns : 0);
}

struct timeouts golden_timeouts(const struct run_env *env, const struct trial_policy *policy,
				bool slowed)
{
	bool scripts = runs_scripts(env, policy);
	uint64_t by_default = scripts ? GOLDEN_SUITE_TIME : policy->golden_timeout_ns;
	uint64_t total =
		(env->limits.time_ns ? env->limits.time_ns : by_default) * (slowed ? SLOWDOWN : 1);
	uint64_t request = scripts ? total : MAX(MIN_GOLDEN_REQUEST, total / 2);
	struct timeouts timeouts = {
		.total_ns = total,
		.disarm_after_ns = request,
		.request_ns = request,
		.grace_ns = env->target->grace_ns,
		.scale = slowed ? policy->confirm_scale : 1,
		.detect_deadlock = !target_is_server(env->target) && !scripts,
	};

	if (scripts)
		allow_for_scripts(&env->target->config, &timeouts);
	return timeouts;
}

/* With faults that never end, waiting for a recovery is lost time, and so is a late disarm. */
static void adjust_for_permanent_faults(const struct golden_stats *golden, bool scripts,
					struct timeouts *timeouts)
{
	/* A busy machine does not slow down tenfold a target that is slow anyway. */
	uint64_t request = scripts ? SECOND + 3 * golden->duration_ns
				   : 5 * SECOND + 2 * golden->longest_wait_ns;

	timeouts->request_ns = scripts ? timeouts->scale * request
				       : MIN(timeouts->request_ns, timeouts->scale * request);
	timeouts->not_ready_ns = timeouts->scale * timeouts->disarm_after_ns;
	timeouts->grace_ns = MIN(timeouts->grace_ns, timeouts->not_ready_ns);
	timeouts->disarm_after_ns = timeouts->request_ns + timeouts->grace_ns;
	timeouts->check_delay_ns = 0;
	timeouts->extend_if_sleeping = false;
	timeouts->detect_deadlock = timeouts->scale == 1 && !scripts;
}

struct timeouts trial_timeouts(const struct run_env *env, const struct trial_policy *policy,
			       const struct golden_runs *golden, bool extended)
{
	const struct golden_stats usual = golden_stats(golden);
	bool is_server = target_is_server(env->target), scripts = runs_scripts(env, policy);
	uint64_t scale = extended ? policy->confirm_scale : 1;
	/* Golden runs stop at no call, and a trial may stop at nearly all. */
	uint64_t total = scale * (SECOND + SLOWDOWN * usual.duration_ns + 2 * env->profile_ns +
				  (is_server ? SERVER_ALLOWANCE : 0));
	struct timeouts timeouts = {
		.total_ns = env->limits.time_ns ? MIN(total, env->limits.time_ns) : total,
		.disarm_after_ns = SECOND / 4 + 3 * usual.longest_wait_ns,
		.request_ns = scale * (SECOND + SLOWDOWN * usual.longest_wait_ns),
		.grace_ns = env->target->grace_ns,
		/* Only a suspect server is given the whole grace time before its checks. */
		.check_delay_ns = extended ? env->target->grace_ns : 0,
		.scale = scale,
		/* The timers that a server starts after the faults have ended go unseen. */
		.detect_deadlock = !extended || !is_server,
		.extend_if_sleeping = extended && !env->limits.time_ns,
	};

	if (policy->permanent_faults)
		adjust_for_permanent_faults(&usual, scripts, &timeouts);
	if (scripts)
		allow_for_scripts(&env->target->config, &timeouts);
	return timeouts;
}
