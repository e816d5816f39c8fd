#include "sandbox/listener.h"

#include "base/file.h"
#include "base/path.h"

#include <sys/stat.h>

/* Whether a row of the table, split at its blanks, passes the test. */
static bool has_row(const char *table, bool (*test)(const struct strings *, const char *),
		    const char *wanted)
{
	AUTO(text_free) struct text text = { 0 };
	AUTO(strings_free) struct strings rows = { 0 };

	file_read_at(AT_FDCWD, table, &text);
	strings_split(&rows, text_string(&text), "\n");
	VEC_EACH(row, &rows) {
		AUTO(strings_free) struct strings fields = { 0 };

		strings_split(&fields, *row, " ");
		if (test(&fields, wanted))
			return true;
	}
	return false;
}

/* The number of the row comes first, and then the near and the far address. */
static bool is_on_port(const struct strings *fields, const char *port)
{
	return fields->count > 2 && has_suffix(fields->items[1], port) &&
	       has_suffix(fields->items[2], ":0000");
}

bool port_has_listener(unsigned port)
{
	static const char *const tables[] = { "/proc/net/tcp", "/proc/net/tcp6", "/proc/net/udp",
					      "/proc/net/udp6" };
	AUTO_FREE char *suffix = xformat(":%04X", port);

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		if (has_row(tables[i], is_on_port, suffix))
			return true;
	return false;
}

/* The table has the path as the server wrote it, which may be relative. */
static bool is_named(const struct strings *fields, const char *name)
{
	enum {
		FLAGS = 3,
		TYPE,
		PATH = 7
	};

	return fields->count > PATH &&
	       has_suffix(name, path_last(fields->items[fields->count - 1])) &&
	       (strcmp(fields->items[FLAGS], "00010000") == 0 || /* it accepts connections */
		strcmp(fields->items[TYPE], "0002") == 0);	 /* SOCK_DGRAM */
}

bool socket_has_listener(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISSOCK(info.st_mode) &&
	       has_row("/proc/net/unix", is_named, path_last(path));
}
