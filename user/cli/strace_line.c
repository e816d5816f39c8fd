#include "cli/strace_line.h"

#include "base/number.h"
#include "cli/message.h"
#include "syscall/names.h"

#define DEFAULT_COLUMN 40
#define DEFAULT_STRING_LIMIT 32
#define MAX_COLUMN 4096
#define MICROSECOND_DECIMALS 6

enum {
	QUIET_ATTACH = 1 << 0,
	QUIET_EXIT = 1 << 1
};

struct word {
	const char *name; /* NULL ends a list */
	uint64_t value;
};

static int parse_choice(const char *text, const struct word *words, uint64_t *out,
			struct error *err)
{
	AUTO(text_free) struct text known = { 0 };

	for (; words->name; words++) {
		*out = words->value;
		if (strcasecmp(text, words->name) == 0)
			return 0;
		text_format(&known, " %s", words->name);
	}
	error_fill(err, EINVAL, "\"%s\" is unknown", text);
	return error_hint(err, "the choices are%s", text_string(&known));
}

static int parse_signal(const char *text, uint64_t *bit, struct error *err)
{
	int signal = 0;

	if (signal_parse(text, &signal, err) < 0)
		return -1;
	*bit = UINT64_C(1) << (signal - 1);
	return 0;
}

/* [!]all, [!]none or [!]WORD,WORD... Without `words`, they are signals. NULL leaves `out` alone. */
static int parse_set(const char *option, const char *text, const struct word *words, uint64_t *out,
		     struct error *err)
{
	AUTO(strings_free) struct strings items = { 0 };

	if (!text)
		return 0;
	size_t negations = strspn(text, "!");

	strings_split(&items, text + negations, ",");
	if (!items.count)
		return error_set(err, "%s: the set is empty", option);
	*out = 0;
	VEC_EACH(item, &items) {
		uint64_t bits = strcmp(*item, "all") == 0 ? UINT64_MAX : 0;

		if (!bits && strcmp(*item, "none") != 0 &&
		    (words ? parse_choice(*item, words, &bits, err)
			   : parse_signal(*item, &bits, err)) < 0)
			return error_wrap(err, "%s", option);
		*out |= bits;
	}
	*out = negations % 2 ? ~*out : *out;
	return 0;
}

static int parse_precision(const char *text, int *decimals, struct error *err)
{
	static const struct word units[] = {
		{ "s", 0 }, { "ms", 3 }, { "us", 6 }, { "ns", 9 }, { 0 }
	};
	uint64_t value = 0;
	int result = parse_choice(text, units, &value, err);

	*decimals = (int)value;
	return result;
}

static int read_interval(const char *option, struct level_option given, int *decimals,
			 struct error *err)
{
	*decimals = given.count ? MICROSECOND_DECIMALS : NO_TIME;
	return given.value && parse_precision(given.value, decimals, err) < 0
		       ? error_wrap(err, "%s", option)
		       : 0;
}

static int read_times(struct level_option given, struct log_style *style, struct error *err)
{
	AUTO(strings_free) struct strings items = { 0 };
	bool shown = given.count || given.value;

	style->time_decimals = given.count > 1 ? MICROSECOND_DECIMALS : 0;
	style->unix_time = given.count > 2;
	strings_split(&items, given.value ? given.value : "", ",");
	VEC_EACH(item, &items) {
		const char *word = strchr(*item, ':') ? strchr(*item, ':') + 1 : *item;

		if (strcmp(word, "none") == 0)
			shown = false;
		else if (strcmp(word, "unix") == 0 || strcmp(word, "time") == 0)
			style->unix_time = strcmp(word, "unix") == 0;
		else if (parse_precision(word, &style->time_decimals, err) < 0)
			return error_wrap(err, "--absolute-timestamps");
	}
	style->time_decimals = shown ? style->time_decimals : NO_TIME;
	return 0;
}

static int read_style(const struct strace_options *options, struct log_style *style,
		      struct error *err)
{
	static const struct word details[] = { { "path", FD_PATH },
					       { "socket", FD_SOCKET },
					       { "dev", FD_DEVICE },
					       { "pidfd", 0 },
					       { "signalfd", 0 },
					       { "eventfd", 0 },
					       { 0 } };
	static const struct word styles[] = { { "none", HEX_NEVER },
					      { "non-ascii-chars", HEX_ESCAPES },
					      { "non-ascii", HEX_NON_ASCII },
					      { "all", HEX_ALL },
					      { 0 } };
	uint64_t fds = options->fds.count > 1 ? UINT64_MAX
		       : options->fds.count   ? FD_PATH
					      : 0,
		 more = 0;
	uint64_t hex = options->hex.count > 1 ? HEX_ALL
		       : options->hex.count   ? HEX_NON_ASCII
					      : HEX_NEVER;

	*style = (struct log_style){ DEFAULT_COLUMN, DEFAULT_STRING_LIMIT,
				     .unabridged = options->unabridged,
				     .numbers = options->numbers };
	if (options->column &&
	    parse_decimal(options->column, 0, MAX_COLUMN, &style->column, err) < 0)
		return error_wrap(err, "-a");
	if (options->string_limit &&
	    parse_decimal(options->string_limit, 0, INT32_MAX, &style->string_limit, err) < 0)
		return error_wrap(err, "-s");
	if (options->raw && call_set_parse(options->raw, &style->raw, err) < 0)
		return error_wrap(err, "raw=");
	if (options->hex.value && parse_choice(options->hex.value, styles, &hex, err) < 0)
		return error_wrap(err, "--strings-in-hex");
	if (parse_set("decode-fds=", options->fds.value, details, &more, err) < 0 ||
	    read_interval("--relative-timestamps", options->relative, &style->relative_decimals,
			  err) < 0 ||
	    read_interval("--syscall-times", options->durations, &style->duration_decimals, err) <
		    0)
		return -1;
	style->fd_details = (fds | more) & (FD_PATH | FD_SOCKET | FD_DEVICE);
	style->hex = hex;
	return read_times(options->times, style, err);
}

