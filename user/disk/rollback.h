/* Takes from the files what did not reach the disk. No process may be using them. */
#pragma once

#include "disk/persistence.h"

/*
 * Both set the fate of each operation. A file whose content the log cannot account for keeps its
 * data, and its path is added to `unknown`.
 */
int rollback_power_cut(struct file_log *log, struct power_loss loss, struct strings *unknown,
		       struct error *err);
/* Loses each page whose sync failed, unless it was written again. */
int rollback_failed_syncs(struct file_log *log, struct strings *unknown, struct error *err);
