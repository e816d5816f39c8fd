#include "model/rule_parse.h"

#include "base/suggest.h"
#include "model/rule_option.h"

#include <arpa/inet.h>
#include <ctype.h>

#define MAX_RULE 65536
#define DNS_PORT 53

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

static bool is_allowed(const struct parser *parser, const struct rule_option *option)
{
	return parser->is_condition ? option->traits & (FILTER | OF_CONDITION)
				    : !(option->traits & OF_CONDITION);
}

static const struct rule_option *option_named(const struct parser *parser, const char *name)
{
	for (const struct rule_option *option = rule_option_table; option->name; option++)
		if (strcmp(name, option->name) == 0 && is_allowed(parser, option))
			return option;
	return NULL;
}

static const struct rule_option *find_option(const struct parser *parser, const char *name,
					     struct error *err)
{
	struct suggestion nearest = { .typed = name };

	if (option_named(parser, name))
		return option_named(parser, name);
	for (const struct rule_option *option = rule_option_table; option->name; option++)
		if (is_allowed(parser, option))
			suggestion_offer(&nearest, option->name);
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
	const struct rule_option *option = find_option(parser, name, err);

	if (!option)
		return -1;
	uint32_t bit = 1U << (option - rule_option_table);

	if (parser->seen & bit && !(option->traits & REPEATS))
		return error_set(err, "%s appears twice", name);
	if (option->traits & BARE ? field != NULL : field == NULL)
		return error_set(err, "%s %s", name, field ? "takes no value" : "needs a value");
	if (parser->is_fault && option->traits & ACTION && strcmp(name, "error") != 0) {
		error_fill(err, EINVAL, "fault= does not allow %s=", name);
		return error_hint(err, "write inject= in place of fault=");
	}
	parser->seen |= bit;
	parser->has_action |= option->traits & ACTION;
	if (field && option->traits & ENDPOINT)
		field = endpoint = take_endpoint(parser, field, rest);
	else if (field)
		field = normalize(parser, field, option->traits & VERBATIM);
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
	return parser->seen & 1U << (option_named(parser, name) - rule_option_table);
}

static int check_io_limit(const struct parser *parser, const struct rule *rule, struct error *err)
{
	if (rule->condition != CONDITION_DISK_SLOW)
		return error_set(err, "%s takes neither rate= nor iops=; only disk-slow does",
				 condition_info(rule->condition)->name);
	for (const struct rule_option *option = rule_option_table; option->name; option++) {
		bool is_of_calls = option->traits & FILTER || strcmp(option->name, "delay") == 0;

		if (!is_of_calls || !has_option(parser, option->name))
			continue;
		error_fill(err, EINVAL,
			   "rate= and iops= limit a whole cgroup and see no calls, so %s= does not "
			   "go with them",
			   option->name);
		return error_hint(err, "leave it out, or use delay= in their place");
	}
	return 0;
}

static int check_condition(const struct parser *parser, struct rule *rule, struct error *err)
{
	const struct condition_info *info = condition_info(rule->condition);
	struct sf_endpoint *peer = &rule->endpoints[SF_END_PEER];

	if (has_option(parser, "after") && !info->takes_size)
		return error_set(err, "%s takes no after=; only disk-full and peer-closed do",
				 info->name);
	if (rule_limits_io(rule))
		return check_io_limit(parser, rule, err);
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
			return error_hint(
				err, "only `run` and `attach` take strace's trace=: leave it out");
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
