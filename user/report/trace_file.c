#include "report/trace_file.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/file.h"
#include "engine/engine.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRACE_VERSION 1
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACE " \t\r\n"
#define DIGITS "0123456789"

DEFINE_AUTO(FILE *, fclose)

static const struct codec_field fault_fields[] = {
	ALWAYS(struct saved_fault, id, "id"),
	ALWAYS(struct saved_fault, syscall, "syscall"),
	ALWAYS(struct saved_fault, rule, "rule"),
	OPTIONAL(struct saved_fault, error, "errno"),
	OPTIONAL(struct saved_fault, comm, "comm"),
	OPTIONAL(struct saved_fault, path, "path"),
	OPTIONAL(struct saved_fault, address, "address"),
	OPTIONAL(struct saved_fault, sampled, "sampled"),
	OPTIONAL_AS(struct saved_fault, stack, "stack", &backtrace_codec),
	{ 0 },
};
static const struct codec fault_codec = STRUCT_CODEC(struct saved_fault, fault_fields);

static const struct codec_field aftermath_fields[] = {
	ALWAYS(struct saved_aftermath, fault, "fault"),
	ALWAYS(struct saved_aftermath, outcome, "outcome"),
	ALWAYS(struct saved_aftermath, summary, "summary"),
	ALWAYS(struct saved_aftermath, steps, "steps"),
	OPTIONAL(struct saved_aftermath, status, "status"),
	OPTIONAL(struct saved_aftermath, gave_up_ms, "gave_up_after_ms"),
	OPTIONAL(struct saved_aftermath, still_waiting_ms, "still_waiting_ms"),
	OPTIONAL(struct saved_aftermath, answered_ms, "answered_after_ms"),
	{ 0 },
};
static const struct codec aftermath_codec = STRUCT_CODEC(struct saved_aftermath, aftermath_fields);

static const struct codec_field counts_fields[] = {
	OPTIONAL(struct call_counts, syscall, "syscall"),
	ALWAYS(struct call_counts, calls, "calls"),
	ALWAYS(struct call_counts, errors, "errors"),
	ALWAYS(struct call_counts, faults, "faults"),
	{ 0 },
};
const struct codec call_counts_codec = STRUCT_CODEC(struct call_counts, counts_fields);

static const struct codec_field sample_fields[] = {
	ALWAYS_AS(struct rate_sample, time_ns, "time", &seconds_codec),
	ALWAYS_AS(struct rate_sample, length_ns, "seconds", &seconds_codec),
	ALWAYS_AS(struct rate_sample, counts, NULL, &call_counts_codec),
	{ 0 },
};
const struct codec rate_sample_codec = STRUCT_CODEC(struct rate_sample, sample_fields);

static const struct codec_field rule_fields[] = {
	ALWAYS(struct traced_rule, text, "rule"),
	ALWAYS(struct traced_rule, fired, "fired"),
	OPTIONAL(struct traced_rule, mechanism, "mechanism"),
	OPTIONAL(struct traced_rule, reason, "reason"),
	{ 0 },
};
const struct codec traced_rule_codec = STRUCT_CODEC(struct traced_rule, rule_fields);
static const struct codec rule_list = LIST_CODEC(&traced_rule_codec);

static const struct codec_field exit_fields[] = {
	ALWAYS_AS(struct failed_exit, time_ns, "time", &seconds_codec),
	ALWAYS(struct failed_exit, pid, "pid"),
	OPTIONAL(struct failed_exit, comm, "comm"),
	ALWAYS(struct failed_exit, status, "status"),
	OPTIONAL(struct failed_exit, signal, "signal"),
	{ 0 },
};
const struct codec failed_exit_codec = STRUCT_CODEC(struct failed_exit, exit_fields);

