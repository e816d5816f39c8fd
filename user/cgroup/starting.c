#include "cgroup/starting.h"

#include "base/clock.h"
#include "base/path.h"

#include <unistd.h>

/* A process that was restored from a checkpoint never calls exec. */
#define SET_UP_LIMIT (2 * SECOND)

uint64_t process_started_ns(const struct proc_stat *info)
{
	uint64_t since_boot = info->start_ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	uint64_t now = clock_now(), age = clock_read(CLOCK_BOOTTIME) - since_boot;

	return age < now ? now - age : 0;
}

/* Each of runc's three stages has this command line. */
bool process_is_runc_init(pid_t pid)
{
	AUTO(text_free) struct text line = { 0 };

	process_read(pid, "cmdline", &line);

	const char *program = text_string(&line);
	size_t second = strlen(program) + 1;

	return second < line.length && strstr(path_last(program), "runc") &&
	       strcmp(program + second, "init") == 0;
}

bool process_is_starting(pid_t pid, bool in_container)
{
	AUTO(text_free) struct text name = { 0 }, line = { 0 };
	struct proc_stat info;

	if (process_is_runc_init(pid))
		return true;
	if (!proc_stat_read(pid, &info) || proc_stat_has_exited(&info) ||
	    clock_now() - process_started_ns(&info) > SET_UP_LIMIT)
		return false;
	process_read(pid, "comm", &name);
	process_read(pid, "cmdline", &line);
	/* The line is empty during an exec. crun only forks, and systemd's child is "(NAME)". */
	return !line.length || (in_container ? !info.has_called_exec : *text_string(&name) == '(');
}
