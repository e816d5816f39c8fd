#include "alloc/describe.h"

#include "alloc/fault.h"
#include "faults/describe.h"

#include <stdio.h>

char *alloc_phrase(const struct trial_result *result)
{
	struct alloc_timing timing = alloc_fault_timing(result->call.rule);
	const char *step = or_empty(result->step);
	struct text phrase = { 0 };

	text_format(&phrase, "%s %s", or_empty(result->call.syscall),
		    timing.lasting ? "and every later allocation fail" : "fails once");
	if (strcmp(step, "start") == 0)
		text_add(&phrase, " at start-up");
	else if (*step)
		text_format(&phrase, " during \"%s\"", step);
	if (timing.number > 1)
		text_format(&phrase, " (call %" PRIu64 " at this site)", timing.number);
	return text_take(&phrase);
}

/* The nearest function outside the C library, if it has a name. It tells two findings apart. */
static const char *caller_of(const struct backtrace *stack)
{
	size_t own = backtrace_libc_depth(stack);

	return own < stack->frames.count ? stack->frames.items[own].function : NULL;
}

static char *alloc_sentence(const char *target_name, const struct trial_result *result)
{
	AUTO_FREE char *fault = alloc_phrase(result);
	AUTO_FREE char *owner = call_fault_owner(target_name, result);
	const char *caller = caller_of(&result->stack);

	return xformat("%s %s when %s%s%s%s", target_name, or_empty(result->effect), owner, fault,
		       caller ? ", in " : "", or_empty(caller));
}

static void alloc_facts(const struct trial_result *result, struct trial_facts *facts)
{
	struct alloc_timing timing = alloc_fault_timing(result->call.rule);

	snprintf(facts->action, sizeof(facts->action), "error=ENOMEM");
	snprintf(facts->when, sizeof(facts->when), "%" PRIu64 "%s", timing.number,
		 timing.lasting ? "+" : "");
	facts->first_call = timing.number;
	facts->fault_name = NULL;
}

const struct trial_description_ops alloc_description = {
	.sentence = alloc_sentence,
	.facts = alloc_facts,
};
