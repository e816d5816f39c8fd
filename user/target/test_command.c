#include "target/test_command.h"

#include "base/file.h"
#include "base/matches.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/pattern.h"

#include <unistd.h>

struct test_command {
	enum test_runner runner;
	size_t after; /* the index of the first word that is for the runner */
};

/* The index of the first word from `start` on that is no option, or else the number of words. */
static size_t skip_options(const struct strings *argv, size_t start, const char *with_value)
{
	while (start < argv->count && strchr("-+", argv->items[start][0]))
		start += 1 + string_matches(argv->items[start], with_value);
	return start < argv->count ? start : argv->count;
}

static bool word_matches(const struct strings *argv, size_t index, const char *pattern)
{
	return index < argv->count && string_matches(path_last(argv->items[index]), pattern);
}

static bool runs_pytest_module(const struct strings *argv, size_t start)
{
	size_t operand = skip_options(argv, start, "^-[WX]$");

	return word_matches(argv, operand, "^pytest$") &&
	       word_matches(argv, operand - 1, "^-[A-Za-z]*m$");
}

static bool has_test_option(const struct strings *argv, size_t start)
{
	size_t operand = skip_options(argv, start, "^(-r|--(require|import|test-reporter))$");

	for (size_t i = start; i < operand; i++)
		if (strcmp(argv->items[i], "--test") == 0)
			return true;
	return false;
}

static struct test_command read_command(const struct target *target)
{
	const struct strings *argv = &target->argv;
	size_t program = 0;

	if (target_is_server(target))
		return (struct test_command){ 0 };
	if (word_matches(argv, 0, "^env$"))
		for (program = 1; program < argv->count && strchr(argv->items[program], '=');)
			program++;
	size_t verb = skip_options(argv, program + 1, "^(-[CZ]|--(color|config))$");

	if (word_matches(argv, program, "^py\\.?test(-[\\d.]+)?$") ||
	    (word_matches(argv, program, "^python[\\d.]*$") &&
	     runs_pytest_module(argv, program + 1)))
		return (struct test_command){ .runner = RUNNER_PYTEST };
	if (word_matches(argv, program, "^go$") && word_matches(argv, verb, "^test$"))
		return (struct test_command){ RUNNER_GO, verb + 1 };
	if (word_matches(argv, program, "^cargo$") && word_matches(argv, verb, "^t(est)?$"))
		return (struct test_command){ RUNNER_CARGO, verb + 1 };
	if (word_matches(argv, program, "^node(js)?$") && has_test_option(argv, program + 1))
		return (struct test_command){ .runner = RUNNER_NODE };
	return (struct test_command){ 0 };
}

enum test_runner target_test_runner(const struct target *target)
{
	return read_command(target).runner;
}

struct strings test_build_command(const struct target *target)
{
	const struct strings *argv = &target->argv;
	struct test_command command = read_command(target);
	struct strings build = { 0 };

	if (command.runner != RUNNER_GO && command.runner != RUNNER_CARGO)
		return build;
	/* Go takes -C only as the first option. */
	if (command.runner == RUNNER_GO && word_matches(argv, command.after, "^-C$") &&
	    command.after + 1 < argv->count)
		command.after += 2;
	for (size_t i = 0; i < argv->count; i++) {
		strings_add(&build, argv->items[i]);
		if (i + 1 == command.after)
			strings_add(&build,
				    command.runner == RUNNER_GO ? "-exec=true" : "--no-run");
	}
	return build;
}

/* As the target will see it. NULL if it is unset or empty. */
static const char *variable(const struct target *target, const char *name)
{
	AUTO_FREE char *start = xformat("%s=", name);
	const char *value = getenv(name);

	VEC_EACH(entry, &target->environment)
		if (after_prefix(*entry, start))
			value = after_prefix(*entry, start);
	return value && *value ? value : NULL;
}

static char *user_path(const struct target *target, const char *base, const char *usual_base,
		       const char *name)
{
	return variable(target, base)
		       ? xformat("%s/%s", variable(target, base), name)
		       : xformat("%s/%s/%s", or_empty(variable(target, "HOME")), usual_base, name);
}

/* From the environment, or else from the file of `go env -w`. NULL if neither has it. */
static char *go_setting(const struct target *target, const char *name)
{
	AUTO_FREE char *usual = user_path(target, "XDG_CONFIG_HOME", ".config", "go/env");
	AUTO_FREE char *pattern = xformat("^%s=(.+)", name);
	AUTO(text_free) struct text settings = { 0 };

	if (variable(target, name))
		return xstrdup(variable(target, name));
	file_read_at(AT_FDCWD, variable(target, "GOENV") ? variable(target, "GOENV") : usual,
		     &settings);
	return first_capture(pattern, text_string(&settings));
}

/* Adds `beside` in the target's directory and in each above it, where that has the file. */
static void add_beside(const struct target *target, const char *file, const char *beside,
		       struct strings *out)
{
	AUTO_FREE char *directory = xstrdup(target->directory);

	for (char *slash = directory + strlen(directory); slash; slash = strrchr(directory, '/')) {
		*slash = '\0';
		AUTO_FREE char *path = xformat("%s/%s", directory, file);

		if (access(path, F_OK) == 0)
			strings_take(out, xformat("%s/%s", directory, beside));
	}
}

static bool may_run_go_tests(const struct target *target)
{
	AUTO(strings_free) struct strings modules = { 0 };

	add_beside(target, "go.mod", "", &modules);
	add_beside(target, "go.work", "", &modules);
	return target_test_runner(target) == RUNNER_GO ||
	       (modules.count && !target_is_server(target));
}

void test_build_directories(const struct target *target, struct strings *out)
{
	const char *cargo_directory = variable(target, "CARGO_TARGET_DIR");
	enum test_runner runner = target_test_runner(target);

	if (runner == RUNNER_GO) {
		char *cache = go_setting(target, "GOCACHE");

		strings_take(out,
			     cache ? cache
				   : user_path(target, "XDG_CACHE_HOME", ".cache", "go-build"));
	} else if (runner == RUNNER_CARGO && cargo_directory) {
		strings_take(out, path_join(target->directory, cargo_directory));
	} else if (runner == RUNNER_CARGO) {
		add_beside(target, "Cargo.toml", "target", out);
	}
}

/* Go's other commands pass over the flags that only `go test` knows. */
char *test_go_flags(const struct target *target)
{
	if (!may_run_go_tests(target))
		return NULL;
	AUTO_FREE char *flags = go_setting(target, "GOFLAGS");

	return xformat("-count=1 -vet=off %s", or_empty(flags));
}
