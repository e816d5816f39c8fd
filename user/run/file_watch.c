#include "run/file_watch.h"

#include "base/path.h"
#include "disk/cut_survey.h"
#include "disk/rollback.h"
#include "disk/sync.h"
#include "run/kill.h"

struct pending_call {
	struct logged_call logged;
	struct surveyed_call surveyed;
};

struct file_watch {
	struct call_set calls;
	struct file_log log;
	struct cut_survey survey;
	struct map pending; /* by tid */
	bool surveying, unwinding, recovering, finished;
	uint64_t faults_settled; /* how many had fired when the log last started afresh */
};

/* The kill or power cut whose rule fires on the call; or NO_RULE. */
static size_t crash_of(const struct run *run, const struct event *call)
{
	const struct fault_set *set = run->spec->faults;

	for (size_t i = 0; call->rule && i < set->count; i++)
		if (fault_set_rule(set, i) == call->rule && fault_is_crash(&set->faults[i]))
			return i;
	return NO_RULE;
}

void file_watch_crash(struct run *run, size_t fault)
{
	if (run->files)
		log_notice_closes(&run->files->log);
	kill_by_fault(run, fault);
}

static enum call_watch start_call(struct run *run, const struct event *call, uint64_t length)
{
	struct file_watch *watch = run->files;
	AUTO_FREE struct pending_call *pending = NEW(struct pending_call);
	const struct stack *stack =
		watch->surveying ? engine_unwind_watched(run->engine, call->tid) : NULL;

	if (stack)
		pending->surveyed = cut_survey_count(&watch->survey, call->call, stack);
	if (call->is_filtered)
		pending->surveyed.site = NULL;
	log_notice_closes(&watch->log);
	if (!log_call_enter(&watch->log, call, length, &pending->logged)) {
		logged_call_free(&pending->logged);
		return WATCH_IGNORE;
	}
	if (watch->unwinding)
		pending->logged.entry.op.stack = file_log_add_stack(
			&watch->log, stack ? stack : engine_unwind_watched(run->engine, call->tid));
	if (watch->surveying)
		cut_survey_enter(&watch->log, &pending->surveyed);

	bool may_block = pending->logged.call.may_block || pending->logged.call.kind == CALL_ASYNC;

	map_put(&watch->pending, call->tid, TAKE(pending));
	return may_block ? WATCH_RESULT : WATCH_ALONE;
}

static enum call_watch enter(void *context, const struct event *call, uint64_t length)
{
	struct run *run = context;
	size_t crash = crash_of(run, call);

	if (crash != NO_RULE && !run->spec->faults->faults[crash].crash.torn)
		file_watch_crash(run, crash);
	/* The kernel skips the call of a thread that is killed at its entry. */
	if (run->crash)
		kill(call->pid, SIGKILL);
	if (run->crash || run->files->finished)
		return WATCH_IGNORE;
	enum call_watch watch = start_call(run, call, length);

	return watch == WATCH_IGNORE && crash != NO_RULE ? WATCH_RESULT : watch;
}

static void leave(void *context, const struct event *call)
{
	struct run *run = context;
	struct file_watch *watch = run->files;
	AUTO_FREE struct pending_call *pending = map_remove(&watch->pending, call->tid);
	size_t crash = crash_of(run, call);

	if (!watch->recovering && run->recorder.faults_fired > watch->faults_settled)
		watch->log.versions.mode = VERSIONS_OFF;
	watch->log.request = run->request;
	if (pending && log_call_leave(&watch->log, call, &pending->logged) && watch->surveying)
		cut_survey_leave(&watch->survey, &pending->surveyed, &pending->logged,
				 call->result);
	if (pending)
		logged_call_free(&pending->logged);
	if (crash != NO_RULE)
		file_watch_crash(run, crash);
}

