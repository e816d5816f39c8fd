/* The grammar of rules: strace's, and sysfault's additions. */
#include "model/rule.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/suggest.h"
#include "syscall/names.h"

#include <arpa/inet.h>
#include <ctype.h>

#define POKE_ARGS 7 /* strace allows a seventh, which only MIPS has */
#define MAX_RULE 65536
#define DNS_PORT 53

struct option {
	const char *name;
	int (*parse)(struct rule *rule, const struct option *option, char *value,
		     struct error *err);
	int which; /* the phase or argument, for options that come in a family */
	enum {
		ACTION = 1 << 0,  /* a rule needs one of these, and fault= allows none but error= */
		REPEATS = 1 << 1, /* the last one counts */
		BARE = 1 << 2,	  /* takes no value */
		VERBATIM = 1 << 3, /* the value's letter case matters */
		ENDPOINT = 1 << 4, /* the value may have colons */
		FILTER = 1 << 5,   /* a condition takes it too */
		OF_CONDITION = 1 << 6,
	} traits;
};

static int set_result(struct rule *rule, enum rule_result kind, int64_t result, struct error *err)
{
	if (rule->result_kind != RESULT_REAL)
		return error_set(err, "error= and retval= exclude each other");
	rule->result_kind = kind;
	rule->result = result;
	return 0;
}

#define PARSER(name)                                                                               \
	static int name(struct rule *rule, UNUSED const struct option *option, UNUSED char *value, \
			UNUSED struct error *err)

PARSER(parse_error)
{
	int number = 0;

	return errno_parse(value, &number, err) < 0 ? -1
						    : set_result(rule, RESULT_ERROR, -number, err);
}

PARSER(parse_retval)
{
	uint64_t word = 0;

	if (parse_word(value, &word, err) < 0)
		return -1;
	return set_result(rule, RESULT_VALUE, (int64_t)word, err);
}

PARSER(parse_signal)
{
	return signal_parse(value, &rule->signal, err);
}

PARSER(parse_replacement_call)
{
	rule->replacement_call = syscall_named(value);
	if (rule->replacement_call && rule->replacement_call->classes & CLASS_PURE)
		return 0;
	error_fill(err, EINVAL, "\"%s\" is not a system call without effects", value);
	return error_hint(
		err, "use getpid, getppid, gettid, getpgrp, getuid, geteuid, getgid or getegid");
}

PARSER(parse_delay)
{
	uint64_t *least = &rule->delay_ns[option->which], most = 0;
	uint64_t bare_ns = rule->condition ? SECOND : MICROSECOND;
	char *dots = strstr(value, "..");

	rule->delayed = true;
	if (dots)
		*dots = '\0';
	if (parse_duration(value, bare_ns, least, err) < 0 ||
	    parse_duration(dots ? dots + 2 : value, bare_ns, &most, err) < 0)
		return -1;
	if (most < *least)
		return error_set(err,
				 "the range ends before it starts; give the shorter time first");
	rule->delay_spread_ns[option->which] = most - *least;
	return 0;
}

static int parse_poke(struct rule *rule, enum call_stop phase, const char *item, struct error *err)
{
	const char *number = after_prefix(item, "@arg");

	if (!number || number[0] < '1' || number[0] > '0' + POKE_ARGS || number[1] != '=')
		return error_set(err, "\"%s\" is not @argN=HEX, with N from 1 to %d", item,
				 POKE_ARGS);

	const char *hex = number + 2;
	size_t digits = strlen(hex);
	unsigned arg = number[0] - '1';

	if (!digits || digits % 2 || hex[strspn(hex, "0123456789abcdefABCDEF")])
		return error_set(err, "the data must be an even number of hexadecimal digits");
	if (digits / 2 > POKE_MAX_BYTES)
		return error_set(err, "the data is longer than %d bytes", POKE_MAX_BYTES);
	VEC_EACH(earlier, &rule->pokes)
		if (earlier->phase == phase && earlier->arg == arg)
			return error_set(err, "@arg%u appears twice", arg + 1);

	struct poke *poke = VEC_ADD(&rule->pokes);

	*poke = (struct poke){ .phase = phase, .arg = arg };
	for (; *hex; hex += 2) {
		unsigned char byte = strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);

		text_append(&poke->bytes, &byte, 1);
	}
	return 0;
}

