#include "report.h"

#include "base/json_write.h"
#include "base/quote.h"

#include <stdio.h>
#include <sys/param.h>

#define ASSUMED_REPLY_TOKENS 300

void totals_add(struct totals *totals, struct json_object *entry)
{
	struct json_object *values = json_child(entry, "values");

	for (enum status status = 0; status < STATUS_COUNT; status++)
		totals->statuses[status] +=
			strcmp(json_text(entry, "status"), status_name(status)) == 0;
	totals->values += json_count(values);
	for (size_t i = 0; i < json_count(values); i++)
		totals->documented += json_flag(json_at(values, i), "documented");
	totals->input_tokens += json_number(entry, "input_tokens");
	totals->output_tokens += json_number(entry, "output_tokens");
}

void report_add(struct report *report, const struct task *task, struct json_object *entry)
{
	totals_add(task->kind == RESULT_ERROR ? &report->error_code : &report->success, entry);
	if (json_child(entry, "problem"))
		json_append(report->failures, json_object_get(entry));
}

void report_free(struct report *report)
{
	strings_free(&report->no_page);
	json_object_put(TAKE(report->failures));
}

static struct totals sum(struct totals a, const struct totals *b)
{
	for (enum status status = 0; status < STATUS_COUNT; status++)
		a.statuses[status] += b->statuses[status];
	a.values += b->values;
	a.documented += b->documented;
	a.input_tokens += b->input_tokens;
	a.output_tokens += b->output_tokens;
	return a;
}

static uint64_t replies_of(const struct totals *totals)
{
	uint64_t replies = 0;

	for (enum status status = 0; status < STATUS_NO_REPLY; status++)
		replies += totals->statuses[status];
	return replies;
}

static double share_of(const struct totals *totals, enum status status)
{
	return (double)totals->statuses[status] / (double)MAX(replies_of(totals), 1);
}

static double cost_of(const struct gen_job *job, const struct totals *totals)
{
	return (job->price_in * (double)totals->input_tokens +
		job->price_out * (double)totals->output_tokens) /
	       1e6;
}

/* Of a dry run: with replies of the usual length, or with each as long as it may be. */
static struct totals estimate(const struct report *report, bool at_most)
{
	uint64_t longest = json_number(report->job->parameters, "max_completion_tokens");
	uint64_t each = at_most || (longest && longest < ASSUMED_REPLY_TOKENS)
				? longest
				: ASSUMED_REPLY_TOKENS;

	return (struct totals){ .input_tokens = report->estimated_input,
				.output_tokens = each * (report->wanted - report->kept) };
}

static struct json_object *tokens_to_json(const struct gen_job *job, struct totals totals)
{
	struct json_object *out = json_new_object();

	json_put_u64(out, "input_tokens", totals.input_tokens);
	json_put_u64(out, "output_tokens", totals.output_tokens);
	if (job->price_in >= 0)
		json_put_real(out, "cost_usd", cost_of(job, &totals), 6);
	return out;
}

static struct json_object *totals_to_json(const struct gen_job *job, struct totals totals)
{
	struct json_object *out = tokens_to_json(job, totals);

	json_put_u64(out, "replies", replies_of(&totals));
	for (enum status status = 0; status < STATUS_COUNT; status++)
		json_put_u64(out, status_name(status), totals.statuses[status]);
	json_put_u64(out, "values", totals.values);
	json_put_u64(out, "documented", totals.documented);
	return out;
}

static void print_json(const struct report *report)
{
	AUTO_JSON struct json_object *out = json_new_document("sysfault-gen-report", 1);
	const struct gen_job *job = report->job;

	json_put_string(out, "model", job->model);
	json_put_u64(out, "wanted", report->wanted);
	json_put_u64(out, "already_there", report->kept);
	json_put_strings(out, "no_page", &report->no_page);
	if (!job->dry_run) {
		json_put(out, "success", totals_to_json(job, report->success));
		json_put(out, "error_code", totals_to_json(job, report->error_code));
		json_put(out, "total",
			 totals_to_json(job, sum(report->success, &report->error_code)));
		json_put(out, "earlier", totals_to_json(job, report->earlier));
		json_put(out, "failures", json_object_get(report->failures));
	} else if (!job->offline) {
		json_put(out, "estimate", tokens_to_json(job, estimate(report, false)));
		if (estimate(report, true).output_tokens)
			json_put(out, "at_most", tokens_to_json(job, estimate(report, true)));
	}
	puts(json_pretty(out));
}

