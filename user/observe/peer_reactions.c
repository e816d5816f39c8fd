#include "observe/peer_reactions.h"

#include "base/clock.h"
#include "base/hash.h"

#include <sys/param.h>

#define FIRST_SAMPLES 3 /* of a site; after these, one in each interval */
#define SAMPLE_INTERVAL (5 * SECOND)
#define MAX_SITES 4096
/* What a thread does later than this, once it has turned to other work, belongs to that work. */
#define SAME_WORK_TIME (50 * MILLISECOND)
#define TIMER_SLACK (100 * MILLISECOND)

/* One stack under one rule. */
struct site {
	uint64_t samples, latest_ns;
	uint64_t longest_wait_ns; /* that has ended */
};

struct reaction {
	struct meeting meeting;
	struct aftermath_entry *entry;
	struct sf_socket_call request;
};

static uint64_t site_of(const struct peer_rule *rule, const struct stack *stack)
{
	return hash_number(hash_number(HASH_START, (uintptr_t)rule), stack->id);
}

static bool may_report(struct peer_reactions *reactions, uint64_t key, uint64_t now)
{
	struct site *site = map_get(&reactions->sites, key);

	if (!site && reactions->sites.count == MAX_SITES)
		return false;
	if (!site)
		map_put(&reactions->sites, key, site = NEW(struct site));
	if (site->samples >= FIRST_SAMPLES && now < site->latest_ns + SAMPLE_INTERVAL)
		return false;
	site->samples++;
	site->latest_ns = now;
	return true;
}

struct meeting reactions_announce(struct peer_reactions *reactions, const struct peer_rule *rule,
				  const struct event *call, uint64_t time_ns, int error)
{
	struct meeting meeting = { .site = site_of(rule, call->stack), .rule = rule };
	struct event fault = *call;

	*rule->health = SF_HEALTH_FAULTED;
	if (!may_report(reactions, meeting.site, time_ns))
		return meeting;
	fault.type = EVENT_FAULT;
	fault.time_ns = time_ns;
	fault.sample_id = meeting.id = ++reactions->latest_id;
	fault.rule = rule->rule;
	fault.action = rule_action(rule->rule, 0);
	fault.action.result_kind = error ? RESULT_ERROR : RESULT_REAL;
	fault.action.result = -error;
	fault.fd_kind = SF_FD_SOCKET;
	reactions->sink.take(reactions->sink.context, &fault);
	return meeting;
}

struct aftermath_entry *reactions_new_entry(const struct event *call, const struct event *ending,
					    int error)
{
	const struct event fault = { .pid = ending->pid,
				     .tid = ending->tid,
				     .time_ns = ending->time_ns,
				     .call = call->call,
				     .rule = &(struct rule){ 0 },
				     .action = { RESULT_ERROR, .result = -error } };
	struct aftermath_entry *entry = aftermath_entry_new(&fault, NULL);

	entry->fd = call->on.fd;
	return entry;
}

/* A wait that the end of the faults cut short shows nothing if the site's others took as long. */
static void compare_with_site(struct site *site, struct aftermath_entry *entry)
{
	uint64_t longest = site->longest_wait_ns;

	if (entry->waited_ns == NEVER)
		return;
	if (entry->wait_end == WAIT_GAVE_UP || entry->wait_end == WAIT_ANSWERED)
		site->longest_wait_ns = MAX(longest, entry->waited_ns);
	if (entry->wait_end == WAIT_STILL_WAITING && longest &&
	    entry->waited_ns < longest + longest / 4 + TIMER_SLACK)
		entry->wait_end = WAIT_CUT_SHORT;
}

static void note_wait(struct peer_reactions *reactions, struct meeting meeting,
		      struct aftermath_entry *entry)
{
	struct site *site = map_get(&reactions->sites, meeting.site);

	if (site)
		compare_with_site(site, entry);
}

void reactions_report(struct peer_reactions *reactions, struct meeting meeting,
		      struct aftermath_entry *entry)
{
	note_wait(reactions, meeting, entry);

	AUTO(aftermath_summary_free)
	struct aftermath_summary summary = aftermath_entry_summarize(entry);
	const struct event event = { .type = EVENT_AFTERMATH,
				     .time_ns = clock_now(),
				     .sample_id = meeting.id,
				     .aftermath = &summary };

	if (meeting.id)
		reactions->sink.take(reactions->sink.context, &event);
	aftermath_entry_free(entry);
}

