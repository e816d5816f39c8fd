#include "live/live.h"

#include "base/clock.h"
#include "base/map.h"
#include "live/output.h"
#include "live/throttle.h"
#include "observe/aftermath.h"
#include "stack/symbols.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#define TICK (50 * MILLISECOND)
#define AFTERMATH_WINDOW SECOND
#define MAX_STACKS 4096

struct live {
	struct trace_output output;
	struct throttle throttle; /* for text output only */
	struct sf_stats *stats;
	struct aftermath *aftermath;
	struct symbols *symbols;
	struct recovery recovery;
	struct counter_snapshot first, previous, latest;
	uint64_t next_tick_ns;
	uint64_t flush_after_ns; /* no aftermath window ends before this time */

	uint64_t faults;	    /* the id of the latest fault, or 0 */
	uint64_t *shared_fault_ids; /* may be NULL */
	uint64_t latest_fault_ns;
	bool latest_fault_shown;
	struct outcome_counts outcomes;
	struct map sampled; /* by sample_id: a struct fault_ref, until its aftermath comes */
	bool without_rates;
	struct map
		stacks; /* from a stack's id to the id of the first fault shown with that stack */
};

/* Shows a record with the current time. */
static void show_now(struct live *live, struct trace_record record)
{
	record.time_ns = clock_now() - live->first.time_ns;
	output_show(&live->output, &record);
}

static void show_event(struct live *live, enum trace_record_type type, const struct event *event)
{
	const struct trace_record record = { .type = type,
					     .time_ns = event->time_ns - live->first.time_ns,
					     .event = event };

	output_show(&live->output, &record);
}

static void show_fault(struct live *live, const struct event *event)
{
	const struct stack *stack = event->stack && event->stack->depth ? event->stack : NULL;
	AUTO(backtrace_free) struct backtrace backtrace = { 0 };
	struct trace_record record = { .type = TRACE_FAULT,
				       .time_ns = event->time_ns - live->first.time_ns,
				       .fault = { .id = live->faults, .event = event } };

	if (stack)
		record.fault.same_stack_as = (uintptr_t)map_get(&live->stacks, stack->id);
	if (stack && !record.fault.same_stack_as) {
		backtrace = symbolize_frames(live->symbols, stack->frames, stack->depth);
		record.fault.backtrace = &backtrace;
		if (!live->output.json && live->stacks.count < MAX_STACKS)
			map_put(&live->stacks, stack->id, (void *)(uintptr_t)live->faults);
	}
	output_show(&live->output, &record);
}

static void take_fault(struct live *live, const struct event *event)
{
	live->faults = live->shared_fault_ids
			       ? __atomic_add_fetch(live->shared_fault_ids, 1, __ATOMIC_RELAXED)
			       : live->faults + 1;
	live->latest_fault_ns = MAX(live->latest_fault_ns, event->time_ns);
	live->latest_fault_shown = live->output.json || event->sample_id ||
				   throttle_allow_fault(&live->throttle, event);
	if (!live->latest_fault_shown)
		return;
	show_fault(live, event);
	/*
	 * Loading a large program's symbols is slow, and under ptrace the thread was stopped
	 * meanwhile. Give the thread a full window from now.
	 */
	if (!event->sample_id && clock_now() > event->time_ns + 2 * TICK)
		live->flush_after_ns = clock_now() + AFTERMATH_WINDOW;
}

static bool is_crash(int wait_status)
{
	int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

	return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
	       signal == SIGFPE || signal == SIGTRAP || signal == SIGSYS;
}

/* Returns a new struct fault_ref for the latest fault, or NULL if that fault was not shown. */
static void *identify_fault(void *context, const struct event *event)
{
	const struct live *live = context;

	if (!live->latest_fault_shown)
		return NULL;
	struct fault_ref *fault = NEW(struct fault_ref);

	*fault = (struct fault_ref){
		.id = live->faults,
		.call = event->call,
		.error = event->action.result_kind == RESULT_ERROR ? (int)-event->action.result : 0,
		.path = copy_or_null(event->path),
		.pid = event->pid,
		.tid = event->tid,
	};
	return fault;
}

