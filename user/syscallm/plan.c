#include "syscallm/plan.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/progress.h"
#include "errorload/man_errnos.h"

struct pipeline {
	const struct space *space;
	const struct pipeline_options *options;
	struct man_pages *man_pages;
	struct plan_output *output;
	struct pipeline_counts *totals;
	struct progress progress;

	const struct space_row *row; /* only ever moves on */
	uint64_t row_start;	     /* the index of its first trial */
	const struct syscall *call;  /* that `results` is about */
	struct documented_results results;
};

/* Trials that are sampled together. */
struct stratum {
	const char *directory;
	uint64_t size, wanted;
};

static bool is_sampled(const struct pipeline_options *options)
{
	return options->sample || options->margin > 0;
}

static uint64_t wanted_of(const struct pipeline_options *options, uint64_t size)
{
	if (options->margin > 0)
		return sample_size(size, options->confidence, options->margin);
	return options->sample && options->sample < size ? options->sample : size;
}

static char *parent_of(const char *directory)
{
	size_t length = path_last(directory) - directory;

	return xstrndup(directory, length - (length > 0));
}

/* The size of the smallest run beside this one. */
static uint64_t smallest_beside(const struct space *space, const struct space_run *run)
{
	AUTO_FREE char *parent = parent_of(run->directory);
	uint64_t smallest = run->size;

	VEC_EACH(other, &space->runs) {
		AUTO_FREE char *other_parent = parent_of(other->directory);

		if (other->size && other->size < smallest && strcmp(parent, other_parent) == 0)
			smallest = other->size;
	}
	return smallest;
}

static size_t stratum_count(const struct pipeline *pipeline)
{
	return pipeline->options->per_run ? pipeline->space->runs.count : 1;
}

static struct stratum stratum_at(const struct pipeline *pipeline, size_t index)
{
	const struct pipeline_options *options = pipeline->options;
	const struct space *space = pipeline->space;
	const struct space_run *run = &space->runs.items[index];

	if (!options->per_run)
		return (struct stratum){ "", space->size, wanted_of(options, space->size) };
	if (!run->size || !is_sampled(options))
		return (struct stratum){ run->directory, run->size, run->size };
	return (struct stratum){ run->directory, run->size,
				 wanted_of(options, smallest_beside(space, run)) };
}

static int write_trial(struct pipeline *pipeline, uint64_t index, struct error *err)
{
	const struct pipeline_options *options = pipeline->options;

	while (index - pipeline->row_start >= pipeline->row->count)
		pipeline->row_start += pipeline->row++->count;

	const struct space_row *row = pipeline->row;
	struct planned_trial trial = {
		.directory = pipeline->space->runs.items[row->run].directory,
		.value = row->value,
		.invocation = row->invocation + (index - pipeline->row_start),
		.number = row->number + (index - pipeline->row_start),
		.is_random = options->baseline != RANDOM_NONE,
	};
	/* Seeded by the id, so that a trial has the same value in a sample of any size. */
	uint64_t seed = hash_string(hash_number(HASH_START, options->seed), trial.directory);

	seed = hash_number(hash_string(seed, row->value.call->name), trial.number);
	random_value_draw(options->baseline, seed, &trial.value);
	if (pipeline->call != row->value.call) {
		pipeline->call = row->value.call;
		pipeline->results = documented_results_of(pipeline->man_pages, pipeline->call);
	}
	trial.documented = documented_classify(&pipeline->results, &trial.value);
	pipeline->totals->marks[trial.documented]++;
	progress_step(&pipeline->progress, NULL);
	return plan_output_add(pipeline->output, &trial, err);
}

static int write_stratum(struct pipeline *pipeline, const struct stratum *stratum, uint64_t start,
			 struct error *err)
{
	uint64_t seed =
		hash_string(hash_number(HASH_START, pipeline->options->seed), stratum->directory);
	AUTO(sampler_free) struct sampler sampler = { 0 };
	AUTO_FREE char *parent = parent_of(stratum->directory);

	sampler_start(&sampler, stratum->size, stratum->wanted, seed);
	for (uint64_t index = 0; sampler_next(&sampler, &index);)
		if (write_trial(pipeline, start + index, err) < 0)
			return -1;
	if (!stratum->wanted || !is_sampled(pipeline->options))
		return 0;
	return plan_output_sample_size(pipeline->output, parent, stratum->wanted, err);
}

/* Every check is made before anything is written. */
static int open_output(struct pipeline *pipeline, struct error *err)
{
	const struct pipeline_options *options = pipeline->options;
	uint64_t total = 0;

	for (size_t i = 0; i < stratum_count(pipeline); i++)
		total += stratum_at(pipeline, i).wanted;
	if (total > PLAN_LIMIT) {
		error_fill(err, E2BIG, "%" PRIu64 " trials are more than the limit of %" PRIu64,
			   total, PLAN_LIMIT);
		return error_hint(err, "draw fewer with --sample N or --margin PERCENT");
	}
	VEC_EACH(run, &pipeline->space->runs)
		if (plan_output_check_dir(pipeline->output, run->directory, err) < 0)
			return -1;

	AUTO_FREE char *note =
		xformat("%" PRIu64 " of %" PRIu64 " possible trials, seed %" PRIu64 "%s", total,
			pipeline->space->size, options->seed,
			options->baseline ? ", with random values" : "");

	if (plan_output_open(pipeline->output, note, err) < 0)
		return -1;
	/* A bar would run into a plan that goes to the terminal too. */
	if (strcmp(pipeline->output->path, "-") != 0)
		progress_start(&pipeline->progress, "planning", 0, total);
	return 0;
}

int pipeline_run(const struct space *space, const struct pipeline_options *options,
		 struct man_pages *man_pages, struct plan_output *output,
		 struct pipeline_counts *totals, struct error *err)
{
	struct pipeline pipeline = { .space = space,
				     .options = options,
				     .man_pages = man_pages,
				     .output = output,
				     .totals = totals,
				     .row = space->rows.items };
	int result = open_output(&pipeline, err);
	uint64_t start = 0;

	for (size_t i = 0; result == 0 && i < stratum_count(&pipeline); i++) {
		const struct stratum stratum = stratum_at(&pipeline, i);

		result = write_stratum(&pipeline, &stratum, start, err);
		start += stratum.size;
	}
	progress_clear(&pipeline.progress);
	return result < 0 || man_pages_check(man_pages, err) < 0 ? -1
								 : plan_output_finish(output, err);
}
