#include "report/csv.h"

#include "base/path.h"
#include "base/quote.h"
#include "report/describe.h"
#include "report/glossary.h"
#include "report/summary.h"

#include <csv.h>
#include <inttypes.h>

struct table {
	FILE *out;
	const struct input *input;
};

/* A spreadsheet runs a cell that starts with one of these, unless an apostrophe stands before. */
static char *harmless_cell(const char *text)
{
	AUTO_FREE char *printable = quote_string(text);
	char first = printable[strspn(printable, " ")];

	return xformat("%s%s", first && strchr("=+-@", first) ? "'" : "", printable);
}

static void write_cell(FILE *out, const char *text)
{
	AUTO_FREE char *cell = harmless_cell(text);

	if (strpbrk(cell, ",;\" "))
		csv_fwrite(out, cell, strlen(cell));
	else
		fputs(cell, out);
}

static const char *const csv_columns[] = {
	"campaign",  "id",     "name",	   "verdict", "finding", "fired",  "syscall",
	"fault",     "when",   "path",	   "step",    "realism", "option", "mutant",
	"generator", "text",   "passed",   "named",   "stage",	 "effect", "evidence",
	"said",	     "status", "duration", "engine",  "rule",
};

static void write_csv_row(void *context, struct json_object *record)
{
	const struct table *table = context;
	struct fault_label label = fault_label_of(record);

	json_put_string(record, "campaign", table->input->label);
	json_put_string(record, "fault", label.action);
	json_put_string(record, "when", label.when);
	for (size_t i = 0; i < COUNT_OF(csv_columns); i++) {
		write_cell(table->out, json_text(record, csv_columns[i]));
		fputs(i + 1 < COUNT_OF(csv_columns) ? "," : "\r\n", table->out);
	}
}

static int write_rows(const struct inputs *inputs, FILE *out,
		      void (*write_row)(void *table, struct json_object *record), struct error *err)
{
	VEC_EACH(input, &inputs->campaigns) {
		struct table table = { out, input };

		if (input_each_trial(input, (struct trial_sink){ write_row, &table }, err) < 0)
			return -1;
	}
	return 0;
}

int table_csv(struct inputs *inputs, FILE *out, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(csv_columns); i++)
		fprintf(out, "%s%s", csv_columns[i], i + 1 < COUNT_OF(csv_columns) ? "," : "\r\n");
	return write_rows(inputs, out, write_csv_row, err);
}

/* The peers' tables know one kind of campaign each, and no trial that tested nothing. */
static int check_for_peer(struct inputs *inputs, bool misconf, struct error *err)
{
	VEC_EACH(input, &inputs->campaigns) {
		uint64_t untested =
			json_number(input->summary, "trials") - summary_tested(input->summary);

		if (summary_is_misconf(input->summary) != misconf) {
			error_fill(err, EINVAL, "this format is for %s trials, and %s has none",
				   misconf ? "configuration" : "system call", input->path);
			return error_hint(err, "use --format %s or csv",
					  misconf ? "syscallm" : "ceit");
		}
		if (untested)
			strings_take(&inputs->warnings,
				     xformat("%s: left out %" PRIu64 " trial%s whose fault never "
					     "reached the program, since this format would show a "
					     "pass",
					     input->path, untested, plural(untested)));
	}
	return 0;
}

static const char *truth(bool value)
{
	return value ? "True" : "False";
}

/* As a testbed with only five outcomes would see it. */
static enum verdict coarse_verdict(enum verdict verdict)
{
	switch (verdict) {
	case VERDICT_ABORTED:
		return VERDICT_CRASH;
	case VERDICT_NO_RECOVERY:
		return VERDICT_HANG;
	case VERDICT_HANDLED:
		return VERDICT_ERROR_EXIT;
	case VERDICT_DEGRADED:
		return VERDICT_NO_CHANGE;
	default:
		return verdict;
	}
}

static void write_syscallm_row(void *context, struct json_object *record)
{
	FILE *out = ((const struct table *)context)->out;
	enum verdict verdict = coarse_verdict(verdict_named(json_text(record, "verdict")));
	const char *name = path_last(json_text(record, "name"));
	AUTO_FREE char *own_id =
		xformat("%s_%" PRIu64, json_text(record, "syscall"), json_number(record, "id"));

	if (!verdict_is_a_test(verdict))
		return;
	write_cell(out, result_id_split(name) ? name : own_id);
	for (size_t i = 0; i < RESULT_OUTCOMES; i++)
		fprintf(out, ",%s", truth(result_outcomes[i].verdict == verdict));
	fputs(",\r\n", out);
}

int table_syscallm(struct inputs *inputs, FILE *out, struct error *err)
{
	if (inputs->campaigns.count > 1) {
		error_fill(err, EINVAL, "a SyscaLLM result holds one campaign");
		return error_hint(err, "write a file for each, or use --format csv");
	}
	if (check_for_peer(inputs, false, err) < 0)
		return -1;
	fputs("id", out);
	for (size_t i = 0; i < RESULT_OUTCOMES; i++)
		fprintf(out, ",%s", result_outcomes[i].column);
	fputs(",timeout\r\n", out);
	return write_rows(inputs, out, write_syscallm_row, err);
}

/* The format has no quoting, so what would end a cell is spelled out. */
static void write_ceit_cell(FILE *out, const char *text)
{
	AUTO_FREE char *cell = harmless_cell(text);

	for (const char *c = cell; *c; c++) {
		if (strchr(",;\"", *c))
			fprintf(out, "\\x%02x", *c);
		else
			fputc(*c, out);
	}
	fputs(", ", out);
}

static void write_ceit_row(void *context, struct json_object *record)
{
	const struct table *table = context;
	enum verdict verdict = verdict_named(json_text(record, "verdict"));
	AUTO_FREE char *option = xformat("%s:%s", json_text(table->input->summary, "target"),
					 json_text(record, "option"));

	if (!verdict_is_a_test(verdict))
		return;
	write_ceit_cell(table->out, option);
	write_ceit_cell(table->out, json_text(record, "mutant"));
	fprintf(table->out, "%s, %s, %s, %s, %s\n", json_flag(record, "passed") ? "Pass" : "Fail",
		json_flag(record, "named") ? "Good" : "Bad", truth(verdict == VERDICT_CRASH),
		truth(verdict == VERDICT_HANG), truth(json_flag(record, "ended_early")));
}

int table_ceit(struct inputs *inputs, FILE *out, struct error *err)
{
	if (check_for_peer(inputs, true, err) < 0)
		return -1;
	fputs("Option Name, Mutation Name, Testcase Results, Analyzer Results, Observer4Crash, "
	      "Observer4Hang, Observer4Termination\n",
	      out);
	return write_rows(inputs, out, write_ceit_row, err);
}
