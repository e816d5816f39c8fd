#include "base/number.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

struct unit {
	const char *suffix;
	uint64_t worth;
};

int parse_decimal(const char *text, uint64_t min, uint64_t max, uint64_t *out, struct error *err)
{
	char *end = NULL;

	errno = 0;
	*out = strtoull(text, &end, 10);
	if (end == text || *end)
		return error_set(err, "\"%s\" is not a whole number", text);
	if (errno || strchr(text, '-') || *out < min || *out > max)
		return error_set(err, "%s is out of range (%" PRIu64 " to %" PRIu64 ")", text, min,
				 max);
	return 0;
}

int parse_word(const char *text, uint64_t *out, struct error *err)
{
	char *end = NULL;

	errno = 0;
	*out = strtoull(text, &end, 0);
	if (end == text || *end)
		return error_set(err, "\"%s\" is not a whole number", text);
	if (errno)
		return error_set(err, "%s is out of range (it must fit in 64 bits)", text);
	return 0;
}

/* strtod, less its hexadecimal, infinite and not-a-number forms. Returns the rest, or NULL. */
static const char *scan_real(const char *text, double *out)
{
	char *end = NULL;

	*out = strtod(text, &end);
	if (end == text || strspn(text, "0123456789.eE+-") < (size_t)(end - text))
		return NULL;
	return end;
}

int parse_real(const char *text, double min, double max, double *out, struct error *err)
{
	const char *rest = scan_real(text, out);

	if (!rest || *rest)
		return error_set(err, "\"%s\" is not a number", text);
	if (*out < min || *out > max)
		return error_set(err, "%s is out of range (%g to %g)", text, min, max);
	return 0;
}

static bool parse_amount(const char *text, const struct unit *units, uint64_t *out)
{
	double amount = 0;
	const char *rest = scan_real(text, &amount);

	for (; rest && units->suffix; units++) {
		double total = amount * (double)units->worth;

		if (strcasecmp(rest, units->suffix) == 0 && total >= 0 && total < 0x1p62) {
			*out = (uint64_t)round(total);
			return true;
		}
	}
	return false;
}

int parse_duration(const char *text, uint64_t bare_ns, uint64_t *out_ns, struct error *err)
{
	const struct unit units[] = {
		{ "", bare_ns },	{ "ns", 1 },	 { "us", MICROSECOND },
		{ "ms", MILLISECOND },	{ "s", SECOND }, { "m", 60 * SECOND },
		{ "h", 3600 * SECOND }, { NULL, 0 },
	};

	if (parse_amount(text, units, out_ns))
		return 0;
	error_fill(err, EINVAL, "\"%s\" is not a length of time", text);
	return error_hint(err, "write it like 250ms or 1.5s");
}

int parse_size(const char *text, uint64_t *out, struct error *err)
{
	static const struct unit units[] = {
		{ "", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, { NULL, 0 },
	};

	if (parse_amount(text, units, out))
		return 0;
	error_fill(err, EINVAL, "\"%s\" is not a size", text);
	return error_hint(err, "write it like 512K, 64M or 2G");
}
