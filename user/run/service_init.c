#include "run/service_init.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "model/event.h"
#include "run/phases.h"
#include "run/processes.h"
#include "run/services.h"
#include "run/setup.h"
#include "run/tail.h"
#include "run/wait.h"
#include "sandbox/listener.h"

#include <inttypes.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define SHOWN_OUTPUT 1000
#define SHORT_OUTPUT 120 /* the message of a failed step has this much already */
#define MIN_PAUSE MILLISECOND
#define MAX_PAUSE (50 * MILLISECOND)
#define MAX_SETTLING (2 * SECOND)
#define IDLE_SCANS 2 /* in a row: one may miss a process that wakes another and then sleeps */

/* The run's code sets a service up, runs its steps and follows it as it does a server. */
static struct target as_target(const struct service_life *life)
{
	const struct target *owner = life->env->target;
	const struct service *service = life->service;
	struct target target = { .name = service->name,
				 .image = service->image,
				 .root = service->image.root,
				 .directory = service->directory,
				 .user = service->user,
				 .environment = service->environment,
				 .argv = service->argv,
				 .port = service->port,
				 .ready = service->ready,
				 .stop = service->stop };

	if (!target.ready.list.count)
		*VEC_ADD(&target.ready.list) = (struct step){ .kind = STEP_SLEEP, .repeat = 1 };
	if (life->request == SERVICE_START)
		return target;
	target.setup = service->setup;
	VEC_EACH(file, &owner->files.list)
		if (!owner->root && !target.root)
			*VEC_ADD(&target.files.list) =
				(struct target_file){ path_join(owner->directory, file->name),
						      file->content };
	VEC_EACH(file, &service->files.list)
		*VEC_ADD(&target.files.list) = *file;
	return target;
}

static void add_output(struct error *err, const char *label, const struct text *output)
{
	AUTO(text_free) struct text shown = { 0 };
	size_t length = MIN(output->length, SHOWN_OUTPUT);
	struct error without = *err;

	if (!length)
		return;
	quote_utf8(&shown, output->bytes + output->length - length, length);
	error_fill(err, without.code, "%s\n%s%s:\n%s", without.message, label,
		   length < output->length ? " ends" : "", shown.bytes);
	error_advise(err, "%s", without.hint);
}

/* Says why the service no longer runs, if that is so. */
static int check_alive(struct run *run, struct error *err)
{
	AUTO_FREE char *ending = wait_status_text(run->main.wait_status);

	if (run->aborted)
		return error_set(err, "%s", or_empty(symptom_text(run->stats, SYMPTOM_LIMIT)));
	if (run->main.running)
		return 0;
	if (spawn_finish(&run->main.child, run->target->argv.items[0], err) < 0)
		return -1;
	return error_set(err, "it ended %s (%s)",
			 run->stats->became_ready ? "during the run" : "before it was ready",
			 ending);
}

static bool listens(struct run *run, const struct service *service)
{
	proc_scan(&run->scan);
	return (!service->port || listens_on_port(&run->scan, service->port)) &&
	       (!service->socket || listens_on_path(&run->scan, service->socket));
}

static int error_no_listener(const struct run *run, const struct service *service,
			     const char *phrase, struct error *err)
{
	if (service->socket && !listens_on_path(&run->scan, service->socket))
		return error_set(err, "it %s on %s", phrase, service->socket);
	return error_set(err, "it %s on port %" PRIu64, phrase, service->port);
}

static int await_listener(struct run *run, const struct service *service, struct error *err)
{
	for (uint64_t start = clock_now(); !listens(run, service);) {
		uint64_t waited = clock_now() - start;

		if (check_alive(run, err) < 0)
			return -1;
		if (waited > service->timeout_ns) {
			error_no_listener(run, service, "did not begin to listen", err);
			return error_hint(err, "correct its address, or raise its \"timeout\"");
		}
		run_sleep(run, MIN(MIN_PAUSE + waited / 16, MAX_PAUSE));
	}
	return 0;
}

static bool is_idle(struct run *run)
{
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads)
		if (thread->state != 'S')
			return false;
	return true;
}

/* A database listens while it still reads its files, and turns clients away until it is done. */
static void await_idle(struct run *run)
{
	uint64_t deadline = clock_now() + MAX_SETTLING;

	for (unsigned scans = 0; !run->aborted && clock_now() < deadline;) {
		scans = is_idle(run) ? scans + 1 : 0;
		if (scans == IDLE_SCANS)
			return;
		run_sleep(run, MIN_PAUSE);
	}
}

static int start(struct phase_context *context, const struct service *service, struct error *err)
{
	struct run *run = context->run;

	/* Its last life may have left the file. */
	if (service->socket)
		unlink(service->socket);
	if (run_start_target(run, false, err) < 0 || await_listener(run, service, err) < 0)
		return -1;
	if (!service->ready.list.count)
		await_idle(run);
	if (steps_run(&context->steps, &service->ready, STEPS_READY, err) < 0)
		return -1;
	if (steps_failed(&context->steps))
		run_await(run, &run->main, clock_now() + EXIT_DELAY);
	if (check_alive(run, err) < 0)
		return -1;
	return steps_failed(&context->steps)
		       ? error_set(err, "it never became ready: %s", context->steps.failure.text)
		       : 0;
}

