#include "report/csv.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/quote.h"
#include "report/describe.h"

#include <csv.h>

struct table {
	FILE *out;
	const struct input *input;
};

/* A spreadsheet evaluates a cell that starts with one of these, unless an apostrophe precedes it.
 */
static char *escape_cell(const char *text)
{
	AUTO_FREE char *printable = quote_string(or_empty(text));
	char first = printable[strspn(printable, " ")];

	return xformat("%s%s", first && strchr("=+-@", first) ? "'" : "", printable);
}

static void write_cell(FILE *out, const char *text)
{
	AUTO_FREE char *cell = escape_cell(text);

	if (strpbrk(cell, ",;\" "))
		csv_fwrite(out, cell, strlen(cell));
	else
		fputs(cell, out);
}

struct cell {
	const char *heading;
	const char *text; /* may be NULL */
};

static const char *flag_cell(bool present, bool value)
{
	return !present ? NULL : value ? "true" : "false";
}

/* Writes the headings, or else the trial's values. A member that is not set gives an empty cell. */
static void write_csv_line(FILE *out, const char *campaign, const struct trial_result *result,
			   bool headings)
{
	const struct config_result *config = &result->config;
	struct trial_facts facts = describe_facts(description_of(result), result);
	AUTO_FREE char *id = xformat("%" PRIu64, result->id);
	AUTO_FREE char *fired = result->was_run ? xformat("%" PRIu64, result->fired) : NULL;
	AUTO_FREE char *status = result->exited ? xformat("%d", result->status) : NULL;
	AUTO_FREE char *duration =
		result->duration_ns ? xformat("%.4f", clock_seconds(result->duration_ns)) : NULL;
	const struct cell cells[] = {
		{ "campaign", campaign },
		{ "id", id },
		{ "name", result->name },
		{ "verdict", verdict_name(result->verdict) },
		{ "finding", result->finding },
		{ "fired", fired },
		{ "syscall", result->call.syscall },
		{ "fault", facts.action },
		{ "when", facts.when },
		{ "path", result->call.path },
		{ "step", result->step },
		{ "realism", facts.has_realism ? realism_name(facts.realism) : NULL },
		{ "option", config->option },
		{ "mutant", config->mutant },
		{ "generator", config->generator },
		{ "text", config->text },
		{ "passed", flag_cell(config->option, config->passed) },
		{ "named", flag_cell(config->option, config->named) },
		{ "stage", config_stage_name(config->stage) },
		{ "effect", result->effect },
		{ "evidence", result->evidence },
		{ "said", result->said },
		{ "status", status },
		{ "duration", duration },
		{ "engine", result->engine },
		{ "rule", result->call.rule },
	};

	for (size_t i = 0; i < COUNT_OF(cells); i++) {
		write_cell(out, headings ? cells[i].heading : cells[i].text);
		fputs(i + 1 < COUNT_OF(cells) ? "," : "\r\n", out);
	}
}

static void write_csv_row(void *context, struct trial_result *result)
{
	const struct table *table = context;

	write_csv_line(table->out, table->input->label, result, false);
}

static int write_rows(const struct inputs *inputs, FILE *out,
		      void (*write_row)(void *table, struct trial_result *result),
		      struct error *err)
{
	VEC_EACH(input, &inputs->campaigns) {
		struct table table = { out, input };

		if (input_each_trial(input, (struct result_sink){ write_row, &table }, err) < 0)
			return -1;
	}
	return 0;
}

int csv_report_write(struct inputs *inputs, FILE *out, struct error *err)
{
	write_csv_line(out, NULL, &(struct trial_result){ 0 }, true);
	return write_rows(inputs, out, write_csv_row, err);
}

/* Another tool's format, which holds one kind of campaign and no trial that tested nothing. */
struct foreign_format {
	const char *campaign_kind;
	const char *trials;	 /* what its trials are called */
	const char *alternative; /* the format to suggest for other campaigns */
};

