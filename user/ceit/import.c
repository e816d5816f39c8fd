#include "ceit/import.h"

#include "base/number.h"
#include "base/path.h"
#include "base/pattern.h"
#include "ceit/options.h"
#include "misconf/mutant.h"

#include <ctype.h>
#include <sys/stat.h>

#define MAX_WAIT 86400.0 /* seconds */

/* What setting.json says. A key that is missing reads as "". */
struct setting {
	const char *software, *conf_path, *parse_mode, *misconf_mode, *test_mode;
	const char *log, *test_path, *lens;
	bool add_new_options;
	double interval;
};

struct importer {
	char *directory;
	struct setting setting;
	struct json_object *target, *config;
};

static bool is(const char *text, const char *word)
{
	return strcasecmp(text, word) == 0;
}

static int read_seconds(struct json_cursor cursor, double *out, struct error *err)
{
	const char *text = json_object_get_string(cursor.value);

	if (!text || !*text || is(text, "default"))
		return 0;
	return parse_real(text, 0, MAX_WAIT, out, err) < 0 ? json_error_at(cursor, err) : 0;
}

static void put_seconds(struct json_object *object, const char *key, double seconds)
{
	AUTO_FREE char *text = xformat("%.0fus", seconds * 1e6);

	json_put_string(object, key, text);
}

static int check_modes(const struct setting *setting, struct error *err)
{
	const char *parse = setting->parse_mode, *test = setting->test_mode;

	if (is(parse, "Elektra")) {
		error_fill(err, ENOTSUP,
			   "conf_parse_mode: Elektra is not supported; in CeitInspector it is an "
			   "empty stub");
		return error_hint(err, "use PlainText, Nginx, HDFS or Augeas");
	}
	if (*parse && !is(parse, "PlainText") && !is(parse, "Nginx") && !is(parse, "HDFS") &&
	    !is(parse, "Augeas"))
		return error_set(
			err, "conf_parse_mode: \"%s\" is none of PlainText, Nginx, HDFS and Augeas",
			parse);
	if (*test && !is(test, "Default") && !is(test, "MySQL") && !is(test, "Httpd") &&
	    !is(test, "Nginx"))
		return error_set(
			err, "test_mode: \"%s\" is none of Default, MySQL, Httpd and Nginx", test);
	if (!*setting->conf_path && !is(parse, "Nginx"))
		return error_set(err, "conf_path: it must name the configuration file");
	return 0;
}

static int read_setting(struct json_cursor root, struct setting *out, unsigned *generators,
			struct error *err)
{
	const struct {
		const char *key, **field;
	} texts[] = {
		{ "software_name", &out->software },	 { "conf_path", &out->conf_path },
		{ "conf_parse_mode", &out->parse_mode }, { "misconf_mode", &out->misconf_mode },
		{ "test_mode", &out->test_mode },	 { "log_file_path", &out->log },
		{ "test_path", &out->test_path },	 { "lens", &out->lens },
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		*texts[i].field = "";
		if (json_get_string(json_member(root, texts[i].key), texts[i].field, err) < 0)
			return -1;
	}
	if (*out->misconf_mode && generators_parse(out->misconf_mode, generators, err) < 0)
		return error_wrap(err, "misconf_mode");
	if (json_get_bool(json_member(root, "add_new_options"), &out->add_new_options, err) < 0 ||
	    read_seconds(json_member(root, "interval"), &out->interval, err) < 0)
		return -1;
	return check_modes(out, err);
}

static void put_path(struct json_object *object, const char *key, const char *directory,
		     const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);

	json_put(object, key, xcheck(json_object_new_string(path)));
}

/* Without root, the sandbox lets a run write only to the directories that are named. */
static void allow_writing_beside(struct importer *importer, const char *name)
{
	AUTO_FREE char *path = path_join(importer->directory, name);
	AUTO_FREE char *directory = path_join(path, "..");
	struct stat info;

	if (*name && strcmp(directory, "/") != 0 && stat(directory, &info) == 0 &&
	    S_ISDIR(info.st_mode))
		json_append(json_child(importer->target, "writable"),
			    xcheck(json_object_new_string(directory)));
}

static void convert_paths(struct importer *importer)
{
	const struct setting *setting = &importer->setting;
	bool is_nginx = is(setting->parse_mode, "Nginx");
	bool in_tests = is_nginx && (!*setting->conf_path || is(setting->test_mode, "Nginx"));
	const char *syntax = in_tests				 ? "nginx-tests"
			     : is_nginx				 ? "nginx"
			     : is(setting->parse_mode, "HDFS")	 ? "xml"
			     : is(setting->parse_mode, "Augeas") ? "augeas"
			     : is(setting->software, "Httpd")	 ? "apache"
								 : "lines";

	json_put_string(importer->target, "name", *setting->software ? setting->software : "ceit");
	put_path(importer->target, "folder", importer->directory, setting->test_path);
	json_put(importer->target, "writable", json_new_array());
	allow_writing_beside(importer, setting->conf_path);
	allow_writing_beside(importer, setting->log);
	put_path(importer->config, "file",
		 in_tests ? json_text(importer->target, "folder") : importer->directory,
		 in_tests ? "*.t" : setting->conf_path);
	json_put_string(importer->config, "syntax", syntax);
	json_put_string(importer->config, "lens", *setting->lens ? setting->lens : NULL);
	json_put_bool(importer->config, "append",
		      !setting->add_new_options && (is(syntax, "lines") || is(syntax, "apache")));
	if (*setting->log)
		put_path(importer->config, "log", importer->directory, setting->log);
	put_seconds(importer->config, "interval", setting->interval);
}

