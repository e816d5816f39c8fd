/* The parts of a run that system call trials and configuration trials share. */
#pragma once

#include "run/steps.h"

/* The environment, the files, and the steps of "prepare" and "setup". */
int play_set_up(struct step_runner *script, struct error *err);
/* Runs a target that is no server to its end. */
int play_command(struct run *stage, struct error *err);
/* Asks the server to stop, unless it has, and waits for that. */
int play_stop_server(struct step_runner *script, struct error *err);
