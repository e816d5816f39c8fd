#include "experiment/prober.h"

#include "base/file.h"
#include "base/path.h"

#include <sys/mman.h>
#include <unistd.h>

static int write_probes(const struct experiment *experiment)
{
	struct probe_list list = { 0 };
	int file = memfd_create("probes", MFD_CLOEXEC);

	VEC_EACH(probe, &experiment->probes)
		*VEC_ADD(&list.probes) = probe->probe;
	AUTO_FREE char *json = codec_print(&probe_list_codec, &list);

	VEC_FREE(&list.probes);
	fd_write_all(file, json, strlen(json));
	lseek(file, 0, SEEK_SET);
	return file;
}

static _Noreturn void execute(const char *program, const struct experiment *experiment, int socket)
{
	AUTO_FREE char *file = path_absolute(experiment->path);
	AUTO_FREE char *folder = path_join(file, "..");

	if (dup2(socket, PROBE_SOCKET_FD) >= 0 &&
	    dup2(write_probes(experiment), PROBE_LIST_FD) >= 0 && chdir(folder) == 0)
		execl(program, program, SYSFAULT_VERSION, NULL);
	_exit(EXIT_SYSFAULT);
}

int prober_start(struct workers *workers, const struct experiment *experiment, struct worker *out,
		 struct error *err)
{
	AUTO_FREE char *program = path_beside_self(PROBE_PROGRAM);

	if (access(program, X_OK) < 0) {
		error_fill_errno(err, "cannot run %s", program);
		return error_hint(err,
				  "`make` builds it; keep it in the same directory as sysfault");
	}
	int forked = worker_fork(workers, "prober", out, err);

	if (forked > 0) {
		loop_restore(&workers->loop);
		execute(program, experiment, out->socket);
	}
	return forked;
}
