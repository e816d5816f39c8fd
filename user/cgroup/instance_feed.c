#include "cgroup/instance_feed.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "cgroup/instance_watch.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The encoded list follows. */
struct feed_header {
	size_t length; /* of that, with its NUL */
	bool failed;
	struct error err; /* or why the list is empty */
};

static bool send_list(struct instance_watch *watch, int fd)
{
	AUTO(attach_instances_free) struct attach_instances instances = { 0 };
	struct feed_header header = { 0 };

	header.failed = instance_watch_list(watch, &instances, &header.err) < 0;
	if (!header.failed)
		header.err = instances.why_none;
	AUTO_FREE char *list = codec_print(&attach_instance_list_codec, &instances.list);

	header.length = strlen(list) + 1;
	return fd_write_all(fd, &header, sizeof(header)) == 0 &&
	       fd_write_all(fd, list, header.length) == 0;
}

static _Noreturn void run_watch(const struct attach_selector *selector, int fd)
{
	struct instance_watch *watch = instance_watch_new(selector);
	sigset_t none;

	/* Ctrl-C is for the parent. If that has died already, the first write fails. */
	setsid();
	prctl(PR_SET_NAME, "watcher");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fd_close_others(STDERR_FILENO + 1, &fd, 1);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	while (send_list(watch, fd) && instance_watch_wait(watch, -1, NEVER))
		;
	_exit(0);
}

int instance_feed_start(const struct attach_selector *selector, struct instance_feed *out,
			struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot make a pipe");
	AUTO_FD int reader = ends[0], writer = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_sys(err, "cannot start the process that watches for targets");
	if (!pid)
		run_watch(selector, writer);
	fcntl(reader, F_SETFL, O_NONBLOCK);
	*out = (struct instance_feed){ .pid = pid, .fd = TAKE_FD(reader) };
	return 0;
}

enum feed_result instance_feed_read(struct instance_feed *feed, struct attach_instances *out,
				    struct error *err)
{
	struct text *received = &feed->received;
	struct feed_header header = { 0 };

	if (fd_read_all(feed->fd, SIZE_MAX, received) == 0) {
		error_fill(err, ESRCH, "the process that watches for targets has died");
		return FEED_ENDED;
	}
	if (received->length < sizeof(header))
		return FEED_NOTHING;
	memcpy(&header, received->bytes, sizeof(header));
	if (received->length - sizeof(header) < header.length)
		return FEED_NOTHING;
	if (header.failed) {
		*err = header.err;
	} else {
		attach_instances_free(out);
		out->why_none = header.err;
		codec_parse(&attach_instance_list_codec, received->bytes + sizeof(header),
			    &out->list);
	}
	text_consume(received, sizeof(header) + header.length);
	return header.failed ? FEED_ERROR : FEED_LIST;
}

void instance_feed_stop(struct instance_feed *feed)
{
	if (!feed->pid)
		return;
	kill(feed->pid, SIGKILL);
	process_reap(feed->pid);
	feed->pid = 0;
	fd_close(&feed->fd);
	text_free(&feed->received);
}
