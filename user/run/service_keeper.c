#include "run/service_keeper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "run/service_init.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LONGEST_LIFE (SECOND * 3600 * 24 * 365) /* the target's run has the timeouts */

struct keeper {
	struct service_life life;
	struct sandbox sandbox;
	struct service_message outcome; /* the first failure since the last run ended */
};

static int run_life(struct keeper *keeper, struct error *err)
{
	const struct sandbox_run run = { service_main, NULL, &keeper->life,
					 clock_now() + LONGEST_LIFE };
	AUTO_FD int scratch = -1;

	if (keeper->life.request != SERVICE_START && sandbox_begin_base(&keeper->sandbox, err) < 0)
		return -1;
	return sandbox_run(&keeper->sandbox, &run, &scratch, err);
}

/* Returns whether the request still needs its reply. */
static bool handle(struct keeper *keeper, enum service_request request)
{
	struct service_message *outcome = &keeper->outcome;

	if (request == SERVICE_END || outcome->result < 0)
		return true;
	if (request == SERVICE_SAVE) {
		sandbox_end_base(&keeper->sandbox);
		return true;
	}
	keeper->life.request = request;
	*keeper->life.stats = (struct run_stats){ 0 };
	if (run_life(keeper, &outcome->err) < 0)
		outcome->result = error_wrap(&outcome->err, "the service \"%s\" failed",
					     keeper->life.service->name);
	return !keeper->life.stats->became_ready;
}

/* A service with no image of its own runs on the machine's files, whatever the target does. */
static int open_sandbox(struct keeper *keeper, const struct sandbox *beside,
			struct strings *writable, struct error *err)
{
	const struct target *target = keeper->life.env->target;
	const struct service *service = keeper->life.service;
	const char *directory = service->directory;
	bool sees_target = !target->root && !service->image.name;
	struct sandbox_settings settings = beside->settings;

	if (sees_target)
		strings_add_all(writable, &target->writable);
	if (sees_target && strcmp(directory, target->directory) != 0 &&
	    access(directory, W_OK) == 0)
		strings_add(writable, directory);
	settings.root = service->image.root;
	settings.directory = sees_target ? target->directory : directory;
	settings.writable = writable;
	keeper->life.stats = mmap(NULL, sizeof(struct run_stats), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (keeper->life.stats == MAP_FAILED)
		return error_sys(err, "cannot map memory");
	return sandbox_open_beside(&keeper->sandbox, beside, &settings, err);
}

static void keep(struct service_life life, const struct sandbox *beside)
{
	AUTO(strings_free) struct strings writable = { 0 };
	struct keeper keeper = { .life = life };
	struct service_message opened = { 0 }, message;

	if (open_sandbox(&keeper, beside, &writable, &opened.err) < 0)
		opened.result = error_wrap(&opened.err, "the service \"%s\"", life.service->name);
	keeper.outcome = opened;
	while (service_receive(life.socket, &message, NULL)) {
		keeper.outcome.request = message.request;
		if (handle(&keeper, message.request))
			service_send(life.socket, &keeper.outcome, NULL);
		if (message.request == SERVICE_END)
			keeper.outcome = opened;
	}
	sandbox_close(&keeper.sandbox);
}

static int start_keeper(const struct run_env *env, const struct service *service,
			const struct sandbox *beside, struct service_link *link, struct error *err)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket pair");
	AUTO_FD int theirs = pair[1];

	link->socket = pair[0];
	link->keeper = process_clone(0, SIGCHLD, -1);
	if (link->keeper)
		return link->keeper < 0 ? error_sys(err, "cannot start a process for a service")
					: 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fd_close_others(STDERR_FILENO + 1, &theirs, 1);
	keep((struct service_life){ env, service, .socket = theirs }, beside);
	_exit(0);
}

int service_keepers_open(const struct run_env *env, const struct sandbox *beside,
			 struct service_keepers *out, struct error *err)
{
	VEC_EACH(service, &env->target->services.list) {
		struct service_link *link = VEC_ADD(&out->links);

		link->socket = -1;
		if (start_keeper(env, service, beside, link, err) < 0)
			return -1;
	}
	return 0;
}

int service_keepers_end_run(const struct service_keepers *keepers, struct error *err)
{
	int result = 0;

	/* A service that fails can take the later ones with it, so its error is the last word. */
	for (size_t i = keepers->links.count; i; i--)
		if (service_ask(&keepers->links.items[i - 1], SERVICE_END, NULL, err) < 0)
			result = -1;
	return result;
}

void service_keepers_close(struct service_keepers *keepers)
{
	VEC_EACH(link, &keepers->links) {
		shutdown(link->socket, SHUT_RDWR);
		fd_close(&link->socket);
		if (link->keeper > 0)
			process_reap(link->keeper);
	}
	VEC_FREE(&keepers->links);
}

uint64_t services_longest_wait(const struct services *services)
{
	uint64_t total = 0;

	/* A worker's first run starts a service twice, and waits for it to listen and to stop. */
	VEC_EACH(service, &services->list)
		total += service->timeout_ns *
			 (service->setup.list.count + service->stop.list.count +
			  2 * (service->ready.list.count + 2));
	return total;
}
