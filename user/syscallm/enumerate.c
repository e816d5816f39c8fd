#include "syscallm/enumerate.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/number.h"
#include "errorload/load_tree.h"

/* A value as it was read. */
struct requested_fault {
	size_t run;
	struct fault_value value;
	uint64_t invocation; /* 0 for all */
	uint64_t number;     /* from the id that it came with, or 0 */
	size_t position;
};

struct builder {
	const struct counts *counts;
	struct space_options options;
	struct space *space;
	VEC(struct requested_fault) requests;

	/* What was left out. */
	struct call_set unused, cut;
	uint64_t repeats, too_late, unplannable;
	char *first_unplannable;
};

/* The ids of one call in one run. */
struct numbering {
	struct map faults, numbers; /* those taken */
	uint64_t spread;	    /* the numbers up to this are of values */
	uint64_t last;
};

static size_t run_of(struct builder *builder, const char *directory)
{
	struct space *space = builder->space;
	size_t run = space->runs.count;

	if (!builder->options.keeps_dirs)
		directory = "";
	while (run--)
		if (strcmp(space->runs.items[run].directory, directory) == 0)
			return run;
	VEC_ADD(&space->runs)->directory = xstrdup(directory);
	return space->runs.count - 1;
}

static void add_request(struct builder *builder, struct requested_fault request)
{
	request.position = builder->requests.count;
	if (counts_of(builder->counts, request.value.call))
		*VEC_ADD(&builder->requests) = request;
	else
		call_set_add(&builder->unused, request.value.call);
}

/* Whether the rule says no more than a result, for every invocation or for one. */
static bool is_plain(const struct rule *rule)
{
	for (size_t i = 0; i < SF_ARGS; i++)
		if (rule->arg_mask[i])
			return false;
	return rule->result_kind != RESULT_REAL && !rule->signal && !rule_needs_ptrace(rule) &&
	       !rule->comm[0] && !rule->fd_kinds && !rule->has_site && !rule->paths.count &&
	       !rule->except.count && !rule_has_endpoints(rule) && !rule->condition &&
	       rule->probability == 1 && !rule->max_faults &&
	       (rule->first == rule->last ||
		(rule->first == 1 && rule->last == UINT64_MAX && rule->step == 1));
}

static uint64_t number_in_id(const char *id)
{
	const char *underscore = id ? strrchr(id, '_') : NULL;
	struct error ignored;
	uint64_t number = 0;

	if (!underscore || parse_decimal(underscore + 1, 1, INT64_MAX, &number, &ignored) < 0)
		return 0;
	return number;
}

