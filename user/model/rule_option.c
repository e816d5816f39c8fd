#include "model/rule_option.h"

#include "base/clock.h"
#include "base/number.h"
#include "syscall/names.h"

#define POKE_ARGS 7 /* strace allows a seventh, which only MIPS has */

static int set_result(struct rule *rule, enum rule_result kind, int64_t result, struct error *err)
{
	if (rule->result_kind != RESULT_REAL)
		return error_set(err, "error= and retval= exclude each other");
	rule->result_kind = kind;
	rule->result = result;
	return 0;
}

#define PARSER(name)                                                                               \
	static int name(struct rule *rule, UNUSED const struct rule_option *option,                \
			UNUSED char *value, UNUSED struct error *err)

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

PARSER(parse_rate)
{
	if (parse_size(value, &rule->io_limits[IO_BYTES], err) < 0)
		return -1;
	return rule->io_limits[IO_BYTES] >= 1024
		       ? 0
		       : error_set(err, "it must be at least 1K, in bytes a second");
}

/* Some kernels refuse 1, and take the highest number for no limit. */
PARSER(parse_iops)
{
	return parse_decimal(value, 2, UINT32_MAX - 1, &rule->io_limits[IO_REQUESTS], err);
}

const struct rule_option rule_option_table[] = {
	{ "error", parse_error, 0, ACTION | VERBATIM },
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
	{ "rate", parse_rate, 0, OF_CONDITION },
	{ "iops", parse_iops, 0, OF_CONDITION },
	{ "for", parse_duration_of_condition, 0, OF_CONDITION },
	{ 0 },
};

_Static_assert(COUNT_OF(rule_option_table) <= 32, "the parser has a bit for each");
