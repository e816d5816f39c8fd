#include "cli/follow.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "cgroup/instance_feed.h"
#include "cli/message.h"
#include "session/detach_guard.h"
#include "session/foreground.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define READ_SIZE (64 << 10)

/* An instance that has been listed. It is kept until another of its name takes its place. */
struct member {
	struct attach_instance instance;
	bool is_listed, is_replaced;
	bool is_new; /* it was not in the first list */
	bool needs_worker;
	uint64_t restarts, fired;

	pid_t pid; /* of its worker, while there is one; the rest is valid only then */
	int output;
	struct text unread;
	struct worker_status *status;
	enum worker_stage stage; /* as last read from `status` */
};

struct follower {
	const struct follow_settings *settings;
	char *name; /* of the selector */
	struct instance_feed feed;
	struct follow_log log;
	struct follow_clock *clock;
	struct loop loop; /* for its signals */
	int wake;
	VEC(struct member) members;
	uint64_t workers_started;

	bool has_list, is_armed, is_ending, has_ended;
	enum attach_end end;
	struct error why_none;
	struct error failure; /* that has ended it; or an empty message */
	char *last_warning;
};

static void *shared_new(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return xcheck(memory == MAP_FAILED ? NULL : memory);
}

/* The stage of the worker that is furthest behind, or WORKER_GONE if there is none. */
static enum worker_stage lowest_stage(const struct follower *follower, bool first_ones_only)
{
	enum worker_stage lowest = WORKER_GONE;

	VEC_EACH(member, &follower->members)
		if (member->pid && !(first_ones_only && member->is_new) && member->stage < lowest)
			lowest = member->stage;
	return lowest;
}

/* No worker starts after this. Those that run get `signal`, unless it is 0. */
static void begin_end(struct follower *follower, enum attach_end end, int signal)
{
	if (!follower->is_ending)
		follower->end = end;
	follower->is_ending = true;
	instance_feed_stop(&follower->feed);
	VEC_EACH(member, &follower->members)
		if (member->pid && signal)
			kill(member->pid, signal);
}

static void fail(struct follower *follower, const struct error *err)
{
	if (!follower->failure.message[0])
		follower->failure = *err;
	begin_end(follower, END_SIGNAL, DETACH_GUARD_SIGNAL);
}

/* Once faults have begun, one instance's trouble does not end those of the others. */
static void miss(struct follower *follower, const struct member *member, const struct error *err)
{
	bool has_exited = !attach_instance_is_running(&member->instance);
	AUTO_FREE char *exited = xformat("%s exited too soon", member->instance.label);

	if (follower->is_ending || clock_now() >= follow_clock_deadline(follower->clock))
		return;
	if (!follower->clock->start_ns && !(has_exited && follower->settings->follows)) {
		fail(follower, err);
		return;
	}
	follow_log_missed(&follower->log, &member->instance, has_exited ? exited : err->message);
}

static int start_worker(struct follower *follower, struct member *member, struct error *err)
{
	const struct follow_settings *settings = follower->settings;
	pid_t self = getpid();
	int ends[2];

	if (member->instance.holds_sysfault) {
		error_fill(err, EINVAL, "%s: sysfault itself runs in it", member->instance.label);
		return error_hint(err, "start sysfault elsewhere, or leave out --follow");
	}
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "%s: cannot make a pipe", member->instance.label);
	AUTO_FD int reader = ends[0], writer = ends[1];
	struct follow_worker worker = { .instance = &member->instance,
					.rules = settings->rules,
					.clock = follower->clock,
					.status = shared_new(sizeof(*worker.status)),
					.wake = follower->wake,
					.output = writer,
					.is_first = !follower->workers_started++ };

	fflush(NULL);

	pid_t pid = fork();

	if (!pid)
		follow_worker_run(&worker, self, settings->work, settings->context);
	if (pid < 0) {
		error_fill_errno(err, "%s: cannot start a process for it", member->instance.label);
		munmap(worker.status, sizeof(*worker.status));
		return -1;
	}
	member->pid = pid;
	member->output = TAKE_FD(reader);
	member->status = worker.status;
	return 0;
}