static const struct codec_field ending_fields[] = {
	ALWAYS(struct trace_ending, version, "version"),
	ALWAYS(struct trace_ending, fired, "fired"),
	ALWAYS(struct trace_ending, lost, "lost"),
	ALWAYS(struct trace_ending, dropped, "dropped"),
	ALWAYS(struct trace_ending, engine, "engine"),
	FLAGGED(struct trace_ending, status, "status", has_status),
	ALWAYS_AS(struct trace_ending, rules, "rules", &rule_list),
	{ 0 },
};
static const struct codec ending_codec = STRUCT_CODEC(struct trace_ending, ending_fields);

struct reader {
	struct trace_file *trace;
	struct trace_destination destination;
	struct map groups; /* from a fault's id to 1 + the index of its group */
	uint64_t time_ns;  /* of the current line */
	size_t lines;	   /* those that were taken */
};

static int require_keys(struct json_object *line, const char *const *keys, struct error *err)
{
	for (; *keys; keys++)
		if (!json_child(line, *keys))
			return error_set(err, "it has no \"%s\"", *keys);
	return 0;
}

static void take_fault(struct reader *reader, struct json_object *line)
{
	const struct trace_destination *to = &reader->destination;
	struct trace_file *trace = reader->trace;
	struct saved_fault fault = { .time_ns = to->start_ns + reader->time_ns };

	codec_decode(&fault_codec, line, &fault);

	size_t index = fault_groups_add(to->groups, to->target, &fault);

	map_put(&reader->groups, fault.id, (void *)(uintptr_t)(index + 1));
	trace->records++;
	trace->without_stack += !fault.stack.frames.count;
	if (strings_find(&trace->recorded_rules, fault.rule) < 0)
		strings_add(&trace->recorded_rules, fault.rule);
	codec_free(&fault_codec, &fault);
}

/* The fault's own line may have been dropped. */
static void take_aftermath(struct reader *reader, struct json_object *line)
{
	struct saved_aftermath aftermath = { 0 };

	codec_decode(&aftermath_codec, line, &aftermath);

	size_t number = (uintptr_t)map_get(&reader->groups, aftermath.fault);

	if (number)
		fault_group_add_aftermath(&reader->destination.groups->list.items[number - 1],
					  &aftermath);
	codec_free(&aftermath_codec, &aftermath);
}

void call_counts_add(struct call_counts *sum, const struct call_counts *counts)
{
	sum->calls += counts->calls;
	sum->errors += counts->errors;
	sum->faults += counts->faults;
}

static struct call_counts *total_of(struct trace_file *trace, const char *syscall)
{
	VEC_EACH(known, &trace->calls)
		if (strcmp(known->syscall, syscall) == 0)
			return known;

	struct call_counts *total = VEC_ADD(&trace->calls);

	total->syscall = xstrdup(syscall);
	return total;
}

static void take_rates(struct reader *reader, struct json_object *line)
{
	struct rate_sample *sample = VEC_ADD(&reader->trace->rates);
	struct json_object *calls = json_child(line, "calls");

	sample->time_ns = reader->time_ns;
	codec_decode(&seconds_codec, json_child(line, "seconds"), &sample->length_ns);
	sample->length_ns = MIN(sample->length_ns, sample->time_ns);
	for (size_t i = 0; i < json_count(calls); i++) {
		struct call_counts counts = { 0 };

		codec_decode(&call_counts_codec, json_at(calls, i), &counts);
		call_counts_add(&sample->counts, &counts);
		call_counts_add(total_of(reader->trace, or_empty(counts.syscall)), &counts);
		codec_free(&call_counts_codec, &counts);
	}
}

static void take_exit(struct reader *reader, struct json_object *line)
{
	if (json_number(line, "status"))
		codec_decode(&failed_exit_codec, line, VEC_ADD(&reader->trace->exits));
}

static void replace(char **string, struct json_object *line, const char *key)
{
	free(*string);
	*string = xstrdup(json_text(line, key));
}

static void take_faults_ended(struct reader *reader, struct json_object *line)
{
	replace(&reader->trace->ended, line, "ended");
	reader->trace->ended_ns = reader->time_ns;
}

