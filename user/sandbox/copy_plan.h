/*
 * An overlay that has no index splits hard links. Without root, it also refuses to rename one of
 * the machine's directories, and to change a file whose owner or group the sandbox lacks. None of
 * that holds for files that are in its upper layer already. Copying costs time in every run, so
 * only what a run has turned out to need is chosen. That run must then be made again.
 */
#pragma once

#include "sandbox/state.h"

/* Without root, and before the user namespace hides who owns the files. */
void copy_plan_start(struct sandbox *sandbox);
/* The calls that the overlays may refuse, as in a rule; or NULL. */
const char *copy_plan_refusable_calls(const struct sandbox *sandbox);

/* These two add to `sandbox->copied` if they find something that would help. */
/* For a call on the sandbox's path `name` that failed with the errno `code`. */
void copy_plan_add_refused(struct sandbox *sandbox, const char *name, int code);
/* For the files with several names of which a run has changed one. */
void copy_plan_add_split_links(struct sandbox *sandbox, int uppers);