PARSER(parse_pokes)
{
	AUTO(strings_free) struct strings items = { 0 };

	strings_split(&items, value, ",");
	if (!items.count)
		return error_set(err, "expected @argN=HEX");
	VEC_EACH(item, &items)
		if (parse_poke(rule, option->which, *item, err) < 0)
			return -1;
	return 0;
}

/* FIRST[..LAST][+[STEP]] */
PARSER(parse_when)
{
	char *step = *value ? strchr(value + 1, '+') : NULL;

	if (step)
		*step++ = '\0';
	char *last = strstr(value, "..");

	if (last) {
		*last = '\0';
		last += 2;
	}
	rule->step = 1;
	if (parse_decimal(value, 1, UINT64_MAX, &rule->first, err) < 0 ||
	    (last && parse_decimal(last, rule->first, UINT64_MAX, &rule->last, err) < 0) ||
	    (step && *step && parse_decimal(step, 1, UINT64_MAX, &rule->step, err) < 0))
		return error_hint(err,
				  "the form is FIRST[..LAST][+[STEP]], and the first call is 1");
	if (!last)
		rule->last = step ? UINT64_MAX : rule->first;
	return 0;
}

PARSER(parse_scope)
{
	static const char *const names[] = {
		[SF_SCOPE_THREAD] = "thread", [SF_SCOPE_PROCESS] = "process", [SF_SCOPE_ALL] = "all"
	};

	for (rule->scope = 0; rule->scope < COUNT_OF(names); rule->scope++)
		if (strcasecmp(value, names[rule->scope]) == 0)
			return 0;
	return error_set(err, "\"%s\" is none of thread, process and all", value);
}

PARSER(parse_probability)
{
	return parse_real(value, 0, 1, &rule->probability, err);
}

PARSER(parse_count)
{
	return parse_decimal(value, 1, UINT64_MAX, &rule->max_faults, err);
}

PARSER(parse_comm)
{
	if (!*value)
		return error_set(err, "the name is empty");
	/* The kernel cuts thread names the same way. */
	memcpy(rule->comm, value, strnlen(value, sizeof(rule->comm) - 1));
	return 0;
}

PARSER(parse_arg)
{
	uint64_t *wanted = &rule->arg_value[option->which], *mask = &rule->arg_mask[option->which];
	char *slash = strchr(value, '/');

	*mask = UINT64_MAX;
	if (slash)
		*slash = '\0';
	if (parse_word(value, wanted, err) < 0 || (slash && parse_word(slash + 1, mask, err) < 0))
		return -1;
	if (*wanted & ~*mask)
		return error_set(err, "the value has bits outside the mask, so it can never match");
	return 0;
}

PARSER(parse_fd)
{
	AUTO(strings_free) struct strings names = { 0 };

	strings_split(&names, value, ",|");
	VEC_EACH(name, &names) {
		if (fd_kind_named(*name) == SF_FD_NONE) {
			error_fill(err, EINVAL, "\"%s\" is none of file, socket, pipe and other",
				   *name);
			return error_hint(err, "to pick a descriptor by its number, use arg1=");
		}
		rule->fd_kinds |= fd_kind_named(*name);
	}
	return names.count ? 0 : error_set(err, "expected file, socket, pipe or other");
}

PARSER(parse_endpoint)
{
	return endpoint_parse(value, &rule->endpoints[option->which], err);
}

PARSER(parse_site)
{
	rule->has_site = true;
	return site_key_parse(value, &rule->site, err);
}

PARSER(parse_short)
{
	return parse_decimal(value, 1, INT32_MAX, &rule->short_length, err);
}

PARSER(parse_after)
{
	rule->after = true;
	return 0;
}