static void take_recovery(struct reader *reader, struct json_object *line)
{
	replace(&reader->trace->recovery, line, "state");
	replace(&reader->trace->recovery_reason, line, "why");
}

static void take_summary(struct reader *reader, struct json_object *line)
{
	codec_decode(&ending_codec, line, &reader->trace->ending);
	VEC_EACH(rule, &reader->trace->ending.rules)
		rule->text = rule->text ? rule->text : xstrdup("");
	reader->trace->complete = true;
}

/* Lines of any other type are skipped. */
static const struct {
	const char *type;
	void (*take)(struct reader *reader, struct json_object *line);
	const char *keys[5];
} line_types[] = {
	{ "fault", take_fault, { "time", "syscall", "rule" } },
	{ "aftermath", take_aftermath, { "fault", "outcome", "summary", "steps" } },
	{ "rates", take_rates, { "time", "seconds", "calls" } },
	{ "exit", take_exit, { "time" } },
	{ "faults_ended", take_faults_ended, { "time", "ended" } },
	{ "recovery", take_recovery, { "state", "why" } },
	{ "summary", take_summary, { "version", "fired" } },
};

static int take_line(struct reader *reader, struct json_object *line, struct error *err)
{
	if (require_keys(line, (const char *const[]){ "type", NULL }, err) < 0)
		return -1;
	if (reader->trace->complete) {
		error_fill(err, EINVAL, "it follows the summary, which ends a trace");
		return error_hint(err, "keep each trace in a file of its own");
	}
	reader->time_ns = 0;
	codec_decode(&seconds_codec, json_child(line, "time"), &reader->time_ns);
	reader->trace->duration_ns = MAX(reader->trace->duration_ns, reader->time_ns);
	reader->lines++;
	for (size_t i = 0; i < COUNT_OF(line_types); i++) {
		if (strcmp(line_types[i].type, json_text(line, "type")) != 0)
			continue;
		if (require_keys(line, line_types[i].keys, err) < 0)
			return -1;
		line_types[i].take(reader, line);
	}
	if (reader->trace->ending.version <= TRACE_VERSION)
		return 0;
	error_fill(err, EINVAL, "version %" PRIu64 " is newer than this sysfault reads",
		   reader->trace->ending.version);
	return error_hint(err, "use the sysfault that wrote it");
}

static const char *skip_blanks(const char *text)
{
	text = after_prefix(text, BYTE_ORDER_MARK) ?: text;
	return text + strspn(text, SPACE);
}

/* As in "0.318  fault". */
static bool is_text_form(const char *line)
{
	const char *point = line + strspn(line, DIGITS);

	return point > line && *point == '.' && strspn(point + 1, DIGITS) == 3 &&
	       after_prefix(point + 4, "  ");
}

static int read_line(struct reader *reader, const char *text, size_t length, struct error *err)
{
	AUTO_JSON struct json_object *line = NULL;
	const char *start = skip_blanks(text);

	if (!reader->lines && strlen(text) < length) {
		error_fill(err, EILSEQ, "it holds NUL bytes, so it is UTF-16 or not text");
		return error_hint(err, "save it as UTF-8");
	}
	if (!*start)
		return 0;
	if (is_text_form(start)) {
		error_fill(err, EINVAL,
			   "this is the text form of a trace, which leaves faults out");
		return error_hint(err, "record it again with `sysfault trace --json -o FILE`");
	}
	if (json_parse(start, &line, &(struct error){ 0 }) == 0)
		return take_line(reader, line, err);
	/* sysfault was killed while it wrote this line. */
	if (*start == '{' && text[length - 1] != '\n' && !reader->trace->complete)
		return 0;
	return error_set(err, "it is not a line of JSON");
}