static void end_reaction(struct peer_reactions *reactions, pid_t tid)
{
	AUTO_FREE struct reaction *reaction = map_remove(&reactions->by_thread, tid);

	if (reaction)
		reactions_report(reactions, reaction->meeting, reaction->entry);
}

void reactions_follow(struct peer_reactions *reactions, struct meeting meeting,
		      struct aftermath_entry *entry, const struct sf_socket_call *request)
{
	const struct reaction reaction = { meeting, entry, *request };

	note_wait(reactions, meeting, entry);
	end_reaction(reactions, entry->tid);
	map_put(&reactions->by_thread, entry->tid, xmemdup(&reaction, sizeof(reaction)));
}

bool reactions_take_failed_retry(struct peer_reactions *reactions, pid_t tid,
				 const struct peer_rule *rule, const struct stack *stack)
{
	struct reaction *reaction = map_get(&reactions->by_thread, tid);

	if (!reaction || reaction->entry->faults > reaction->entry->retries ||
	    reaction->meeting.rule != rule ||
	    (stack && site_of(rule, stack) != reaction->meeting.site))
		return false;
	reaction->entry->faults++;
	return true;
}

/* A thread that has turned to other work calls the peer for that work, and does not retry. */
static bool turns_to_other_work(const struct aftermath_entry *entry, const struct event *sample,
				size_t log_length)
{
	enum sf_role role = sample->on.role;

	if (role == SF_ROLE_ACCEPT || role == SF_ROLE_WAIT_FOR_ANY)
		return true;
	return (role == SF_ROLE_SEND || role == SF_ROLE_RECEIVE) && !sample->on.socket &&
	       (sample->fd_kind == SF_FD_SOCKET || role == SF_ROLE_RECEIVE) &&
	       sample->fd_kind != SF_FD_FILE && entry->log.length == log_length;
}

static bool repeats(const struct sf_socket_call *request, const struct sf_socket_call *call)
{
	if (!(call->rules & request->rules))
		return false;
	if (call->role == SF_ROLE_CONNECT && request->role != SF_ROLE_CONNECT)
		return true;
	return call->role == request->role && call->site == request->site;
}

void reaction_add_sample(struct aftermath_entry *entry, struct sf_socket_call *request,
			 const struct event *sample)
{
	size_t log_length = entry->log.length;

	if (sample->returned) {
		entry->retry_worked |= entry->retries && entry->retry_is_possible &&
				       sample->on.rules & request->rules &&
				       sample->on.role == SF_ROLE_RECEIVE && sample->result > 0;
	} else if (entry->retry_is_possible && !entry->retry_worked &&
		   (sample->on.role == SF_ROLE_CONNECT || sample->on.role == SF_ROLE_SEND) &&
		   repeats(request, &sample->on)) {
		*request = sample->on;
		aftermath_entry_add_retry(entry, sample);
	} else if (entry->retry_is_possible || sample->time_ns < entry->start_ns + SAME_WORK_TIME) {
		aftermath_entry_add_call(entry, sample);
		entry->retry_is_possible &= !turns_to_other_work(entry, sample, log_length);
	}
}

static void end_reactions(struct peer_reactions *reactions, const struct event *exit, uint64_t now)
{
	VEC(pid_t) ended = { 0 };

	MAP_EACH(slot, &reactions->by_thread) {
		struct aftermath_entry *entry = ((struct reaction *)slot->value)->entry;

		if (exit ? entry->pid != exit->pid : now < entry->start_ns + REACTION_TIME)
			continue;
		if (exit)
			aftermath_entry_add_exit(entry, exit->wait_status);
		*VEC_ADD(&ended) = entry->tid;
	}
	VEC_EACH(tid, &ended)
		end_reaction(reactions, *tid);
	VEC_FREE(&ended);
}

void reactions_take(struct peer_reactions *reactions, const struct event *event)
{
	struct reaction *reaction = map_get(&reactions->by_thread, event->tid);

	if (event->type == EVENT_EXIT)
		end_reactions(reactions, event, 0);
	else if (reaction)
		reaction_add_sample(reaction->entry, &reaction->request, event);
}

void reactions_flush(struct peer_reactions *reactions, uint64_t now)
{
	end_reactions(reactions, NULL, now);
}

static void free_reaction(void *value)
{
	struct reaction *reaction = value;

	aftermath_entry_free(reaction->entry);
	free(reaction);
}

void reactions_free(struct peer_reactions *reactions)
{
	map_free(&reactions->by_thread, free_reaction);
	map_free(&reactions->sites, free);
}
