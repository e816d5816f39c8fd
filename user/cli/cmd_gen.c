/* Reads the options, and hands the work to sysfault-gen, so that this program needs no libcurl. */
#include "base/clock.h"
#include "base/json_write.h"
#include "base/number.h"
#include "base/path.h"
#include "cli/message.h"
#include "cli/options.h"
#include "errorload/gen_job.h"
#include "model/call_set.h"
#include "syscallm/counts.h"

#include <ctype.h>
#include <unistd.h>

#define DEFAULT_PRICE_IN 1.75
#define DEFAULT_PRICE_OUT 14.0
#define MAX_RUNS 1000
#define MAX_PARALLEL 256
#define MAX_RETRIES 100

struct settings {
	struct gen_job job;
	const char *syscalls, *profile;
	struct strings operands;
};

extern const struct command gen_command;

static void settings_free(struct settings *settings)
{
	gen_job_free(&settings->job);
	strings_free(&settings->operands);
}

/* As in a rule, but blanks separate too, and names are in any letter case. */
static int parse_calls(const char *text, struct call_set *out, struct error *err)
{
	AUTO(strings_free) struct strings items = { 0 };

	strings_split(&items, text, ", \t\r\n");
	VEC_EACH(item, &items)
		for (char *c = *item; *c && !strchr(*item, '/'); c++)
			*c = (char)tolower((unsigned char)*c);
	AUTO_FREE char *list = strings_join(&items, ",");

	return call_set_parse(list, out, err) < 0 ? error_wrap(err, "--syscalls") : 0;
}

static int choose_calls(struct settings *settings, struct error *err)
{
	AUTO(strings_free) struct strings warnings = { 0 };
	AUTO(counts_free) struct counts counts = { 0 };
	struct call_set listed = { 0 };

	if (parse_calls(settings->syscalls, &listed, err) < 0 ||
	    (settings->profile && counts_read(settings->profile, &counts, &warnings, err) < 0))
		return -1;
	VEC_EACH(warning, &warnings)
		message("warning: %s", *warning);
	CALL_SET_EACH(call, &listed) {
		/* A call that only 32-bit programs have must be asked for by name. */
		bool is_wanted =
			call->number[ABI_64] >= 0 || strcasestr(settings->syscalls, call->name);

		if (settings->profile ? counts_of(&counts, call) > 0 : is_wanted)
			strings_add(&settings->job.calls, call->name);
	}
	return settings->job.calls.count ? 0 : error_set(err, "no system call is selected");
}

static const char *find_misuse(const struct settings *settings)
{
	const struct gen_job *job = &settings->job;

	if (settings->operands.count)
		return "it takes only options";
	if (!job->output)
		return "-o DIR is needed";
	if (job->offline && (job->model || job->runs > 1))
		return "--offline uses no model, so it excludes --model and --runs";
	if (job->offline && job->success && !job->error_code)
		return "--offline gives only error codes";
	if ((job->price_in < 0) != (job->price_out < 0))
		return "--price-in and --price-out go together";
	return NULL;
}

static void fill_defaults(struct gen_job *job)
{
	if (!job->success && !job->error_code)
		job->success = job->error_code = true;
	if (job->offline) {
		job->success = false;
		job->model = "offline";
	}
	if (!job->model)
		job->model = GEN_DEFAULT_MODEL;
	if (job->price_in < 0 && strcmp(job->model, GEN_DEFAULT_MODEL) == 0) {
		job->price_in = DEFAULT_PRICE_IN;
		job->price_out = DEFAULT_PRICE_OUT;
	}
}

/* Until now they are those of the options, with a null for each that is to be left out. */
static void finish_parameters(struct gen_job *job)
{
	AUTO_JSON struct json_object *given = job->parameters;

	job->parameters = json_new_object();
	json_put_int(job->parameters, "max_completion_tokens", 4096);
	json_object_object_foreach(given, name, value) {
		if (value)
			json_put(job->parameters, name, json_object_get(value));
		else
			json_object_object_del(job->parameters, name);
	}
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free)
	struct settings settings = {
		.job = { .runs = 1,
			 .parallel = 8,
			 .retries = 5,
			 .timeout_ns = 600 * SECOND,
			 .parameters = json_new_object(),
			 .price_in = -1,
			 .price_out = -1 },
		.syscalls = "all",
	};

	if (command_parse(&gen_command, args, &settings, &settings.operands, err) < 0)
		return -1;
	const char *misuse = find_misuse(&settings);

	if (misuse)
		return command_misuse(&gen_command, misuse, err);
	if (choose_calls(&settings, err) < 0)
		return -1;
	fill_defaults(&settings.job);
	finish_parameters(&settings.job);

	AUTO_FREE char *program = path_beside_self(GEN_PROGRAM);
	AUTO_FREE char *job = gen_job_encode(&settings.job);

	execl(program, program, GEN_JOB_ARGUMENT, job, NULL);
	error_fill_errno(err, "cannot run %s", program);
	return error_hint(err, "`make` builds it; keep it in the same directory as sysfault");
}

