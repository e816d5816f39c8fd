/* The exceptions that end a thread of the JVM. */
#include "base/pattern.h"
#include "judge/panic_reader.h"

static const char uncaught[] = "Exception in thread \".*?\" (.*\\n(?:(?:\\t|Caused by: ).*\\n)++)";
static const char exception[] = "(?:\\A|^Caused by: )((?:[\\w$]+\\.)*([\\w$]+).*)\\n"
				"((?:\\tat .*\\n)*+)";
static const char java_frame[] =
	"^\\tat (?:\\S*/(?!0x))?(([\\w.$]+\\.)?[^.(\\n]+\\.[^.(\\n]+)\\(([^:)\\n]+)(?::(\\d+))?\\)";

static const char program_error[] =
	"^(java\\.lang\\.(NullPointer|\\w*IndexOutOfBounds|ClassCast|Arithmetic|NegativeArraySize)"
	"Exception|java\\.lang\\.StackOverflowError|kotlin\\.UninitializedPropertyAccessException)";
/* The runtime puts these around an exception that passes from one thread or stage to another. */
static const char wrapper[] = "^java\\.[\\w.]+\\.(ExceptionInInitializerError|"
			      "(InvocationTarget|Execution|Completion)Exception)";

static void read_frames(const struct panic_reader *reader, const char *text, struct backtrace *out)
{
	AUTO(matches_free) struct matches frame = matches_of(java_frame, text);

	while (matches_next(&frame)) {
		char *package = frame.groups[2];

		for (char *dot = package; dot && (dot = strchr(dot, '.'));)
			*dot = '/';
		AUTO_FREE char *file = xformat("%s%s", or_empty(package), frame.groups[3]);

		reader_add_frame(reader, out,
				 (struct printed_frame){ LANGUAGE_JAVA, frame.groups[1], file,
							 frame.groups[4] });
	}
}

static void read_chain(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches found = matches_of(exception, text);
	struct backtrace stack = { 0 };

	while (matches_next(&found) && string_matches(found.groups[1], wrapper))
		continue;
	if (!found.groups[1] || !string_matches(found.groups[1], program_error))
		return;
	read_frames(reader, found.groups[3], &stack);
	reader_add_panic(reader, found.groups[2], found.groups[1], NULL, &stack);
}

void read_java_panics(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches found = matches_of(uncaught, text);

	while (matches_next(&found))
		read_chain(reader, found.groups[1]);
}
