#include "syscall/names.h"

#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>

#define FIRST_REALTIME 32 /* the kernel's; the C library keeps the first few for itself */

struct name {
	const char *name;
	int number;
};

/* Aliases, and the kernel's internal errnos, which the C library has no names for. */
static const struct name more_errnos[] = {
	{ "EWOULDBLOCK", EAGAIN },  { "EDEADLOCK", EDEADLK },
	{ "ENOTSUP", EOPNOTSUPP },  { "ERESTARTSYS", 512 },
	{ "ERESTARTNOINTR", 513 },  { "ERESTARTNOHAND", 514 },
	{ "ENOIOCTLCMD", 515 },	    { "ERESTART_RESTARTBLOCK", 516 },
	{ "EPROBE_DEFER", 517 },    { "EOPENSTALE", 518 },
	{ "ENOPARAM", 519 },	    { "EBADHANDLE", 521 },
	{ "ENOTSYNC", 522 },	    { "EBADCOOKIE", 523 },
	{ "ENOTSUPP", 524 },	    { "ETOOSMALL", 525 },
	{ "ESERVERFAULT", 526 },    { "EBADTYPE", 527 },
	{ "EJUKEBOX", 528 },	    { "EIOCBQUEUED", 529 },
	{ "ERECALLCONFLICT", 530 }, { "ENOGRACE", 531 },
};

static const struct name more_signals[] = {
	{ "IO", SIGIO },
	{ "IOT", SIGABRT },
	{ "CLD", SIGCHLD },
	{ "RTMIN", FIRST_REALTIME },
};

static bool is_number(const char *text)
{
	return isdigit((unsigned char)text[strspn(text, "+-")]);
}

static int parse_number(const char *text, int max, int *out, struct error *err)
{
	uint64_t number = 0;

	if (parse_decimal(text, 1, max, &number, err) < 0)
		return -1;
	*out = (int)number;
	return 0;
}

const char *errno_name(int number)
{
	const char *name = number > 0 ? strerrorname_np(number) : NULL;

	for (size_t i = 0; !name && i < COUNT_OF(more_errnos); i++)
		if (more_errnos[i].number == number)
			name = more_errnos[i].name;
	return name;
}

struct label errno_label(int number)
{
	const char *name = errno_name(number);
	struct label label;

	if (name)
		snprintf(label.text, sizeof(label.text), "%s", name);
	else
		snprintf(label.text, sizeof(label.text), "%d", number);
	return label;
}

/*
 * Looks through the C library's names for 1 to `last`, then through `more`. 0 if it is not there.
 */
static int look_up(const char *(*name_of)(int), int last, const struct name *more, size_t count,
		   struct suggestion *wanted)
{
	for (int number = 1; number <= last; number++)
		if (name_of(number) && strcasecmp(wanted->typed, name_of(number)) == 0)
			return number;
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(wanted->typed, more[i].name) == 0)
			return more[i].number;
	for (int number = 1; number <= last; number++)
		if (name_of(number))
			suggestion_offer(wanted, name_of(number));
	for (size_t i = 0; i < count; i++)
		suggestion_offer(wanted, more[i].name);
	return 0;
}

int errno_parse(const char *text, int *out, struct error *err)
{
	struct suggestion wanted = { .typed = text };

	if (is_number(text))
		return parse_number(text, ERRNO_LIMIT, out, err);
	*out = look_up(strerrorname_np, EHWPOISON, more_errnos, COUNT_OF(more_errnos), &wanted);
	if (*out)
		return 0;
	error_fill(err, EINVAL, "unknown errno \"%s\"", text);
	return suggestion_hint(&wanted, "use a name from errno(3), or a number from 1 to 4095",
			       err);
}

int errno_of_result(int64_t result)
{
	return result < 0 && result >= -ERRNO_LIMIT ? (int)-result : 0;
}

bool errno_asks_restart(int number)
{
	return errno_name(number) && number != ERESTART &&
	       after_prefix(errno_name(number), "ERESTART");
}

struct label signal_label(int number)
{
	const char *name = sigabbrev_np(number);
	struct label label;

	if (name)
		snprintf(label.text, sizeof(label.text), "SIG%s", name);
	else
		snprintf(label.text, sizeof(label.text), "SIGRT_%d", number - FIRST_REALTIME);
	return label;
}

int signal_parse(const char *text, int *out, struct error *err)
{
	struct suggestion wanted = { .typed = text + (strncasecmp(text, "SIG", 3) == 0 ? 3 : 0) };

	if (is_number(text))
		return parse_number(text, SIGNAL_LIMIT, out, err);
	if (strncasecmp(wanted.typed, "RT_", 3) == 0) {
		uint64_t offset = 0;

		if (parse_decimal(wanted.typed + 3, 0, SIGNAL_LIMIT - FIRST_REALTIME, &offset,
				  err) < 0)
			return -1;
		*out = FIRST_REALTIME + (int)offset;
		return 0;
	}
	*out = look_up(sigabbrev_np, SIGSYS, more_signals, COUNT_OF(more_signals), &wanted);
	if (*out)
		return 0;
	error_fill(err, EINVAL, "unknown signal \"%s\"", text);
	return suggestion_hint(&wanted, "use a name from signal(7), or a number from 1 to 64", err);
}