static int set_mode(void *field, const char *value, struct error *err)
{
	struct gen_job *job = field;
	bool both = strcasecmp(value, "both") == 0;
	bool success = both || strcasecmp(value, "success") == 0;
	bool error_code = both || strcasecmp(value, "error_code") == 0;

	if (!success && !error_code)
		return error_set(err, "\"%s\" is none of success, error_code and both", value);
	job->success |= success;
	job->error_code |= error_code;
	return 0;
}

static int set_runs(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 1, MAX_RUNS, field, err);
}

static int set_parallel(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 1, MAX_PARALLEL, field, err);
}

static int set_retries(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 0, MAX_RETRIES, field, err);
}

static int set_price(void *field, const char *value, struct error *err)
{
	return parse_real(value, 0, 1e6, field, err);
}

/* Takes over `value`, which is NULL for a null. Several options can name one field. */
static int put_parameter(void *field, const char *name, struct json_object *value,
			 struct error *err)
{
	struct json_object *parameters = *(struct json_object **)field, *before = NULL;
	AUTO_JSON struct json_object *owned = value;

	if (json_object_object_get_ex(parameters, name, &before) &&
	    !json_object_equal(before, value))
		return option_given_twice(name, before ? json_object_get_string(before) : "null",
					  value ? json_object_get_string(value) : "null", err);
	if (json_object_object_add(parameters, name, TAKE(owned)) < 0)
		xcheck(NULL);
	return 0;
}

/* A value that is not JSON is a string, and null takes the parameter out. */
static int set_parameter(void *field, const char *setting, struct error *err)
{
	struct json_object *value = NULL;
	const char *equals = strchr(setting, '=');

	if (!equals || equals == setting)
		return error_set(err, "\"%s\" is not NAME=VALUE", setting);
	AUTO_FREE char *name = xstrndup(setting, equals - setting);

	if (strcmp(name, "model") == 0 || strcmp(name, "messages") == 0 ||
	    strcmp(name, "stream") == 0)
		return error_set(err, "%s cannot be set this way", name);
	if (json_parse(equals + 1, &value, err) < 0) {
		if (equals[1] == '{' || equals[1] == '[')
			return -1;
		value = json_new_string(equals + 1);
	}
	return put_parameter(field, name, value, err);
}

static int set_real(void *field, const char *name, const char *value, double max, struct error *err)
{
	double number = 0;

	if (parse_real(value, 0, max, &number, err) < 0)
		return -1;
	AUTO_FREE char *text = xformat("%.6f", number);

	return put_parameter(field, name, xcheck(json_object_new_double_s(number, text)), err);
}

static int set_whole(void *field, const char *name, const char *value, uint64_t min,
		     struct error *err)
{
	uint64_t number = 0;

	if (parse_decimal(value, min, INT32_MAX, &number, err) < 0)
		return -1;
	return put_parameter(field, name, xcheck(json_object_new_uint64(number)), err);
}

static int set_temperature(void *field, const char *value, struct error *err)
{
	return set_real(field, "temperature", value, 2, err);
}

static int set_top_p(void *field, const char *value, struct error *err)
{
	return set_real(field, "top_p", value, 1, err);
}

static int set_max_tokens(void *field, const char *value, struct error *err)
{
	return set_whole(field, "max_completion_tokens", value, 1, err);
}

static int set_seed(void *field, const char *value, struct error *err)
{
	return set_whole(field, "seed", value, 0, err);
}

