/* Tells a crash from the signals that a run is expected to have. */
#pragma once

#include "judge/golden.h"
#include "model/ruleset.h"

/* What a verdict is made from. */
struct judge_input {
	const struct target *target;
	const struct golden_runs *golden;
	const struct ruleset *rules;
	const struct run_result *run;
	bool is_test_suite;
};

/* The first process killed by a signal that neither sysfault, a limit nor a golden run explains. */
const struct process_exit *find_unexpected_signal(const struct judge_input *input);
/* Whether the signal reports an error of the program itself, as SIGSEGV does. */
bool signal_is_program_error(int signal);
