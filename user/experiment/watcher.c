#include "experiment/watcher.h"

#include "base/clock.h"
#include "cgroup/instance_watch.h"

#include <sys/prctl.h>
#include <unistd.h>

struct list_message {
	bool failed;
	struct error err; /* or why the list is empty */
	char json[];
};

static int list(struct instance_watch *watch, struct attach_instances *out, struct error *err)
{
	if (instance_watch_list(watch, out, err) < 0)
		return -1;
	*err = out->why_none;
	if (out->list.count <= TARGET_MAX_INSTANCES)
		return 0;
	error_fill(err, E2BIG, "%zu containers match, more than the limit of %d", out->list.count,
		   TARGET_MAX_INSTANCES);
	attach_instances_free(out);
	return error_hint(err, "add a label that selects fewer");
}

static bool report(struct instance_watch *watch, const struct worker *self)
{
	AUTO(attach_instances_free) struct attach_instances instances = { 0 };
	AUTO(text_free) struct text message = { 0 };
	struct list_message head = { 0 };

	head.failed = list(watch, &instances, &head.err) < 0;
	AUTO_FREE char *json = codec_print(&attach_instance_list_codec, &instances.list);

	text_append(&message, &head, offsetof(struct list_message, json));
	text_add(&message, json);
	return worker_send(self, message.bytes, message.length);
}

int watcher_start(struct workers *workers, const struct attach_selector *selector,
		  struct worker *out, struct error *err)
{
	int forked = worker_fork(workers, "watcher", out, err);

	if (forked <= 0)
		return forked;
	struct instance_watch *watch = instance_watch_new(selector);

	/* It may be waiting for a runtime when sysfault ends, and it has nothing to undo. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	loop_restore(&workers->loop);
	while (report(watch, out) && instance_watch_wait(watch, out->socket, NEVER))
		;
	_exit(0);
}

int watcher_receive(struct workers *workers, struct worker *watcher, struct attach_instances *out,
		    struct error *err)
{
	AUTO_FREE struct list_message *message = worker_receive(workers, watcher);

	if (!message)
		return 0;
	if (message->failed) {
		*err = message->err;
		return -1;
	}
	attach_instances_free(out);
	out->why_none = message->err;
	codec_parse(&attach_instance_list_codec, message->json, &out->list);
	return 1;
}