static int read_list(struct importer *importer, struct json_cursor root, struct error *err)
{
	const char *format = "$key $value";

	if (json_get_string(json_member(root, "format"), &format, err) < 0)
		return -1;

	const char *key = strstr(format, "$key"), *delimiter = key ? key + strlen("$key") : "";
	const char *value = strstr(delimiter, "$value");

	if (!value || value == delimiter)
		return error_set(err, "format: \"%s\" must hold $key, a delimiter and $value",
				 format);
	if (!is(importer->setting.parse_mode, "HDFS")) {
		json_put(importer->config, "delimiter",
			 json_new_bytes(delimiter, value - delimiter));
		json_put_string(importer->config, "ending", value + strlen("$value"));
	}
	return ceit_convert_list(root, json_put(importer->config, "options", json_new_array()),
				 err);
}

/* An old form, which its README still shows, has d{4} for digits and ends with a plain bar. */
static char *fix_old_pattern(const char *pattern)
{
	struct text meant = { 0 };

	if (!has_suffix(pattern, "|") || has_suffix(pattern, "\\|"))
		return xstrdup(pattern);
	for (const char *at = pattern; *at; at++) {
		bool is_digits = at[0] == 'd' && at[1] == '{' && isdigit((unsigned char)at[2]) &&
				 (at == pattern || at[-1] != '\\');

		text_format(&meant, "%s%c", is_digits || !at[1] ? "\\" : "", *at);
	}
	return text_take(&meant);
}

static int convert_patterns(struct json_cursor entry, const char *key, struct json_object *step,
			    struct error *err)
{
	struct json_object *list = json_put(step, key, json_new_array());
	AUTO(strings_free) struct strings patterns = { 0 };
	struct json_cursor cursor = json_member(entry, key);

	if (json_get_strings(cursor, &patterns, err) < 0)
		return -1;
	for (size_t i = 0; i < patterns.count; i++) {
		AUTO_FREE char *pattern = fix_old_pattern(patterns.items[i]);

		if (pattern_check(pattern, err) < 0)
			return json_error_at(json_item(cursor, i), err);
		json_append(list, json_new_string(pattern));
	}
	return 0;
}

static int convert_oracle(const struct setting *setting, struct json_cursor entry,
			  struct json_object *step, struct error *err)
{
	static const char *const flags[] = { "check_for_absence", "running", "ignored" };
	const char *oracle = "";
	double timeout = 0;

	if (json_require(json_member(entry, "oracle"), err) < 0 ||
	    json_get_string(json_member(entry, "oracle"), &oracle, err) < 0 ||
	    read_seconds(json_member(entry, "timeout"), &timeout, err) < 0)
		return -1;
	json_put_string(step, "oracle", oracle);
	put_seconds(step, "timeout", timeout);
	json_put_bool(step, "waits",
		      is(setting->test_mode, "Httpd") || is(setting->test_mode, "Nginx"));
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		bool flag = false;

		if (json_get_bool(json_member(entry, flags[i]), &flag, err) < 0)
			return -1;
		json_put_bool(step, flags[i], flag);
	}
	if (convert_patterns(entry, "log2annotate", step, err) < 0)
		return -1;
	return convert_patterns(entry, "log2purge", step, err);
}

static int read_oracles(struct importer *importer, struct json_cursor root, struct error *err)
{
	struct json_object *steps = json_put(importer->config, "scripts", json_new_array());
	size_t count = 0;

	if (ceit_count(root, &count, err) < 0)
		return -1;
	for (size_t number = 1; number <= count; number++)
		if (convert_oracle(&importer->setting, ceit_numbered(root, number),
				   json_append(steps, json_new_object()), err) < 0)
			return -1;
	return count ? 0 : error_set(err, "it has no step");
}

/* The oracles set the number of steps. */
static int read_scripts(struct importer *importer, struct json_cursor root, struct error *err)
{
	struct json_object *steps = json_child(importer->config, "scripts");

	for (size_t i = 0; i < json_count(steps); i++) {
		struct json_cursor script = json_member(ceit_numbered(root, i + 1), "script");
		const char *text = "";

		if (json_require(script, err) < 0 || json_get_string(script, &text, err) < 0)
			return -1;
		json_put_string(json_at(steps, i), "script", text);
	}
	return 0;
}

static int read_part(struct importer *importer, const char *directory, const char *name,
		     int (*read)(struct importer *, struct json_cursor, struct error *),
		     struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", directory, name);
	AUTO_JSON struct json_object *document = NULL;

	if (ceit_read_json(path, &document, err) < 0)
		return -1;
	return read(importer, json_root(document), err) < 0 ? error_wrap(err, "%s", path) : 0;
}

int ceit_read_dir(const char *directory, bool with_scripts, struct json_object **out,
		  unsigned *generators, struct error *err)
{
	AUTO_JSON struct json_object *target = json_new_document(TARGET_FORMAT, TARGET_VERSION);
	AUTO_FREE char *absolute = path_absolute(directory);
	AUTO_FREE char *path = xformat("%s/setting.json", directory);
	AUTO_JSON struct json_object *setting = NULL;
	struct importer importer = { .directory = absolute,
				     .target = target,
				     .config = json_put(target, "config", json_new_object()) };

	if (ceit_read_json(path, &setting, err) < 0)
		return -1;
	if (read_setting(json_root(setting), &importer.setting, generators, err) < 0)
		return error_wrap(err, "%s", path);
	convert_paths(&importer);
	if (read_part(&importer, directory, "option_list.json", read_list, err) < 0)
		return -1;
	if (!with_scripts)
		json_put_string(target, "start", "false");
	else if (read_part(&importer, directory, "test_oracles.json", read_oracles, err) < 0 ||
		 read_part(&importer, directory, "test_scripts.json", read_scripts, err) < 0)
		return -1;
	*out = TAKE(target);
	return 0;
}
