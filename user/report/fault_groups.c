#include "report/fault_groups.h"

#include "base/hash.h"
#include "model/place.h"

#include <sys/param.h>

#define MAX_OPERANDS 5
#define MAX_REACTIONS 8 /* beyond these, aftermaths with the same steps are one reaction */
#define SERIOUS 6	/* the severity of "exited" */

/* The least serious first. */
static const char *const steps[] = { "went_on", "closed", "logged", "retried",	     "gave_up",
				     "waited",	"exited", "spun",   "still_waiting", "crashed" };

/* An interpreter's own frames change as it optimizes the code, so they tell no stacks apart. */
static uint64_t hash_stack(uint64_t hash, const struct backtrace *stack)
{
	bool has_source = false;

	VEC_EACH(frame, &stack->frames)
		has_source |= frame_is_interpreted(frame);
	VEC_EACH(frame, &stack->frames) {
		if (has_source && !frame_is_interpreted(frame))
			continue;
		hash = hash_string(hash, or_empty(frame->module));
		hash = hash_string(hash, or_empty(frame->function));
		hash = hash_number(hash, has_source && frame->line ? frame->line : frame->offset);
	}
	return hash;
}

static uint64_t key_of(const char *target, const struct saved_fault *fault)
{
	const char *parts[] = { target, fault->rule, fault->syscall, fault->error };
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		hash = hash_string(hash, or_empty(parts[i]));
	return hash_stack(hash, &fault->stack);
}

static void add_operand(struct fault_group *group, const char *operand)
{
	if (!operand || strings_find(&group->operands, operand) >= 0)
		return;
	if (group->operands.count < MAX_OPERANDS)
		strings_add(&group->operands, operand);
	else
		group->more_operands = true;
}

size_t fault_groups_add(struct fault_groups *groups, const char *target,
			const struct saved_fault *fault)
{
	uint64_t key = key_of(target, fault);
	size_t number = (uintptr_t)map_get(&groups->indexes, key);

	if (!number) {
		*VEC_ADD(&groups->list) = (struct fault_group){
			.target = target,
			.syscall = xstrdup(fault->syscall),
			.rule = xstrdup(fault->rule),
			.error = copy_or_null(fault->error),
			.comm = copy_or_null(fault->comm),
			.stack = backtrace_copy(&fault->stack),
			.first_ns = fault->time_ns,
		};
		number = groups->list.count;
		map_put(&groups->indexes, key, (void *)(uintptr_t)number);
	}

	struct fault_group *group = &groups->list.items[number - 1];

	*VEC_ADD(&group->times_ns) = fault->time_ns;
	group->first_ns = MIN(group->first_ns, fault->time_ns);
	group->last_ns = MAX(group->last_ns, fault->time_ns);
	group->sampled |= fault->sampled;
	add_operand(group, fault->address ? fault->address : fault->path);
	return number - 1;
}

static unsigned severity_of(const struct saved_aftermath *aftermath)
{
	unsigned severity = 0;

	for (unsigned i = 0; i < COUNT_OF(steps); i++)
		if (strings_find(&aftermath->steps, steps[i]) >= 0 &&
		    (i != SERIOUS || aftermath->status))
			severity = i;
	return severity;
}

static struct reaction *reaction_for(struct fault_group *group,
				     const struct saved_aftermath *aftermath)
{
	uint64_t coarse =
		hash_number(hash_strings(HASH_START, &aftermath->steps), aftermath->status);
	uint64_t fine = hash_without_digits(coarse, aftermath->summary);
	uint64_t key = group->reactions.count < MAX_REACTIONS ? fine : coarse;

	VEC_EACH(known, &group->reactions)
		if (known->key == fine || known->key == key)
			return known;

	struct reaction *reaction = VEC_ADD(&group->reactions);

	*reaction = (struct reaction){ .key = key,
				       .outcome = xstrdup(aftermath->outcome),
				       .summary = xstrdup(aftermath->summary),
				       .severity = severity_of(aftermath) };
	return reaction;
}

void fault_group_add_aftermath(struct fault_group *group, const struct saved_aftermath *aftermath)
{
	struct reaction *reaction = reaction_for(group, aftermath);
	uint64_t wait_ms = MAX(aftermath->gave_up_ms,
			       MAX(aftermath->still_waiting_ms, aftermath->answered_ms));

	reaction->count++;
	reaction->varies |= strcmp(reaction->summary, aftermath->summary) != 0;
	if (wait_ms <= reaction->wait_ms)
		return;
	reaction->wait_ms = wait_ms;
	free(reaction->summary);
	reaction->summary = xstrdup(aftermath->summary);
}

static int larger_first(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int compare_reactions(const void *one, const void *other)
{
	const struct reaction *a = one, *b = other;

	return larger_first(a->severity, b->severity) ?: larger_first(a->count, b->count) ?: strcmp(a->summary, b->summary);
}

/* A serious reaction counts most, then a line that the user can open, then any other reaction. */
static uint64_t rank_of(const struct fault_group *group)
{
	const struct frame *place = fault_group_place(group);
	unsigned severity = group->reactions.count ? group->reactions.items[0].severity : 0;
	unsigned known = !place ? 0 : frame_origin(place) == ORIGIN_OWN ? 2 : 1;

	return ((severity >= SERIOUS ? severity : 0) * 3 + known) * COUNT_OF(steps) + severity;
}

static int compare_groups(const void *one, const void *other)
{
	const struct fault_group *a = one, *b = other;

	return larger_first(rank_of(a), rank_of(b)) ?: larger_first(a->times_ns.count, b->times_ns.count) ?: larger_first(b->first_ns, a->first_ns);
}

void fault_groups_sort(struct fault_groups *groups)
{
	map_free(&groups->indexes, NULL);
	VEC_EACH(group, &groups->list)
		VEC_SORT(&group->reactions, compare_reactions);
	VEC_SORT(&groups->list, compare_groups);
}

void fault_groups_free(struct fault_groups *groups)
{
	VEC_EACH(group, &groups->list) {
		free(group->syscall);
		free(group->rule);
		free(group->error);
		free(group->comm);
		strings_free(&group->operands);
		backtrace_free(&group->stack);
		VEC_FREE(&group->times_ns);
		VEC_EACH(reaction, &group->reactions) {
			free(reaction->outcome);
			free(reaction->summary);
		}
		VEC_FREE(&group->reactions);
	}
	VEC_FREE(&groups->list);
	map_free(&groups->indexes, NULL);
}

bool reaction_is_serious(const struct reaction *reaction)
{
	return reaction->severity >= SERIOUS;
}

const struct frame *fault_group_place(const struct fault_group *group)
{
	return backtrace_place(&group->stack);
}

char *fault_group_call_text(const struct fault_group *group)
{
	struct text text = { 0 };

	text_add(&text, group->syscall);
	if (group->operands.count)
		text_format(&text, "(%s%s)", group->operands.items[0],
			    group->operands.count > 1 ? " and others" : "");
	if (group->error)
		text_format(&text, " = %s", group->error);
	return text_take(&text);
}

char *fault_group_count_text(const struct fault_group *group)
{
	return xformat("%zu %s%s", group->times_ns.count, group->sampled ? "sample" : "fault",
		       plural(group->times_ns.count));
}

char *reaction_text(const struct reaction *reaction)
{
	if (reaction->count == 1)
		return xstrdup(reaction->summary);
	return xformat("%s (%" PRIu64 " %s)", reaction->summary, reaction->count,
		       reaction->varies ? "like this" : "times");
}
