#include "base/number.h"
#include "cli/message.h"
#include "cli/options.h"
#include "syscallm/plan.h"

#include <sys/stat.h>

#define DEFAULT_CONFIDENCE 0.95
#define DEFAULT_MARGIN 0.03

struct settings {
	const char *faults, *profile, *man_dir;
	struct plan_output output;
	struct pipeline_options pipeline;
	struct strings operands;
};

extern const struct command plan_command;

static void settings_free(struct settings *settings)
{
	plan_output_free(&settings->output);
	strings_free(&settings->operands);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static const char *find_misuse(const struct settings *settings)
{
	const struct pipeline_options *options = &settings->pipeline;
	const char *out = settings->output.path;

	if (settings->operands.count)
		return "it takes only options";
	if (!settings->faults || !settings->profile || !out)
		return "--faults PATH, --profile FILE and -o OUT are all needed";
	if (options->sample && (options->confidence > 0 || options->margin > 0))
		return "--sample excludes --confidence and --margin";
	if (options->confidence > 0 && options->confidence < 0.5)
		return "--confidence must be at least 50%";
	if (settings->output.format == PLAN_SYSCALLM && strcmp(out, "-") == 0)
		return "--format syscallm needs a directory to write to";
	if (is_same_file(out, settings->faults) || is_same_file(out, settings->profile))
		return "-o names one of the inputs";
	return NULL;
}

static int read_space(const struct settings *settings, struct space *space, struct error *err)
{
	enum plan_format format = settings->output.format;
	const struct space_options options = {
		.keeps_dirs = settings->pipeline.per_run || format == PLAN_SYSCALLM,
		.for_strace = format != PLAN_SYSFAULT,
	};
	AUTO(strings_free) struct strings warnings = { 0 };
	AUTO(counts_free) struct counts counts = { 0 };
	int result = counts_read(settings->profile, &counts, &warnings, err);

	if (result == 0)
		result = space_build(settings->faults, &counts, options, space, &warnings, err);
	VEC_EACH(warning, &warnings)
		message("warning: %s", *warning);
	return result;
}

static void summarise(const struct plan_output *output, const struct space *space,
		      const struct pipeline_counts *totals)
{
	AUTO(text_free) struct text unknown = { 0 };

	if (totals->marks[DOCUMENTED_UNKNOWN])
		text_format(&unknown, ", %" PRIu64 " with no manual page",
			    totals->marks[DOCUMENTED_UNKNOWN]);
	message("planned %" PRIu64 " of %" PRIu64 " possible trial%s: %" PRIu64
		" documented, %" PRIu64 " undocumented%s",
		output->trials, space->size, plural(space->size), totals->marks[DOCUMENTED_YES],
		totals->marks[DOCUMENTED_NO], text_string(&unknown));
	if (output->bytes > JSON_FILE_LIMIT)
		message("warning: a campaign reads at most %zu MB; draw fewer with --sample N",
			JSON_FILE_LIMIT >> 20);
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { 0 };
	struct pipeline_options *options = &settings.pipeline;
	AUTO(man_pages_close) struct man_pages man_pages = { 0 };
	AUTO(space_free) struct space space = { 0 };
	struct pipeline_counts totals = { 0 };

	if (command_parse(&plan_command, args, &settings, &settings.operands, err) < 0)
		return -1;
	const char *misuse = find_misuse(&settings);

	if (misuse)
		return command_misuse(&plan_command, misuse, err);
	if (options->confidence > 0 && options->margin == 0)
		options->margin = DEFAULT_MARGIN;
	if (options->confidence == 0)
		options->confidence = DEFAULT_CONFIDENCE;
	if (man_pages_open(&man_pages, settings.man_dir, err) < 0 ||
	    read_space(&settings, &space, err) < 0 ||
	    pipeline_run(&space, options, &man_pages, &settings.output, &totals, err) < 0)
		return -1;
	summarise(&settings.output, &space, &totals);
	return 0;
}

static int set_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[PLAN_SYSFAULT] = "sysfault", [PLAN_SYSCALLM] = "syscallm", [PLAN_STRACE] = "strace"
	};

	for (enum plan_format format = 0; format < COUNT_OF(names); format++) {
		if (strcasecmp(value, names[format]) == 0) {
			*(enum plan_format *)field = format;
			return 0;
		}
	}
	return error_set(err, "\"%s\" is none of sysfault, syscallm and strace", value);
}

