#include "cli/dry_run_rows.h"

#include "base/process.h"
#include "base/quote.h"

#include <stdio.h>

void dry_run_row(const char *label, const char *text)
{
	AUTO_FREE char *printable = quote_string(text);

	printf("%-8s %s\n", label, printable);
}

static void print_process(pid_t pid)
{
	AUTO(text_free) struct text status = { 0 }, name = { 0 };

	if (process_read(pid, "status", &status) < 0 || process_read(pid, "comm", &name) < 0)
		return;
	long inner = process_status_number(&status, "NSpid");
	long threads = process_status_number(&status, "Threads");
	AUTO_FREE char *inside = inner > 0 && inner != pid ? xformat(" (%ld inside)", inner) : NULL;
	AUTO_FREE char *row =
		xformat("%d%s %.*s, %ld thread%s", pid, inside ? inside : "", (int)name.length - 1,
			text_string(&name), threads, plural(threads));

	dry_run_row("process", row);
}

void dry_run_target(const char *label, const struct attach_target *target)
{
	AUTO(pids_free) struct pids pids = { 0 };

	dry_run_row("target", label);
	if (target->cgroup.path)
		dry_run_row("cgroup", target->cgroup.path);
	attach_target_processes(target, -1, &pids);
	VEC_EACH(pid, &pids.list)
		print_process(*pid);
	if (pids.unseen)
		printf("%-8s %zu more, outside this PID namespace\n", "process", pids.unseen);
}
