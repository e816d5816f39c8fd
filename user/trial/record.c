#include "trial/record.h"

#include "base/quote.h"
#include "judge/golden.h"
#include "model/event.h"
#include "syscall/names.h"

#include <inttypes.h>
#include <sys/wait.h>

#define STORED_OUTPUT ((size_t)2 * ARTIFACT_END_SIZE) /* of each stream: its start and its end */

void record_spec(const struct trial_spec *spec, struct trial_result *result)
{
	result->id = spec->id;
	result->parent = spec->parent;
	result->name = copy_or_null(spec->name);
	result->source = copy_or_null(spec->source);
	VEC_EACH(fault, &spec->faults) {
		result->fault_kind = fault->kind;
		strings_add(&result->faults, fault_text(fault));
	}
}

static void record_hits(const struct target *target, const struct run_result *run,
			struct trial_result *result)
{
	result->was_run = true;
	result->fired = run_result_fired(run);
	VEC_EACH(hits, &run->details.hits) {
		if (hits->order == 1)
			result->step = copy_or_null(hits->step);
		if (run->details.hits.count > 1)
			*VEC_ADD(&result->hits) = (struct fault_outcome){
				.fired = hits->fired,
				.syscall = copy_or_null(hits->syscall),
				.path = hits->path ? xstrdup(display_path(target, hits->path))
						   : NULL,
				.step = copy_or_null(hits->step),
				.fd_kind = hits->fd_kind,
			};
	}
}

static struct abnormal_exit describe_exit(const struct process_exit *exit)
{
	int status = exit->wait_status;

	return (struct abnormal_exit){
		.process = xstrdup(exit->comm),
		.role = exit->is_main ? ROLE_MAIN : ROLE_CHILD,
		.status = wait_status_code(status),
		.signal = WIFSIGNALED(status) ? xstrdup(signal_label(WTERMSIG(status)).text) : NULL,
		.replaced = exit->replaced,
	};
}

static char *abridge(const struct artifact *output)
{
	const struct text *content = &output->content;
	AUTO(text_free) struct text text = { 0 };
	struct text valid = { 0 };
	size_t end_length = STORED_OUTPUT / 2;
	const char *end = artifact_end(output, &end_length);

	if (content->length <= STORED_OUTPUT) {
		text_append(&text, content->bytes, content->length);
	} else {
		text_append(&text, content->bytes, STORED_OUTPUT / 2);
		text_format(&text, "\n[%" PRIu64 " bytes left out]\n",
			    output->size - STORED_OUTPUT);
		text_append(&text, end, end_length);
	}
	quote_utf8(&valid, text_string(&text), text.length);
	return text_take(&valid);
}

void record_run(const struct target *target, const struct run_result *run,
		struct trial_result *result)
{
	const struct run_stats *stats = &run->stats;

	record_hits(target, run, result);
	result->exited = stats->exited;
	result->status = wait_status_code(stats->wait_status);
	result->duration_ns = stats->duration_ns;
	result->is_server = target_is_server(target);
	result->requests = stats->replies;
	for (size_t i = 0; i < stats->exit_count; i++)
		*VEC_ADD(&result->exits) = describe_exit(&stats->exits[i]);
	strings_add_all(&result->not_covered, &run->details.not_covered);
	result->out = abridge(&run->out);
	result->err = abridge(&run->err);
}

/* The first such signal, because a handler that prints a report raises it once more. */
static struct backtrace crash_stack(const struct run_details *details,
				    const struct process_exit *crashed)
{
	VEC_EACH(signal, &details->signals)
		if (signal->pid == crashed->pid && signal->signal == WTERMSIG(crashed->wait_status))
			return backtrace_copy(&signal->stack);
	return (struct backtrace){ 0 };
}

void record_stacks(const struct run_result *run, const struct process_exit *crashed,
		   struct trial_result *result)
{
	const struct run_details *details = &run->details;

	if (!trial_result_is_finding(result))
		return;
	result->stack = backtrace_copy(&details->hits.items[run_result_first_fault(run)].stack);
	if (details->aftermath.outcome)
		codec_copy(&aftermath_summary_codec, &details->aftermath, &result->aftermath);
	if (result->verdict == VERDICT_HANG && !result->hang_stack.frames.count) {
		result->hang = details->hang;
		result->hang_stack = backtrace_copy(&details->hang_stack);
	}
	if (crashed)
		result->crash_stack = crash_stack(details, crashed);
}

static void take_stack(struct backtrace *to, struct backtrace *from)
{
	struct backtrace old = *to;

	/* A runtime's report shows the user's code where a stopped thread may not. */
	if (!from->frames.count ||
	    (backtrace_nearest(to, ORIGIN_OWN) && !backtrace_nearest(from, ORIGIN_OWN)))
		return;
	*to = *from;
	*from = old;
}

void record_take_stacks(struct trial_result *to, struct trial_result *from)
{
	take_stack(&to->stack, &from->stack);
	take_stack(&to->crash_stack, &from->crash_stack);
	take_stack(&to->hang_stack, &from->hang_stack);
	for (size_t i = 0; i < to->hits.count && i < from->hits.count; i++)
		take_stack(&to->hits.items[i].stack, &from->hits.items[i].stack);
	if (!to->test)
		to->test = TAKE(from->test);
	if (from->hang)
		to->hang = from->hang;
}
