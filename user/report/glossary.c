#include "report/glossary.h"

#include "base/memory.h"

static const struct {
	enum verdict verdict;
	const char *title, *meaning;
} verdicts[] = {
	{ VERDICT_SILENT_CORRUPTION, "silent corruption",
	  "Success was reported, but the output or the data is wrong or gone." },
	{ VERDICT_DATA_LOSS, "data loss",
	  "Data that was there before is destroyed, or a check of the data fails." },
	{ VERDICT_CRASH, "crash", "A process died of a signal." },
	{ VERDICT_NO_RECOVERY, "no recovery",
	  "The server still failed a fresh request after the faults had ended." },
	{ VERDICT_NOT_DURABLE, "not durable",
	  "What was reported as done was not on the disk yet. With --durable, that is a finding." },
	{ VERDICT_HANG, "hang", "The program never finished, or never answered." },
	{ VERDICT_UNDIAGNOSED, "undiagnosed", "The program failed, and did not name the setting." },
	{ VERDICT_DEGRADED, "degraded",
	  "The server answers, but spins, floods or loses its log, or leaks descriptors." },
	{ VERDICT_SILENTLY_OVERRIDDEN, "silently overridden",
	  "The program uses another value than was written, and did not say so." },
	{ VERDICT_NEEDS_CLEANUP, "needs cleanup",
	  "Nothing is lost, but what was left keeps the program from running again." },
	{ VERDICT_ABORTED, "aborted", "The program said why, and killed itself." },
	{ VERDICT_ERROR_EXIT, "error exit", "The program ended and reported failure." },
	{ VERDICT_DIAGNOSED, "diagnosed", "The program named the option, the value or the line." },
	{ VERDICT_HANDLED, "handled", "A request failed openly, and the server stayed healthy." },
	{ VERDICT_SILENTLY_ACCEPTED, "silently accepted",
	  "The workload passed, and nothing was said." },
	{ VERDICT_NO_CHANGE, "no change",
	  "The program behaved as it does with no fault, or lost nothing when it was cut off." },
	{ VERDICT_NOT_TRIGGERED, "not triggered", "The fault never fired, so nothing was tested." },
	{ VERDICT_NOT_APPLIED, "not applied", "The file was never read, so nothing was tested." },
};

_Static_assert(COUNT_OF(verdicts) == VERDICT_COUNT, "each verdict needs a title and a meaning");

enum verdict verdict_at(size_t position)
{
	return verdicts[position].verdict;
}

struct term verdict_term(enum verdict verdict)
{
	size_t position = 0;

	while (position + 1 < VERDICT_COUNT && verdicts[position].verdict != verdict)
		position++;
	return (struct term){ verdict_name(verdict), verdicts[position].title,
			      verdicts[position].meaning };
}

const char *verdict_expectation(enum verdict verdict)
{
	static const char *const expectations[VERDICT_COUNT] = {
		[VERDICT_SILENT_CORRUPTION] =
			"The program gives the right result, or reports that it failed.",
		[VERDICT_DATA_LOSS] =
			"The old data stays whole until the new data is completely written.",
		[VERDICT_CRASH] =
			"The program carries on, or says what is wrong and exits with an error.",
		[VERDICT_NO_RECOVERY] =
			"The server serves requests again once the fault has ended.",
		[VERDICT_NOT_DURABLE] = "What the program reports as done is on the disk by then.",
		[VERDICT_HANG] = "The program carries on, or gives up and says why.",
		[VERDICT_UNDIAGNOSED] = "The program's message names the setting that is wrong.",
		[VERDICT_DEGRADED] = "The server works as before once the fault has ended.",
		[VERDICT_SILENTLY_OVERRIDDEN] =
			"The program uses the value as written, or says that it does not.",
	};

	return expectations[verdict];
}

bool verdict_is_a_test(enum verdict verdict)
{
	return verdict != VERDICT_NOT_TRIGGERED && verdict != VERDICT_NOT_APPLIED;
}

const char *realism_meaning(enum realism realism)
{
	static const char *const meanings[] = {
		[REALISM_LIE] = "No real kernel behaves so",
		[REALISM_UNUSUAL] = "This call is not known to fail in this way",
		[REALISM_RARE] = "Real systems give this fault, though seldom",
		[REALISM_COMMON] = "Real systems give this fault in ordinary service",
	};

	return meanings[realism];
}

static const struct term site_states[SITE_STATE_COUNT] = {
	[SITE_FAULTED] = { "faulted", "faulted", "At least one fault fired there." },
	[SITE_NOT_TRIGGERED] = { "not_triggered", "not triggered",
				 "Trials ran, but none of their faults fired." },
	[SITE_NOT_REACHED] = { "not_reached", "not reached", "No trial was run there." },
	[SITE_NO_FAULT] = { "no_fault", "with no fault to try",
			    "No realistic fault, or none that was asked for, applies there." },
	[SITE_FAILS_ANYWAY] = { "fails_anyway", "failing anyway",
				"The call fails in the golden run too." },
	[SITE_LOADER] = { "loader", "of the loader",
			  "The dynamic loader's or the C library's own business. --include=loader "
			  "tries it." },
	[SITE_RUNTIME] = { "runtime", "of the runtime",
			   "The runtime's own start-up, imports, memory and threads. "
			   "--include=runtime tries them." },
	[SITE_LAUNCHER] = { "launcher", "of a launcher",
			    "An installed script that only starts the runtime." },
	[SITE_FILTERED] = { "filtered", "on other files", "-P or --except leaves them out." },
	[SITE_TEST_RUNNER] = { "test_runner", "of the tests",
			       "Made by the tests themselves, their runner or the compiler." },
};

struct term site_state_term(enum site_state state)
{
	return site_states[state];
}

bool site_state_parse(const char *name, enum site_state *out)
{
	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++) {
		if (strcmp(name, site_states[state].name) == 0) {
			*out = state;
			return true;
		}
	}
	return false;
}