PARSER(parse_reset)
{
	rule->reset = true;
	return 0;
}

PARSER(parse_allowance)
{
	return strcmp(value, "0") == 0 ? 0 : parse_size(value, &rule->allowance, err);
}

PARSER(parse_duration_of_condition)
{
	if (parse_duration(value, SECOND, &rule->duration_ns, err) < 0)
		return -1;
	return rule->duration_ns ? 0 : error_set(err, "the time must be more than 0");
}

static const struct option options[] = {
	{ "error", parse_error, 0, ACTION },
	{ "retval", parse_retval, 0, ACTION },
	{ "signal", parse_signal, 0, ACTION },
	{ "delay_enter", parse_delay, AT_ENTRY, ACTION },
	{ "delay_exit", parse_delay, AT_EXIT, ACTION },
	{ "poke_enter", parse_pokes, AT_ENTRY, ACTION },
	{ "poke_exit", parse_pokes, AT_EXIT, ACTION },
	{ "short", parse_short, 0, ACTION },
	{ "syscall", parse_replacement_call, 0, 0 },
	{ "after", parse_after, 0, BARE },
	{ "reset", parse_reset, 0, ACTION | BARE },
	{ "when", parse_when, 0, REPEATS | FILTER },
	{ "scope", parse_scope, 0, 0 },
	{ "prob", parse_probability, 0, FILTER },
	{ "count", parse_count, 0, FILTER },
	{ "comm", parse_comm, 0, VERBATIM | FILTER },
	{ "fd", parse_fd, 0, FILTER },
	{ "peer", parse_endpoint, SF_END_PEER, ENDPOINT | FILTER },
	{ "local", parse_endpoint, SF_END_LOCAL, ENDPOINT | FILTER },
	{ "site", parse_site, 0, VERBATIM | FILTER },
	{ "arg1", parse_arg, 0, 0 },
	{ "arg2", parse_arg, 1, 0 },
	{ "arg3", parse_arg, 2, 0 },
	{ "arg4", parse_arg, 3, 0 },
	{ "arg5", parse_arg, 4, 0 },
	{ "arg6", parse_arg, 5, 0 },
	{ "after", parse_allowance, 0, OF_CONDITION },
	{ "delay", parse_delay, AT_ENTRY, OF_CONDITION },
	{ "for", parse_duration_of_condition, 0, OF_CONDITION },
};

struct parser {
	enum rule_spelling spelling;
	bool is_fault, is_condition;
	uint32_t seen; /* a bit for each option */
	bool has_action;
};

/* In a loose spelling, trims `part` in place and puts it in lower case. */
static char *normalize(const struct parser *parser, char *part, bool keep_case)
{
	if (parser->spelling == SPELLING_EXACT)
		return part;
	while (isspace((unsigned char)*part))
		part++;
	for (size_t end = strlen(part); end && isspace((unsigned char)part[end - 1]); end--)
		part[end - 1] = '\0';
	for (char *c = part; *c && !keep_case; c++)
		*c = (char)tolower((unsigned char)*c);
	return part;
}

static bool is_allowed(const struct parser *parser, const struct option *option)
{
	return parser->is_condition ? option->traits & (FILTER | OF_CONDITION)
				    : !(option->traits & OF_CONDITION);
}

static const struct option *option_named(const struct parser *parser, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strcmp(name, options[i].name) == 0 && is_allowed(parser, &options[i]))
			return &options[i];
	return NULL;
}

static const struct option *find_option(const struct parser *parser, const char *name,
					struct error *err)
{
	struct suggestion nearest = { .typed = name };

	if (option_named(parser, name))
		return option_named(parser, name);
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (is_allowed(parser, &options[i]))
			suggestion_offer(&nearest, options[i].name);
	error_fill(err, EINVAL, "unknown option \"%s\"", name);
	if (after_prefix(name, "arg") && !parser->is_condition)
		error_advise(err, "the arguments are arg1 to arg6");
	else
		suggestion_hint(&nearest, "`sysfault run --help` lists the options", err);
	return NULL;
}

