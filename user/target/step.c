#include "target/step.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/quote.h"
#include "syscall/names.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_REPEATS 1000000
#define MAX_LABEL 60

int command_read(struct json_cursor cursor, struct strings *argv, struct error *err)
{
	if (json_object_is_type(cursor.value, json_type_string))
		strings_add_argv(argv, (char *[]){ "sh", "-c", NULL });
	if (json_require(cursor, err) < 0 || json_get_strings(cursor, argv, err) < 0)
		return -1;
	if (argv->count)
		return 0;
	error_fill(err, EINVAL, "the command is empty");
	return json_error_at(cursor, err);
}

char *step_replace(const char *text, const char *mark, const char *with)
{
	struct text replaced = { 0 };

	for (const char *at = NULL; (at = strstr(text, mark)); text = at + strlen(mark)) {
		text_append(&replaced, text, at - text);
		text_add(&replaced, with);
	}
	text_add(&replaced, text);
	return text_take(&replaced);
}

char *step_expand(const char *text, uint64_t number)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, number);
	return step_replace(text, "{i}", digits);
}

char *step_label(const struct step *step, uint64_t number)
{
	if (step->kind == STEP_SIGNAL || step->kind == STEP_SLEEP)
		return xstrdup(step->kind == STEP_SLEEP ? "sleep"
							: signal_label(step->signal).text);
	if (step->send && !*step->send)
		return xstrdup("a new connection");

	AUTO_FREE char *text =
		step->send ? step_expand(step->send, number) : quote_command_label(&step->argv);
	size_t length = strcspn(text, "\r\n");

	return quote_printable(text, length < MAX_LABEL ? length : MAX_LABEL);
}

static int read_pattern(struct json_cursor cursor, const char **out, struct error *err)
{
	if (json_get_string(cursor, out, err) < 0)
		return -1;
	AUTO_FREE char *sample = *out ? step_expand(*out, 1) : NULL;

	return sample && pattern_check(sample, err) < 0 ? json_error_at(cursor, err) : 0;
}

static int read_send(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "send",	  "expect", "error",   "body",
					    "connection", "until",  "repeat",  "of",
					    "name",	  "note",   "ignored", NULL };
	struct json_cursor connection = json_member(cursor, "connection");
	const char *kind = "held";

	if (json_expect_keys(cursor, keys, err) < 0 ||
	    json_get_string(json_member(cursor, "send"), &step->send, err) < 0 ||
	    json_require(json_member(cursor, "expect"), err) < 0 ||
	    json_get_string(json_member(cursor, "body"), &step->body, err) < 0 ||
	    json_get_string(connection, &kind, err) < 0)
		return -1;
	step->fresh = strcasecmp(kind, "fresh") == 0;
	if (step->fresh || strcasecmp(kind, "held") == 0)
		return 0;
	error_fill(err, EINVAL, "\"%s\" is neither held nor fresh", kind);
	return json_error_at(connection, err);
}

static int read_run(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "run", "expect", "error", "until",	 "repeat",
					    "of",  "name",   "note",  "ignored", NULL };

	if (json_expect_keys(cursor, keys, err) < 0)
		return -1;
	return command_read(json_member(cursor, "run"), &step->argv, err);
}

static int read_signal(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "signal", "name", "note", NULL };
	struct json_cursor signal = json_member(cursor, "signal");

	if (json_expect_keys(cursor, keys, err) < 0)
		return -1;
	if (signal_parse(json_object_get_string(signal.value), &step->signal, err) < 0)
		return json_error_at(signal, err);
	return 0;
}

static int read_sleep(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "sleep", "name", "note", NULL };
	struct json_cursor time = json_member(cursor, "sleep");

	if (json_expect_keys(cursor, keys, err) < 0)
		return -1;
	if (parse_duration(json_object_get_string(time.value), SECOND, &step->sleep_ns, err) < 0)
		return json_error_at(time, err);
	return 0;
}

static int read_step(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const struct {
		const char *key;
		int (*read)(struct json_cursor, struct step *, struct error *);
	} kinds[] = {
		[STEP_SEND] = { "send", read_send },
		[STEP_RUN] = { "run", read_run },
		[STEP_SIGNAL] = { "signal", read_signal },
		[STEP_SLEEP] = { "sleep", read_sleep },
	};

	step->repeat = 1;
	if (json_object_is_type(cursor.value, json_type_string)) {
		step->kind = STEP_RUN;
		return command_read(cursor, &step->argv, err);
	}
	while (step->kind < COUNT_OF(kinds) && !json_member(cursor, kinds[step->kind].key).value)
		step->kind++;
	if (step->kind == COUNT_OF(kinds)) {
		error_fill(err, EINVAL,
			   "a step is a shell command, or an object with one of send, "
			   "run, signal and sleep");
		return json_error_at(cursor, err);
	}
	if (kinds[step->kind].read(cursor, step, err) < 0 ||
	    read_pattern(json_member(cursor, "expect"), &step->expect, err) < 0 ||
	    read_pattern(json_member(cursor, "error"), &step->error, err) < 0 ||
	    json_get_bool(json_member(cursor, "until"), &step->until, err) < 0 ||
	    json_get_bool(json_member(cursor, "ignored"), &step->ignored, err) < 0 ||
	    json_get_u64(json_member(cursor, "repeat"), 1, MAX_REPEATS, &step->repeat, err) < 0 ||
	    json_get_string(json_member(cursor, "of"), &step->of, err) < 0)
		return -1;
	return json_get_string(json_member(cursor, "name"), &step->name, err);
}

int steps_read(struct json_cursor cursor, struct steps *out, struct error *err)
{
	if (cursor.value && !json_object_is_type(cursor.value, json_type_array))
		return read_step(cursor, VEC_ADD(&out->list), err);
	for (size_t i = 0; i < json_length(cursor); i++)
		if (read_step(json_item(cursor, i), VEC_ADD(&out->list), err) < 0)
			return -1;
	return 0;
}

void steps_free(struct steps *steps)
{
	VEC_EACH(step, &steps->list)
		strings_free(&step->argv);
	VEC_FREE(&steps->list);
}
