#include "experiment/targets.h"

#include "base/process.h"

#include <unistd.h>

int target_error(const struct experiment *experiment, size_t target, struct error *err)
{
	json_prefix_place(experiment->targets.items[target].place, err);
	return error_wrap(err, "%s", experiment->path);
}

static bool includes_sysfault(const struct attach_instance *instance)
{
	struct proc_stat info = { .parent = getpid() };

	if (instance->directory)
		return instance->holds_sysfault;
	while (!pids_have(&instance->pids, info.parent))
		if (!info.parent || !proc_stat_read(info.parent, &info))
			return false;
	return true;
}

static int check_instance(const struct attach_instance *instance, struct error *err)
{
	AUTO(attach_target_close) struct attach_target opened = { 0 };

	if (attach_instance_open(instance, &opened, err) < 0)
		return -1;
	if (!includes_sysfault(instance))
		return 0;
	error_fill(err, EINVAL, "%s includes sysfault, whose probes would get the faults too",
		   instance->label);
	return error_hint(err, "run the experiment from outside its targets");
}

int target_check(const struct experiment *experiment, size_t target,
		 const struct attach_instances *instances, struct error *err)
{
	if (!instances->list.count) {
		*err = instances->why_none;
		return target_error(experiment, target, err);
	}
	VEC_EACH(instance, &instances->list)
		if (check_instance(instance, err) < 0)
			return target_error(experiment, target, err);
	return 0;
}

int targets_watch(struct experiment_state *state, struct error *err)
{
	VEC_EACH(target, &state->experiment->targets) {
		struct instance_feed *feed = &VEC_ADD(&state->targets)->feed;

		if (instance_feed_start(&target->selector, feed, err) < 0)
			return -1;
		if (workers_watch(&state->workers, feed->fd) < 0)
			return error_sys(err, "cannot watch for restarts");
	}
	return 0;
}

static void note_ends(struct experiment_state *state, struct target_state *target)
{
	for (size_t i = 0; i < target->identities.count; i++) {
		struct instance_history *history =
			&state->result->instances.items[target->histories.items[i]];

		if (history->ended ||
		    attach_instances_find(&target->instances, target->identities.items[i]))
			continue;
		history->ended = true;
		history->end_ns = state_now(state);
		view_line(&state->view, history->end_ns, TONE_PLAIN, "target", "%s: %s has exited",
			  history->target, history->name);
	}
}

static void note_starts(struct experiment_state *state, struct target_state *target,
			const char *name)
{
	VEC_EACH(instance, &target->instances.list) {
		if (strings_find(&target->identities, instance->identity) >= 0)
			continue;
		strings_add(&target->identities, instance->identity);
		*VEC_ADD(&target->histories) = state->result->instances.count;
		*VEC_ADD(&state->result->instances) = (struct instance_history){
			.target = xstrdup(name),
			.name = xstrdup(instance->name),
			.start_ns = target->is_listed ? state_now(state) : 0,
		};
		view_line(&state->view, state_now(state), TONE_PLAIN, "target", "%s: %s%s", name,
			  instance->label, target->is_listed ? " has started" : "");
	}
}

/* Returns whether more may have come. */
static bool receive(struct experiment_state *state, size_t index)
{
	struct target_state *target = &state->targets.items[index];
	const char *name = state->experiment->targets.items[index].name;
	struct error err = { 0 };
	enum feed_result got = instance_feed_read(&target->feed, &target->instances, &err);

	if (got == FEED_ENDED)
		instance_feed_stop(&target->feed);
	if (got == FEED_NOTHING || state->result->aborted)
		return got == FEED_LIST || got == FEED_ERROR;
	if (got == FEED_ERROR && target->is_listed) {
		state_warn(state, "target %s: %s", name, err.message);
		return true;
	}
	if (got != FEED_LIST ? target_error(state->experiment, index, &err)
			     : !target->is_listed && target_check(state->experiment, index,
								  &target->instances, &err) < 0) {
		state_fail(state, &err);
		return false;
	}
	note_ends(state, target);
	note_starts(state, target, name);
	target->is_listed = true;
	return true;
}

void targets_receive(struct experiment_state *state)
{
	for (size_t i = 0; i < state->targets.count; i++)
		while (state->targets.items[i].feed.pid && receive(state, i))
			;
}

bool targets_are_listed(const struct experiment_state *state)
{
	VEC_EACH(target, &state->targets)
		if (!target->is_listed)
			return false;
	return true;
}

void targets_free(struct experiment_state *state)
{
	VEC_EACH(target, &state->targets) {
		instance_feed_stop(&target->feed);
		attach_instances_free(&target->instances);
		strings_free(&target->identities);
		VEC_FREE(&target->histories);
	}
	VEC_FREE(&state->targets);
}
