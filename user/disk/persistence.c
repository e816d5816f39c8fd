#include "disk/persistence.h"

#include "base/hash.h"

#include <sys/param.h>

static bool can_lose_data(const struct logged_file *file)
{
	return file && file->fd >= 0 && !file->ignored && logged_file_is_dirty(file);
}

static const struct logged_file *nth_dirty_file(const struct file_log *log, uint64_t nth)
{
	for (size_t i = 0; i < RECENT_FILES; i++)
		if (can_lose_data(log->recent[i]) && !nth--)
			return log->recent[i];
	return NULL;
}

static struct write_mark later(struct write_mark one, struct write_mark other)
{
	return other.op > one.op ? other : one;
}

/* Whether all that is not synced came from one copy of whole blocks, which needs no writing. */
static bool is_clone(const struct file_log *log, const struct logged_file *file)
{
	const struct file_op *op = &log->ops.items[file->last_write - 1].op;

	return (file->copy_refused ||
		(strcmp(op->syscall, "copy_file_range") == 0 && op->calls == 1)) &&
	       op->offset % DISK_PAGE == 0 && op->offset == file->dirty_start &&
	       op->offset + op->length == file->size;
}

/* The journal has committed, and ordinary writeback has not begun. */
static bool lose_data(const struct file_log *log, enum loss_kind kind,
		      const struct logged_file *file, struct file_loss *out)
{
	struct write_mark written = later(file->synced, file->closed);

	/* XFS and btrfs share the source's blocks, and the journal records that. */
	if (kind != LOSS_DATA_EXT4 && is_clone(log, file))
		return false;
	if (kind != LOSS_DATA_XFS)
		written = later(written, file->renamed);
	out->from = written.op;
	if (kind == LOSS_DATA_XFS && file->resized.op > written.op)
		out->spared = file->resized;
	if (file->last_write < out->spared.op && file->dirty_start >= out->spared.size)
		return false;
	/* ext4 journals the new size at once for an append to a block that the file has already. */
	if (kind == LOSS_DATA_EXT4 && written.size % DISK_PAGE && file->size > written.size)
		out->min_size = MIN(file->size, roundup(written.size, DISK_PAGE));
	return file->last_write > written.op;
}

static bool lose_part(enum loss_kind kind, const struct logged_file *file, struct file_loss *out)
{
	uint64_t first = file->dirty_start / DISK_PAGE, end = howmany(file->dirty_end, DISK_PAGE);

	out->start = (kind == LOSS_PAGE ? first : (first + end) / 2) * DISK_PAGE;
	out->min_size = kind == LOSS_PAGE ? file->size : out->start;
	if (kind == LOSS_PAGE)
		out->end = out->start + DISK_PAGE;
	return end > first + 1;
}

bool power_loss_of_file(const struct file_log *log, struct power_loss loss,
			const struct logged_file *file, struct file_loss *out)
{
	*out = (struct file_loss){ .from = file->synced.op, .end = UINT64_MAX };
	if (!can_lose_data(file))
		return false;
	switch (loss.kind) {
	case LOSS_NOTHING:
		return false;
	case LOSS_DATA_XFS:
	case LOSS_DATA_EXT4:
	case LOSS_DATA_BTRFS:
		return lose_data(log, loss.kind, file, out);
	case LOSS_EVERYTHING:
		return true;
	case LOSS_NAMES:
		if (file->last_truncate <= log->committed && file->dirty_start < file->synced.size)
			out->start = file->synced.size;
		return file->dirty_end > out->start;
	case LOSS_FILE:
		return file == nth_dirty_file(log, loss.nth);
	case LOSS_PAGE:
	case LOSS_TAIL:
		return file == nth_dirty_file(log, loss.nth) && lose_part(loss.kind, file, out);
	}
	return false;
}

int power_loss_file_systems(const struct file_log *log, struct power_loss loss,
			    const struct logged_file *file, size_t op)
{
	static const struct {
		enum loss_kind kind;
		enum file_system system;
	} models[] = { { LOSS_DATA_EXT4, FS_EXT4 },
		       { LOSS_DATA_XFS, FS_XFS },
		       { LOSS_DATA_BTRFS, FS_BTRFS } };
	struct file_loss ours, theirs;
	uint64_t end = log->ops.items[op].op.offset + log->ops.items[op].op.length;
	int systems = 0;

	if (!power_loss_is_likely(loss) || loss.kind == LOSS_EVERYTHING)
		return power_loss_is_likely(loss) ? FS_ALL : 0;
	power_loss_of_file(log, loss, file, &ours);
	for (size_t i = 0; i < COUNT_OF(models); i++)
		if (power_loss_of_file(log, (struct power_loss){ models[i].kind, 0 }, file,
				       &theirs) &&
		    theirs.from <= op && theirs.min_size == ours.min_size &&
		    MIN(file_loss_end(&theirs, op), end) == MIN(file_loss_end(&ours, op), end))
			systems |= (int)models[i].system;
	return systems;
}

/* 0 if the file is left as it was synced. */
static uint64_t file_state(const struct file_log *log, struct power_loss loss,
			   const struct logged_file *file)
{
	uint64_t hash = hash_number(HASH_START, file->id);
	struct file_loss lost;

	if (!power_loss_of_file(log, loss, file, &lost))
		return hash_number(hash, file->write_calls);
	if (lost.start || lost.end != UINT64_MAX)
		hash = hash_number(hash_number(hash_number(hash, file->write_calls), lost.start),
				   lost.end);
	else if (lost.from == file->synced.op && !lost.min_size && !lost.spared.op)
		return 0;
	return hash_number(hash_number(hash_number(hash, lost.from), lost.min_size),
			   lost.spared.op);
}

/* Only the files that were written last are considered, so that each call costs the same. */
uint64_t power_loss_state(const struct file_log *log, struct power_loss loss)
{
	uint64_t names = power_loss_takes_names(loss) ? log->committed_changes : log->name_changes;
	uint64_t state = hash_number(hash_number(HASH_START, names), log->data_syncs);

	for (size_t i = 0; i < RECENT_FILES; i++)
		if (can_lose_data(log->recent[i]))
			state += file_state(log, loss, log->recent[i]);
	return state;
}
