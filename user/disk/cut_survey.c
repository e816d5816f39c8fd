#include "disk/cut_survey.h"

#include "base/hash.h"
#include "disk/persistence.h"

#define SAMPLES 32

/* Its calls are sampled ever more thinly, since the middle one is known only at the end. */
struct surveyed_site {
	struct cut_site site;
	struct site_key key;
	uint64_t calls, changes, stride;
	struct cut_point samples[SAMPLES], last;
	size_t sample_count;
};

struct surveyed_call cut_survey_count(struct cut_survey *survey, const struct syscall *call,
				      const struct stack *stack)
{
	uint64_t identity = hash_number(hash_string(HASH_START, call->name), stack->id);
	struct surveyed_site *site = map_get(&survey->by_identity, identity);

	if (!stack->depth)
		return (struct surveyed_call){ 0 };
	if (!site) {
		site = NEW(struct surveyed_site);
		site->site.syscall = xstrdup(call->name);
		site->site.id = site->key.id = stack->id;
		site->stride = 1;
		map_put(&survey->by_identity, identity, site);
	}
	site_key_learn(&site->key, &stack->layout);
	return (struct surveyed_call){ site, .number = ++site->calls };
}

void cut_survey_enter(const struct file_log *log, struct surveyed_call *call)
{
	for (size_t i = 0; i < LOSS_VARIANTS; i++)
		call->states[i] = power_loss_state(log, power_loss_variant(i));
}

/* Reuses the memory of `point`. */
static void fill_point(struct cut_point *point, const struct surveyed_call *call, uint64_t order,
		       const char *path)
{
	free(point->path);
	point->path = copy_or_null(path);
	point->number = call->number;
	point->order = order;
	point->states.count = 0;
	for (size_t i = 0; i < LOSS_VARIANTS; i++)
		*VEC_ADD(&point->states) = call->states[i];
}

static void thin_samples(struct surveyed_site *site)
{
	for (size_t i = 1; i < SAMPLES / 2; i++) {
		struct cut_point unused = site->samples[i];

		site->samples[i] = site->samples[2 * i];
		site->samples[2 * i] = unused;
	}
	site->sample_count = SAMPLES / 2;
	site->stride *= 2;
}

/* The kernel looks for SIGKILL only between the pages of a write. 0 if there is just one. */
static uint64_t torn_length(uint64_t offset, uint64_t length)
{
	uint64_t first = offset / DISK_PAGE, last = (offset + length - 1) / DISK_PAGE;

	return last > first ? (first + last + 1) / 2 * DISK_PAGE - offset : 0;
}

void cut_survey_leave(struct cut_survey *survey, const struct surveyed_call *call,
		      const struct logged_call *logged, uint64_t result)
{
	struct surveyed_site *site = call->site;
	const struct file_call *args = &logged->call;
	const char *path = args->path || !logged->file ? args->path : logged->file->path;

	if (!site)
		return;
	if (!site->changes)
		*VEC_ADD(&survey->sites) = site;
	site->site.syncs = args->kind >= CALL_SYNC;
	fill_point(&site->last, call, ++survey->order, path);
	if (site->sample_count == SAMPLES)
		thin_samples(site);
	if (site->changes++ % site->stride == 0)
		fill_point(&site->samples[site->sample_count++], call, survey->order, path);
	if (args->kind == CALL_WRITE && !site->site.torn_length) {
		site->site.torn_length = torn_length(args->offset, result);
		fill_point(&site->site.torn, call, survey->order, path);
	}
}

void cut_survey_add_phase(struct cut_survey *survey, const struct file_log *log, const char *phase)
{
	struct cut_site *end = VEC_ADD(&survey->ends.list);
	struct surveyed_call moment = { 0 };

	end->phase = xstrdup(phase);
	cut_survey_enter(log, &moment);
	fill_point(VEC_ADD(&end->points), &moment, ++survey->order, NULL);
}

void cut_survey_finish(struct cut_survey *survey, struct cut_sites *out)
{
	VEC_EACH(entry, &survey->sites) {
		struct surveyed_site *site = *entry;
		struct text key = { 0 };

		site_key_print(&site->key, &key);
		site->site.key = text_take(&key);
		*VEC_ADD(&site->site.points) = site->samples[0];
		if (site->changes > 2)
			*VEC_ADD(&site->site.points) = site->samples[site->sample_count / 2];
		if (site->changes > 1)
			*VEC_ADD(&site->site.points) = site->last;
		*VEC_ADD(&out->list) = site->site;
	}
	VEC_EACH(end, &survey->ends.list)
		*VEC_ADD(&out->list) = *end;
}
