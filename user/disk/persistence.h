/* What each kind of power loss does to the operations that are not synced. */
#pragma once

#include "disk/file_log.h"
#include "model/fault.h"

/* The file's writes from the operation `from` on are lost, as far as they lie in the range. */
struct file_loss {
	size_t from;
	uint64_t start, end;
	uint64_t min_size; /* the file keeps up to this size, with zeros in place of lost data */
	struct write_mark spared; /* the writes before its `op` keep all from its `size` on */
};

/* Where the lost range ends for the write `op`. */
static inline uint64_t file_loss_end(const struct file_loss *loss, size_t op)
{
	return op < loss->spared.op && loss->spared.size < loss->end ? loss->spared.size
								     : loss->end;
}

/* Whether the changes of names and sizes that are not committed are lost. */
static inline bool power_loss_takes_names(struct power_loss loss)
{
	return loss.kind == LOSS_EVERYTHING || loss.kind == LOSS_NAMES;
}

/* Returns false if the file loses none of its writes. */
bool power_loss_of_file(const struct file_log *log, struct power_loss loss,
			const struct logged_file *file, struct file_loss *out);
/* The file systems, as enum file_system, that are known to lose the file's write `op` alike. */
int power_loss_file_systems(const struct file_log *log, struct power_loss loss,
			    const struct logged_file *file, size_t op);
/* A hash of the files that the loss would leave now. */
uint64_t power_loss_state(const struct file_log *log, struct power_loss loss);
