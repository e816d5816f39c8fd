#include "live/live.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "live/output.h"
#include "live/rates.h"
#include "observe/aftermath.h"
#include "stack/symbols.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#define TICK (50 * MILLISECOND)
#define AFTERMATH_WINDOW SECOND
#define MAX_FAULTS_PER_SECOND 10 /* as many as a person can read */
#define MAX_SIMILAR_PER_SECOND 3
#define MAX_STACKS 4096

struct live {
	struct trace_output output;
	struct sf_stats *stats;
	struct aftermath *aftermath;
	struct symbols *symbols;
	struct recovery recovery;
	struct counter_snapshot first, previous, latest;
	uint64_t next_tick_ns, flush_after_ns;

	uint64_t faults, latest_fault_ns;
	struct json_object *fault; /* the record of the fault at hand, if it is shown */
	struct json_object *outcomes;
	struct map stacks; /* the fault that each was first shown with */

	/* In this second. */
	uint64_t shown, hidden;
	struct map kinds; /* how often each kind of fault or error came */
};

static void put_time(const struct live *live, struct json_object *record)
{
	json_put_real(record, "time", clock_seconds(clock_now() - live->first.time_ns), 6);
}

static struct json_object *new_record(const struct live *live, const char *type)
{
	struct json_object *record = json_new_object();

	json_put_string(record, "type", type);
	put_time(live, record);
	return record;
}

static void show(struct live *live, struct json_object *record)
{
	output_show(&live->output, record);
	json_object_put(record);
}

static struct json_object *record_of(const struct live *live, const struct event *event)
{
	struct json_object *record = event_to_json(event, live->first.time_ns);
	int arg = event->fd_kind ? syscall_find_arg(event->call, "fd") : -1;

	if (arg >= 0)
		json_put_int(record, "descriptor", (int)event->args[arg]);
	return record;
}

static void put_stack(struct live *live, struct json_object *record, const struct stack *stack)
{
	uintptr_t earlier = (uintptr_t)map_get(&live->stacks, stack->id);

	if (earlier) {
		json_put_u64(record, "stack_as", earlier);
		return;
	}
	AUTO(backtrace_free)
	struct backtrace frames = symbolize_frames(live->symbols, stack->frames, stack->depth);

	json_put(record, "stack", codec_encode(&backtrace_codec, &frames));
	if (!live->output.json && live->stacks.count < MAX_STACKS)
		map_put(&live->stacks, stack->id, (void *)(uintptr_t)live->faults);
}

/* Counts the key for this second, and returns how often it came before. */
static uintptr_t count_kind(struct live *live, uint64_t key)
{
	uintptr_t earlier = (uintptr_t)map_get(&live->kinds, key);

	map_put(&live->kinds, key, (void *)(earlier + 1));
	return earlier;
}

static bool has_room_for(struct live *live, const struct event *fault)
{
	uint64_t kind = hash_number(HASH_START, fault->stack ? fault->stack->id : 0);

	kind = hash_string(hash_string(kind, fault->rule->text), fault->path ? fault->path : "");
	return live->shown < MAX_FAULTS_PER_SECOND &&
	       count_kind(live, kind) < MAX_SIMILAR_PER_SECOND;
}

static void take_fault(struct live *live, const struct event *event)
{
	json_object_put(TAKE(live->fault));
	live->faults++;
	live->latest_fault_ns = event->time_ns;
	if (!live->output.json && !has_room_for(live, event)) {
		live->hidden++;
		return;
	}
	live->shown++;
	live->fault = record_of(live, event);
	json_put_u64(live->fault, "id", live->faults);
	if (event->stack && event->stack->depth)
		put_stack(live, live->fault, event->stack);
	output_show(&live->output, live->fault);
	/* Reading a large program's symbols takes long, and under ptrace its thread stood still. */
	if (clock_now() > event->time_ns + 2 * TICK)
		live->flush_after_ns = clock_now() + AFTERMATH_WINDOW;
}

/* Each second, a person is shown a few different files for each call and errno. */
static void take_error(struct live *live, const struct event *event)
{
	uint64_t kind = hash_number(hash_string(HASH_START, event->call->name), event->result);
	const char *operand = event->address ? event->address : event->path;

	if (live->output.json || (!count_kind(live, hash_string(kind, operand ? operand : "")) &&
				  count_kind(live, kind) < MAX_SIMILAR_PER_SECOND))
		show(live, record_of(live, event));
}

static bool is_crash(int wait_status)
{
	int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

	return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
	       signal == SIGFPE || signal == SIGTRAP || signal == SIGSYS;
}

