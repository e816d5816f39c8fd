/* What strace's options ask of a run, and the warnings where it cannot do just as strace does. */
#pragma once

#include "cli/rule_options.h"
#include "strace/call_log.h"

/* Starts zeroed, and needs strace_line_close even after a failure. */
struct strace_line {
	bool asks_for_log; /* so it was written for strace */
	bool quiet;
	bool has_log; /* it asks for one that somebody will read */
	struct call_log_settings settings;
	struct call_log log;
	const struct rule_options *rules;
	bool warned_of_folder;
};

/* Also limits the rules to the calls of trace=, and chooses ptrace if there is a log. */
int strace_line_read(struct strace_line *line, const struct strace_options *options,
		     struct rule_options *rules, enum engine_choice *engine, struct error *err);
/* Before the session opens. `root` is that of a target with other files than ours, or NULL. */
int strace_line_open(struct strace_line *line, struct engine_run *run, const char *root,
		     struct error *err);
/* After the last call. */
void strace_line_finish(struct strace_line *line, const char *root);
void strace_line_close(struct strace_line *line);
