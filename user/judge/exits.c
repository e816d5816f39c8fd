#include "judge/exits.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

bool signal_is_program_error(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGSYS;
}

static bool has_same_exit(const struct run_stats *golden, const struct process_exit *exit)
{
	for (size_t i = 0; i < golden->exit_count; i++)
		if (WTERMSIG(golden->exits[i].wait_status) == WTERMSIG(exit->wait_status) &&
		    strcmp(golden->exits[i].comm, exit->comm) == 0)
			return true;
	return false;
}

static bool is_expected(const struct judge_input *input, const struct process_exit *exit)
{
	const struct run_stats *stats = &input->run->stats;
	int signal = WTERMSIG(exit->wait_status);

	/* Parents end their children with signals, and a writer dies when its reader has gone. */
	if (!exit->is_main && !signal_is_program_error(signal) && signal != SIGABRT &&
	    signal != SIGTRAP)
		return true;
	if (signal == stats->stop_signal ||
	    (signal == SIGPIPE && !target_is_server(input->target)) ||
	    (signal == SIGKILL && symptom_text(stats, SYMPTOM_LIMIT)))
		return true;
	VEC_EACH(rule, &input->rules->rules)
		if (rule->signal == signal)
			return true;
	VEC_EACH(golden, &input->golden->runs)
		if (has_same_exit(&golden->stats, exit))
			return true;
	return false;
}

const struct process_exit *find_unexpected_signal(const struct judge_input *input)
{
	const struct run_stats *stats = &input->run->stats;

	for (size_t i = 0; i < stats->exit_count; i++)
		if (WIFSIGNALED(stats->exits[i].wait_status) &&
		    !is_expected(input, &stats->exits[i]))
			return &stats->exits[i];
	return NULL;
}