/* Whether the next field is neither empty nor an option. */
static bool starts_with_port(const struct parser *parser, const char *rest)
{
	AUTO_FREE char *field = xstrndup(rest, strcspn(rest, ":"));
	const char *word = normalize(parser, field, false);

	return *word && !strchr(word, '=') && !option_named(parser, word);
}

/* An endpoint that starts with `field`, and goes on past the colons in brackets and to its port. */
static char *take_endpoint(const struct parser *parser, char *field, char **rest)
{
	struct text value = { 0 };

	for (char *bits = field; bits;) {
		text_add(&value, normalize(parser, strsep(&bits, "/"), false));
		text_add(&value, bits ? "/" : "");
		if (!bits && *rest && value.bytes[0] == '[' && !strchr(value.bytes, ']') &&
		    strchr(*rest, ']')) {
			text_add(&value, ":");
			bits = strsep(rest, ":");
		}
	}
	if (*rest && starts_with_port(parser, *rest))
		text_format(&value, ":%s", normalize(parser, strsep(rest, ":"), false));
	return text_take(&value);
}

/* Parses the option that `*rest` starts with, and moves past it. */
static int parse_option(struct parser *parser, struct rule *rule, char **rest, struct error *err)
{
	AUTO_FREE char *endpoint = NULL;
	char *field = strsep(rest, ":");
	const char *name = normalize(parser, strsep(&field, "="), false);

	if (!*name && !field)
		return 0;
	const struct option *option = find_option(parser, name, err);

	if (!option)
		return -1;
	uint32_t bit = 1U << (option - options);

	if (parser->seen & bit && !(option->traits & REPEATS))
		return error_set(err, "%s appears twice", name);
	if (option->traits & BARE ? field != NULL : field == NULL)
		return error_set(err, "%s %s", name, field ? "takes no value" : "needs a value");
	if (parser->is_fault && option->traits & ACTION && option->parse != parse_error) {
		error_fill(err, EINVAL, "fault= does not allow %s=", name);
		return error_hint(err, "write inject= in place of fault=");
	}
	parser->seen |= bit;
	parser->has_action |= option->traits & ACTION;
	if (field && option->traits & ENDPOINT)
		field = endpoint = take_endpoint(parser, field, rest);
	else if (field)
		field = normalize(parser, field,
				  option->traits & VERBATIM || option->parse == parse_error);
	return option->parse(rule, option, field, err) < 0 ? error_wrap(err, "%s", name) : 0;
}

/* Whether some call of the rule has an argument of one of the `kinds`. */
static bool any_takes(const struct rule *rule, const char *kinds)
{
	CALL_SET_EACH(call, &rule->calls)
		if (syscall_find_arg(call, kinds) >= 0)
			return true;
	return false;
}

static int check_whole(const struct parser *parser, struct rule *rule, struct error *err)
{
	if (parser->is_fault && rule->result_kind == RESULT_REAL) {
		rule->result_kind = RESULT_ERROR;
		rule->result = -ENOSYS;
	} else if (!parser->has_action) {
		error_fill(err, EINVAL, "the rule does not say what happens");
		return error_hint(err, "add an action, such as :error=EIO");
	}
	if (rule->reset && (rule->after || rule->short_length || rule->result_kind == RESULT_VALUE))
		return error_set(err,
				 "reset goes with error=, but not with after, short= or retval=");
	if (rule->reset && !any_takes(rule, "f"))
		return error_set(err, "reset needs a call that takes a socket");
	if (rule->reset && !rule->fd_kinds)
		rule->fd_kinds = SF_FD_SOCKET;
	if (rule->after && rule->result_kind == RESULT_REAL)
		return error_set(err, "after needs error= or retval=");
	if (rule->after && rule->replacement_call)
		return error_set(err, "after runs the call, so syscall= cannot replace it");
	if (rule->short_length && rule->result_kind != RESULT_REAL && !rule->after)
		return error_set(err, "short= runs the call, but error= and retval= skip it");
	if (rule->short_length && !any_takes(rule, "nvm"))
		return error_set(err, "short= needs a call that reads or writes a length of bytes");
	if (rule->fd_kinds && !any_takes(rule, "fd"))
		return error_set(err, "fd= needs a call that takes a descriptor");
	if (rule_has_endpoints(rule) && !any_takes(rule, "f"))
		return error_set(err, "%s= needs a call that takes a descriptor",
				 rule->endpoints[SF_END_PEER].given ? "peer" : "local");
	return 0;
}