static int read_lines(struct reader *reader, FILE *file, struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0, number = 1;

	for (ssize_t length; (length = getline(&text, &size, file)) > 0; number++)
		if (read_line(reader, text, length, err) < 0)
			return error_wrap(err, "line %zu", number);
	if (!feof(file))
		return error_sys(err, "cannot be read");
	return reader->lines ? 0 : error_set(err, "it holds no whole line");
}

static int compare_calls(const void *one, const void *other)
{
	const struct call_counts *a = one, *b = other;

	return (a->calls < b->calls) - (a->calls > b->calls) ?: strcmp(a->syscall, b->syscall);
}

int trace_file_read(const char *path, struct trace_destination destination, struct trace_file *out,
		    struct error *err)
{
	AUTO(fclose_at) FILE *file = fopen(path, "re");
	struct reader reader = { .trace = out, .destination = destination };

	if (!file)
		return error_sys(err, "%s", path);

	int result = read_lines(&reader, file, err);

	map_free(&reader.groups, NULL);
	VEC_SORT(&out->calls, compare_calls);
	if (result == 0)
		return 0;
	if (!err->hint[0])
		error_advise(err, "give a file as `sysfault trace --json -o FILE` writes it");
	return error_wrap(err, "%s", path);
}

bool is_trace_file(const char *path)
{
	char head[4096] = "";
	struct stat info;
	bool exists = stat(path, &info) == 0;

	if (has_suffix(path, ".jsonl"))
		return !exists || !S_ISDIR(info.st_mode);
	/* What is read from a pipe would be missing afterwards. */
	AUTO_FD int fd = exists && S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0 || read(fd, head, sizeof(head) - 1) < 0)
		return false;

	const char *start = skip_blanks(head);

	return is_text_form(start) || (*start == '{' && start[1 + strspn(start + 1, " ")] == '"');
}

void trace_file_free(struct trace_file *trace)
{
	strings_free(&trace->recorded_rules);
	VEC_FREE(&trace->rates);
	codec_free(&(struct codec)LIST_CODEC(&call_counts_codec), &trace->calls);
	codec_free(&(struct codec)LIST_CODEC(&failed_exit_codec), &trace->exits);
	free(trace->ended);
	free(trace->recovery);
	free(trace->recovery_reason);
	codec_free(&ending_codec, &trace->ending);
}

uint64_t trace_file_fired(const struct trace_file *trace)
{
	return trace->complete ? trace->ending.fired : trace->records;
}

void trace_file_gaps(const struct trace_file *trace, struct strings *out)
{
	const struct trace_ending *ending = &trace->ending;

	if (!trace->complete)
		strings_take(out, xformat("The trace is cut short after %s, as when sysfault is "
					  "killed or still running.",
					  duration_label(trace->duration_ns).text));
	if (ending->lost)
		strings_take(out, xformat("The recorder lost %" PRIu64
					  " event%s, so stacks and reactions may be missing.",
					  ending->lost, plural(ending->lost)));
	if (ending->dropped)
		strings_take(out, xformat("The trace lacks %" PRIu64
					  " line%s that could not be written in time.",
					  ending->dropped, plural(ending->dropped)));
	if (trace->without_stack)
		strings_take(out,
			     xformat("No stack was recorded for %" PRIu64 " of %" PRIu64
				     " fault%s.",
				     trace->without_stack, trace->records, plural(trace->records)));
	VEC_EACH(rule, &ending->rules) {
		AUTO_FREE char *text = rule_display_text(rule->text);

		if (rule->fired && strcmp(or_empty(rule->mechanism), THROTTLE_NAME) == 0)
			strings_take(
				out,
				xformat("%s delays requests to the disk, which have no stacks.",
					text));
		else if (rule->fired && strings_find(&trace->recorded_rules, rule->text) < 0)
			strings_take(
				out,
				xformat("No thread was seen to meet %s, although it fired.", text));
	}
}

double rate_of(const struct rate_sample *sample, uint64_t count)
{
	return sample->length_ns ? (double)count / clock_seconds(sample->length_ns) : 0;
}