/* A cgroup that outlives a restart keeps its worker, which injects into the new processes too. */
static bool is_covered(const struct follower *follower, const struct member *member)
{
	VEC_EACH(other, &follower->members)
		if (other->pid && other->instance.cgroup_id == member->instance.cgroup_id)
			return true;
	return false;
}

static void start_workers(struct follower *follower)
{
	struct error err = { 0 };

	VEC_EACH(member, &follower->members) {
		if (!member->needs_worker || follower->is_ending || is_covered(follower, member))
			continue;
		member->needs_worker = false;
		if (start_worker(follower, member, &err) < 0)
			miss(follower, member, &err);
	}
}

static void add_member(struct follower *follower, const struct attach_instance *instance)
{
	struct member added = { .is_listed = true,
				.is_new = follower->has_list,
				.needs_worker = true };

	codec_copy(&attach_instance_codec, instance, &added.instance);
	VEC_EACH(member, &follower->members) {
		if (member->is_listed || member->is_replaced || added.restarts ||
		    strcmp(member->instance.name, instance->name) != 0)
			continue;
		member->is_replaced = true;
		added.restarts = member->restarts + 1;
		follow_log_restarted(&follower->log, instance, added.restarts);
	}
	*VEC_ADD(&follower->members) = added;
}

static bool has_member(const struct follower *follower, const char *identity)
{
	VEC_EACH(member, &follower->members)
		if (strcmp(member->instance.identity, identity) == 0)
			return true;
	return false;
}

static void take_list(struct follower *follower, const struct attach_instances *instances)
{
	VEC_EACH(member, &follower->members) {
		member->is_listed = attach_instances_find(instances, member->instance.identity);
		member->needs_worker &= member->is_listed;
	}
	VEC_EACH(instance, &instances->list)
		if (!has_member(follower, instance->identity))
			add_member(follower, instance);
	follower->has_list = true;
	if (!instances->list.count)
		follower->why_none = instances->why_none;
	if (follower->settings->follows)
		return;
	instance_feed_stop(&follower->feed);
	if (!instances->list.count)
		fail(follower, &instances->why_none);
}

/* A name may be ambiguous for a moment, while one container replaces another. */
static void warn_once(struct follower *follower, const char *warning)
{
	if (follower->last_warning && strcmp(follower->last_warning, warning) == 0)
		return;
	free(follower->last_warning);
	follower->last_warning = xstrdup(warning);
	message("warning: %s", warning);
}

static void read_feed(struct follower *follower)
{
	AUTO(attach_instances_free) struct attach_instances instances = { 0 };
	struct error err = { 0 };

	while (follower->feed.pid) {
		enum feed_result result = instance_feed_read(&follower->feed, &instances, &err);

		if (result == FEED_NOTHING)
			return;
		if (result == FEED_LIST)
			take_list(follower, &instances);
		else if (result == FEED_ERROR && follower->has_list)
			warn_once(follower, err.message);
		else
			fail(follower, &err);
	}
}

static void read_stage(struct follower *follower, struct member *member)
{
	enum worker_stage before = member->stage;

	member->stage = member->status->stage;
	if (before < WORKER_ARMED && member->stage >= WORKER_ARMED)
		follow_log_attached(&follower->log, &member->instance, member->status,
				    member->is_new);
	/* Unless something else ends them, the faults end as those of the last instance do. */
	if (before < WORKER_DISARMED && member->stage >= WORKER_DISARMED && !follower->is_ending)
		follower->end = member->status->end;
}

static void report_exit(const struct follower *follower, const struct member *member)
{
	enum attach_end end = member->status->end;
	const char *next = follower->settings->follows
				   ? ""
				   : "; if it is started again, the new one gets no faults";

	if (end == END_EXITED || end == END_RECREATED)
		message("%s has exited after %" PRIu64 " fault%s%s", member->instance.label,
			member->fired, plural(member->fired), next);
}