static int set_effort(void *field, const char *value, struct error *err)
{
	return put_parameter(field, "reasoning_effort", json_new_string(value), err);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 'o', "output", "DIR", option_text, AT(job.output),
	  "Write DIR/MODE/MODEL/runR/CALL.json." },
	{ 0, "syscalls", "LIST", option_text, AT(syscalls),
	  "Only these calls: names, /regexes and %classes with commas between (default: all)." },
	{ 0, "profile", "FILE", option_text, AT(profile),
	  "Only the calls of this profile, `strace -c` table or `strace -f` log." },
	{ 0, "mode", "MODE", set_mode, AT(job),
	  "success: return values. error_code: errnos. both is the default. May be repeated." },
	{ 0, "offline", NULL, option_flag, AT(job.offline),
	  "Ask no model: take the errnos from each page's ERRORS section." },
	{ 0, "model", "M", option_text, AT(job.model),
	  "The model (default: " GEN_DEFAULT_MODEL ")." },
	{ 0, "runs", "N", set_runs, AT(job.runs), "Ask each question N times (default: 1)." },
	{ 0, "dry-run", NULL, option_flag, AT(job.dry_run),
	  "Only estimate the tokens and the cost. Contacts nothing and writes nothing." },
	{ 0, "json", NULL, option_flag, AT(job.json), "Print the report as JSON." },
	{ 'j', "jobs", "N", set_parallel, AT(job.parallel), "Requests at a time (default: 8)." },
	{ 0, "retries", "N", set_retries, AT(job.retries),
	  "Repeats of a request after a server error or a lost connection (default: 5). Four "
	  "times as many are allowed after 429." },
	{ 0, "timeout", "TIME", option_duration, AT(job.timeout_ns),
	  "How long one reply may take (default: 10m)." },
	{ 0, "temperature", "T", set_temperature, AT(job.parameters), "From 0 to 2." },
	{ 0, "top-p", "P", set_top_p, AT(job.parameters), "From 0 to 1." },
	{ 0, "seed", "S", set_seed, AT(job.parameters),
	  "The model's seed in run 1; run 2 has S+1." },
	{ 0, "reasoning-effort", "LEVEL", set_effort, AT(job.parameters), "Such as low or high." },
	{ 0, "max-tokens", "N", set_max_tokens, AT(job.parameters),
	  "The longest reply, reasoning included (default: 4096)." },
	{ 0, "param", "NAME=VALUE", set_parameter, AT(job.parameters),
	  "Any other field of the request. VALUE is JSON or a plain word; null leaves the field "
	  "out. May be repeated." },
	{ 0, "max-values", "N", option_count, AT(job.max_values),
	  "At most N values in a reply. Small models need it, or they never stop." },
	{ 0, "sections", "LIST", option_text, AT(job.sections),
	  "Send only these sections of a page, such as \"NAME,RETURN VALUE,ERRORS\" (default: all "
	  "but examples, history and references)." },
	{ 0, "man-dir", "DIR", option_text, AT(job.man_dir),
	  "Take pages from DIR: man2/CALL.2, CALL.2 or CALL.txt (default: the installed ones)." },
	{ 0, "price-in", "USD", set_price, AT(job.price_in),
	  "The price of a million tokens sent (default for " GEN_DEFAULT_MODEL ": 1.75)." },
	{ 0, "price-out", "USD", set_price, AT(job.price_out),
	  "The price of a million tokens received (default for " GEN_DEFAULT_MODEL ": 14)." },
	{ 0 },
};

const struct command gen_command = {
	.name = "gen",
	.summary = "make fault values from manual pages, with a language model or without",
	.synopsis = "-o DIR [--syscalls LIST] [--mode success|error_code] [--model M] [--runs N]",
	.description =
		"Sends each call's manual page to an OpenAI-compatible endpoint, and saves the "
		"values that come back, for `sysfault plan` and `sysfault campaign --faults`. "
		"DIR/requests.jsonl records each request, and which values are documented.\n\n"
		"What DIR already has is not asked again, so the same command resumes.",
	.groups = { { options, 0 } },
	.sections = { { "ENVIRONMENT",
			" OPENAI_ENDPOINT  the base URL, such as http://127.0.0.1:8080/v1\n"
			" OPENAI_BASE_URL  the same, if OPENAI_ENDPOINT is not set\n"
			" OPENAI_API_KEY   the key, if the endpoint needs one" },
		      { "EXIT STATUS", "0 if every reply was saved, 1 if some requests failed, and "
				       "125 if the work could not start or go on." },
		      { "EXAMPLES",
			" sysfault gen --offline -o values\n"
			" sysfault gen --profile redis.json --runs 5 --dry-run -o values" } },
	.run = run,
};
