/*
 * What each kind of sync puts on the disk. Changes of names and sizes reach it in their order, as
 * in the journals of ext4 and XFS, and each file's data gets there by itself.
 */
#pragma once

#include "disk/file_log.h"

void log_sync_file(struct file_log *log, struct logged_file *file);
void log_sync_directory(struct file_log *log, const char *path);
void log_sync_names(struct file_log *log);
void log_sync_all(struct file_log *log);
/* The file's unsynced pages count as clean, though they were never written. */
void log_sync_failed(struct file_log *log, struct logged_file *file);
/* Notices the files that were emptied, written and since then closed. */
void log_notice_closes(struct file_log *log);
/* As log_sync_all, because the log has reached a limit. */
void log_overflow(struct file_log *log);
