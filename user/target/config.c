#include "target/config.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/pattern.h"

static int read_patterns(struct json_cursor cursor, struct strings *out, struct error *err)
{
	if (json_get_strings(cursor, out, err) < 0)
		return -1;
	for (size_t i = 0; i < out->count; i++)
		if (pattern_check(out->items[i], err) < 0)
			return json_error_at(json_length(cursor) ? json_item(cursor, i) : cursor,
					     err);
	return 0;
}

static int read_filters(struct json_cursor cursor, struct line_filters *out, struct error *err)
{
	if (read_patterns(json_member(cursor, "log2annotate"), &out->drop, err) < 0)
		return -1;
	return read_patterns(json_member(cursor, "log2purge"), &out->purge, err);
}

static int read_time(struct json_cursor cursor, uint64_t *out, struct error *err)
{
	if (cursor.value &&
	    parse_duration(json_object_get_string(cursor.value), SECOND, out, err) < 0)
		return json_error_at(cursor, err);
	return 0;
}

static int read_script(struct json_cursor cursor, struct ceit_script *out, struct error *err)
{
	static const char *const keys[] = { "script",	 "oracle",  "check_for_absence",
					    "running",	 "ignored", "waits",
					    "timeout",	 "note",    "log2annotate",
					    "log2purge", NULL };

	out->oracle = "";
	if (json_expect_keys(cursor, keys, err) < 0 ||
	    json_require(json_member(cursor, "script"), err) < 0 ||
	    json_get_string(json_member(cursor, "script"), &out->script, err) < 0 ||
	    json_get_string(json_member(cursor, "oracle"), &out->oracle, err) < 0 ||
	    json_get_bool(json_member(cursor, "check_for_absence"), &out->absent, err) < 0 ||
	    json_get_bool(json_member(cursor, "running"), &out->running, err) < 0 ||
	    json_get_bool(json_member(cursor, "ignored"), &out->ignored, err) < 0 ||
	    json_get_bool(json_member(cursor, "waits"), &out->waits, err) < 0 ||
	    read_time(json_member(cursor, "timeout"), &out->timeout_ns, err) < 0)
		return -1;
	return read_filters(cursor, &out->filters, err);
}

static int read_scripts(struct json_cursor cursor, struct target_config *out, struct error *err)
{
	struct json_cursor scripts = json_member(cursor, "scripts");

	if (json_expect(scripts, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(scripts); i++)
		if (read_script(json_item(scripts, i), VEC_ADD(&out->scripts), err) < 0)
			return -1;
	if (json_get_string(json_member(cursor, "log"), &out->log, err) < 0)
		return -1;
	return read_time(json_member(cursor, "interval"), &out->interval_ns, err);
}

static int read_queries(struct json_cursor cursor, struct steps *out, struct error *err)
{
	if (steps_read(cursor, out, err) < 0)
		return -1;
	VEC_EACH(step, &out->list) {
		if (step_is_request(step))
			continue;
		error_fill(err, EINVAL, "only send, http and run can read a setting back");
		return json_error_at(cursor, err);
	}
	return 0;
}

int target_config_read(struct json_cursor cursor, struct target_config *out, struct error *err)
{
	static const char *const keys[] = {
		"file",	    "syntax",	    "delimiter", "ending",   "lens",	  "section",
		"workload", "append",	    "options",	 "check",    "read_back", "scripts",
		"log",	    "log2annotate", "log2purge", "interval", "note",	  NULL
	};

	if (!cursor.value)
		return 0;
	out->options = json_member(cursor, "options");
	if (json_expect_keys(cursor, keys, err) < 0 ||
	    json_require(json_member(cursor, "file"), err) < 0 ||
	    json_get_string(json_member(cursor, "file"), &out->file, err) < 0 ||
	    json_get_string(json_member(cursor, "syntax"), &out->syntax, err) < 0 ||
	    json_get_string(json_member(cursor, "delimiter"), &out->delimiter, err) < 0 ||
	    json_get_string(json_member(cursor, "ending"), &out->ending, err) < 0 ||
	    json_get_string(json_member(cursor, "lens"), &out->lens, err) < 0 ||
	    json_get_string(json_member(cursor, "section"), &out->section, err) < 0 ||
	    json_get_string(json_member(cursor, "workload"), &out->workload, err) < 0 ||
	    json_get_bool(json_member(cursor, "append"), &out->append, err) < 0 ||
	    json_expect(out->options, json_type_array, err) < 0 ||
	    steps_read(json_member(cursor, "check"), &out->check, err) < 0 ||
	    read_queries(json_member(cursor, "read_back"), &out->read_back, err) < 0 ||
	    read_filters(cursor, &out->filters, err) < 0)
		return -1;
	return read_scripts(cursor, out, err);
}

static void filters_free(struct line_filters *filters)
{
	strings_free(&filters->drop);
	strings_free(&filters->purge);
}

void target_config_free(struct target_config *config)
{
	steps_free(&config->check);
	steps_free(&config->read_back);
	filters_free(&config->filters);
	VEC_EACH(step, &config->scripts)
		filters_free(&step->filters);
	VEC_FREE(&config->scripts);
}
