/* The one output of several workers: their lines, what became of each instance, and the sums. */
#pragma once

#include "base/nonblocking_writer.h"
#include "cli/follow_worker.h"

enum follow_format {
	FOLLOW_EVENTS, /* of attach --events */
	FOLLOW_TRACE_JSON,
	FOLLOW_TRACE_TEXT,
};

/* Starts zeroed, and needs follow_log_close even after a failure. */
struct follow_log {
	enum follow_format format;
	char *name;	  /* of the file; NULL if there is no output */
	bool is_own_file; /* rather than standard output */
	struct nonblocking_writer writer;
	uint64_t start_ns;
	struct json_object *sums; /* of the workers' summaries; NULL before the first */
	uint64_t instances, restarts, missed;
};

/* Without a `path`, a trace goes to standard output and events go nowhere. */
int follow_log_open(struct follow_log *log, enum follow_format format, const char *path,
		    struct error *err);
/* The file is not truncated until then. */
void follow_log_start(struct follow_log *log, uint64_t start_ns);

/* Takes the whole lines out of what a worker has written. A summary among them sets `fired`. */
void follow_log_take(struct follow_log *log, const struct attach_instance *instance,
		     struct text *output, uint64_t *fired);
/* `is_new` if the instance started later than sysfault. */
void follow_log_attached(struct follow_log *log, const struct attach_instance *instance,
			 const struct worker_status *status, bool is_new);
void follow_log_restarted(struct follow_log *log, const struct attach_instance *instance,
			  uint64_t restarts);
void follow_log_missed(struct follow_log *log, const struct attach_instance *instance,
		       const char *why);
void follow_log_faults_ended(struct follow_log *log, enum attach_end end);

/* Writes the summary and blocks until all is written. With `quiet`, it warns of no rule. */
int follow_log_finish(struct follow_log *log, enum attach_end end, bool quiet, struct error *err);
void follow_log_close(struct follow_log *log);
