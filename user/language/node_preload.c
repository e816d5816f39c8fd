#include "language/node_preload.h"

#include "base/file.h"
#include "base/optional.h"
#include "base/process.h"

#include <sys/stat.h>

#define OPTION "--require=" NODE_PRELOAD_PATH

static const unsigned char script[] = {
#include "node_preload.inc"
};

int node_preload_install(struct error *err)
{
	AUTO_FD int fd = open(NODE_PRELOAD_PATH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0 || fchmod(fd, 0644) < 0 || fd_write_all(fd, script, sizeof(script)) < 0)
		return error_sys(err, "cannot write " NODE_PRELOAD_PATH " in the sandbox");
	return 0;
}

/* With these, Node would refuse to read the script, or print a warning at each of its notes. */
static bool forbids_preload(const char *words)
{
	static const char *const options[] = { "--permission", "--experimental-permission",
					       "--experimental-policy", "--trace-sync-io" };

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strstr(words, options[i]))
			return true;
	return false;
}

void node_preload_enable(char *const *argv)
{
	const char *old = or_empty(getenv("NODE_OPTIONS"));
	AUTO_FREE char *options = xformat("%s%s" OPTION, old, *old ? " " : "");

	/* Some versions of libuv would otherwise use files without making system calls. */
	setenv("UV_USE_IO_URING", "0", false);
	for (; *argv; argv++)
		if (forbids_preload(*argv))
			return;
	if (!forbids_preload(old))
		setenv("NODE_OPTIONS", options, true);
}

bool node_preload_is_enabled(pid_t pid)
{
	AUTO(text_free) struct text variables = { 0 };

	process_read(pid, "environ", &variables);
	for (size_t at = 0; at < variables.length; at += strlen(variables.bytes + at) + 1)
		if (after_prefix(variables.bytes + at, "NODE_OPTIONS="))
			return strstr(variables.bytes + at, NODE_PRELOAD_PATH);
	return false;
}