static int check_exportable(struct inputs *inputs, struct foreign_format format, struct error *err)
{
	VEC_EACH(input, &inputs->campaigns) {
		uint64_t untested =
			tally_trials(&input->summary.total) - tally_tested(&input->summary.total);

		if (strcmp(input->summary.source->campaign_kind, format.campaign_kind) != 0) {
			error_fill(err, EINVAL, "this format is for %s trials, and %s has none",
				   format.trials, input->path);
			return error_hint(err, "use --format %s or csv", format.alternative);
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

/* Maps a verdict to one of SyscaLLM's five outcomes, which know nothing of a rerun. */
static enum verdict coarse_verdict(const struct trial_result *result)
{
	switch (result->verdict) {
	case VERDICT_ABORTED:
		return VERDICT_CRASH;
	case VERDICT_NO_RECOVERY:
		return VERDICT_HANG;
	case VERDICT_DATA_LOSS:
	case VERDICT_NEEDS_CLEANUP:
		return result->status || !result->exited ? VERDICT_ERROR_EXIT : VERDICT_NO_CHANGE;
	case VERDICT_HANDLED:
		return VERDICT_ERROR_EXIT;
	case VERDICT_DEGRADED:
		return VERDICT_NO_CHANGE;
	default:
		return result->verdict;
	}
}

static void write_syscallm_row(void *context, struct trial_result *result)
{
	FILE *out = ((const struct table *)context)->out;
	enum verdict verdict = coarse_verdict(result);
	const char *name = path_last(or_empty(result->name));
	AUTO_FREE char *own_id = xformat("%s_%" PRIu64, or_empty(result->call.syscall), result->id);

	if (!verdict_is_a_test(verdict) || result->fault_kind != FAULT_CALL)
		return;
	write_cell(out, result_id_split(name) ? name : own_id);
	for (size_t i = 0; i < RESULT_OUTCOMES; i++)
		fprintf(out, ",%s", truth(result_outcomes[i].verdict == verdict));
	fputs(",\r\n", out);
}

int syscallm_report_write(struct inputs *inputs, FILE *out, struct error *err)
{
	if (inputs->campaigns.count > 1) {
		error_fill(err, EINVAL, "a SyscaLLM result holds one campaign");
		return error_hint(err, "write a file for each, or use --format csv");
	}
	if (check_exportable(inputs,
			     (struct foreign_format){ CAMPAIGN_SYSCALLS, "system call", "ceit" },
			     err) < 0)
		return -1;
	fputs("id", out);
	for (size_t i = 0; i < RESULT_OUTCOMES; i++)
		fprintf(out, ",%s", result_outcomes[i].column);
	fputs(",timeout\r\n", out);
	return write_rows(inputs, out, write_syscallm_row, err);
}

/* The format has no quoting, so separators are written as hexadecimal escapes. */
static void write_ceit_cell(FILE *out, const char *text)
{
	AUTO_FREE char *cell = escape_cell(text);

	for (const char *c = cell; *c; c++) {
		if (strchr(",;\"", *c))
			fprintf(out, "\\x%02x", *c);
		else
			fputc(*c, out);
	}
	fputs(", ", out);
}

static void write_ceit_row(void *context, struct trial_result *result)
{
	const struct table *table = context;
	enum verdict verdict = result->verdict;
	AUTO_FREE char *option =
		xformat("%s:%s", table->input->summary.target, or_empty(result->config.option));

	if (!verdict_is_a_test(verdict))
		return;
	write_ceit_cell(table->out, option);
	write_ceit_cell(table->out, result->config.mutant);
	fprintf(table->out, "%s, %s, %s, %s, %s\n", result->config.passed ? "Pass" : "Fail",
		result->config.named ? "Good" : "Bad", truth(verdict == VERDICT_CRASH),
		truth(verdict == VERDICT_HANG), truth(result->config.ended_early));
}

int ceit_report_write(struct inputs *inputs, FILE *out, struct error *err)
{
	if (check_exportable(
		    inputs,
		    (struct foreign_format){ CAMPAIGN_MISCONF, "configuration", "syscallm" },
		    err) < 0)
		return -1;
	fputs("Option Name, Mutation Name, Testcase Results, Analyzer Results, Observer4Crash, "
	      "Observer4Hang, Observer4Termination\n",
	      out);
	return write_rows(inputs, out, write_ceit_row, err);
}