static void print_tokens(const struct gen_job *job, const char *label, struct totals totals)
{
	printf("%-12s%12" PRIu64 "%12" PRIu64, label, totals.input_tokens, totals.output_tokens);
	if (job->price_in >= 0)
		printf("%12.4f", cost_of(job, &totals));
	putchar('\n');
}

static void print_tokens_heading(const struct gen_job *job)
{
	printf("\n%-12s%12s%12s%s\n", "", "tokens in", "tokens out",
	       job->price_in < 0 ? "  (for the cost, set --price-in and --price-out)"
				 : "  cost (USD)");
}

static void print_shares(UNUSED const struct gen_job *job, const char *label, struct totals totals)
{
	printf("%-12s%8" PRIu64 "%7.1f%%%13.1f%%%7.1f%%%8.1f%%%8" PRIu64 "%12" PRIu64 "\n", label,
	       replies_of(&totals), 100 * share_of(&totals, STATUS_CLEAN),
	       100 * share_of(&totals, STATUS_OUT_OF_RANGE), 100 * share_of(&totals, STATUS_EMPTY),
	       100 * share_of(&totals, STATUS_INVALID), totals.values, totals.documented);
}

static void print_rows(const struct report *report,
		       void (*print)(const struct gen_job *, const char *, struct totals))
{
	const struct gen_job *job = report->job;
	struct totals total = sum(report->success, &report->error_code);

	if (job->success)
		print(job, "success", report->success);
	if (job->error_code)
		print(job, "error_code", report->error_code);
	if (job->success && job->error_code)
		print(job, "total", total);
	if (replies_of(&report->earlier))
		print(job, "with earlier", sum(total, &report->earlier));
}

static void print_estimate(const struct report *report)
{
	print_tokens_heading(report->job);
	print_tokens(report->job, "estimate", estimate(report, false));
	if (estimate(report, true).output_tokens)
		print_tokens(report->job, "at most", estimate(report, true));
	printf("The estimate assumes replies of up to %d tokens; reasoning takes more.\n",
	       ASSUMED_REPLY_TOKENS);
}

static void print_failures(struct json_object *failures)
{
	if (json_count(failures))
		printf("\n%zu failed, and not saved; the same command asks again:\n",
		       json_count(failures));
	for (size_t i = 0; i < json_count(failures); i++) {
		struct json_object *entry = json_at(failures, i);
		AUTO_FREE char *problem = quote_string(json_text(entry, "problem"));

		printf("  %s (%s, run %" PRIu64 "): %s\n", json_text(entry, "syscall"),
		       json_text(entry, "mode"), json_number(entry, "run"), problem);
	}
}

static void print_text(const struct report *report)
{
	const struct gen_job *job = report->job;
	AUTO_FREE char *model = quote_string(job->model);
	AUTO_FREE char *no_page = strings_join(&report->no_page, ", ");

	printf("%s: %zu list%s of values, %zu already there, %zu to %s\n", model, report->wanted,
	       plural(report->wanted), report->kept, report->wanted - report->kept,
	       job->offline ? "derive" : "request");
	if (report->no_page.count)
		printf("no manual page: %s\n", no_page);
	if (job->dry_run) {
		if (!job->offline)
			print_estimate(report);
		return;
	}
	printf("\n%-12s%8s%8s%14s%8s%9s%8s%12s\n", "", job->offline ? "pages" : "replies", "clean",
	       "out of range", "empty", "invalid", "values", "documented");
	print_rows(report, print_shares);
	if (!job->offline) {
		print_tokens_heading(job);
		print_rows(report, print_tokens);
	}
	print_failures(report->failures);
}

void report_print(const struct report *report)
{
	if (report->job->json)
		print_json(report);
	else
		print_text(report);
}