int file_watch_open(struct run *run, struct call_watcher *out, struct error *err)
{
	unsigned record = run->spec->record;

	if (!(record & RECORD_FILES) || run->spec->engine != RUN_ON_PTRACE)
		return 0;
	struct file_watch *watch = run->files = NEW(struct file_watch);

	watch->calls = file_call_set();
	watch->surveying = record & RECORD_CUTS;
	watch->unwinding = record & RECORD_FILE_STACKS;
	*out = (struct call_watcher){ &watch->calls, enter, leave, .context = run };
	if (file_log_open(&watch->log, run->target, record & RECORD_FILE_DETAILS) < 0)
		return error_sys(err, "cannot make the log of file operations");

	AUTO_FREE char *input = run->target->input ? path_absolute(run->target->input) : NULL;
	AUTO_FREE char *resolved = input ? path_resolve(input) : NULL;

	if (resolved)
		log_read(&watch->log, resolved);
	return 0;
}

void file_watch_mark_phase(struct run *run, const char *phase)
{
	if (!run->files || !run->files->surveying)
		return;
	log_notice_closes(&run->files->log);
	cut_survey_add_phase(&run->files->survey, &run->files->log, phase);
}

static void note_gaps(struct run *run, const struct strings *unknown)
{
	const struct file_log *log = &run->files->log;
	struct strings *notes = &run->recorder.details.not_covered;

	VEC_EACH(path, unknown)
		strings_take(notes,
			     xformat("\"%s\" changes in a way that no call shows, as through "
				     "mmap, so it never lost unsynced data",
				     display_path(run->target, *path)));
	if (log->uses_async)
		strings_add(notes, "writes and syncs through io_uring or io_submit were not seen");
	if (log->overflowed)
		strings_take(notes,
			     xformat("each time that the record reached %d operations, %d files "
				     "or %d MB of replaced data, all until then counted as synced",
				     MAX_LOGGED_OPS, (int)log->max_files,
				     (int)(MAX_SAVED_BYTES >> 20)));
}

static bool has_dropped_writes(const struct file_log *log)
{
	VEC_EACH(logged, &log->ops)
		if (logged->dropped)
			return true;
	return false;
}

int file_watch_settle(struct run *run, struct error *err)
{
	const struct fault *crash = TAKE(run->crash);
	bool lost_power = crash && crash->kind == FAULT_POWER_CUT;
	struct file_log *log = run->files ? &run->files->log : NULL;
	AUTO(strings_free) struct strings unknown = { 0 };

	if (!log)
		return 0;
	if ((lost_power ? rollback_power_cut(log, crash->crash.loss, &unknown, err)
			: rollback_failed_syncs(log, &unknown, err)) < 0)
		return -1;
	if (lost_power || has_dropped_writes(log))
		note_gaps(run, &unknown);
	log_sync_all(log);
	file_log_take_history(log, &run->recorder.details.history);
	file_log_clear_files(log);
	log->versions.mode = log->detailed ? VERSIONS_COLLECT : VERSIONS_OFF;
	run->files->faults_settled = run->recorder.faults_fired;
	return 0;
}

bool file_watch_begin_recovery(struct run *run, bool must_repair)
{
	struct file_watch *watch = run->files;
	bool matches = watch && watch->log.detailed && !target_is_server(run->target) &&
		       (must_repair || watch->unwinding);

	if (!watch)
		return false;
	watch->recovering = true;
	watch->unwinding = false;
	watch->surveying = run->spec->record & RECORD_RECOVERY_CUTS;
	if (matches)
		versions_match_files(&watch->log.versions);
	return matches || watch->surveying;
}

void file_watch_finish(struct run *run)
{
	struct file_watch *watch = run->files;
	struct run_details *details = &run->recorder.details;

	if (!watch || watch->finished)
		return;
	watch->finished = true;
	watch->surveying = false;
	strings_add_all(&details->history.committed, &watch->log.versions.matched);
	cut_survey_finish(&watch->survey, &details->cut_sites);
}
