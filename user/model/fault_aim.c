#include "model/fault_aim.h"

#include "base/hash.h"

#define WHEN ":when="
#define SITE ":site="

/* when=FIRST[..LAST]REST */
struct timing {
	uint64_t first, last; /* `last` is 0 if it is not given */
	const char *rest;
	int rest_length;
};

static const char *option_value(const char *rule, const char *option)
{
	const char *found = strcasestr(or_empty(rule), option);

	return found ? found + strlen(option) : NULL;
}

static struct timing timing_of(const char *rule)
{
	const char *when = option_value(rule, WHEN);
	struct timing timing = { 1, 0, "+", 1 };
	char *end = NULL;

	if (!when)
		return timing;
	timing.first = strtoull(when, &end, 10);
	if (after_prefix(end, ".."))
		timing.last = strtoull(end + 2, &end, 10);
	timing.rest = end;
	timing.rest_length = (int)strcspn(end, ":");
	return timing;
}

static void drop_option(char *rule, const char *option)
{
	char *start = strcasestr(rule, option);
	const char *end = start ? strchrnul(start + 1, ':') : NULL;

	if (start)
		memmove(start, end, strlen(end) + 1);
}

static char *without_aim(const char *rule)
{
	static const char *const options[] = { WHEN, SITE, ":scope=", ":fd=" };
	char *text = xstrdup(rule);

	for (size_t i = 0; i < COUNT_OF(options); i++)
		drop_option(text, options[i]);
	return text;
}

struct fault_aim fault_aim(const struct fault *fault)
{
	const char *text = fault->kind == FAULT_ALLOC ? fault->alloc.text : fault_rule(fault);
	const char *site = option_value(text, SITE);
	struct fault_aim aim = { .has_site = site,
				 .by_count = !site && option_value(text, WHEN),
				 .site_id = strtoull(or_empty(site), NULL, 16),
				 .number = timing_of(text).first };

	if (fault->kind == FAULT_ALLOC) {
		aim.call = fault->alloc.function;
	} else if (fault_is_crash(fault)) {
		aim.call = fault->crash.syscall;
		aim.path = fault->crash.path;
	} else if (fault_is_rule(fault)) {
		aim.call = fault->call.syscall;
		aim.path = fault->call.path;
		aim.fd_kind = fault->call.fd_kind;
	}
	return aim;
}

uint64_t fault_action(const struct fault *fault)
{
	uint64_t hash = hash_number(HASH_START, fault->kind);

	if (fault->kind == FAULT_ALLOC)
		return hash_number(hash, fault->alloc.lasting);
	if (!fault_is_rule(fault))
		return hash;
	const struct timing timing = timing_of(fault_rule(fault));
	AUTO_FREE char *text = without_aim(fault_rule(fault));

	hash = hash_bytes(hash_number(hash, timing.last != 0), timing.rest, timing.rest_length);
	return hash_without_digits(hash, fault->kind == FAULT_CALL ? strchrnul(text, ':') : text);
}

static void move_rule(char **rule, bool is_condition, const char *key, const struct fault_aim *to)
{
	const struct timing timing = timing_of(*rule);
	AUTO_FREE char *action = without_aim(*rule);
	struct text text = { 0 };

	text_format(&text, "%s" WHEN "%" PRIu64, action, to->number);
	if (timing.last)
		text_format(&text, "..%" PRIu64, timing.last - timing.first + to->number);
	text_format(&text, "%.*s%s", timing.rest_length, timing.rest,
		    is_condition ? "" : ":scope=all");
	if (to->fd_kind && option_value(*rule, ":fd="))
		text_format(&text, ":fd=%s", fd_kind_name(to->fd_kind));
	text_format(&text, SITE "%s", key);
	free(*rule);
	*rule = text_take(&text);
}

static void replace(char **string, const char *value)
{
	char *copy = copy_or_null(value);

	free(*string);
	*string = copy;
}

/* A crash's text names its call as "NUMBER at site ID". */
static void move_crash(struct crash_fault *crash, const char *key, const struct fault_aim *to)
{
	AUTO_FREE char *old =
		xformat("%" PRIu64 " at site " SITE_ID_FORMAT, crash->number, crash->site_id);
	const char *place = strstr(or_empty(crash->text), old);
	AUTO_FREE char *text = place ? xformat("%.*s%" PRIu64 " at site " SITE_ID_FORMAT "%s",
					       (int)(place - crash->text), crash->text, to->number,
					       to->site_id, place + strlen(old))
				     : copy_or_null(crash->text);

	move_rule(&crash->rule, false, key, to);
	replace(&crash->text, text);
	replace(&crash->path, to->path);
	crash->site_id = to->site_id;
	crash->number = to->number;
}

bool fault_move(struct fault *fault, const char *key, const struct fault_aim *to)
{
	if (!fault_rule(fault))
		return false;
	if (fault_is_crash(fault)) {
		move_crash(&fault->crash, key, to);
		return true;
	}
	move_rule(&fault->call.rule.text, fault->kind == FAULT_CONDITION, key, to);
	replace(&fault->call.syscall, to->call);
	replace(&fault->call.path, to->path);
	fault->call.fd_kind = to->fd_kind;
	return true;
}

void fault_allow_further(struct fault *fault, uint64_t count)
{
	if (fault_is_crash(fault))
		fault->crash.kills_recovery = count;
}

bool calls_are_alike(const char *one, const char *other)
{
	static const char *const families[] = {
		" write writev pwrite64 pwritev pwritev2 send sendto sendmsg ",
		" read readv pread64 preadv preadv2 recv recvfrom recvmsg ",
		" open openat openat2 creat ",
		" rename renameat renameat2 ",
		" unlink unlinkat ",
		" mkdir mkdirat ",
		" fsync fdatasync ",
		" accept accept4 ",
		" pipe pipe2 ",
		" stat lstat fstat newfstatat statx ",
		" malloc calloc realloc ",
	};

	if (strcmp(one, other) == 0)
		return true;
	AUTO_FREE char *first = xformat(" %s ", one);
	AUTO_FREE char *second = xformat(" %s ", other);

	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (strstr(families[i], first))
			return strstr(families[i], second);
	return false;
}
