#include "generate.h"

#include "base/json_write.h"
#include "base/progress.h"
#include "client.h"
#include "exchange.h"
#include "prompt.h"
#include "report.h"
#include "tree.h"

#define BYTES_PER_TOKEN 4

struct generation {
	const struct gen_job *job;
	struct man_pages man_pages;
	struct server server;
	struct tree tree;
	VEC(struct exchange) tasks; /* those still to do */
	struct report report;
	struct progress progress;
};

static void generation_free(struct generation *generation)
{
	man_pages_close(&generation->man_pages);
	endpoint_free(&generation->server.endpoint);
	tree_close(&generation->tree);
	VEC_EACH(exchange, &generation->tasks)
		outcome_free(&exchange->outcome);
	VEC_FREE(&generation->tasks);
	report_free(&generation->report);
}

static int find_pages(struct generation *generation, struct call_set *found, struct error *err)
{
	const struct gen_job *job = generation->job;
	struct strings *no_page = &generation->report.no_page;
	bool has_text = false;

	if (man_pages_open(&generation->man_pages, job->man_dir, err) < 0)
		return -1;
	VEC_EACH(name, &job->calls) {
		const struct syscall *call = syscall_named(*name);

		if (!call)
			return syscall_error_unknown(*name, err);
		const char *page = man_pages_get(&generation->man_pages, call);
		AUTO_FREE char *excerpt = prompt_excerpt(job, page ? page : "");

		/*
		 * This reads the pages that the page refers to, so that their errors show up front.
		 */
		documented_results_of(&generation->man_pages, call);
		if (man_pages_check(&generation->man_pages, err) < 0)
			return -1;
		has_text |= *excerpt;
		if (page)
			call_set_add(found, call);
		else
			strings_add(no_page, *name);
	}
	if (no_page->count == job->calls.count) {
		AUTO_FREE char *names = strings_join(no_page, ", ");

		error_fill(err, ENOENT, "no manual page for %.200s%s", names,
			   strlen(names) > 200 ? "..." : "");
		return error_hint(err, MAN_PAGES_HINT);
	}
	if (has_text || !job->sections)
		return 0;
	error_fill(err, EINVAL, "--sections: no page has a section among \"%s\"", job->sections);
	return error_hint(err,
			  "give headings with commas between, such as \"RETURN VALUE,ERRORS\"");
}

static void want(struct generation *generation, struct task task)
{
	generation->report.wanted++;
	if (tree_has(generation->job, &task))
		generation->report.kept++;
	else
		VEC_ADD(&generation->tasks)->task = task;
}

/* Requests for one page are consecutive, so that the server still has the page cached. */
static void list_tasks(struct generation *generation, const struct call_set *calls)
{
	const struct gen_job *job = generation->job;

	CALL_SET_EACH(call, calls) {
		for (uint64_t run = 1; run <= job->runs; run++) {
			if (job->success)
				want(generation, (struct task){ call, RESULT_VALUE, run });
			if (job->error_code)
				want(generation, (struct task){ call, RESULT_ERROR, run });
		}
	}
}

static int save_outcome(struct generation *generation, const struct task *task,
			const struct outcome *outcome, struct error *err)
{
	const struct documented_results documented =
		documented_results_of(&generation->man_pages, task->call);
	AUTO_JSON struct json_object *entry =
		record_entry(generation->job, task, outcome, &documented);

	report_add(&generation->report, task, entry);

	size_t failed = json_count(generation->report.failures);
	AUTO_FREE char *note = failed ? xformat("%zu failed", failed) : NULL;

	progress_step(&generation->progress, note);
	return tree_save(&generation->tree, task, outcome, entry, err);
}

static int derive_all(struct generation *generation, struct error *err)
{
	VEC_EACH(exchange, &generation->tasks) {
		const struct task *task = &exchange->task;
		const struct documented_results documented =
			documented_results_of(&generation->man_pages, task->call);
		AUTO(outcome_free) struct outcome outcome = { 0 };

		for (int number = 1; number <= LAST_PUBLIC_ERRNO; number++)
			if (documented.errnos[number])
				*VEC_ADD(&outcome.list.values) =
					(struct fault_value){ task->call, RESULT_ERROR, -number };
		outcome.status = outcome.list.values.count ? STATUS_CLEAN : STATUS_EMPTY;
		if (save_outcome(generation, task, &outcome, err) < 0)
			return -1;
	}
	return 0;
}

static char *request_at(void *context, size_t index)
{
	struct generation *generation = context;
	struct exchange *exchange = &generation->tasks.items[index];

	return exchange_request(exchange, &generation->server,
				man_pages_get(&generation->man_pages, exchange->task.call));
}

static int take_reply(void *context, size_t index, const char *reply, const char *problem,
		      struct error *err)
{
	struct generation *generation = context;
	struct exchange *exchange = &generation->tasks.items[index];
	const char *page = man_pages_get(&generation->man_pages, exchange->task.call);

	if (!exchange_take(exchange, &generation->server, page, reply, problem))
		return CLIENT_SEND_AGAIN;
	return save_outcome(generation, &exchange->task, &exchange->outcome, err);
}

static void estimate_input(struct generation *generation)
{
	for (size_t i = 0; i < generation->tasks.count; i++) {
		AUTO_FREE char *request = request_at(generation, i);

		generation->report.estimated_input += strlen(request) / BYTES_PER_TOKEN;
	}
}

static void take_earlier(void *totals, struct json_object *entry)
{
	totals_add(totals, entry);
}

static int do_tasks(struct generation *generation, struct error *err)
{
	const struct client_work work = { generation->tasks.count, request_at, take_reply,
					  generation };
	struct report *report = &generation->report;

	tree_read_record(&generation->tree, take_earlier, &report->earlier);
	progress_start(&generation->progress, "generating", report->kept, report->wanted);
	int result = generation->job->offline ? derive_all(generation, err)
					      : client_run(&generation->server.endpoint,
							   generation->job, &work, err);

	progress_clear(&generation->progress);
	return result;
}

int generate(const struct gen_job *job, struct error *err)
{
	AUTO(generation_free)
	struct generation generation = {
		.job = job,
		.server = { .job = job, .dialect = dialect_first(job) },
		.report = { .job = job, .failures = json_new_array() },
	};
	bool asks = !job->offline && !job->dry_run;
	struct call_set calls = { 0 };
	int result = 0;

	if ((asks && endpoint_from_environment(&generation.server.endpoint, err) < 0) ||
	    find_pages(&generation, &calls, err) < 0 ||
	    (!job->dry_run && tree_open(&generation.tree, job, err) < 0))
		return -1;
	list_tasks(&generation, &calls);
	if (job->dry_run)
		estimate_input(&generation);
	else
		result = do_tasks(&generation, err);
	/* What was paid for is reported, even if the rest could not be done. */
	if (result == 0 || generation.progress.done > generation.report.kept)
		report_print(&generation.report);
	return result < 0 ? -1 : json_count(generation.report.failures) > 0;
}
