#include "engine/holding.h"

#include "base/clock.h"

#include <sys/param.h>

bool rule_holds_now(struct sf_program *program, size_t index, uint64_t *next)
{
	const struct sf_rule *rule = &program->rules[index];
	struct sf_rule_stats *counts = &program->rule_stats[index];
	uint64_t now = clock_now();

	if (program->header.state == SF_DISARMED || rule->flags & SF_RULE_PAUSED)
		return false;
	if (now < program->header.start_ns) {
		*next = MIN(*next, program->header.start_ns);
		return false;
	}
	if (!counts->began_ns)
		counts->began_ns = now;
	if (!rule->duration_ns)
		return true;
	if (now - counts->began_ns >= rule->duration_ns)
		return false;
	*next = MIN(*next, counts->began_ns + rule->duration_ns);
	return true;
}
