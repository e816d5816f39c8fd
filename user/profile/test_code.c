#include "profile/test_code.h"

#include "base/file.h"
#include "base/matches.h"
#include "base/path.h"

#include <fnmatch.h>

#define MAX_TEST_FILE (4 << 20)

/* In these lists "*" matches slashes too. A pattern without a slash is for a path's last part. */
static const char *const python_tests[] = { "test_*.py", "*_test.py", "tests.py", "conftest.py",
					    "pytest",	 "py.test",   NULL };
static const char *const go_tests[] = { "*_test.go", "_testmain.go", NULL };
static const char *const rust_tests[] = { "tests.rs", "test.rs", NULL };
static const char *const node_tests[] = {
	"*[._-]test.[jt]s", "*[._-]test.[cm][jt]s", "*.spec.[jt]s",
	"*.spec.[cm][jt]s", "test.[jt]s",	    "test.[cm][jt]s",
	"test-*.[jt]s",	    "test-*.[cm][jt]s",	    NULL,
};
/* Helpers of tests lie beside them. Higher directories say nothing, as in ~/test/shop/store.py. */
static const char *const test_directories[] = { "tests", "test", "__tests__", NULL };

/* Their frames count as the user's own, as those of any program do. */
static const char *const tools[] = {
	"go",
	"*/pkg/tool/*",
	"cargo",
	"cargo-*",
	"rustc",
	"rustdoc",
	"rustup",
	"*/rustlib/*",
	"librustc_*",
	"build[-_]script[-_]build*",
	"python",
	"python[23]*",
	"libpython*",
	"node",
	"libnode*",
	"/usr/bin/*",
	"/usr/sbin/*",
	"/usr/lib*/*",
	"/bin/*",
	"/sbin/*",
	"/usr/local/bin/*",
	NULL,
};

static bool matches_any(const char *path, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, strchr(*patterns, '/') ? path : path_last(path), 0) == 0)
			return true;
	return false;
}

static bool is_runner(const struct frame *frame)
{
	const char *function = or_empty(frame->function), *file = or_empty(frame->file);

	switch (frame->language) {
	case LANGUAGE_PYTHON:
		return strstr(file, "/_pytest/");
	case LANGUAGE_GO:
		return strcmp(function, "testing.tRunner") == 0 ||
		       after_prefix(function, "testing.(*M).");
	case LANGUAGE_RUST:
		return after_prefix(function, "test::__rust_begin_short_backtrace") ||
		       after_prefix(function, "test::run_test") ||
		       after_prefix(function, "test::test_main");
	case LANGUAGE_JAVASCRIPT:
		return after_prefix(file, "node:internal/test_runner/");
	default:
		return false;
	}
}

static size_t depth_below_runner(const struct backtrace *stack)
{
	size_t depth = 0;

	while (depth < stack->frames.count && !is_runner(&stack->frames.items[depth]))
		depth++;
	return depth;
}

bool profile_shows_tests(const struct profile *profile)
{
	VEC_EACH(site, &profile->sites)
		if (depth_below_runner(&site->stack) < site->stack.frames.count)
			return true;
	return false;
}

static bool is_beside_tests(const char *file)
{
	AUTO_FREE char *directory = path_join("/", file);

	*strrchr(directory, '/') = '\0';
	/* Rust's tests share code through tests/NAME/mod.rs. */
	if (strcmp(path_last(file), "mod.rs") == 0 && !matches_any(directory, test_directories) &&
	    *directory)
		*strrchr(directory, '/') = '\0';
	return matches_any(directory, test_directories);
}

static bool is_test(const struct frame *frame)
{
	const char *function = or_empty(frame->function), *file = or_empty(frame->file);

	switch (frame->language) {
	case LANGUAGE_PYTHON:
		return matches_any(file, python_tests) || is_beside_tests(file);
	case LANGUAGE_GO:
		return matches_any(file, go_tests);
	case LANGUAGE_RUST:
		return strstr(function, "::tests::") || strstr(function, "::test::") ||
		       matches_any(file, rust_tests) || is_beside_tests(file);
	case LANGUAGE_JAVASCRIPT:
		return matches_any(file, node_tests) || is_beside_tests(file);
	default:
		return false;
	}
}

bool frame_is_under_test(const struct frame *frame)
{
	return frame->origin == ORIGIN_OWN && frame->language != LANGUAGE_SHELL &&
	       !is_test(frame) &&
	       (frame_is_interpreted(frame) || !matches_any(frame->module, tools));
}

/* What has no name in a Go or Rust program is its start-up code, or the C part of its runtime. */
static bool is_start_up(const struct backtrace *stack, const struct frame *frame)
{
	if (frame->language == LANGUAGE_RUST)
		return !strstr(or_empty(frame->function), "::") && !frame->file;
	VEC_EACH(other, &stack->frames)
		if (!frame->language && other->language &&
		    strcmp(other->module, frame->module) == 0)
			return true;
	return false;
}

bool reaches_code_under_test(const struct backtrace *stack)
{
	size_t depth = depth_below_runner(stack);

	for (size_t i = 0; i < depth; i++)
		if (frame_is_under_test(&stack->frames.items[i]) &&
		    !is_start_up(stack, &stack->frames.items[i]))
			return true;
	return false;
}

/* Its function has no name. It is the last test that begins at or above the line. */
static char *node_test_at(const struct frame *frame)
{
	AUTO(text_free) struct text source = { 0 };
	char *name = NULL;
	size_t length = 0;

	file_read_text(frame->file, MAX_TEST_FILE, &source, &(struct error){ 0 });
	for (uint64_t line = 0; length < source.length && line < frame->line; length++)
		line += source.bytes[length] == '\n';
	AUTO_FREE char *above = xstrndup(text_string(&source), length);
	AUTO(matches_free)
	struct matches start = matches_of(
		"(?<![\\w.])(?:t\\.)?(?:test|it)(?:\\.only)?\\(\\s*(['\"`])(.+?)\\1|"
		"\\b(?:describe|suite|(?:before|after)(?:Each)?)\\(|^(?:async )?function ",
		above);

	while (matches_next(&start)) {
		free(name);
		name = TAKE(start.groups[2]);
	}
	return name;
}

static char *test_at(const struct frame *frame)
{
	const char *function = or_empty(frame->function);

	switch (frame->language) {
	case LANGUAGE_PYTHON:
		return first_capture("^((?:\\w+\\.)?test\\w*)", function);
	case LANGUAGE_GO:
		return first_capture("\\.((?:Test|Benchmark|Fuzz|Example)\\w*)", function);
	case LANGUAGE_RUST:
		return first_capture("^\\w+::(\\w+(?:::\\w+)*)", function);
	default:
		return node_test_at(frame);
	}
}

char *test_of_stack(const struct backtrace *stack)
{
	size_t depth = depth_below_runner(stack);

	for (size_t i = depth; i--;) {
		const struct frame *frame = &stack->frames.items[i];
		/* Rust's frames may lack their files, but its runner calls nothing but tests. */
		bool is_called = frame->language == LANGUAGE_RUST && depth < stack->frames.count;
		char *name = frame->origin == ORIGIN_OWN && (is_called || is_test(frame))
				     ? test_at(frame)
				     : NULL;

		if (name)
			return name;
	}
	return NULL;
}
