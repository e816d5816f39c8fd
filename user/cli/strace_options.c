#include "cli/strace_options.h"

#include "model/call_set.h"

/* Several spellings fill one field, so the parser's own check is not enough. */
static int set_once(void *field, const char *value, struct error *err)
{
	const char **set = field;

	if (!*set || strcmp(*set, value) == 0) {
		*set = value;
		return 0;
	}
	option_given_twice("it", *set, value, err);
	return error_hint(err,
			  "strace would use only the last; keep one, or join sets with a comma");
}

static int set_nothing(UNUSED void *field, UNUSED const char *value, UNUSED struct error *err)
{
	return 0;
}

static int set_level(void *field, const char *value, struct error *err)
{
	struct level_option *option = field;

	option->count += !value;
	return value ? set_once(&option->value, value, err) : 0;
}

static int set_successful(void *field, UNUSED const char *value, struct error *err)
{
	return set_once(field, "successful", err);
}

static int set_failed(void *field, UNUSED const char *value, struct error *err)
{
	return set_once(field, "failed", err);
}

#define AT(member) offsetof(struct strace_options, member)

const struct option_row strace_option_rows[] = {
	{ 'o', "output", "FILE", option_text, AT(output),
	  "Write a log of the calls to FILE, or with '|COMMAND' to a shell command; see CALL "
	  "LOG." },
	{ 'A', "output-append-mode", NULL, option_flag, AT(append), "Append to FILE." },
	{ 'f', "follow-forks", NULL, set_level, AT(follow),
	  "Log the calls of all threads and children, which get the faults in any case. Twice, "
	  "also --output-separately." },
	{ 0, "output-separately", NULL, option_flag, AT(separately),
	  "Write each thread's log to FILE.TID." },
	{ 'q', "quiet", "[=SET]", set_level, AT(quiet),
	  "Do not say which engine was chosen or which rules never fired, and give no hints. "
	  "Twice, also leave the exits out of the log." },
	{ 0, "trace", "SET", set_once, AT(trace),
	  "Log only these calls, and inject into no others." },
	{ 0, "signal", "SET", set_once, AT(signal), "Log only these signals." },
	{ 0, "status", "SET", set_once, AT(status),
	  "Log only the calls that are successful, failed or unfinished." },
	{ 'z', "successful-only", NULL, set_successful, AT(status),
	  "The same as --status successful." },
	{ 'Z', "failed-only", NULL, set_failed, AT(status), "The same as --status failed." },
	{ 0, "raw", "SET", set_once, AT(raw),
	  "Show the arguments of these calls only as numbers." },
	{ 'y', "decode-fds", "[=SET]", set_level, AT(fds),
	  "Show each descriptor's path. Twice, also a socket's ends and a device's numbers." },
	{ 's', "string-limit", "N", option_text, AT(string_limit),
	  "Show N bytes of a string (default: 32)." },
	{ 'x', "strings-in-hex", "[=WHICH]", set_level, AT(hex),
	  "Show strings that are not ASCII in hex. Twice, all strings." },
	{ 'v', "no-abbrev", NULL, option_flag, AT(unabridged),
	  "Show environments and whole arrays." },
	{ 't', "absolute-timestamps", "[=FORMAT]", set_level, AT(times),
	  "Show the time of day. Twice, with microseconds; three times, as seconds since 1970." },
	{ 0, "timestamps", "[=FORMAT]", set_level, AT(times),
	  "The same as --absolute-timestamps." },
	{ 'r', "relative-timestamps", "[=PRECISION]", set_level, AT(relative),
	  "Show the time since the line before." },
	{ 'T', "syscall-times", "[=PRECISION]", set_level, AT(durations),
	  "Show how long each call took." },
	{ 'n', "syscall-number", NULL, option_flag, AT(numbers), "Show each call's number." },
	{ 'a', "columns", "N", option_text, AT(column),
	  "Put the results in this column (default: 40)." },
	{ 0, "abbrev", "SET", set_nothing, 0, "No effect: structures are shown as addresses." },
	{ 0, "verbose", "SET", set_nothing, 0, "No effect, for the same reason." },
	{ 0, "seccomp-bpf", NULL, set_nothing, 0,
	  "No effect: a filter is used wherever it can be." },
	{ 0, "kill-on-exit", NULL, set_nothing, 0,
	  "No effect: a command always ends with sysfault, and a running target never does." },
	{ 'D', "daemonize", "[=HOW]", set_nothing, 0,
	  "No effect: a command stays sysfault's child, and gets the signals that are sent to "
	  "sysfault." },
	{ 'I', "interruptible", "WHEN", set_nothing, 0, "No effect." },
	{ 0 },
};

const char strace_help[] =
	"strace's options select and format a log of the calls, with the lines that strace writes "
	"and its (INJECTED) and (DELAYED) marks. Each --NAME SET may also be written -e NAME=SET. "
	"There is a log if any of them but -f and -q is given, on standard error if there is no "
	"-o. "
	"It needs the ptrace engine. Structures and the less common flags are shown as numbers.";

int strace_options_take(struct strace_options *options, const char *expression, struct error *err)
{
	const struct {
		const char *names;
		const char **field;
	} qualifiers[] = {
		{ "trace t", &options->trace },
		{ "signal signals s", &options->signal },
		{ "status", &options->status },
		{ "raw x", &options->raw },
		{ "quiet silent silence q", &options->quiet.value },
		{ "decode-fds decode-fd", &options->fds.value },
		{ "abbrev a verbose v", NULL },
	};
	const char *equals = strchrnul(expression, '=');
	AUTO_FREE char *name = xstrndup(expression, equals - expression);
	struct call_set calls;

	if (!*equals && call_set_parse(expression, &calls, err) < 0)
		return 0;
	if (!*equals)
		return set_once(&options->trace, expression, err) < 0 ? error_wrap(err, "trace=")
								      : 1;
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
		AUTO(strings_free) struct strings names = { 0 };

		strings_split(&names, qualifiers[i].names, " ");
		if (strings_find(&names, name) < 0)
			continue;
		if (qualifiers[i].field && set_once(qualifiers[i].field, equals + 1, err) < 0)
			return error_wrap(err, "%s=", name);
		return 1;
	}
	if (strcmp(name, "read") != 0 && strcmp(name, "write") != 0)
		return 0;
	error_fill(err, EINVAL, "strace's %s= is not supported", name);
	return error_hint(err, "-s 65536 -xx shows the data in the line of the call");
}
