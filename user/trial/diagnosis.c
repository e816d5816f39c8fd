#include "trial/diagnosis.h"

#include "base/path.h"
#include "base/pattern.h"
#include "syscall/names.h"
#include "trial/sandbox_cause.h"

#include <inttypes.h>
#include <unistd.h>

/* Most programs have failed calls. These weights pick the one that explains the run's end. */
enum evidence {
	FILE_IS_MENTIONED = 1,
	SANDBOX_IS_CAUSE = 2,
	RUN_ENDED_SOON = 3,
	ERROR_IS_PRINTED = 4,
	ENOUGH = 2,
};

#define SOON 3 /* calls that do some work */
#define SHORTEST_NAME 3

struct suspects {
	const struct failure_log *log;
	const struct sandbox *sandbox;
	const struct target *target;
	const char *said; /* the error, which shows the end of the run's output */
};

/* A step that waits for the server is refused until that listens. */
static bool is_own_port(const struct suspects *suspects, const struct call_failure *failure)
{
	AUTO_FREE char *port = xformat(":%" PRIu64, suspects->target->port);

	return failure->code == ECONNREFUSED && has_suffix(or_empty(failure->object), port);
}

/* Many programs ask whether they have a terminal, and carry on without. */
static unsigned weigh_terminal(const struct suspects *suspects, const struct call_failure *failure)
{
	if (string_matches(suspects->said, "(?i)\\btty\\b|terminal|inappropriate ioctl"))
		return ERROR_IS_PRINTED + SANDBOX_IS_CAUSE;
	return failure->work == suspects->log->work ? ENOUGH : 0;
}

static bool is_same_search(const struct call_failure *one, const struct call_failure *next)
{
	return one->code == ENOENT && next->code == ENOENT && one->work == next->work &&
	       strcmp(one->call, next->call) == 0;
}

/* A program that looks in one place after another can mostly do without them all. */
static bool ends_run(const struct failure_log *log, const struct call_failure *failure)
{
	size_t index = failure - log->list.items;

	return log->work - failure->work <= SOON &&
	       !(index && is_same_search(failure - 1, failure)) &&
	       !(index + 1 < log->list.count && is_same_search(failure, failure + 1));
}

static unsigned weigh(const struct suspects *suspects, const struct call_failure *failure)
{
	const char *name = path_last(or_empty(failure->object));
	bool is_printed = strcasestr(suspects->said, strerror(failure->code)) ||
			  strstr(suspects->said, errno_label(failure->code).text);

	if (failure->wants_terminal)
		return weigh_terminal(suspects, failure);
	if (is_own_port(suspects, failure))
		return 0;
	return is_printed * ERROR_IS_PRINTED + ends_run(suspects->log, failure) * RUN_ENDED_SOON +
	       (sandbox_cause(suspects->sandbox, failure) ? SANDBOX_IS_CAUSE : 0) +
	       (strlen(name) >= SHORTEST_NAME && strstr(suspects->said, name)) * FILE_IS_MENTIONED;
}

static const struct call_failure *pick(const struct suspects *suspects)
{
	const struct call_failure *best = NULL;
	unsigned most = ENOUGH;

	VEC_EACH(failure, &suspects->log->list) {
		unsigned weight = weigh(suspects, failure);

		if (weight >= most) {
			most = weight;
			best = failure;
		}
	}
	return best;
}

static char *describe(const struct call_failure *failure)
{
	const char *object = failure->object ? failure->object : "...";
	const char *quote = failure->object && failure->code != ENOTTY ? "\"" : "";

	return xformat("in %s, %s(%s%.180s%s) failed with %s (%s)", or_empty(failure->process),
		       failure->call, quote, object, quote, errno_label(failure->code).text,
		       strerror(failure->code));
}

/* A target that makes its own files may name a directory that exists only in the sandbox. */
static bool has_lost_directory(const struct target *target)
{
	return !target->root && !target->files.list.count && !target->prepare.list.count &&
	       !target->setup.list.count && access(target->directory, F_OK) < 0;
}

static void advise(const struct suspects *suspects, struct error *err)
{
	const struct call_failure *failure = pick(suspects);
	AUTO_FREE char *call = failure ? describe(failure) : NULL;
	AUTO_FREE char *usual = xstrdup(err->hint);
	const char *cause = failure ? sandbox_cause(suspects->sandbox, failure) : NULL;

	if (cause)
		error_advise(err, "%s: %s", call, cause);
	else if (has_lost_directory(suspects->target))
		error_advise(
			err,
			"its working directory %.300s does not exist, so it ran in an empty "
			"one; if you have moved that, move it back or run a new campaign there",
			suspects->target->directory);
	else if (call)
		error_advise(err, "%s%s%s", call, usual[0] ? "; " : "", usual);
	else if (suspects->log->read_empty_input && !suspects->target->input)
		error_advise(err, "it read its standard input, which is empty without --stdin%s%s",
			     usual[0] ? "; " : "", usual);
}

void diagnose_golden(const struct runner *runner, const struct run_result *repetition,
		     const struct failure_log *log, bool passed_check, struct error *err)
{
	const struct run_stats *stats = &repetition->stats;

	if (passed_check && !stats->phase_failed && (stats->exited || stats->became_ready))
		error_advise(
			err,
			"it succeeded when it was repeated, so it may depend on timing or chance");
	else if (!symptom_text(stats, SYMPTOM_LIMIT) && !symptom_text(stats, SYMPTOM_NO_EXIT))
		advise(&(struct suspects){ log, &runner->sandbox, runner->env->target,
					   err->message },
		       err);
}