/* The pipe is closed once the worker and its keeper have both exited. */
static void end_worker(struct follower *follower, struct member *member)
{
	int wait_status = process_reap(member->pid);
	struct error *err = &member->status->err;

	member->pid = 0;
	if (wait_status && !err->message[0]) {
		AUTO_FREE char *how = wait_status_text(wait_status);

		error_fill(err, EIO, "%s: the process of sysfault for it has died (%s)",
			   member->instance.label, how);
	}
	if (!wait_status)
		report_exit(follower, member);
	else if (member->stage >= WORKER_ARMED)
		fail(follower, err);
	else
		miss(follower, member, err);
	fd_close(&member->output);
	text_free(&member->unread);
	munmap(TAKE(member->status), sizeof(*member->status));
}

static void read_worker(struct follower *follower, struct member *member)
{
	char buffer[READ_SIZE];
	ssize_t length = read(member->output, buffer, sizeof(buffer));

	read_stage(follower, member);
	if (length <= 0) {
		end_worker(follower, member);
		return;
	}
	text_append(&member->unread, buffer, (size_t)length);
	follow_log_take(&follower->log, &member->instance, &member->unread, &member->fired);
}

static void read_signals(struct follower *follower)
{
	struct signalfd_siginfo info;
	struct sigaction hangup = { 0 };

	sigaction(SIGHUP, NULL, &hangup);
	while (read(follower->loop.signals, &info, sizeof(info)) == sizeof(info)) {
		int signal = (int)info.ssi_signo;

		if (signal == SIGINT || signal == SIGTERM || signal == SIGQUIT ||
		    (signal == SIGHUP && hangup.sa_handler != SIG_IGN))
			begin_end(follower, END_SIGNAL, signal);
	}
}

static uint64_t deadline_of(const struct follower *follower)
{
	return follower->is_ending ? NEVER : follow_clock_deadline(follower->clock);
}

static void wait_and_read(struct follower *follower)
{
	enum {
		SIGNALS,
		WAKE,
		FEED,
		WRITER,
		WORKERS
	};
	size_t count = follower->members.count;
	AUTO_FREE struct pollfd *fds = xcalloc(WORKERS + count, sizeof(*fds));
	const struct nonblocking_writer *writer = &follower->log.writer;
	bool has_output = follower->clock->start_ns && writer->waiting.length;
	uint64_t now = clock_now(), until = deadline_of(follower), ignored = 0;
	struct timespec timeout = clock_timespec(until > now ? until - now : 0);

	fds[SIGNALS] = (struct pollfd){ follower->loop.signals, POLLIN, 0 };
	fds[WAKE] = (struct pollfd){ follower->wake, POLLIN, 0 };
	fds[FEED] = (struct pollfd){ follower->feed.pid ? follower->feed.fd : -1, POLLIN, 0 };
	fds[WRITER] = (struct pollfd){ has_output ? writer->fd : -1, POLLOUT, 0 };
	for (size_t i = 0; i < count; i++) {
		const struct member *member = &follower->members.items[i];

		fds[WORKERS + i] = (struct pollfd){ member->pid ? member->output : -1, POLLIN, 0 };
	}
	ppoll(fds, WORKERS + count, until == NEVER ? NULL : &timeout, NULL);
	eventfd_read(follower->wake, &ignored);
	read_signals(follower);
	if (clock_now() >= deadline_of(follower))
		begin_end(follower, END_DURATION, 0);
	for (size_t i = 0; i < count; i++) {
		struct member *member = &follower->members.items[i];

		if (fds[WORKERS + i].revents)
			read_worker(follower, member);
		else if (member->pid)
			read_stage(follower, member);
	}
	read_feed(follower);
}

