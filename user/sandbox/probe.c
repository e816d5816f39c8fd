#include "sandbox/probe.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "sandbox/sandbox.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define TIMEOUT (30 * SECOND)

static int write_a_file(UNUSED void *context, UNUSED struct sandbox_inside inside,
			struct error *err)
{
	char name[] = "/tmp/sysfault-probe-XXXXXX";
	AUTO_FD int file = mkstemp(name);

	return file < 0 ? error_sys(err, "cannot write to the sandbox's /tmp") : unlink(name);
}

static int try_sandbox(struct error *err)
{
	const struct strings nothing = { 0 };
	const struct sandbox_settings settings = { .directory = "/tmp",
						   .writable = &nothing,
						   .disk = 1 << 20 };
	const struct sandbox_run run = { .body = write_a_file, .deadline = clock_now() + TIMEOUT };
	AUTO(sandbox_close) struct sandbox sandbox = { 0 };
	AUTO_FD int scratch = -1;

	return sandbox_open(&sandbox, &settings, err) < 0
		       ? -1
		       : sandbox_run(&sandbox, &run, &scratch, err);
}

/* In a child, since opening a sandbox moves the caller into namespaces permanently. */
int probe_sandbox(struct error *why_not)
{
	struct error *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return error_sys(why_not, "cannot map memory");
	error_fill(shared, ECHILD, "the process that was to try it did not finish");

	pid_t child = process_clone(0, 0, -1);

	if (child == 0)
		_exit(try_sandbox(shared) < 0);
	int status = child < 0 ? -1 : process_reap(child);

	*why_not = *shared;
	munmap(shared, sizeof(*shared));
	return status == 0 ? 0 : -1;
}