static void free_fault_ref(void *id)
{
	struct fault_ref *fault = id;

	if (fault)
		free(fault->path);
	free(fault);
}

static void count_outcome(struct outcome_counts *outcomes, const char *outcome)
{
	VEC_EACH(item, &outcomes->counts) {
		if (strcmp(item->outcome, outcome) == 0) {
			item->count++;
			return;
		}
	}
	*VEC_ADD(&outcomes->counts) = (struct outcome_count){ xstrdup(outcome), 1 };
}

/* `fault` is NULL if it was not shown. */
static void show_aftermath(struct live *live, const struct fault_ref *fault,
			   const struct aftermath_summary *summary)
{
	count_outcome(&live->outcomes, summary->outcome);
	if (fault)
		show_now(live, (struct trace_record){ .type = TRACE_AFTERMATH,
						      .aftermath = { fault, summary } });
}

static void report_aftermath(void *context, UNUSED pid_t tid, void *id,
			     struct aftermath_summary *summary)
{
	show_aftermath(context, id, summary);
}

/* The sampler follows its faults itself. */
static void take_sampled(struct live *live, const struct event *event)
{
	if (event->type == EVENT_FAULT) {
		take_fault(live, event);
		map_put(&live->sampled, event->sample_id, identify_fault(live, event));
		return;
	}
	struct fault_ref *fault = map_remove(&live->sampled, event->sample_id);

	if (fault)
		show_aftermath(live, fault, event->aftermath);
	free_fault_ref(fault);
}

static void take(void *context, const struct event *event)
{
	struct live *live = context;

	if (!live->stats || event->time_ns < live->first.time_ns || event->type == EVENT_SIGNAL)
		return;
	if (event->sample_id) {
		take_sampled(live, event);
		return;
	}
	if (event->type == EVENT_ERROR) {
		if (live->output.json || throttle_allow_error(&live->throttle, event))
			show_event(live, TRACE_ERROR, event);
		return;
	}
	if (event->type == EVENT_FAULT)
		take_fault(live, event);
	if (event->tid == live->recovery.spinning_tid)
		live->recovery.spinning_tid = 0;
	aftermath_take(live->aftermath, event);
	live->recovery.crashes +=
		live->faults && event->type == EVENT_EXIT && is_crash(event->wait_status);
	if (!event->call)
		show_event(live, TRACE_PROCESS, event);
}

static bool is_busy(void *context, pid_t tid)
{
	if (!thread_is_running(tid))
		return false;
	((struct live *)context)->recovery.spinning_tid = tid;
	return true;
}

int live_open(const struct live_settings *settings, struct live **out, struct error *err)
{
	struct live *live = *out = NEW(struct live);
	const struct aftermath_sink sink = { .report = report_aftermath,
					     .identify = identify_fault,
					     .is_busy = is_busy,
					     .context = live,
					     .free_id = free_fault_ref };

	live->aftermath = aftermath_new(sink, AFTERMATH_WINDOW);
	live->recovery.rules = settings->rules;
	live->without_rates = settings->without_rates;
	return output_open(&live->output, settings->path, settings->json, settings->owns_terminal,
			   err);
}

static void flush(void *context)
{
	output_refresh(&((struct live *)context)->output);
}

struct event_sink live_sink(struct live *live)
{
	return (struct event_sink){ take, flush, live };
}

bool live_wants_rates(const struct live *live)
{
	return !live->without_rates;
}

void live_start(struct live *live, struct sf_stats *stats, const char *root)
{
	live->recovery.stats = live->stats = stats;
	live->symbols = symbols_new(root);
	counter_snapshot_take(&live->first, stats);
	live->previous = live->first;
}

