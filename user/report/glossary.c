#include "report/glossary.h"

#include "base/memory.h"

static const struct {
	enum verdict verdict;
	const char *title, *meaning;
} verdicts[] = {
	{ VERDICT_SILENT_CORRUPTION, "silent corruption",
	  "Success was reported, but the output or the data is wrong or gone." },
	{ VERDICT_CRASH, "crash", "A process died of a signal." },
	{ VERDICT_NO_RECOVERY, "no recovery",
	  "The server still failed a fresh request after the faults had ended." },
	{ VERDICT_HANG, "hang", "The program never finished, or never answered." },
	{ VERDICT_UNDIAGNOSED, "undiagnosed", "The program failed, and did not name the setting." },
	{ VERDICT_DEGRADED, "degraded",
	  "The server answers, but spins, floods or loses its log, or leaks descriptors." },
	{ VERDICT_SILENTLY_OVERRIDDEN, "silently overridden",
	  "The program uses another value than was written, and did not say so." },
	{ VERDICT_ABORTED, "aborted", "The program said why, and killed itself." },
	{ VERDICT_ERROR_EXIT, "error exit", "The program ended and reported failure." },
	{ VERDICT_DIAGNOSED, "diagnosed", "The program named the option, the value or the line." },
	{ VERDICT_HANDLED, "handled", "A request failed openly, and the server stayed healthy." },
	{ VERDICT_SILENTLY_ACCEPTED, "silently accepted",
	  "The workload passed, and nothing was said." },
	{ VERDICT_NO_CHANGE, "no change", "The program behaved as it does with no fault." },
	{ VERDICT_NOT_TRIGGERED, "not triggered", "The fault never fired, so nothing was tested." },
	{ VERDICT_NOT_APPLIED, "not applied", "The file was never read, so nothing was tested." },
};

_Static_assert(COUNT_OF(verdicts) == VERDICT_COUNT, "each verdict needs its words");

enum verdict verdict_at(size_t place)
{
	return verdicts[place].verdict;
}

struct term verdict_term(enum verdict verdict)
{
	size_t place = 0;

	while (place + 1 < VERDICT_COUNT && verdicts[place].verdict != verdict)
		place++;
	return (struct term){ verdict_name(verdict), verdicts[place].title,
			      verdicts[place].meaning };
}

bool verdict_is_known(const char *name)
{
	return strcmp(name, verdict_name(verdict_named(name))) == 0;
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

const struct term *site_terms(void)
{
	static const struct term terms[] = {
		{ "faulted", "faulted", "At least one fault fired there." },
		{ "not_triggered", "not triggered", "Trials ran, but none of their faults fired." },
		{ "not_reached", "not reached", "No trial was run there." },
		{ "no_fault", "with no fault to try", "The plan holds no fault for them." },
		{ "fails_anyway", "failing anyway", "The call fails in the golden run too." },
		{ "loader", "of the loader",
		  "The dynamic loader's or the C library's own business." },
		{ 0 },
	};

	return terms;
}
