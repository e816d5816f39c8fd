#include "live/record_text.h"

#include "base/clock.h"
#include "base/quote.h"
#include "model/stack_rows.h"
#include "syscall/names.h"

#include <inttypes.h>
#include <sys/param.h>

#define MAX_FRAMES 10
#define MAX_RATES 6
#define INDENT 19

#define PLAIN "\033[0m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define FAINT "\033[2m"

static const struct {
	const char *label, *colour;
} styles[] = {
	[TRACE_FAULT] = { "fault", RED },	 [TRACE_ERROR] = { "error", YELLOW },
	[TRACE_PROCESS] = { "exit", RED },	 [TRACE_AFTERMATH] = { "then", CYAN },
	[TRACE_RATES] = { "rates", FAINT },	 [TRACE_HIDDEN] = { "fault", RED },
	[TRACE_FAULTS_ENDED] = { "end", GREEN }, [TRACE_RECOVERY] = { "recovery", CYAN },
	[TRACE_SUMMARY] = { "total", PLAIN },
};

static const char *const recovery_states[] = {
	[RECOVERY_UNKNOWN] = "unknown",
	[RECOVERY_RECOVERED] = "recovered",
	[RECOVERY_NOT_RECOVERED] = "not recovered",
};

static void add_thread(const struct event *event, struct text *line)
{
	text_format(line, "%s %d", or_empty(event->comm), event->tid);
	if (event->inner_tid != event->tid)
		text_format(line, " (%d inside)", event->inner_tid);
	text_add(line, ": ");
}

static void add_call(const struct event *event, struct text *line)
{
	const char *operand = event->address ? event->address : or_empty(event->path);
	const char *fd_kind = fd_kind_name(event->fd_kind);
	int fd = 0;

	add_thread(event, line);
	text_format(line, "%s(%s", event->call->name, operand);
	if (!operand[0] && fd_kind) {
		trace_event_descriptor(event, &fd);
		text_format(line, "%s %d", fd_kind, MAX(fd, 0));
	}
	text_add(line, ")");
}

static void add_action(const struct event *fault, struct text *line)
{
	const struct rule_action *action = &fault->action;
	const struct rule *rule = fault->rule;

	if (action->result_kind == RESULT_ERROR)
		text_format(line, " = %s", errno_label((int)-action->result).text);
	if (action->result_kind == RESULT_VALUE)
		text_format(line, " = %" PRIu64, (uint64_t)action->result);
	if (rule->reset)
		text_add(line, " with a reset");
	if (rule->signal)
		text_format(line, " with %s", signal_label(rule->signal).text);
	if (action->short_length)
		text_format(line, " cut to a length of %" PRIu64, action->short_length);
	if (rule->delayed && (!rule->condition || action->result_kind == RESULT_REAL))
		text_format(line, " delayed, in seconds, by %.9f",
			    clock_seconds(action->delay_ns[AT_ENTRY] + action->delay_ns[AT_EXIT]));
	if (rule->condition)
		text_format(line, " under %s", condition_info(rule->condition)->name);
}

static void add_fault(const struct trace_fault *fault, struct text *line)
{
	text_format(line, "#%" PRIu64 " ", fault->id);
	add_call(fault->event, line);
	add_action(fault->event, line);
	if (fault->same_stack_as)
		text_format(line, ", from the same stack as #%" PRIu64, fault->same_stack_as);
}

static void add_error(const struct event *event, struct text *line)
{
	int error = errno_of_result(event->result);

	add_call(event, line);
	if (event->returned && error)
		text_format(line, " = %s", errno_label(error).text);
}

static void add_exit(const struct event *event, struct text *line)
{
	if (event->type != EVENT_EXIT || !wait_status_code(event->wait_status))
		return;
	AUTO_FREE char *status = wait_status_text(event->wait_status);

	add_thread(event, line);
	text_add(line, status);
}

static void add_counts(const struct call_rates *calls, bool per_second, struct text *line)
{
	for (size_t i = 0; i < calls->rates.count; i++) {
		const struct call_rate *rate = &calls->rates.items[i];

		if (i >= MAX_RATES && !rate->errors && !rate->faults)
			continue;
		text_format(line, "%s%s ", i ? ", " : "", rate->call->name);
		if (per_second)
			text_format(line, "%.0f/s", rate->per_second);
		else
			text_format(line, "%" PRIu64, rate->calls);
		if (rate->errors)
			text_format(line, " (%" PRIu64 " error%s)", rate->errors,
				    plural(rate->errors));
		if (rate->faults)
			text_format(line, " (%" PRIu64 " fault%s)", rate->faults,
				    plural(rate->faults));
	}
}