static int set_baseline(void *field, const char *value, struct error *err)
{
	bool is_log = strcasecmp(value, "log") == 0;

	if (!is_log && strcasecmp(value, "uniform") != 0)
		return error_set(err, "\"%s\" is neither uniform nor log", value);
	*(enum random_mode *)field = is_log ? RANDOM_LOG : RANDOM_UNIFORM;
	return 0;
}

/* 95, 95% and 0.95 are the same. */
static int set_share(void *field, const char *value, struct error *err)
{
	bool has_sign = has_suffix(value, "%");
	AUTO_FREE char *number = xstrndup(value, strlen(value) - has_sign);
	double *share = field;

	if (parse_real(number, 0, 100, share, err) < 0)
		return -1;
	if (has_sign || *share >= 1)
		*share /= 100;
	if (*share < 1e-6 || *share >= 1)
		return error_set(err, "%s is not between 0.0001%% and 100%%", value);
	return 0;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 0, "faults", "PATH", option_text, AT(faults),
	  "A file or a directory tree of generated values (CALL.json), errorloads, SyscaLLM "
	  "configurations or strace expressions." },
	{ 0, "profile", "FILE", option_text, AT(profile),
	  "How often each call is made: from `sysfault profile`, a `strace -c` table or a "
	  "`strace -f` log." },
	{ 'o', "output", "OUT", option_text, AT(output.path),
	  "The file to write, or - for standard output. A directory for --format syscallm." },
	{ 0, "format", "F", set_format, AT(output.format),
	  "sysfault (the default): an errorload that counts over the whole target, so that each "
	  "fault fires exactly once. syscallm: its configuration files, with its ids. strace: one "
	  "expression on each line." },
	{ 0, "sample", "N", option_count, AT(pipeline.sample), "Keep N of the trials, at random." },
	{ 0, "margin", "PERCENT", set_share, AT(pipeline.margin),
	  "Keep as many as it takes to know a failure rate within this margin (default with "
	  "--confidence: 3%)." },
	{ 0, "confidence", "PERCENT", set_share, AT(pipeline.confidence),
	  "The confidence in that margin (default with --margin: 95%)." },
	{ 0, "per-run", NULL, option_flag, AT(pipeline.per_run),
	  "Keep the directories of the tree apart, and draw a sample of each, as SyscaLLM does. "
	  "The "
	  "runs of one model get samples of one size." },
	{ 0, "seed", "S", option_number, AT(pipeline.seed),
	  "The seed of the sample and of random values (default: 0)." },
	{ 0, "random", "uniform|log", set_baseline, AT(pipeline.baseline),
	  "Write a baseline: the same trials, each with a random value of its own." },
	{ 0, "man-dir", "DIR", option_text, AT(man_dir),
	  "The manual pages that say which values are documented (default: the installed ones)." },
	{ 0 },
};

const struct command plan_command = {
	.name = "plan",
	.summary = "spread fault values over a program's calls, and sample them",
	.synopsis = "--faults PATH --profile FILE -o OUT [--format sysfault|syscallm|strace] "
		    "[--sample N] [--seed S] [--random uniform|log]",
	.description = "Makes a trial of each value at each invocation of its call. Values out of "
		       "range, unknown errnos, repeats and calls that the profile lacks are left "
		       "out, and named. The same input and seed give the same plan.",
	.groups = { { options, 0 } },
	.sections = { { "EXAMPLES",
			" sysfault profile -o redis.json --target redis\n"
			" sysfault gen --offline --profile redis.json -o values\n"
			" sysfault plan --faults values --profile redis.json --sample 200 -o "
			"plan.json\n"
			" sysfault campaign --faults plan.json --target redis -o results" } },
	.run = run,
};
