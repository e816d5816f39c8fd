/* The options that say where and for how long a campaign's trials run, and acting on them. */
#pragma once

#include "cli/finish.h"
#include "cli/target_options.h"

/* These rows fill a struct target_options. */
extern const struct option_row schedule_option_rows[];

/*
 * Runs the campaign to its end, or only plans it, or submits it to Slurm. `args` are those
 * that the command got. Returns the exit status, or -1.
 */
int run_or_submit(const struct command *command, char **args, struct target_options *options,
		  const struct finish_options *finish, struct error *err);