static bool has_option(const struct parser *parser, const char *name)
{
	return parser->seen & 1U << (option_named(parser, name) - options);
}

static int check_condition(const struct parser *parser, struct rule *rule, struct error *err)
{
	const struct condition_info *info = condition_info(rule->condition);
	struct sf_endpoint *peer = &rule->endpoints[SF_END_PEER];

	if (has_option(parser, "after") && !info->takes_size)
		return error_set(err, "%s takes no after=; only disk-full and peer-closed do",
				 info->name);
	if (rule->delayed != info->needs_delay)
		return error_set(err, "%s %s", info->name,
				 rule->delayed ? "takes no delay="
					       : "needs a delay, as in delay=200ms");
	if (rule_has_endpoints(rule) && info->subject != SUBJECT_OF_PEER)
		return error_set(
			err, "%s has no peer, so it takes neither peer= nor local=", info->name);
	if (rule->step != 1 || (rule->last != rule->first && rule->last != UINT64_MAX)) {
		error_fill(err, EINVAL, "when: a condition takes only the call at which it begins");
		return error_hint(err, "to end it, use for= or count=");
	}
	rule->last = UINT64_MAX;
	rule->scope = SF_SCOPE_ALL;
	rule->calls = condition_calls(rule->condition);
	rule->result_kind = info->error ? RESULT_ERROR : RESULT_REAL;
	rule->result = -info->error;
	if (rule->condition == CONDITION_DNS_DOWN && !peer->port) {
		peer->port = htons(DNS_PORT);
		peer->given = true;
	}
	return 0;
}

static int parse_calls(const struct parser *parser, char *text, struct rule *rule,
		       struct error *err)
{
	AUTO(text_free) struct text set = { 0 };

	for (char *item = NULL; (item = strsep(&text, ","));)
		text_format(&set, "%s%s", normalize(parser, item, strchr(item, '/')),
			    text ? "," : "");
	return call_set_parse(text_string(&set), &rule->calls, err);
}

int rule_parse(const char *text, enum rule_spelling spelling, struct rule *out, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct parser parser = { .spelling = spelling };
	char *rest = copy;

	if (strlen(text) > MAX_RULE)
		return error_set(err, "the rule is longer than the limit of %d bytes", MAX_RULE);
	*out = (struct rule){ .first = 1, .last = UINT64_MAX, .step = 1, .probability = 1 };
	out->text = xstrdup(normalize(&parser, copy, true));

	const char *kind = normalize(&parser, strsep(&rest, "="), false);

	parser.is_fault = strcmp(kind, "fault") == 0;
	parser.is_condition = strcmp(kind, "condition") == 0;
	if (!rest || (!parser.is_fault && !parser.is_condition && strcmp(kind, "inject") != 0)) {
		error_fill(err, EINVAL, "a rule starts with inject= or fault=, or is a condition=");
		if (strcmp(kind, "trace") == 0)
			return error_hint(err, "strace's trace= is not needed: leave it out");
		return error_hint(err, "for example inject=write:error=ENOSPC:when=3");
	}
	char *subject = strsep(&rest, ":");

	if ((parser.is_condition
		     ? condition_parse(normalize(&parser, subject, false), &out->condition, err)
		     : parse_calls(&parser, subject, out, err)) < 0)
		return -1;
	while (rest)
		if (parse_option(&parser, out, &rest, err) < 0)
			return -1;
	return (parser.is_condition ? check_condition : check_whole)(&parser, out, err);
}