/* Read-only, since what the target wrote there would be no part of its result. */
static int share(const char *path, int *mount, struct error *err)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	*mount = open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
	if (*mount < 0 || mount_setattr(*mount, "", AT_EMPTY_PATH | AT_RECURSIVE, &read_only,
					sizeof(read_only)) < 0)
		return error_sys(err, "cannot show %s to the target", path);
	return 0;
}

static int reply_ready(const struct service_life *life, struct error *err)
{
	const struct service *service = life->service;
	AUTO(shared_mounts_close) struct shared_mounts mounts = NO_SHARED_MOUNTS;
	bool shares_socket =
		service->socket &&
		!(service->is_shared && path_is_under(service->socket, service->directory));

	if ((service->is_shared &&
	     share(service->directory, &mounts.of[SHARED_DIRECTORY], err) < 0) ||
	    (shares_socket && share(service->socket, &mounts.of[SHARED_SOCKET], err) < 0))
		return -1;
	life->stats->became_ready = service_send(
		life->socket, &(struct service_message){ .request = life->request }, &mounts);
	return 0;
}

/* Until the next request, which is left for the keeper to read. */
static int watch_over(struct run *run, const struct service_life *life, struct error *err)
{
	struct pollfd next = { .fd = life->socket, .events = POLLIN };

	while (run->main.running && !run->aborted &&
	       (!next.revents || run->loop.handled < run->loop.waiting.count))
		run_wait(run, &next, NEVER);
	/* A process closes its sockets just before it ends. */
	bool was_listening = listens(run, life->service);

	if (!was_listening)
		run_await(run, &run->main, clock_now() + LINGER);
	if (check_alive(run, err) < 0)
		return -1;
	return was_listening ? 0 : error_no_listener(run, life->service, "stopped listening", err);
}

static int stop(struct phase_context *context, struct error *err)
{
	const struct run *run = context->run;

	if (stop_server(context, err) < 0)
		return -1;
	if (run->stats->exited)
		return 0;
	error_fill(err, ETIMEDOUT, "it does not stop, so its files cannot be saved");
	return error_hint(err, "give it a \"stop\" step, or raise its \"timeout\"");
}

static bool is_asked_to_save(int socket)
{
	enum service_request next = SERVICE_END;

	return recv(socket, &next, sizeof(next), MSG_PEEK) == sizeof(next) && next == SERVICE_SAVE;
}

static int live(struct phase_context *context, const struct service_life *life, struct error *err)
{
	const struct service *service = life->service;

	if (dir_make(service->directory, err) < 0)
		return -1;
	if (chdir(service->directory) < 0 || setenv("PWD", service->directory, true) < 0)
		return error_sys(err, "cannot enter %s", service->directory);
	if (service->image.name && life->request != SERVICE_START &&
	    services_add_host_names(&life->env->target->services, err) < 0)
		return -1;
	if (phase_set_up.run(context, err) < 0) {
		if (context->steps.client.last_reply.length > SHORT_OUTPUT)
			add_output(err, "the step's output", &context->steps.client.last_reply);
		return -1;
	}
	if (life->request == SERVICE_SET_UP)
		return 0;
	if (start(context, service, err) < 0 || reply_ready(life, err) < 0 ||
	    watch_over(context->run, life, err) < 0)
		return -1;
	return is_asked_to_save(life->socket) ? stop(context, err) : 0;
}

int service_main(void *context, struct sandbox_inside inside, struct error *err)
{
	static const struct worker_cgroups no_cgroups;
	static const struct strings no_prefix; /* with one, no library of sysfault's is preloaded */
	const struct service_life *life = context;
	const struct target target = as_target(life);
	const struct run_env env = { &target, life->env->limits, .cgroups = &no_cgroups };
	uint64_t timeout = life->service->timeout_ns;
	struct fault_set no_faults = { 0 };
	const struct run_spec spec = { .env = &env,
				       .faults = &no_faults,
				       .timeouts = { NEVER, timeout, .request_ns = timeout },
				       .engine = RUN_UNTRACED,
				       .prefix = &no_prefix };
	const struct run_resources resources = { .stats = life->stats, .store = inside.store };
	AUTO(text_free) struct text output = { 0 };
	struct run run;
	struct phase_context phases = { .run = &run,
					.steps.client = { .run = &run, .conn_fd = -1 } };

	if (run_open(&run, &spec, &resources, inside.scratch, err) < 0)
		return -1;
	run.armed = false;
	run.err = run.out;
	if (live(&phases, life, err) == 0)
		return 0;
	run_kill_all(&run);
	lseek(run.out, 0, SEEK_SET);
	read_end(run.out, SHOWN_OUTPUT + 1, &output);
	add_output(err, "its output", &output);
	return -1;
}
