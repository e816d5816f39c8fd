#include "target/step.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/quote.h"
#include "syscall/names.h"

#define MAX_REPEATS 1000000
#define MAX_LABEL 60
#define REQUEST_KEYS                                                                               \
	"expect", "error", "capture", "until", "repeat", "of", "name", "note", "ignored"

int command_read(struct json_cursor cursor, struct strings *argv, struct error *err)
{
	if (json_is_text(cursor))
		strings_add_argv(argv, (char *[]){ "sh", "-c", NULL });
	if (json_require(cursor, err) < 0 || json_get_strings(cursor, argv, err) < 0)
		return -1;
	if (argv->count)
		return 0;
	error_fill(err, EINVAL, "the command is empty");
	error_advise(err, "give the program and its arguments");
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

/* Whether the word is the script of a command such as `sh -c` or `bash -ec`. */
static bool is_script(const struct strings *argv, size_t index)
{
	return index >= 2 && string_matches(argv->items[index - 1], "^-[a-z]*c\\z") &&
	       string_matches(argv->items[0], "(^|/)(a|ba|da|k|z)?sh\\z");
}

struct strings step_command(const struct step *step, const struct bindings *bindings)
{
	struct strings argv = { 0 };

	for (size_t i = 0; i < step->argv.count; i++) {
		bool is_shell = bindings->captured.count && is_script(&step->argv, i);

		strings_take(&argv, template_string(step->argv.items[i],
						    is_shell ? TEMPLATE_SHELL : TEMPLATE_ARGUMENT,
						    bindings));
	}
	return argv;
}

char *step_label(const struct step *step, const struct bindings *bindings)
{
	if (!step_is_request(step))
		return xstrdup(step->kind == STEP_SLEEP ? "sleep"
							: signal_label(step->signal).text);
	if (step->send && !*step->send)
		return xstrdup("a new connection");

	AUTO_FREE char *text = step->kind == STEP_SEND
				       ? template_string(step->send, TEMPLATE_BYTES, bindings)
			       : step->kind == STEP_HTTP ? http_request_label(&step->http, bindings)
							 : quote_command_label(&step->argv);
	size_t length = strcspn(text, "\r\n");

	return quote_printable(text, length < MAX_LABEL ? length : MAX_LABEL);
}

static int read_pattern(struct json_cursor cursor, const char **out, struct error *err)
{
	if (json_get_string(cursor, out, err) < 0)
		return -1;
	AUTO_FREE char *sample = *out ? template_sample(*out) : NULL;

	return sample && pattern_check(sample, err) < 0 ? json_error_at(cursor, err) : 0;
}

static int read_connection(struct json_cursor cursor, const char *kind, struct step *step,
			   struct error *err)
{
	if (json_get_string(cursor, &kind, err) < 0)
		return -1;
	step->fresh = strcasecmp(kind, "fresh") == 0;
	if (step->fresh || strcasecmp(kind, "held") == 0)
		return 0;
	error_fill(err, EINVAL, "\"%s\" is neither held nor fresh", kind);
	return json_error_at(cursor, err);
}

static int read_send(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "send", "body", "connection", REQUEST_KEYS, NULL };

	if (json_expect_keys(cursor, keys, err) < 0 ||
	    json_get_string(json_member(cursor, "send"), &step->send, err) < 0 ||
	    json_require(json_member(cursor, "expect"), err) < 0 ||
	    json_get_string(json_member(cursor, "body"), &step->body, err) < 0)
		return -1;
	return read_connection(json_member(cursor, "connection"), "held", step, err);
}

static int read_http(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "http",	  "headers", "body",	   "status",
					    "connection", "golden",  REQUEST_KEYS, NULL };

	if (json_expect_keys(cursor, keys, err) < 0 ||
	    json_get_bool(json_member(cursor, "golden"), &step->golden, err) < 0 ||
	    http_request_read(cursor, &step->http, err) < 0)
		return -1;
	return read_connection(json_member(cursor, "connection"), "fresh", step, err);
}

static int read_run(struct json_cursor cursor, struct step *step, struct error *err)
{
	static const char *const keys[] = { "run", REQUEST_KEYS, NULL };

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
		[STEP_SEND] = { "send", read_send },	[STEP_HTTP] = { "http", read_http },
		[STEP_RUN] = { "run", read_run },	[STEP_SIGNAL] = { "signal", read_signal },
		[STEP_SLEEP] = { "sleep", read_sleep },
	};

	step->repeat = 1;
	if (json_is_text(cursor)) {
		step->kind = STEP_RUN;
		return command_read(cursor, &step->argv, err);
	}
	while (step->kind < COUNT_OF(kinds) && !json_member(cursor, kinds[step->kind].key).value)
		step->kind++;
	if (step->kind == COUNT_OF(kinds)) {
		error_fill(err, EINVAL,
			   "a step is a shell command, or an object with one of send, "
			   "http, run, signal and sleep");
		return json_error_at(cursor, err);
	}
	if (kinds[step->kind].read(cursor, step, err) < 0 ||
	    read_pattern(json_member(cursor, "expect"), &step->expect, err) < 0 ||
	    read_pattern(json_member(cursor, "error"), &step->error, err) < 0 ||
	    captures_read(json_member(cursor, "capture"), step->expect, step->kind == STEP_HTTP,
			  &step->captures, err) < 0 ||
	    json_get_bool(json_member(cursor, "until"), &step->until, err) < 0 ||
	    json_get_bool(json_member(cursor, "ignored"), &step->ignored, err) < 0 ||
	    json_get_u64(json_member(cursor, "repeat"), 1, MAX_REPEATS, &step->repeat, err) < 0 ||
	    json_get_string(json_member(cursor, "of"), &step->of, err) < 0)
		return -1;
	return json_get_string(json_member(cursor, "name"), &step->name, err);
}

static int add_step(struct json_cursor cursor, struct steps *steps, struct error *err)
{
	struct step *step = VEC_ADD(&steps->list);

	step->place = cursor;
	if (read_step(cursor, step, err) < 0)
		return -1;
	const char *texts[] = { step->send, step->http.path, step->http.body, step->expect,
				step->error };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		template_add_names(texts[i], &step->uses);
	VEC_EACH(header, &step->http.headers)
		template_add_names(header->value, &step->uses);
	VEC_EACH(word, &step->argv)
		template_add_names(*word, &step->uses);
	return 0;
}

int steps_read(struct json_cursor cursor, struct steps *out, struct error *err)
{
	if (cursor.value && !json_object_is_type(cursor.value, json_type_array))
		return add_step(cursor, out, err);
	for (size_t i = 0; i < json_length(cursor); i++)
		if (add_step(json_item(cursor, i), out, err) < 0)
			return -1;
	return 0;
}

void steps_free(struct steps *steps)
{
	VEC_EACH(step, &steps->list) {
		strings_free(&step->argv);
		http_request_free(&step->http);
		captures_free(&step->captures);
		strings_free(&step->uses);
	}
	VEC_FREE(&steps->list);
}
