/* Connects the tracer to the file log, and carries out the kills and power cuts of a run. */
#pragma once

#include "run/state.h"

/* Sets run->files if the run records files, and fills in the watcher for its engine. */
int file_watch_open(struct run *run, struct call_watcher *out, struct error *err);
/* A kill or a power cut that has no rule happens now. */
void file_watch_crash(struct run *run, size_t fault);
/* With RECORD_CUTS: the present moment, at which `phase` begins, is one for a crash. */
void file_watch_mark_phase(struct run *run, const char *phase);
/*
 * Once the target is dead: takes from the files what the power cut or a failed sync has lost, and
 * adds the operations so far to the run's history. The log then starts afresh.
 */
int file_watch_settle(struct run *run, struct error *err);
/* Before the last rerun or restart. Returns whether that must be traced. */
bool file_watch_begin_recovery(struct run *run, bool must_repair);
/* Completes the run's details. Nothing is logged afterwards. */
void file_watch_finish(struct run *run);