static void take(void *context, const struct event *event)
{
	struct live *live = context;

	if (!live->stats || event->time_ns < live->first.time_ns || event->type == EVENT_SIGNAL)
		return;
	if (event->type == EVENT_ERROR) {
		take_error(live, event);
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
		show(live, record_of(live, event));
}

static void *identify_fault(void *context, UNUSED const struct event *fault)
{
	return json_object_get(((struct live *)context)->fault);
}

static void free_fault(void *id)
{
	json_object_put(id);
}

static void report_aftermath(void *context, UNUSED pid_t tid, void *id,
			     struct aftermath_summary *summary)
{
	struct json_object *fault = id;
	AUTO_JSON struct json_object *encoded = codec_encode(&aftermath_summary_codec, summary);
	static const char *const repeated[] = { "syscall", "errno", "path", "pid", "tid" };
	struct live *live = context;
	const char *outcome = json_text(encoded, "outcome");

	json_put_u64(live->outcomes, outcome, json_number(live->outcomes, outcome) + 1);
	if (!fault)
		return;
	struct json_object *record = new_record(live, "aftermath");

	json_put_u64(record, "fault", json_number(fault, "id"));
	for (size_t i = 0; i < COUNT_OF(repeated); i++)
		if (json_child(fault, repeated[i]))
			json_put(record, repeated[i],
				 json_object_get(json_child(fault, repeated[i])));
	json_object_object_foreach(encoded, key, value) {
		json_put(record, key, json_object_get(value));
	}
	show(live, record);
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
	const struct aftermath_sink sink = { report_aftermath, identify_fault, is_busy, live,
					     free_fault };

	live->aftermath = aftermath_new(sink, AFTERMATH_WINDOW);
	live->outcomes = json_new_object();
	live->recovery.rules = settings->rules;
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

void live_start(struct live *live, struct sf_stats *stats, const char *root)
{
	live->recovery.stats = live->stats = stats;
	live->symbols = symbols_new(root);
	counter_snapshot_take(&live->first, stats);
	live->previous = live->first;
}

static void end_second(struct live *live)
{
	if (live->hidden) {
		struct json_object *hidden = new_record(live, "hidden");

		json_put_u64(hidden, "faults", live->hidden);
		show(live, hidden);
	}
	live->shown = live->hidden = 0;
	map_free(&live->kinds, NULL);
	memset(live->stats->samples, 0, sizeof(live->stats->samples));
	counter_snapshot_take(&live->latest, live->stats);
}

static void show_rates(struct live *live)
{
	struct json_object *record = new_record(live, "rates");

	json_put_real(record, "seconds",
		      clock_seconds(live->latest.time_ns - live->previous.time_ns), 3);
	json_put(record, "calls", rates_between(&live->previous, &live->latest));
	show(live, record);
	live->previous = live->latest;
}

uint64_t live_tick(struct live *live)
{
	uint64_t now = clock_now();

	if (now < live->next_tick_ns)
		return live->next_tick_ns;
	live->stats->stacks = 0;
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

void live_faults_ended(struct live *live, const char *why)
{
	if (!live->recovery.rules->rules.count)
		return;
	struct json_object *record = new_record(live, "faults_ended");

	json_put_string(record, "ended", why);
	show(live, record);
}

bool live_has_seen_enough(const struct live *live)
{
	return !live->faults ||
	       (clock_now() > MAX(live->latest_fault_ns + AFTERMATH_WINDOW, live->flush_after_ns) +
				      2 * TICK &&
		recovery_is_complete(&live->recovery));
}

int live_finish(struct live *live, const struct target_exit *target, struct json_object *summary,
		struct error *err)
{
	AUTO_JSON struct json_object *last = summary;

	aftermath_flush(live->aftermath, NEVER);
	end_second(live);
	if (live->output.json)
		show_rates(live);
	/* First, so that the last records find room. */
	if (output_drain(&live->output, err) < 0)
		return -1;
	if (live->faults) {
		struct json_object *record = new_record(live, "recovery");

		recovery_assess(&live->recovery, target, record);
		show(live, record);
	}
	put_time(live, last);
	json_put_u64(last, "dropped", live->output.writer.dropped);
	json_put(last, "outcomes", json_object_get(live->outcomes));
	json_put(last, "calls", rates_between(&live->first, &live->latest));
	output_show(&live->output, last);
	return output_drain(&live->output, err);
}

void live_free(struct live *live)
{
	output_close(&live->output);
	aftermath_free(live->aftermath);
	symbols_free_at(&live->symbols);
	json_object_put(live->fault);
	json_object_put(live->outcomes);
	map_free(&live->stacks, NULL);
	map_free(&live->kinds, NULL);
	free(live);
}
