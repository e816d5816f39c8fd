/* The script that makes Node tell its stacks, node_preload.js. It is built into sysfault. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* Files in a sandbox's /dev count neither as inputs nor as results. */
#define NODE_PRELOAD_PATH "/dev/.sysfault-node.cjs"

/* In a sandbox: writes it to NODE_PRELOAD_PATH. */
int node_preload_install(struct error *err);
/* In a child, before it executes `argv`: names the script in the environment. */
void node_preload_enable(char *const *argv);
/* Whether the process was started with it. */
bool node_preload_is_enabled(pid_t pid);