void live_join(struct live *live, const char *instance, uint64_t origin_ns, uint64_t *fault_ids)
{
	live->output.instance = instance;
	live->output.time_offset_ns = live->first.time_ns - origin_ns;
	live->shared_fault_ids = fault_ids;
}

static void end_second(struct live *live)
{
	uint64_t hidden = live->throttle.hidden_faults;

	if (hidden)
		show_now(live,
			 (struct trace_record){ .type = TRACE_HIDDEN, .hidden_faults = hidden });
	throttle_reset(&live->throttle);
	/* Renews the engine's quota of error samples. */
	memset(live->stats->samples, 0, sizeof(live->stats->samples));
	counter_snapshot_take(&live->latest, live->stats);
}

static void show_rates(struct live *live)
{
	AUTO(call_rates_free)
	struct call_rates calls = call_rates_between(&live->previous, &live->latest);
	const struct trace_rates rates = { live->latest.time_ns - live->previous.time_ns, &calls };

	if (calls.rates.count || !live->without_rates)
		show_now(live, (struct trace_record){ .type = TRACE_RATES, .rates = rates });
	live->previous = live->latest;
}

uint64_t live_tick(struct live *live)
{
	uint64_t now = clock_now();

	if (now < live->next_tick_ns)
		return live->next_tick_ns;
	live->stats->stacks = 0; /* renews the engine's quota of stacks */
	if (now >= live->flush_after_ns)
		aftermath_flush(live->aftermath, now);
	if (now - live->previous.time_ns >= SECOND) {
		end_second(live);
		show_rates(live);
	}
	output_refresh(&live->output);
	return live->next_tick_ns = now + TICK;
}

bool live_has_reader(const struct live *live)
{
	return !live->output.writer.error;
}

void live_faults_ended(struct live *live, const char *reason)
{
	recovery_end_faults(&live->recovery);
	if (live->recovery.rules->rules.count)
		show_now(live,
			 (struct trace_record){ .type = TRACE_FAULTS_ENDED, .end_reason = reason });
}

bool live_has_seen_enough(const struct live *live)
{
	uint64_t window_end = MAX(live->latest_fault_ns + AFTERMATH_WINDOW, live->flush_after_ns);

	return !live->faults || (!live->sampled.count && clock_now() > window_end + 2 * TICK &&
				 recovery_is_complete(&live->recovery));
}

static void show_recovery(struct live *live, const struct target_exit *target)
{
	AUTO(recovery_result_free)
	struct recovery_result result = recovery_assess(&live->recovery, target);

	show_now(live, (struct trace_record){ .type = TRACE_RECOVERY, .recovery = &result });
}

static void show_summary(struct live *live, const struct trace_totals *totals)
{
	AUTO(call_rates_free)
	struct call_rates calls = call_rates_between(&live->first, &live->latest);
	const struct trace_summary summary = { .totals = totals,
					       .dropped = live->output.writer.dropped,
					       .outcomes = &live->outcomes,
					       .calls = &calls };

	show_now(live, (struct trace_record){ .type = TRACE_SUMMARY, .summary = summary });
}

int live_finish(struct live *live, const struct target_exit *target,
		const struct trace_totals *totals, struct error *err)
{
	aftermath_flush(live->aftermath, NEVER);
	end_second(live);
	if (live->output.json)
		show_rates(live);
	/* Empty the buffer first, so that the last records are not dropped. */
	if (output_drain(&live->output, err) < 0)
		return -1;
	if (live->faults)
		show_recovery(live, target);
	show_summary(live, totals);
	return output_drain(&live->output, err);
}

void live_free(struct live *live)
{
	output_close(&live->output);
	throttle_reset(&live->throttle);
	aftermath_free(live->aftermath);
	symbols_free_at(&live->symbols);
	VEC_EACH(item, &live->outcomes.counts)
		free(item->outcome);
	VEC_FREE(&live->outcomes.counts);
	map_free(&live->stacks, NULL);
	map_free(&live->sampled, free_fault_ref);
	free(live);
}