static void announce(struct follower *follower)
{
	size_t rules = follower->settings->rules->rules.count;
	uint64_t count = follower->log.instances;
	const char *more = follower->settings->follows ? ", and any that starts later" : "";

	follower->is_armed = true;
	if (!count && follower->why_none.message[0])
		message("warning: %s", follower->why_none.message);
	if (rules)
		message("armed: %zu rule%s on %s, %" PRIu64 " instance%s%s", rules, plural(rules),
			follower->name, count, plural(count), more);
	else
		message("armed with no rules: observing %s, %" PRIu64 " instance%s%s",
			follower->name, count, plural(count), more);
}

static void drop_replaced(struct follower *follower)
{
	size_t kept = 0;

	VEC_EACH(member, &follower->members) {
		if (member->is_replaced && !member->pid)
			attach_instance_free(&member->instance);
		else
			follower->members.items[kept++] = *member;
	}
	follower->members.count = kept;
}

static void advance(struct follower *follower)
{
	struct follow_log *log = &follower->log;

	drop_replaced(follower);
	start_workers(follower);
	if (!follower->clock->start_ns && follower->has_list && !follower->is_ending &&
	    lowest_stage(follower, true) >= WORKER_READY) {
		follow_log_start(log, clock_now());
		follower->clock->start_ns = log->start_ns;
	}
	if (!follower->clock->start_ns)
		return;
	if (!follower->is_armed && lowest_stage(follower, true) >= WORKER_ARMED)
		announce(follower);

	bool is_disarmed = lowest_stage(follower, false) >= WORKER_DISARMED;

	if (!follower->settings->follows && is_disarmed)
		begin_end(follower, follower->end, 0);
	if (follower->is_ending && !follower->has_ended && is_disarmed) {
		follower->has_ended = true;
		if (follower->settings->rules->rules.count && log->instances)
			follow_log_faults_ended(log, follower->end);
	}
	nonblocking_writer_flush(&log->writer, false);
	if (log->writer.error && log->format != FOLLOW_EVENTS)
		begin_end(follower, END_SIGNAL, DETACH_GUARD_SIGNAL);
}

static void follower_free(struct follower *follower)
{
	instance_feed_stop(&follower->feed);
	follow_log_close(&follower->log);
	munmap(follower->clock, sizeof(*follower->clock));
	loop_close(&follower->loop);
	fd_close(&follower->wake);
	VEC_EACH(member, &follower->members)
		attach_instance_free(&member->instance);
	VEC_FREE(&follower->members);
	free(follower->name);
	free(follower->last_warning);
}

static int finish(struct follower *follower, struct error *err)
{
	struct follow_log *log = &follower->log;

	if (log->sums && follow_log_finish(log, follower->end, follower->settings->quiet, err) < 0)
		return -1;
	if (follower->failure.message[0]) {
		*err = follower->failure;
		return -1;
	}
	if (log->instances)
		return 0;
	if (log->missed)
		return error_set(err, "%s: sysfault could attach to no instance", follower->name);
	*err = follower->why_none;
	return err->message[0] ? -1 : error_code(err, EINTR, "interrupted before any fault");
}

int follow_run(const struct follow_settings *settings, struct error *err)
{
	AUTO(follower_free)
	struct follower follower = { .settings = settings,
				     .name = attach_selector_text(settings->selector),
				     .clock = shared_new(sizeof(*follower.clock)),
				     .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };

	follower.clock->duration = settings->duration;
	if (follower.wake < 0)
		return error_sys(err, "cannot make an eventfd");
	if (follow_log_open(&follower.log, settings->format, settings->path, err) < 0 ||
	    loop_open(&follower.loop, foreground_signals(), err) < 0 ||
	    instance_feed_start(settings->selector, &follower.feed, err) < 0)
		return -1;
	while (!follower.is_ending || lowest_stage(&follower, false) != WORKER_GONE) {
		wait_and_read(&follower);
		advance(&follower);
	}
	return finish(&follower, err);
}
