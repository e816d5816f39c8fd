#include "judge/timings.h"

#include "base/hash.h"

#include <ctype.h>
#include <strings.h>

#define MARK "\001"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ\xc2\xb5\xce\xbc"
#define MAX_CHANCE_STEPS 3 /* of its last digit, as in "0.03s" */
#define LABEL_WORDS 3

struct number {
	const char *end;
	double value, step; /* `step` is the value of 1 in its last digit */
	bool is_clock;	    /* such as 0:01.25, whose value is in seconds */
};

static struct number read_number(const char *at)
{
	struct number number = { .step = 1 };
	double carried = 0;

	for (;; at++) {
		if (isdigit((unsigned char)*at)) {
			number.value = number.value * 10 + (*at - '0');
		} else if (*at == ':' && strspn(at + 1, DIGITS) == 2) {
			carried = (carried + number.value) * 60;
			number = (struct number){ .step = 1, .is_clock = true };
		} else {
			break;
		}
	}
	number.value += carried;
	if (*at == '.' && isdigit((unsigned char)at[1]))
		for (at++; isdigit((unsigned char)*at); at++)
			number.value += (*at - '0') * (number.step /= 10);
	number.end = at;
	return number;
}

static bool is_among(const char *word, size_t length, const char *words)
{
	for (size_t own; (own = strcspn(words, " ")); words += own + (words[own] == ' '))
		if (own == length && strncasecmp(word, words, length) == 0)
			return true;
	return false;
}

/* In seconds; 0 if the word is no unit of time. */
static double unit_value(const char *word, size_t length)
{
	static const struct {
		const char *names;
		double seconds;
	} units[] = {
		{ "ns nsec nsecs nanos nanosecond nanoseconds", 1e-9 },
		{ "us \xc2\xb5s \xce\xbcs usec usecs micros microsecond microseconds", 1e-6 },
		{ "ms msec msecs millis millisecond milliseconds", 1e-3 },
		{ "s sec secs second seconds", 1 },
		{ "m min mins minute minutes", 60 },
		{ "h hour hours", 3600 },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (is_among(word, length, units[i].names))
			return units[i].seconds;
	return 0;
}

/* The names of processor times also name other things, but then with whole numbers. */
static bool is_label(const char *word, size_t length, const struct number *number)
{
	return is_among(word, length, "elapsed took duration time runtime latency") ||
	       (number->step < 1 && is_among(word, length, "real user sys system cpu wall"));
}

/* The unit that the words before a number give it, as in "elapsed_ms: 3"; 0 if they give none. */
static double labelled_unit(const char *line, const char *at, const struct number *number)
{
	double unit = 0;

	for (int words = 0; words < LABEL_WORDS; words++) {
		while (at > line && strchr(" \t:=_-\"'()[]", at[-1]))
			at--;
		const char *end = at;

		while (at > line && isalpha((unsigned char)at[-1]))
			at--;
		if (is_label(at, end - at, number))
			return unit ? unit : 1;
		unit = unit ? unit : unit_value(at, end - at);
	}
	return 0;
}

/* The end of a unit such as "MB/s" or "rows per second" that starts at `unit`; or NULL. */
static const char *rate_end(const char *unit)
{
	const char *at = unit + strspn(unit, LETTERS);
	const char *per = *at == '/' ? at + 1 : after_prefix(at, " per ");

	per = per ? per : after_prefix(unit, "per ");
	return per && unit_value(per, strspn(per, LETTERS)) ? per + strspn(per, LETTERS) : NULL;
}

/* The end of the timing that starts at `at`, with its unit; NULL if the number is none. */
static const char *timing_end(const char *line, const char *at, const struct number *number,
			      uint64_t run_ns, bool *is_precise)
{
	const char *unit = number->end + (*number->end == ' '), *end = rate_end(unit);
	size_t length = strspn(unit, LETTERS);
	double seconds = unit_value(unit, length);

	if (end) {
		*is_precise = true;
		return end;
	}
	end = seconds ? unit + length : number->end;
	if (!seconds)
		seconds = number->is_clock || is_label(unit, length, number)
				  ? 1
				  : labelled_unit(line, at, number);
	/* A program that counts whole seconds sees one pass whenever the clock ticks. */
	double rounding = seconds <= 1 ? number->step : 0;

	if (!seconds || (number->value - rounding) * seconds > (double)run_ns / 1e9)
		return NULL;
	*is_precise |= number->value > (MAX_CHANCE_STEPS + 0.5) * number->step;
	return end;
}

static void drop_padding(struct text *text)
{
	while (text->length && text->bytes[text->length - 1] == ' ' &&
	       (text->length == 1 || text->bytes[text->length - 2] == ' '))
		text->bytes[--text->length] = '\0';
}

void timings_mask(const char *line, size_t length, uint64_t run_ns, struct timings *out)
{
	AUTO(text_free) struct text copy = { 0 };
	const char *after_timing = NULL;

	/* The copy ends with a NUL. */
	text_append(&copy, line, length);
	line = text_string(&copy);

	for (const char *at = line; at < line + length;) {
		if (!isdigit((unsigned char)*at)) {
			text_append(&out->masked, at++, 1);
			continue;
		}
		const struct number number = read_number(at);
		bool in_word = at > line && at != after_timing && isalpha((unsigned char)at[-1]);
		const char *end =
			in_word ? NULL : timing_end(line, at, &number, run_ns, &out->is_precise);

		if (end) {
			drop_padding(&out->masked);
			text_add(&out->masked, at == after_timing ? "" : MARK);
			out->values = hash_bytes(out->values, at, end - at);
			at = after_timing = end;
		} else {
			text_append(&out->masked, at, number.end - at);
			at = number.end;
		}
	}
}

void timings_free(struct timings *timings)
{
	text_free(&timings->masked);
}
