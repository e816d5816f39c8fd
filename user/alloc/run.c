#include "alloc/run.h"

#include "alloc/last_words.h"
#include "alloc/shim_file.h"
#include "run/phases.h"

#define WITH_WRITES SHIM_MARK_CALL ",write,writev"

struct alloc_run {
	struct alloc_sites sites;
	bool has_report;
	struct backtrace report;

	/* These stay in the init. */
	struct run *run;
	struct shim_table *table;
	struct programs programs;
	bool surveying, patching, report_is_certain;
};

static const struct codec_field run_fields[] = {
	OPTIONAL_AS(struct alloc_run, sites, "sites", &alloc_sites_codec),
	FLAGGED_AS(struct alloc_run, report, "report", &backtrace_codec, has_report),
	{ 0 },
};
static const struct codec run_codec = STRUCT_CODEC(struct alloc_run, run_fields);

static int open_run(struct run *run, struct error *err)
{
	struct alloc_run *own = run->recorder.extension;

	own->run = run;
	own->has_report = strcmp(run->spec->extension.only_calls, WITH_WRITES) == 0;
	own->table = shim_file_install(err) < 0 ? NULL : table_create(1, err);
	return own->table ? 0 : -1;
}

static int open_survey(struct run *run, struct error *err)
{
	struct alloc_run *own = run->recorder.extension;

	own->run = run;
	own->table = shim_file_install(err) < 0 ? NULL : table_create(SHIM_MAX_SITES, err);
	if (!own->table)
		return -1;
	own->surveying = own->patching = true;
	own->programs.not_covered = &run->recorder.details.not_covered;
	own->table->with_runtime = own->programs.with_runtime = run->spec->env->with_runtime;
	table_set_mode(own->table, SHIM_SURVEY);
	return 0;
}

static int apply(struct phase_context *context, size_t index, struct error *err)
{
	const struct fault *fault = &context->run->spec->faults->faults[index];
	struct alloc_run *own = context->run->recorder.extension;
	enum shim_function function = 0;

	while (fault->kind == FAULT_ALLOC && function < SHIM_FUNCTION_COUNT &&
	       strcmp(shim_function_names[function], or_empty(fault->alloc.function)) != 0)
		function++;
	if (fault->kind != FAULT_ALLOC || function == SHIM_FUNCTION_COUNT ||
	    !table_add(own->table, function, &fault->alloc.pattern, 0))
		return error_set(err, "\"%s\" is no failure of an allocation", fault_text(fault));
	own->patching = fault->alloc.patched;
	own->table->with_runtime = own->programs.with_runtime = fault->alloc.with_runtime;
	own->table->number = fault->alloc.number;
	own->table->lasting = fault->alloc.lasting;
	table_set_mode(own->table, SHIM_ARMED);
	return 0;
}

/* One more than `fired` has matched if a lasting fault would have failed more. */
static struct rule_counts count(const struct run *run, UNUSED size_t fault)
{
	const struct shim_table *table = ((struct alloc_run *)run->recorder.extension)->table;
	uint64_t fired = __atomic_load_n(&table->fired, __ATOMIC_RELAXED);

	return (struct rule_counts){ .fired = fired, .matched = fired + table->allocated_again };
}

static void end(struct run *run)
{
	struct alloc_run *own = run->recorder.extension;

	table_set_mode(own->table, SHIM_OFF);
	for (size_t i = 0; i < own->sites.list.count; i++)
		own->sites.list.items[i].calls = own->table->calls[i];
	programs_finish(&own->programs);
	own->surveying = own->patching = false;
}

static void learn_site(struct alloc_run *own, const struct event *mark)
{
	if (own->sites.list.count == SHIM_MAX_SITES)
		return;
	struct alloc_site *site = alloc_sites_learn(&own->sites, own->table, &own->programs, mark);

	if (site)
		site->in_service = own->run->stats->became_ready;
	if (site && own->run->spec->env->names_sites) {
		site->stack = backtrace_of_stack(mark->stack);
		backtrace_drop_shim(&site->stack);
	}
	if (own->sites.list.count < SHIM_MAX_SITES)
		return;
	table_set_mode(own->table, SHIM_COUNT);
	strings_take(own->programs.not_covered,
		     xformat("only the first %d allocation sites of a run were recorded",
			     SHIM_MAX_SITES));
}

static void record_hit(struct run_recorder *recorder, const struct event *mark)
{
	struct fault_hits *hits = recorder->details.hits.items;

	if (!recorder->details.hits.count || recorder->faulted)
		return;
	recorder->faulted = recorder->hand_over.tid = mark->tid;
	hits->process = copy_or_null(mark->comm);
	hits->stack = backtrace_of_stack(mark->stack);
}

/* The first write about memory, or else the first of all, since a message may come in pieces. */
static void record_write(struct alloc_run *own, const struct event *call)
{
	if (call->tid != own->run->recorder.faulted || own->report_is_certain)
		return;
	AUTO_FREE char *text = xstrndup(or_empty(call->text), call->text_length);

	own->report_is_certain = is_about_memory(text);
	if (own->report.frames.count && !own->report_is_certain)
		return;
	backtrace_free(&own->report);
	own->report = backtrace_of_stack(call->stack);
}

static void observe(void *data, const struct event *event)
{
	struct alloc_run *own = data;
	bool is_call = event->type == EVENT_CALL;
	uint64_t mark = is_call && event->returned ? event->args[0] : 0;

	if (is_call && !syscall_is_among(event->call, SHIM_MARK_CALL)) {
		record_write(own, event);
		return;
	}
	/* A program whose patch was begun cannot go on until that is finished. */
	if (own->patching || mark == SHIM_MARK_MAPPED)
		programs_take(&own->programs, event);
	if (mark == SHIM_MARK_UNKNOWN && own->surveying)
		learn_site(own, event);
	else if (mark == SHIM_MARK_FAILING)
		record_hit(&own->run->recorder, event);
}

void alloc_run_configure(struct run_spec *spec)
{
	const struct fault *fault = spec->faults->count ? spec->faults->faults : NULL;
	bool is_survey = spec->extension.open == open_survey;
	bool wants_report = fault && spec->record & RECORD_CALLS;

	if (fault && fault->kind == FAULT_ALLOC && fault->alloc.patched)
		spec->engine = RUN_ON_PTRACE;
	if (is_survey || (fault && spec->engine == RUN_ON_PTRACE))
		spec->record |= RECORD_CALLS | RECORD_STACKS;
	spec->extension = (struct run_extension){
		.codec = &run_codec,
		.observe = observe,
		.only_calls = wants_report ? WITH_WRITES : SHIM_MARK_CALL,
		.observes_to_end = true,
		.open = is_survey ? open_survey : open_run,
		.before_exec = shim_file_preload,
		.apply = apply,
		.count = count,
		.end = end,
	};
}

struct run_spec alloc_survey_spec(void)
{
	return (struct run_spec){ .engine = RUN_ON_PTRACE, .extension.open = open_survey };
}

const struct alloc_sites *alloc_surveyed_sites(const struct run_result *run)
{
	return &((const struct alloc_run *)run->extension)->sites;
}

const struct backtrace *alloc_report_stack(const struct run_result *run)
{
	const struct alloc_run *own = run->extension;

	return own->has_report ? &own->report : NULL;
}