static void take_file(void *context, const char *directory, struct errorload *file)
{
	struct builder *builder = context;
	size_t run = run_of(builder, directory);

	VEC_EACH(value, &file->values)
		add_request(builder, (struct requested_fault){ .run = run, .value = *value });
	VEC_EACH(group, &file->groups) {
		const struct rule *rule = &file->rules.rules.items[group->first];

		if (group->count > 1 || !is_plain(rule)) {
			if (!builder->unplannable++)
				builder->first_unplannable = xstrdup(rule->origin);
			continue;
		}
		CALL_SET_EACH(call, &rule->calls)
			add_request(
				builder,
				(struct requested_fault){
					.run = run,
					.value = { call, rule->result_kind, rule->result },
					.invocation = rule->first == rule->last ? rule->first : 0,
					.number = number_in_id(group->name),
				});
	}
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Within a call, values come first, in the order of reading. */
static int compare_requests(const void *left, const void *right)
{
	const struct requested_fault *a = left, *b = right;

	if (a->run != b->run)
		return ORDER(a->run, b->run);
	if (a->value.call != b->value.call)
		return ORDER(a->value.call, b->value.call);
	if (!a->invocation != !b->invocation)
		return a->invocation ? 1 : -1;
	return ORDER(a->position, b->position);
}

/* The last invocation that a rule can hit. */
static uint64_t last_invocation(struct builder *builder, const struct syscall *call)
{
	uint64_t count = counts_of(builder->counts, call);

	if (!builder->options.for_strace)
		return count -
		       (builder->counts->has_first_exec && syscall_is_among(call, "execve"));
	if (count <= STRACE_LAST_INVOCATION)
		return count;
	call_set_add(&builder->cut, call);
	return STRACE_LAST_INVOCATION;
}

static bool is_repeat(struct numbering *ids, const struct requested_fault *request)
{
	uint64_t hash = fault_value_hash(&request->value);
	uint64_t own = hash_number(hash, request->invocation);
	bool seen = map_get(&ids->faults, own) || map_get(&ids->faults, hash_number(hash, 0));

	map_put(&ids->faults, own, ids);
	return seen;
}

/* A single trial keeps the id that it came with, unless another has that. */
static uint64_t free_number(struct numbering *ids, uint64_t wanted)
{
	if (wanted <= ids->spread || map_get(&ids->numbers, wanted))
		wanted = ids->last + 1;
	map_put(&ids->numbers, wanted, ids);
	ids->last = wanted > ids->last ? wanted : ids->last;
	return wanted;
}

static void add_row(struct builder *builder, struct numbering *ids,
		    const struct requested_fault *request)
{
	uint64_t last = last_invocation(builder, request->value.call);
	struct space_row row = { request->run, request->value, 1, last, ids->spread + 1 };

	/* A repeated value keeps its numbers too, so that the later ones have SyscaLLM's ids. */
	if (!request->invocation)
		ids->last = ids->spread += counts_of(builder->counts, request->value.call);
	if (is_repeat(ids, request)) {
		builder->repeats++;
		return;
	}
	if (request->invocation > last) {
		builder->too_late++;
		return;
	}
	if (request->invocation) {
		row.invocation = request->invocation;
		row.count = 1;
		row.number = free_number(ids, request->number);
	}
	*VEC_ADD(&builder->space->rows) = row;
	builder->space->runs.items[row.run].size += row.count;
	builder->space->size += row.count;
}

static void numbering_free(struct numbering *ids)
{
	map_free(&ids->faults, NULL);
	map_free(&ids->numbers, NULL);
	*ids = (struct numbering){ 0 };
}

static int add_rows(struct builder *builder, struct error *err)
{
	AUTO(numbering_free) struct numbering ids = { 0 };

	VEC_SORT(&builder->requests, compare_requests);
	VEC_EACH(request, &builder->requests) {
		if (request > builder->requests.items &&
		    (request[-1].run != request->run ||
		     request[-1].value.call != request->value.call))
			numbering_free(&ids);
		add_row(builder, &ids, request);
		if (builder->space->size > INT64_MAX || ids.spread > INT64_MAX)
			return error_set(err, "there are more than 2^63 possible trials");
	}
	return 0;
}

static void warn_of_calls(struct strings *warnings, const char *what, const struct call_set *calls)
{
	AUTO(text_free) struct text names = { 0 };

	CALL_SET_EACH(call, calls)
		text_format(&names, "%s%s", names.length ? ", " : "", call->name);
	if (names.length)
		strings_take(warnings, xformat("%s: %s", what, names.bytes));
}

static void warn_of_count(struct strings *warnings, uint64_t count, const char *noun,
			  const char *why)
{
	if (count)
		strings_take(warnings, xformat("left out %" PRIu64 " %s%s%s", count, noun,
					       plural(count), why));
}

static void warn(const struct builder *builder, struct strings *warnings)
{
	AUTO_FREE char *rich =
		xformat(" with more than a result and one invocation, first %s; `sysfault campaign "
			"--faults` runs such rules as they are",
			builder->first_unplannable ? builder->first_unplannable : "");

	warn_of_calls(warnings, "left out, as the profile has no such call", &builder->unused);
	warn_of_calls(warnings, "strace cannot count past 65534, so later invocations are left out",
		      &builder->cut);
	warn_of_count(warnings, builder->repeats, "repeated fault", "");
	warn_of_count(warnings, builder->too_late, "rule", " for an invocation that never comes");
	warn_of_count(warnings, builder->unplannable, "rule", rich);
}

static void builder_free(struct builder *builder)
{
	VEC_FREE(&builder->requests);
	free(builder->first_unplannable);
}

int space_build(const char *faults, const struct counts *counts, struct space_options options,
		struct space *out, struct strings *warnings, struct error *err)
{
	AUTO(builder_free)
	struct builder builder = { .counts = counts, .options = options, .space = out };

	if (faults_walk(faults, (struct faults_sink){ take_file, &builder }, warnings, err) < 0 ||
	    add_rows(&builder, err) < 0)
		return -1;
	warn(&builder, warnings);
	if (out->size)
		return 0;
	error_fill(err, EINVAL, "%s: none of its faults fits the profile", faults);
	return error_hint(err, "`sysfault gen --profile FILE` makes faults for a profile's calls");
}

void space_free(struct space *space)
{
	VEC_EACH(run, &space->runs)
		free(run->directory);
	VEC_FREE(&space->runs);
	VEC_FREE(&space->rows);
}