static void add_summary(const struct trace_summary *summary, struct text *line)
{
	uint64_t fired = summary->totals->fired, lost = summary->totals->lost + summary->dropped;

	text_format(line, "%" PRIu64 " fault%s", fired, plural(fired));
	if (lost)
		text_format(line, ", %" PRIu64 " event%s lost", lost, plural(lost));
	if (summary->calls->rates.count)
		text_add(line, "; calls: ");
	add_counts(summary->calls, false, line);
}

static void add_message(const struct trace_record *record, struct text *line)
{
	switch (record->type) {
	case TRACE_FAULT:
		add_fault(&record->fault, line);
		break;
	case TRACE_ERROR:
		add_error(record->event, line);
		break;
	case TRACE_PROCESS:
		add_exit(record->event, line);
		break;
	case TRACE_AFTERMATH:
		text_format(line, "#%" PRIu64 " %s", record->aftermath.fault->id,
			    record->aftermath.summary->text);
		break;
	case TRACE_RATES:
		add_counts(record->rates.calls, true, line);
		break;
	case TRACE_HIDDEN:
		text_format(line, "%" PRIu64 " more fault%s; --json shows each",
			    record->hidden_faults, plural(record->hidden_faults));
		break;
	case TRACE_FAULTS_ENDED:
		text_format(line, "the faults have ended (%s)", record->end_reason);
		break;
	case TRACE_RECOVERY:
		text_format(line, "%s: %s", recovery_states[record->recovery->state],
			    text_string(&record->recovery->reason));
		break;
	case TRACE_SUMMARY:
		add_summary(&record->summary, line);
		break;
	}
}

static void add_backtrace(const struct backtrace *backtrace, bool colour, struct text *out)
{
	AUTO(stack_rows_free) struct stack_rows rows = stack_rows_of(backtrace, MAX_FRAMES);
	AUTO_FREE char *hint = stack_names_hint(backtrace);

	VEC_EACH(row, &rows.list) {
		AUTO_FREE char *text = stack_row_text(row);

		text_format(out, "%*s%s%s%s%s\n", INDENT + 3, "", colour ? FAINT : "",
			    row->folded ? "" : "at ", text, colour ? PLAIN : "");
	}
	if (hint)
		text_format(out, "%*s%s%s%s\n", INDENT + 3, "", colour ? FAINT : "", hint,
			    colour ? PLAIN : "");
}

void record_to_text(const struct trace_record *record, bool colour, struct text *out)
{
	AUTO(text_free) struct text line = { 0 };

	add_message(record, &line);
	if (!line.length)
		return;
	AUTO_FREE char *printable = quote_printable(line.bytes, line.length);
	AUTO_FREE char *name = record->instance ? quote_string(record->instance) : NULL;
	AUTO_FREE char *tag = name ? xformat("[%s] ", name) : NULL;

	text_format(out, "%8.3f  %s%-8s%s %s%s\n", clock_seconds(record->time_ns),
		    colour ? styles[record->type].colour : "", styles[record->type].label,
		    colour ? PLAIN : "", or_empty(tag), printable);
	if (record->type != TRACE_FAULT || !record->fault.backtrace)
		return;
	add_backtrace(record->fault.backtrace, colour, out);
	if (record->fault.event->stack->unsupported)
		text_format(out, "%*s(no source frames: %s)\n", INDENT + 3, "",
			    record->fault.event->stack->unsupported);
}

size_t rates_to_table(const struct call_rates *calls, size_t max_lines, struct text *out)
{
	size_t lines = 1, without_failures = 0;

	text_format(out, "\033[7m%-24s%12s%10s%10s" PLAIN "\n", "call", "a second", "errors",
		    "faults");
	for (size_t i = 0; i < calls->rates.count && lines < max_lines; i++) {
		const struct call_rate *rate = &calls->rates.items[i];

		/* The last lines are reserved for calls with errors or faults, however rare. */
		if (!rate->errors && !rate->faults && ++without_failures > MAX_RATES)
			continue;
		text_format(out, "%-24s%12.0f%10" PRIu64 "%10" PRIu64 "\n", rate->call->name,
			    rate->per_second, rate->errors, rate->faults);
		lines++;
	}
	return lines;
}