static int read_selection(const struct strace_options *options, struct strace_line *line,
			  struct error *err)
{
	static const struct word statuses[] = { { "successful", CALL_SUCCESSFUL },
						{ "failed", CALL_FAILED },
						{ "unfinished", CALL_UNFINISHED },
						{ "unavailable", 0 },
						{ "detached", 0 },
						{ 0 } };
	static const struct word messages[] = {
		{ "attach", QUIET_ATTACH }, { "exit", QUIET_EXIT },
		{ "exits", QUIET_EXIT },    { "path-resolution", 0 },
		{ "personality", 0 },	    { "thread-execve", 0 },
		{ "superseded", 0 },	    { 0 }
	};
	struct call_log_settings *settings = &line->settings;
	uint64_t status = CALL_ANY_STATUS, quiet = 0;

	settings->signals = UINT64_MAX;
	if (call_set_parse(options->trace ? options->trace : "all", &settings->calls, err) < 0)
		return error_wrap(err, "trace=");
	if (parse_set("signal=", options->signal, NULL, &settings->signals, err) < 0 ||
	    parse_set("status=", options->status, statuses, &status, err) < 0 ||
	    parse_set("quiet=", options->quiet.value, messages, &quiet, err) < 0)
		return -1;
	settings->statuses = status & CALL_ANY_STATUS;
	settings->shows_exits = options->quiet.count < 2 && !(quiet & QUIET_EXIT);
	settings->follows = options->follow.count;
	line->quiet = options->quiet.count || quiet & QUIET_ATTACH;
	return 0;
}

static bool asks_for_log(const struct strace_options *options)
{
	const struct level_option levels[] = { options->fds, options->hex, options->times,
					       options->relative, options->durations };

	for (size_t i = 0; i < COUNT_OF(levels); i++)
		if (levels[i].count || levels[i].value)
			return true;
	return options->output || options->column || options->string_limit || options->trace ||
	       options->signal || options->status || options->raw || options->unabridged ||
	       options->numbers;
}

/* strace injects only into the calls that it traces. */
static void limit_rules(struct ruleset *rules, const struct call_set *traced)
{
	VEC_EACH(rule, &rules->rules) {
		if (rule->condition || !call_set_next(&rule->calls, NULL))
			continue;
		call_set_intersect(&rule->calls, traced);
		if (!call_set_next(&rule->calls, NULL))
			message("warning: %s cannot fire: as in strace, trace= must name its calls "
				"too",
				rule->origin);
	}
}

int strace_line_read(struct strace_line *line, const struct strace_options *options,
		     struct rule_options *rules, enum engine_choice *engine, struct error *err)
{
	struct log_destination *to = &line->settings.destination;

	if (read_selection(options, line, err) < 0 ||
	    read_style(options, &line->settings.style, err) < 0)
		return -1;
	to->name = options->output;
	to->append = options->append;
	to->per_thread = to->name && (options->separately || options->follow.count > 1);
	if (to->per_thread && log_goes_to_command(to))
		return error_set(err,
				 "-ff writes a file for each thread, so -o cannot be a command");
	/* Without -f, it still takes the log to see whether strace would have done the same. */
	bool is_discarded = to->name && strcmp(to->name, "/dev/null") == 0 &&
			    (line->settings.follows || *engine >= ENGINE_EBPF);

	line->rules = rules;
	line->asks_for_log = asks_for_log(options);
	line->has_log = line->asks_for_log && !is_discarded;
	if (line->has_log && *engine >= ENGINE_EBPF) {
		error_fill(err, EINVAL, "a call log needs the ptrace engine");
		return error_hint(err, "leave out --engine, or give -o /dev/null and use --events");
	}
	if (line->has_log)
		*engine = ENGINE_PTRACE;
	if (options->trace)
		limit_rules(&rules->load.rules, &line->settings.calls);
	return 0;
}

/* strace's -q does not hide it, since the line was not written with this difference in mind. */
static void warn_of_folder(struct strace_line *line, const char *root)
{
	if (!line->warned_of_folder && (line->asks_for_log || !line->quiet))
		line->warned_of_folder =
			rule_options_warn_of_folder(line->rules, root, line->asks_for_log);
}

int strace_line_open(struct strace_line *line, struct engine_run *run, const char *root,
		     struct error *err)
{
	warn_of_folder(line, root);
	if (!line->has_log)
		return 0;
	run->paths = &line->rules->paths;
	run->except = &line->rules->except;
	run->exact_paths = line->rules->exact_paths;
	return call_log_open(&line->log, &line->settings, run, err);
}

void strace_line_finish(struct strace_line *line, const char *root)
{
	uint64_t unfollowed = line->log.unfollowed_faults;

	call_log_close(&line->log);
	if (line->log.output.problem.code)
		message("warning: %s", line->log.output.problem.message);
	if (unfollowed)
		message("warning: %" PRIu64 " fault%s hit other threads or child processes, which "
			"strace leaves alone without -f",
			unfollowed, plural(unfollowed));
	/* The target may have made it. */
	warn_of_folder(line, root);
}

void strace_line_close(struct strace_line *line)
{
	call_log_close(&line->log);
}
